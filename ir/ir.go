// Package ir defines the typed SSA form of a trace: its op table, snapshots, verifier and printer.
//
// A trace is one straight run of instructions. It leaves through a failing guard or its last
// instruction, and the only backward edge is that of a peeled loop. The ops are close to the machine:
// tables, closures and frames appear as loads and stores that carry an alias Class, so the passes and
// back ends know nothing of their layout. A finished trace refers to no mutable VM state.
//
// The package may import heap, for the encoding of values.
package ir

import "moontrace/heap"

// Ref names an instruction, and so its result, by its index in Trace.Code. An operand precedes its
// user, except for a Phi's B. A Const, State or Base has no real position: it is valid everywhere.
type Ref uint16

// None is the absent operand. Code[0] is always a Nop.
const None Ref = 0

// Instr is one instruction. The op table says which fields an op uses; the others are zero.
type Instr struct {
	Op   Op
	Type Type // Of the result.
	Cond Cond // For Guard and Test.
	// Sunk marks an instruction that does not run in the trace. An exit whose snapshot
	// reaches it performs it instead. Only Alloc, Store, Box, ToFloat, ZeroExtend and Add of a constant can be sunk.
	Sunk     bool
	A, B, C  Ref
	Snapshot SnapshotID // For a guarding op.
	Access   Access     // For Load and Store.
	Origin   Origin     // Zero unless somebody is inspecting.
	K        int64      // A constant's bits, a byte offset, a Location, a Callee's index or a cell size.
}

// Origin numbers, from 1, the step of a recording that an instruction comes from. Passes only copy it.
type Origin uint16

// Access describes a load or store at A + B<<Scale + K. B is absent, a Word, or an Int that is not negative.
type Access struct {
	Class Class
	Width Width
	Scale uint8  // 0 to 3.
	Key   uint16 // Accesses with different non-zero keys never overlap.
}

// Width is the size and extension of a memory access.
type Width uint8

// The widths. Natural is that of the loaded or stored type. Narrow integer widths go with Int.
const (
	Natural Width = iota
	Unsigned8
	Signed8
	Unsigned16
	Signed16
	Float32 // Goes with Float.
)

// Class partitions memory: accesses of different classes never overlap.
//
// Within a class, different bases may be the same object. Two accesses without an index and with
// different offsets are then still apart, unless a base is an Alloc or a Const (whose offset may reach
// storage that others address from its own start) or the class is ClassRaw.
type Class uint8

// The classes.
const (
	ClassFixed    Class = iota // Written once, right after its Alloc.
	ClassStack                 // Lua stack slots.
	ClassState                 // The VM and its threads.
	ClassHeader                // A table's shape, and the place and room of its fields.
	ClassExtent                // The places and sizes of a table's array and hash parts.
	ClassMeta                  // Metatables and environments.
	ClassField                 // The values of a table's string keys, by shape.
	ClassArray                 // The values of array parts.
	ClassHash                  // Nodes of hash parts, and what Probe reads.
	ClassUpvalue               // The values of upvalues.
	ClassRaw                   // Bytes that may overlap in any way.
	ClassVolatile              // Never forwarded, hoisted or dropped as a dead store.
	ClassCount
)

// Classes is a set of Class.
type Classes uint16

// AllClasses holds every class that can change.
const AllClasses = Classes(1<<ClassCount-1) &^ (1 << ClassFixed)

// Set returns the set that holds c alone.
func (c Class) Set() Classes { return 1 << c }

// Has reports whether c is in the set.
func (s Classes) Has(c Class) bool { return s&c.Set() != 0 }

// Type is the type of a result.
type Type uint8

// The types. All but Float live in general registers.
const (
	Void  Type = iota
	Value      // A boxed heap.Value of any Lua type. Nil and the booleans exist only in this form.
	Float
	Int  // 32 bits. The upper half of its register or spill slot is zero.
	Word // 64 bits: an integer or a raw address.
	// The address of an object that can be boxed. These behave as Word in arithmetic and addressing.
	String
	Table
	Function
	Userdata
	Thread
	Cdata
	LightUserdata
	TypeCount
)

// IsObject reports whether t is an address with a tag of its own.
func (t Type) IsObject() bool { return t >= String }

// Tag returns the tag with which an object type is boxed.
func (t Type) Tag() heap.Tag { return heap.TagString + heap.Tag(t-String) }

// ObjectType returns the type of the addresses that carry a tag.
func ObjectType(tag heap.Tag) Type { return String + Type(tag-heap.TagString) }

// Cond is a comparison of two operands of one type. Value and the object types compare as 64-bit integers.
type Cond uint8

// The conditions, each beside its negation. On floats Ne and the four unsigned ones also hold for
// unordered operands, and the others do not.
const (
	Eq Cond = iota
	Ne
	Lt
	Ge
	Le
	Gt
	ULt
	UGe
	ULe
	UGt
	AnyBit // A & B != 0
	NoBit  // A & B == 0
	CondCount
)

// Not returns the condition that holds exactly when c does not, for operands of type t.
func (c Cond) Not(t Type) Cond {
	switch {
	case t != Float || c < Lt:
		return c ^ 1
	case c < ULt:
		return (c + ULt - Lt) ^ 1
	}
	return (c - ULt + Lt) ^ 1
}

// Swapped returns the condition that holds for (B, A) when c holds for (A, B).
func (c Cond) Swapped() Cond {
	return [CondCount]Cond{
		Eq: Eq, Ne: Ne, Lt: Gt, Ge: Le, Le: Ge, Gt: Lt,
		ULt: UGt, UGe: ULe, ULe: UGe, UGt: ULt, AnyBit: AnyBit, NoBit: NoBit,
	}[c]
}

// Location is a register or spill slot, in a numbering that belongs to the back end.
type Location uint16

// Callee is a function that a trace calls.
type Callee struct {
	Name    string
	Address uintptr // Of its first instruction.
	// C selects the platform's C convention. Otherwise it is a top-level Go function whose
	// first parameter is the State pointer, ahead of the call's operands.
	C bool
	// Reads and Writes say which memory it touches. Effect marks a call that must happen even when
	// its result is unused, and each time. Without it, calls with the same operands may be merged
	// while nothing they read has changed.
	Reads, Writes Classes
	Effect        bool
}

// Runtime is what code generation needs to know about the heap.
type Runtime struct {
	// CursorOffset gives the offset from State of the heap.Cursor that allocates cells of a size.
	CursorOffset func(size int64) int64
	// Pending is the offset from State of the Int that a trace which allocates guards to be 0. Zero is none.
	Pending int64
	// Refill is func(state, size Word) Word. It returns a cell when the cursor has none left.
	Refill *Callee
	// Remember is func(state, object Word, index Int). It is the slow path of Barrier.
	Remember *Callee
}

// Trace is a recording, and later the input of a back end.
type Trace struct {
	Code      []Instr
	Snapshots []Snapshot
	Callees   []*Callee
	Runtime   *Runtime
	// RawFloats says that a Float from a Load, Bits, Call or Param may be any NaN. Boxing makes it canonical.
	RawFloats bool
}

// At returns an instruction. The pointer is good until the next one is added.
func (t *Trace) At(r Ref) *Instr { return &t.Code[r] }

// Constant returns the bits of r, if it is a Const. An Int is sign-extended.
func (t *Trace) Constant(r Ref) (bits int64, ok bool) {
	in := &t.Code[r]
	return in.K, in.Op == Const
}
