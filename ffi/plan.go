package ffi

import (
	"moontrace/ctype"
	"moontrace/heap"
)

// Class is all that a plan may assume of a value: the C type of cdata, and the Lua type of anything else.
type Class uint32

const (
	firstCdataClass = Class(heap.TypeCount)
	// classBits lets two classes and a few more bits make a key. No machine has the memory for more types.
	classBits = 29
)

// ClassOf returns the class of a value.
func (*FFI) ClassOf(v heap.Value) Class {
	if v.IsCdata() {
		return firstCdataClass + Class(v.Cdata().Type)
	}
	return Class(v.Type())
}

// plans holds the plans that are keyed by classes. A plan is kept only if no later declaration can change it.
type plans struct {
	conversions planCache[Conversion]
	accesses    planCache[Access]
	arithmetic  planCache[Arithmetic]
	static      Access // The last plan for a ctype object.
	// members is in front of the types' own maps. Its keys are not roots, and a declaration empties it.
	members [recentPlans]struct {
		key    heap.Value
		class  Class
		epoch  uint32
		access *Access
	}
}

const (
	recentBits  = 8
	recentPlans = 1 << recentBits
)

// planKey is never 0.
type planKey uint64

func keyOf(a, b Class, variant uint8) planKey {
	return planKey(variant+1)<<(2*classBits) | planKey(a)<<classBits | planKey(b)
}

func (k planKey) slot() planKey { return k * 0x9e3779b97f4a7c15 >> (64 - recentBits) }

// planCache is a map with a direct-mapped cache in front.
type planCache[Plan any] struct {
	recent [recentPlans]struct {
		key  planKey
		plan *Plan
	}
	all map[planKey]*Plan
}

func (c *planCache[Plan]) find(key planKey) *Plan {
	entry := &c.recent[key.slot()]
	if entry.key != key {
		entry.key, entry.plan = key, c.all[key]
	}
	return entry.plan
}

func (c *planCache[Plan]) keep(key planKey, plan *Plan) {
	if c.all == nil {
		c.all = map[planKey]*Plan{}
	}
	entry := &c.recent[key.slot()]
	c.all[key], entry.key, entry.plan = plan, key, plan
}

// Fetch says how to get a word from a value.
type Fetch uint8

// The ways to fetch.
const (
	FetchNothing  Fetch = iota // A table, a function or a coroutine.
	FetchNumber                // The double itself.
	FetchBoolean               // 0 or 1.
	FetchNull                  // 0.
	FetchText                  // The address of a string's bytes, which end in a zero.
	FetchUserdata              // The address of its bytes, of a buffer's, or of a file's FILE.
	FetchAddress               // That of a light userdata.
	FetchLoad                  // The Scalar at the place of cdata. For a complex number, the real part.
	FetchPlace                 // The place itself.
)

// Operand says how C sees the values of a class.
type Operand struct {
	Fetch  Fetch
	Scalar Scalar
	// Referenced says that the place of cdata is not its own bytes, but where they point.
	Referenced bool
	// Type is never a reference or a function. It is nil with FetchNothing.
	Type *ctype.Type
}

var luaOperands = [heap.TypeCount]struct {
	Fetch
	Scalar
	ctype.ID
}{
	heap.TypeNumber:        {FetchNumber, F64, ctype.Double},
	heap.TypeBoolean:       {FetchBoolean, U8, ctype.Bool},
	heap.TypeNil:           {FetchNull, U64, ctype.VoidPointer},
	heap.TypeString:        {FetchText, U64, ctype.Text},
	heap.TypeUserdata:      {FetchUserdata, U64, ctype.VoidPointer},
	heap.TypeLightUserdata: {FetchAddress, U64, ctype.VoidPointer},
}

// PlanOperand returns how C sees the values of a class.
func (f *FFI) PlanOperand(class Class) Operand {
	if class < firstCdataClass {
		row := luaOperands[class]
		return Operand{Fetch: row.Fetch, Scalar: row.Scalar, Type: f.Types.Type(row.ID)}
	}
	t := f.Types.Type(ctype.ID(class - firstCdataClass))
	o := Operand{Fetch: FetchLoad, Scalar: ScalarOf(t.Referent()), Referenced: t.Kind == ctype.KindReference, Type: t.Referent()}
	switch o.Type.Kind {
	case ctype.KindFunction:
		// A function's own bytes hold its address, as those of a reference to it do.
		o.Scalar, o.Referenced, o.Type = U64, false, f.Types.PointerTo(o.Type)
	case ctype.KindComplex:
		o.Scalar = ScalarOf(o.Type.Elem)
	}
	if o.Scalar == NoScalar {
		o.Fetch = FetchPlace
	}
	return o
}

// isCdata reports whether the operand has a place.
func (o *Operand) isCdata() bool { return o.Fetch >= FetchLoad }

// Place returns the address of the C value that cdata stands for.
func (o *Operand) Place(v heap.Value) heap.Address {
	if o.Referenced {
		return heap.Address(U64.Load(v.Cdata().Data()))
	}
	return v.Cdata().Data()
}

func (f *FFI) fetch(o *Operand, v heap.Value) uint64 {
	switch o.Fetch {
	case FetchNumber:
		return uint64(v)
	case FetchLoad:
		return o.Scalar.Load(f.checked(o.Place(v)))
	case FetchPlace:
		return uint64(o.Place(v))
	case FetchText:
		return uint64(f.vm.CString(v.Str()))
	case FetchBoolean:
		return truth(v == heap.True)
	case FetchUserdata:
		return uint64(f.UserdataAddress(v))
	case FetchAddress:
		return uint64(v.Light())
	default:
		return 0
	}
}

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
