// Package bytecode owns the opcode table, function prototypes as plain Go data, LuaJIT 2.1's dump format,
// the listing, and the analyses that need only bytecode: variable names and liveness.
//
// Frames have LuaJIT's two-slot layout: a call's function is in slot A, slot A+1 is left to the VM, and the
// arguments start at A+2. A pc is an index into Prototype.Code.
//
// Of this module it imports only number.
package bytecode

// Prototype is a compiled function. It is immutable once built, so states and goroutines may share it.
type Prototype struct {
	Code      []Instruction // Code[0] is the FUNCF or FUNCV header
	Numbers   []float64
	Constants []Constant
	Upvalues  []Upvalue
	Params    uint8 // fixed parameters, self included
	FrameSize uint8
	Flags     Flags

	Source    string // the chunk name
	FirstLine int    // 0 for a main chunk
	LineCount int    // the last line is FirstLine+LineCount

	// Debug holds the lines and the names of variables, as a little-endian dump does. A stripped dump has none.
	Debug string
}

// Flags are properties of a prototype, with the values that they have in a dump.
type Flags uint8

// The prototype flags.
const (
	FlagChildren Flags = 0x01 // creates closures
	FlagVararg   Flags = 0x02 // takes "..."
	FlagFFI      Flags = 0x04 // it or a descendant has cdata constants
	FlagBitOps   Flags = 0x80 // it or a descendant has bit operators
)

// IsVararg reports whether the function takes "...".
func (p *Prototype) IsVararg() bool { return p.Flags&FlagVararg != 0 }

// Header returns the instruction that belongs in Code[0].
func (p *Prototype) Header() Instruction {
	if p.IsVararg() {
		return AD(FUNCV, int(p.FrameSize), 0)
	}
	return AD(FUNCF, int(p.FrameSize), 0)
}

// Upvalue says where a new closure finds a captured variable.
type Upvalue struct {
	Index     uint8 // a slot of the enclosing function if Local, else one of its upvalues
	Local     bool
	Immutable bool // no code assigns the variable after its declaration; set only if Local
}

// Local is a local variable, in scope for Start <= pc < End. The n-th local in scope lives in slot n.
// The hidden variables of a for loop have names in brackets, such as "(for index)".
type Local struct {
	Name       string
	Start, End int32
}

// The names of a for loop's hidden variables.
const (
	NameForIndex     = "(for index)"
	NameForLimit     = "(for limit)"
	NameForStep      = "(for step)"
	NameForGenerator = "(for generator)"
	NameForState     = "(for state)"
	NameForControl   = "(for control)"
)

// ConstantKind tells which field or method of a Constant is in use.
type ConstantKind uint8

// The kinds of constant.
const (
	ConstantString    ConstantKind = iota // String
	ConstantChild                         // Child
	ConstantTemplate                      // Template
	ConstantInt64                         // Bits
	ConstantUint64                        // Bits
	ConstantImaginary                     // Bits, the float64 imaginary part of a complex number with real part 0
)

// Constant is a constant other than a plain number.
type Constant struct {
	Kind      ConstantKind
	arraySize uint32 // of a template
	// String is the text of a string. Templates and cdata keep here what follows their tag in a dump.
	String string
	Child  *Prototype
}

// CdataConstant returns a 64-bit or imaginary literal.
func CdataConstant(kind ConstantKind, bits uint64) Constant {
	var e encoder
	if kind == ConstantImaginary {
		e = e.halves(0)
	}
	return Constant{Kind: kind, String: string(e.halves(bits))}
}

// Bits returns the value of a 64-bit or imaginary literal.
func (c *Constant) Bits() uint64 {
	d := decoder{data: c.String}
	if c.Kind == ConstantImaginary {
		d.halves()
	}
	return d.halves()
}
