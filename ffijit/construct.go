package ffijit

import (
	"slices"

	"moontrace/ctype"
	"moontrace/ffi"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// denoted returns the type that cdata stands for.
func (r rule) denoted(v operand) *ctype.Type {
	if ffi.IsTypeObject(v.Seen) {
		r.Pin(v)
	} else {
		r.classOf(&v)
	}
	return r.Denoted(v.Seen)
}

// namedType returns the type that the first argument names.
func (r rule) namedType(args []operand) *ctype.Type {
	if declineUnless(len(args) > 0); args[0].Seen.IsCdata() {
		return r.denoted(args[0])
	}
	declineUnless(args[0].Seen.IsString())
	t := r.ParsedType(args[0].Seen.Str().View())
	declineUnless(t != nil)
	r.Pin(args[0])
	return t
}

// integer converts an argument as the module's functions do.
func (r rule) integer(v operand) ir.Ref {
	return r.wordAs(r.Types.Type(ctype.Int64), v, ffi.Implicit)
}

// sizeFor returns the size of a Variable type, as a Word.
func (r rule) sizeFor(t *ctype.Type, args []operand) ir.Ref {
	declineUnless(len(args) > 0)
	count, fixed := r.wide(r.integer(args[0])), t.SizeFor(0)
	each := t.SizeFor(1) - fixed
	declineUnless(each > 0)
	r.guard(ir.ULe, count, r.Word(uint64((ctype.MaxSize-fixed)/each)))
	return r.op(ir.Add, r.op(ir.Mul, count, r.Word(uint64(each))), r.Word(uint64(fixed)))
}

// construct returns a new object. Its guards may follow its stores, which nobody sees until it returns.
func (r rule) construct(t *ctype.Type, values []operand) ir.Ref {
	var object, size ir.Ref
	var p place
	if t.Variable {
		size, values = r.sizeFor(t, values), values[1:]
		object, p = r.allocateInGo(t, size)
	} else {
		declineUnless(t.Size != ctype.Unknown)
		size = r.Word(uint64(t.Size))
		object, p = r.allocate(t, len(values) == 0 || !isImmutable(t))
	}
	switch {
	case len(values) == 0:
	case len(values) == 1 && r.IsWhole(t, r.classOf(&values[0])):
		r.write(p, t, ctype.Bits{}, values[0])
	case t.IsRecord():
		slots := r.PlanInitializers(t).Flat
		declineUnless(len(values) <= len(slots))
		for i, v := range values {
			r.write(p.plus(slots[i].Offset), slots[i].Type, slots[i].Bits, v)
		}
	default:
		r.fillElements(t, p, size, values)
	}
	if t.IsRecord() && r.handler(t, r.Name(interp.MetaGC)).Seen != heap.Nil {
		r.Call(trackCallee, ir.Void, object)
	}
	return object
}

// maxRepeats bounds the elements that a lone initializer sets without a call.
const maxRepeats = 16

func (r rule) fillElements(t *ctype.Type, p place, size ir.Ref, values []operand) {
	declineUnless(t.Length != 0 && t.Elem != nil && !t.IsPointer() && t.Elem.Size > 0)
	stride := t.Elem.Size
	declineUnless(t.Variable || len(values)*stride <= t.Size)
	r.guard(ir.UGe, size, r.Word(uint64(len(values)*stride)))
	repeats := len(values) == 1
	if repeats && !t.Variable && t.Length <= maxRepeats {
		values, repeats = slices.Repeat(values, t.Length), false
	}
	for i, v := range values {
		r.write(p.plus(i*stride), t.Elem, ctype.Bits{}, v)
	}
	if repeats {
		r.Call(repeatCallee, ir.Void, r.address(p), size, r.Word(uint64(stride)))
	}
}

func (r rule) metaCall(args []operand) {
	declineUnless(len(args) > 0 && args[0].Seen.IsCdata())
	t := r.denoted(args[0])
	switch target := ffi.Owner(t); {
	case ffi.IsTypeObject(args[0].Seen):
		if handler := r.handler(target, r.NewKey()); handler.Seen != heap.Nil {
			r.PassOn(handler)
		} else {
			r.Return(r.construct(t, args[1:]))
		}
	case t.Kind == ctype.KindFunction || ffi.IsFunctionPointer(t):
		r.call(target, r.Typed(args[0]), args[1:])
	default:
		handler := r.handler(target, r.Name(interp.MetaCall))
		declineUnless(handler.Seen != heap.Nil)
		r.PassOn(handler)
	}
}
