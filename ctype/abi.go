package ctype

import (
	"errors"
	"runtime"
)

// ABI is a platform's rules for layout and calls.
type ABI uint8

// The ABIs, both as Linux has them.
const (
	// SystemV is the ABI of amd64.
	SystemV ABI = iota
	// AAPCS64 is the ABI of arm64.
	AAPCS64
)

// Host returns the ABI of the running program.
func Host() ABI {
	if runtime.GOARCH == "arm64" {
		return AAPCS64
	}
	return SystemV
}

// unsignedChar reports whether char and wchar_t are unsigned.
func (abi ABI) unsignedChar() bool { return abi == AAPCS64 }

// paddingAligns reports whether the type of an unnamed bit field counts toward a record's alignment.
func (abi ABI) paddingAligns() bool { return abi == AAPCS64 }

// Bank is a kind of place for a value in a call.
type Bank uint8

// The banks. Registers are numbered in the order in which the ABI hands them out:
//
//	                   SystemV                  AAPCS64
//	General, argument  RDI RSI RDX RCX R8 R9    X0-X7, then X8 for the address of a result
//	General, result    RAX RDX                  X0 X1
//	Floating           XMM0-XMM7                V0-V7
const (
	General Bank = iota
	Floating
	Stack
)

// Piece is a run of a value's bytes, and the place whose low bytes hold it.
type Piece struct {
	Bank Bank
	// Index is the number of a register, or the distance from SP at the call.
	Index        int
	Offset, Size int
}

// Passing says how one value travels. Void and empty structs have no pieces.
type Passing struct {
	Type *Type
	// Indirect says that the one piece is an address among the arguments: that of a copy that the
	// caller makes, or of room for the result. Under SystemV the callee also returns the latter.
	Indirect bool
	Pieces   []Piece
}

// Call is the placement of all values in a call.
type Call struct {
	Arguments []Passing
	Result    Passing
	// StackSize is the number of bytes of arguments on the stack, a multiple of 16.
	StackSize int
	// Floats counts the Floating registers that hold arguments. SystemV tells it to a variadic callee in AL.
	Floats int
}

// The errors of Classify.
var (
	ErrIncomplete = errors.New(invalidSize)
	ErrX87        = errors.New("cannot return a long double from a C function")
)

const (
	wordSize          = 8
	floatingRegisters = 8
)

// Classify places a call's values. On both ABIs, variable arguments go where fixed ones would.
func (abi ABI) Classify(result *Type, arguments []*Type) (*Call, error) {
	c := &classifier{Arguments: make([]Passing, len(arguments))}
	placeResult, placeArgument := c.systemVResult, c.systemVArgument
	if abi == AAPCS64 {
		placeResult, placeArgument = c.aapcsResult, c.aapcsArgument
	}
	if result.Kind != KindVoid {
		if result.Size == Unknown || result.Variable {
			return nil, ErrIncomplete
		}
		c.Result = placeResult(result)
	}
	c.Result.Type = result
	for i, t := range arguments {
		if t.Size == Unknown || t.Variable {
			return nil, ErrIncomplete
		}
		c.Arguments[i] = placeArgument(t)
		c.Arguments[i].Type = t
	}
	c.StackSize = alignUp(c.StackSize, 2*wordSize)
	return &c.Call, c.err
}

type classifier struct {
	Call
	generals int
	err      error
}

func (c *classifier) onStack(size, align int) Passing {
	offset := alignUp(c.StackSize, max(align, wordSize))
	c.StackSize = offset + alignUp(size, wordSize)
	return Passing{Pieces: []Piece{{Bank: Stack, Index: offset, Size: size}}}
}

// inRegisters splits a value evenly over consecutive registers.
func inRegisters(bank Bank, first, size, each int) Passing {
	var passing Passing
	for offset := 0; offset < size; offset += each {
		passing.Pieces = append(passing.Pieces, Piece{bank, first + offset/each, offset, min(each, size-offset)})
	}
	return passing
}

func addressIn(register int) Passing {
	return Passing{Indirect: true, Pieces: []Piece{{Bank: General, Index: register, Size: PointerSize}}}
}
