package ffijit

import (
	"moontrace/ctype"
	"moontrace/ffi"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// access guards what the plan for indexing depends on.
func (r rule) access(object, key *operand) *ffi.Access {
	class := r.classOf(object)
	if key.Seen.IsString() {
		*key = r.Pin(*key)
	} else {
		*key = r.Integer(*key)
	}
	var a *ffi.Access
	switch keyClass := r.classOf(key); {
	case ffi.IsTypeObject(object.Seen):
		a = new(r.PlanStatic(r.denoted(*object), key.Seen))
	case key.Seen.IsString():
		a = r.PlanMember(class, key.Seen.Str().View())
	default:
		a = r.PlanElement(class, keyClass)
	}
	declineUnless(a != nil)
	return a
}

func (r rule) locate(a *ffi.Access, object, key operand) place {
	var p place
	if a.Object.Fetch == ffi.FetchLoad {
		p = r.checked(raw(r.wide(r.fetch(&a.Object, object))))
	} else {
		p = r.checkedPlaceOf(&a.Object, object)
	}
	if p = p.plus(a.Offset); a.Index != nil {
		index := r.word(a.Index, key)
		if a.Mask != -1 {
			index = r.op(ir.And, r.low(index), r.Int(int32(a.Mask)))
		}
		p = r.indexed(p, index, a.Stride)
	}
	if a.Referenced {
		return r.checked(raw(r.load(p, ffi.U64)))
	}
	return p
}

func (r rule) index(object, key operand) ir.Ref {
	a := r.access(&object, &key)
	switch declineUnless(a.Type != nil); {
	case a.Constant != nil:
		reading := r.PlanReading(a.Constant.Type)
		return r.luaValue(&reading, r.literal(ffi.I64, uint64(a.Constant.Value)))
	case a.Width != 0:
		declineUnless(!isVolatile(a.Type))
		return r.luaValue(&a.Reading, r.loadBits(r.locate(a, object, key), a.Bits, a.Type))
	}
	return r.read(&a.Reading, r.locate(a, object, key), a.Type)
}

func (r rule) assign(object, key, v operand) {
	a := r.access(&object, &key)
	declineUnless(a.Type != nil && !a.ReadOnly)
	r.write(r.locate(a, object, key), a.Type, a.Bits, v)
}

// handler returns a type's metamethod. Its absence is guarded or assumed.
func (r rule) handler(t *ctype.Type, name heap.Value) operand {
	meta := r.AssumeMetatable(t)
	if meta == nil {
		return r.Known(heap.Nil)
	}
	return r.Field(r.Known(meta.Value()), name)
}

// indexHandler returns the metamethod that answers for a key which a C type does not have.
func (r rule) indexHandler(event interp.Event, args []operand) operand {
	declineUnless(len(args) >= 2 && args[0].Seen.IsCdata())
	a := r.access(&args[0], &args[1])
	declineUnless(a.Type == nil && (event == interp.MetaIndex || !a.ReadOnly))
	r.AssumeSize(a.Owner)
	return r.Typed(r.handler(a.Owner, r.Name(event)))
}

// maxClasses bounds the __index tables that a trace follows from a metatype.
const maxClasses = 8

func (r rule) metaIndex(args []operand) {
	handler, key := r.indexHandler(interp.MetaIndex, args), args[1].Seen
	if handler.Seen.IsFunction() {
		r.PassOn(handler)
		return
	}
	for range maxClasses {
		declineUnless(handler.Seen.IsTable() && key.IsString() && !key.Str().IsLong())
		if v := r.Field(handler, key); v.Seen != heap.Nil {
			r.Return(v.Ref)
			return
		}
		handler = r.Metamethod(handler, interp.MetaIndex)
	}
	declineUnless(false)
}

func (r rule) metaNewIndex(args []operand) {
	handler := r.indexHandler(interp.MetaNewIndex, args)
	declineUnless(handler.Seen.IsFunction())
	r.PassOn(handler)
}

// variable returns the external variable that a namespace's accessor is asked for.
func (r rule) variable(args []operand) (*ctype.Type, place) {
	declineUnless(len(args) >= 2 && args[1].Seen.IsString())
	t, address := r.Variable(r.Pin(r.Function()).Seen.Function(), r.name(args[1]))
	declineUnless(t != nil && address >= ffi.NullPage)
	return t, raw(r.Word(uint64(address)))
}

func (r rule) readVariable(args []operand) {
	t, p := r.variable(args)
	declineUnless(r.Typed(args[0]).Seen.IsTable())
	r.Return(r.read(new(r.PlanReading(t)), p, t))
}

func (r rule) writeVariable(args []operand) {
	t, p := r.variable(args)
	declineUnless(len(args) == 3 && !t.IsReadOnly())
	r.write(p, t, ctype.Bits{}, args[2])
	r.Return()
}
