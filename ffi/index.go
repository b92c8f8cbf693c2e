package ffi

import (
	"strings"

	"moontrace/ctype"
	"moontrace/heap"
	"moontrace/interp"
)

// Access is the plan for indexing cdata. Its place is
//
//	the word of Object + Offset + (the word of Index & Mask) * Stride
//
// unless it has a Constant, or no Type, which leaves the access to the metatype of Owner.
type Access struct {
	Object Operand
	// Index is nil for a member.
	Index                *Conversion
	Offset, Mask, Stride int
	// Referenced says that the place holds a reference, and so only the address of the value.
	Referenced bool
	ReadOnly   bool
	Type       *ctype.Type
	ctype.Bits
	Reading

	Constant *ctype.Symbol
	Owner    *ctype.Type
}

// newAccess starts a plan that finds nothing. A pointer to a struct or union stands for its target.
func (f *FFI) newAccess(object Class) *Access {
	a := &Access{Object: f.PlanOperand(object), Owner: f.Types.Type(ctype.ID(object - firstCdataClass)).Referent()}
	if a.Owner.Kind != ctype.KindPointer {
		a.Object.Fetch = FetchPlace
	} else if a.Owner.Elem.IsRecord() {
		a.Owner = a.Owner.Elem
	}
	a.ReadOnly = a.Owner.IsRecord() && a.Owner.Qualifiers&ctype.Const != 0
	return a
}

func (f *FFI) aim(a *Access, t *ctype.Type, readOnly bool) {
	a.Type, a.Referenced = t.Referent(), t.Kind == ctype.KindReference
	a.ReadOnly, a.Reading = readOnly || a.Type.IsReadOnly(), f.PlanReading(a.Type)
}

// PlanElement returns the plan for a key that is no string. It is nil if the elements have no size.
func (f *FFI) PlanElement(object, key Class) *Access {
	cacheKey := keyOf(object, key, 0)
	if a := f.accesses.find(cacheKey); a != nil {
		return a
	}
	a, index := f.newAccess(object), f.PlanOperand(key)
	t := f.Types.Type(ctype.ID(object - firstCdataClass)).Referent()
	isIndex := index.Fetch == FetchNumber || index.Fetch == FetchLoad && index.Type.IsIntegral() && index.Type.Kind != ctype.KindBool
	if isIndex && (t.Kind == ctype.KindPointer || hasElements(t)) {
		if t.Elem.Size == ctype.Unknown || t.Elem.Variable {
			return nil
		}
		a.Index, a.Mask, a.Stride = f.PlanConversion(f.Types.Type(ctype.Int64), key, Implicit), -1, t.Elem.Size
		if t.Kind == ctype.KindComplex {
			a.Mask = 1
		}
		f.aim(a, t.Elem, t.Kind == ctype.KindComplex || t.Kind == ctype.KindVector)
	}
	f.accesses.keep(cacheKey, a)
	return a
}

// PlanMember returns the plan for a string key. If its Owner is incomplete, a later declaration may change it.
func (f *FFI) PlanMember(object Class, name string) *Access {
	missing := f.PlanElement(object, Class(heap.TypeString))
	d, t := f.detailsOf(f.Types.Type(ctype.ID(object-firstCdataClass))), missing.Owner
	if a := d.members[name]; a != nil {
		return a
	}
	var field ctype.Field
	switch {
	case t.IsRecord():
		field, _ = f.Types.Member(t, name)
	case t.Kind == ctype.KindComplex && name == "re":
		field.Type = f.Types.Qualified(t.Elem, ctype.Const)
	case t.Kind == ctype.KindComplex && name == "im":
		field.Type, field.Offset = f.Types.Qualified(t.Elem, ctype.Const), t.Elem.Size
	}
	if field.Type == nil {
		return missing
	}
	a := f.newAccess(object)
	a.Offset, a.Bits, a.Constant = field.Offset, field.Bits, field.Constant
	f.aim(a, field.Type, a.ReadOnly || a.Constant != nil)
	if d.members == nil {
		d.members = map[string]*Access{}
	}
	d.members[strings.Clone(name)] = a
	return a
}

// PlanStatic returns the plan for indexing the ctype object of a type, which finds only constants.
func (f *FFI) PlanStatic(t *ctype.Type, key heap.Value) Access {
	if !key.IsString() {
		return Access{Owner: f.Types.Type(ctype.TypeObject)}
	}
	a := Access{Owner: Owner(t)}
	if field, _ := f.Types.Member(a.Owner, key.Str().View()); field.Constant != nil && a.Owner.IsRecord() {
		a.Type, a.Constant, a.ReadOnly = field.Type, field.Constant, true
	}
	return a
}

func (f *FFI) access(object, key heap.Value) *Access {
	class := f.ClassOf(object)
	if IsTypeObject(object) {
		f.static = f.PlanStatic(f.Denoted(object), key)
		return &f.static
	}
	if !key.IsString() {
		a := f.PlanElement(class, f.ClassOf(key))
		if a == nil {
			f.fail(invalidSize)
		}
		return a
	}
	entry := &f.members[(planKey(key) + planKey(class)).slot()]
	if entry.key != key || entry.class != class || entry.epoch != f.vm.Epoch {
		entry.key, entry.class, entry.epoch, entry.access = key, class, f.vm.Epoch, f.PlanMember(class, key.Str().View())
	}
	return entry.access
}

func (f *FFI) locate(a *Access, object, key heap.Value) heap.Address {
	at := a.Object.Place(object)
	if a.Object.Fetch == FetchLoad {
		at = heap.Address(a.Object.Scalar.Load(f.checked(at)))
	}
	if at = plus(at, a.Offset); a.Index != nil {
		at = plus(at, int(f.word(a.Index, key, 0))&a.Mask*a.Stride)
	}
	if a.Referenced {
		return heap.Address(U64.Load(f.checked(at)))
	}
	return at
}

// Load implements interp.Foreign.
func (f *FFI) Load(object, key heap.Value) (heap.Value, bool) {
	switch a := f.access(object, key); {
	case a.Type == nil:
		return heap.Nil, false
	case a.Constant != nil:
		return f.constantValue(a.Constant), true
	case a.Width != 0:
		return f.wordValue(&a.Reading, loadBits(f.checked(f.locate(a, object, key)), a.Bits, a.Type.Unsigned)), true
	default:
		return f.read(&a.Reading, f.locate(a, object, key)), true
	}
}

// Store implements interp.Foreign.
func (f *FFI) Store(object, key, v heap.Value) bool {
	a := f.access(object, key)
	if a.ReadOnly {
		f.fail(constantLocation)
	}
	if a.Type != nil {
		f.storeField(a.Type, a.Bits, f.checked(f.locate(a, object, key)), unbounded, v, 0)
	}
	return a.Type != nil
}

func metaIndex(vm *interp.VM) int {
	f, object, key := Of(vm), checkCdata(vm), vm.Arg(2)
	if v, done := f.Load(object, key); done {
		return vm.Return(v)
	}
	return f.deferIndex(f.access(object, key).Owner, key)
}

func metaNewIndex(vm *interp.VM) int {
	f, object, key, v := Of(vm), checkCdata(vm), vm.Arg(2), vm.Arg(3)
	if f.Store(object, key, v) {
		return 0
	}
	handler := f.indexHandler(f.access(object, key).Owner, interp.MetaNewIndex, key)
	if handler.IsFunction() {
		return vm.TailCall(handler)
	}
	vm.SetIndex(handler, key, v)
	return 0
}

func (f *FFI) deferIndex(t *ctype.Type, key heap.Value) int {
	handler := f.indexHandler(t, interp.MetaIndex, key)
	if handler.IsFunction() {
		return f.vm.TailCall(handler)
	}
	v := f.vm.Index(handler, key)
	if v == heap.Nil && !f.leadsToFunction(handler) {
		f.failIndex(t, key)
	}
	return f.vm.Return(v)
}

// leadsToFunction reports whether a chain of __index tables ends in a function, which may well answer nil.
func (f *FFI) leadsToFunction(handler heap.Value) bool {
	for i := 0; i < interp.MaxIndexChain && handler != heap.Nil && !handler.IsFunction(); i++ {
		handler = f.vm.Metamethod(handler, interp.MetaIndex)
	}
	return handler.IsFunction()
}

func (f *FFI) indexHandler(t *ctype.Type, event interp.Event, key heap.Value) heap.Value {
	handler := f.handler(t, f.vm.Names[event])
	if handler == heap.Nil {
		f.failIndex(t, key)
	}
	return handler
}

func (f *FFI) failIndex(t *ctype.Type, key heap.Value) {
	if key.IsString() {
		f.fail("'%s' has no member named '%s'", f.Types.Spell(t.Plain), key.Str().View())
	}
	f.fail("'%s' cannot be indexed with '%s'", f.Types.Spell(t.Plain), f.describe(key))
}
