package ffijit

import (
	"fmt"
	"slices"
	"unsafe"

	"moontrace/ctype"
	"moontrace/ffi"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/mcode"
)

// A call into C takes one of three ways.
//
// A direct call keeps the trace's values in registers, so nothing may call back. It serves until the VM makes its
// first callback, and after that for the simple functions of the C library. A crossing brings the stack up to date and goes through Go, with the arguments converted by the
// trace; it survives a callback, and carries what does not fit in registers. The rest, and the functions that are
// known to call back, are calls of the builtin.

// manyFunctions is how often a guard on the address of a function may fail before the call stops guessing.
const manyFunctions = 3

// crossing is what a call through Go needs when it runs.
type crossing struct {
	call  *ffi.Call
	stack []byte
}

// piece is part of an argument.
type piece struct {
	ctype.Piece
	// word has the bits of the place: a Float for a double, and otherwise an integer.
	word ir.Ref
}

func (r rule) call(t *ctype.Type, function operand, args []operand) {
	declineUnless(r.ReadyForC())
	call := r.planCall(t, args)
	seen := uintptr(ffi.U64.Load(function.Seen.Cdata().Data()))
	declineUnless(!call.CallsBack && r.IsPlainCall(seen) && seen >= ffi.NullPage)
	address := r.wide(r.ownWord(function, ffi.U64))
	if r.Failures() < manyFunctions {
		r.guard(ir.Eq, address, r.Word(uint64(seen)))
		address = r.Word(uint64(seen))
	}
	r.checked(raw(address))
	direct := r.isConstant(address) && fitsRegisters(call) && r.AssumeDirectCall(seen)

	var pieces []piece
	for i := range call.Arguments {
		// The copy behind an indirect value would not survive a collection in a callback.
		declineUnless(direct || !call.Arguments[i].Indirect)
		pieces = r.send(pieces, &call.Arguments[i], args[i])
	}
	result, reading := &call.Result, &call.Readings[len(args)]
	isVoid := result.Type.Kind == ctype.KindVoid
	if !isVoid && reading.Result != ffi.AsNumber && reading.Result != ffi.AsBoolean {
		declineUnless(reading.Result == ffi.AsBoxedWord || reading.Result == ffi.AsCopy)
		// After the call there can be no guard, so only the trace itself may allocate.
		declineUnless(result.Indirect && direct || !result.Indirect && isInline(reading.Box))
		r.Allocates()
	}

	var words []ir.Ref
	switch {
	case result.Indirect:
		object, p := r.allocate(result.Type, false)
		r.callDirectly(seen, ir.Void, append(pieces, piece{result.Pieces[0], r.address(p)}))
		r.Return(object)
		return
	case direct:
		words = append(words, r.callDirectly(seen, resultType(result), pieces))
	default:
		words = r.cross(call, address, pieces)
	}
	if isVoid {
		r.Return()
	} else {
		r.Return(r.receive(result, reading, words))
	}
}

func (r rule) planCall(t *ctype.Type, args []operand) *ffi.Call {
	call, err := r.PlanCall(t)
	if fixed := len(t.Parameters); len(args) != fixed {
		declineUnless(len(args) > fixed && t.Variadic)
		var extra []heap.Value
		for _, arg := range args[fixed:] {
			r.classOf(&arg)
			extra = append(extra, arg.Seen)
		}
		call, err = r.PlanVariadic(t, extra)
	}
	declineUnless(err == nil)
	isWide := func(p ctype.Piece) bool { return p.Bank == ctype.Floating && p.Size > wordSize }
	declineUnless(!slices.ContainsFunc(call.Result.Pieces, isWide) && call.StackSize <= maxUnrolled)
	for i := range call.Arguments {
		declineUnless(!slices.ContainsFunc(call.Arguments[i].Pieces, isWide))
	}
	return call
}

// fitsRegisters reports whether ir.Call can express a call.
func fitsRegisters(call *ffi.Call) bool {
	const addressOfResult = 8 // On arm64 it has a register of its own.
	pieces := call.Result.Pieces
	return call.StackSize == 0 && (len(pieces) == 0 || len(pieces) == 1 && pieces[0].Index != addressOfResult)
}

// send converts an argument, and appends its pieces.
func (r rule) send(pieces []piece, passing *ctype.Passing, v operand) []piece {
	t := passing.Type
	c := r.conversion(t, &v, ffi.Implicit)
	if c.Scalar != ffi.NoScalar {
		word := r.word(c, v)
		if c.Scalar == ffi.F32 {
			word = r.reinterpret(word, ffi.F32, ffi.I32)
		} else {
			word = r.wrap(c.Scalar, word)
		}
		whole := passing.Pieces[0]
		whole.Size = wordSize
		return append(pieces, piece{whole, word})
	}
	var from place
	if c.Method == ffi.CopyBytes && !passing.Indirect {
		from = r.checkedPlaceOf(&c.From, v)
	} else {
		_, from = r.allocate(t, false)
		if r.write(from, t, ctype.Bits{}, v); passing.Indirect {
			return append(pieces, piece{passing.Pieces[0], r.address(from)})
		}
	}
	for _, p := range passing.Pieces {
		for rest := p.Size; rest > 0; rest -= wordSize { // Only one on the stack has several words.
			p.Size = min(rest, wordSize)
			if p.Bank == ctype.Floating && p.Size == wordSize {
				pieces = append(pieces, piece{p, r.load(from.plus(p.Offset), ffi.F64)})
			} else {
				pieces = append(pieces, piece{p, r.loadBytes(from.plus(p.Offset), p.Size)})
			}
			p.Index, p.Offset = p.Index+wordSize, p.Offset+wordSize
		}
	}
	return pieces
}

const registersOffset = int(unsafe.Offsetof(interp.VM{}.Native) + unsafe.Offsetof(mcode.Context{}.C))

// register returns where a crossing has one of C's registers.
func (r rule) register(bank ctype.Bank, index int) place {
	var registers mcode.CRegisters
	offset := int(unsafe.Offsetof(registers.General)) + index*int(unsafe.Sizeof(registers.General[0]))
	if bank == ctype.Floating {
		offset = int(unsafe.Offsetof(registers.Floating)) + index*int(unsafe.Sizeof(registers.Floating[0]))
	}
	return place{base: r.State(), offset: registersOffset + offset, class: ir.ClassVolatile}
}

// reinterpret takes a word through memory, between a float and its bits.
func (r rule) reinterpret(word ir.Ref, from, to ffi.Scalar) ir.Ref {
	scratch := r.register(ctype.Floating, 0)
	r.store(scratch, from, word)
	return r.load(scratch, to)
}

// resultType returns the form of the register in which a direct call returns its value.
func resultType(result *ctype.Passing) ir.Type {
	switch {
	case len(result.Pieces) == 0:
		return ir.Void
	case result.Pieces[0].Bank == ctype.Floating:
		return ir.Float
	case result.Pieces[0].Size <= wordSize/2:
		return ir.Int
	}
	return ir.Word
}

func (r rule) callDirectly(address uintptr, result ir.Type, pieces []piece) ir.Ref {
	var general, floating []ir.Ref
	for _, p := range pieces {
		bank, word, padding := &general, r.wide(p.word), r.Word(0)
		if p.Bank == ctype.Floating {
			bank, word, padding = &floating, r.unary(ir.Bits, ir.Float, word), r.Float(0)
		}
		for len(*bank) <= p.Index {
			*bank = append(*bank, padding)
		}
		(*bank)[p.Index] = word
	}
	if r.functions == nil {
		r.functions = map[uintptr]*ir.Callee{}
	}
	if r.functions[address] == nil {
		r.functions[address] = foreign(fmt.Sprintf("C:%#x", address), address)
	}
	return r.Call(r.functions[address], result, append(general, floating...)...)
}

// cross calls C through Go, and returns the words of the result's pieces.
func (r rule) cross(call *ffi.Call, address ir.Ref, pieces []piece) (words []ir.Ref) {
	if r.crossings == nil {
		r.crossings = map[*ffi.Call]*crossing{}
	}
	c := r.crossings[call]
	if c == nil {
		c = &crossing{call, make([]byte, call.StackSize)}
		r.crossings[call] = c
	}
	for _, p := range pieces {
		to, s := r.register(p.Bank, p.Index), ffi.U64
		if p.Bank == ctype.Stack {
			to = place{base: r.Word(uint64(uintptr(unsafe.Pointer(&c.stack[p.Index])))), class: ir.ClassVolatile}
		}
		if r.typeOf(p.word) == ir.Float {
			s = ffi.F64
		}
		r.store(to, s, p.word)
	}
	if r.Types.ABI == ctype.SystemV {
		r.store(r.register(ctype.General, ffi.VectorCountRegister), ffi.U64, r.Int(int32(call.Floats)))
	}
	r.CallOut(crossCallee, r.Word(uint64(uintptr(unsafe.Pointer(c)))), address)
	for _, p := range call.Result.Pieces {
		s := ffi.U64
		if p.Bank == ctype.Floating {
			s = ffi.F64
		}
		words = append(words, r.load(r.register(p.Bank, p.Index), s))
	}
	return words
}

// receive makes a Lua value of the registers of a result. It has no guard.
func (r rule) receive(passing *ctype.Passing, reading *ffi.Reading, words []ir.Ref) ir.Ref {
	if reading.Result == ffi.AsCopy {
		object, contents := r.allocate(reading.Box, true)
		for i, p := range passing.Pieces {
			if p.Bank == ctype.Floating && p.Size == wordSize {
				r.store(contents.plus(p.Offset), ffi.F64, words[i])
			} else {
				r.storeBytes(contents.plus(p.Offset), p.Size, r.unary(ir.Bits, ir.Word, r.wide(words[i])))
			}
		}
		return object
	}
	if reading.Scalar == ffi.F32 {
		return r.luaValue(reading, r.reinterpret(words[0], ffi.F64, ffi.F32))
	}
	return r.luaValue(reading, r.wrap(reading.Scalar, words[0]))
}
