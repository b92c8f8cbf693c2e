package ffijit

import (
	"slices"

	"moontrace/ctype"
	"moontrace/ffi"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// builtinRule records a call of a builtin.
type builtinRule func(r rule, args []operand)

// ruleFor returns the rule for a builtin with some arguments, or nil.
func (s *rules) ruleFor(row *interp.Builtin, args []heap.Value) builtinRule {
	switch reads, writes := ffi.IsNamespaceAccess(row); {
	case reads:
		return rule.readVariable
	case writes:
		return rule.writeVariable
	case ffi.Defines(row):
		return ruleNamed(row.Name)
	case s.Types != nil && len(args) > 0 && s.IsBuffer(args[0]):
		return bufferRule(row.Name)
	case !slices.ContainsFunc(args, heap.Value.IsCdata):
	case row.Intrinsic == interp.ToNumberFunction:
		return rule.toNumber
	case row.Intrinsic >= interp.BitToBit && row.Intrinsic <= interp.BitRotateRight:
		return func(r rule, args []operand) { r.bitFunction(row.Intrinsic, args) }
	}
	return nil
}

func ruleNamed(name string) builtinRule {
	for _, row := range [...]struct {
		name string
		builtinRule
	}{
		{"__index", rule.metaIndex}, {"__newindex", rule.metaNewIndex}, {"__call", rule.metaCall},
		{"new", rule.create}, {"cast", rule.cast}, {"typeof", rule.typeObject}, {"istype", rule.isType}, {"gc", rule.setFinalizer},
		{"sizeof", rule.sizeOf}, {"alignof", rule.alignOf}, {"offsetof", rule.offsetOf}, {"abi", rule.abi},
		{"errno", rule.errno}, {"string", rule.makeString}, {"copy", rule.copyMemory}, {"fill", rule.fillMemory},
	} {
		if row.name == name {
			return row.builtinRule
		}
	}
	return func(r rule, args []operand) {
		event := interp.MetaEq
		for event <= interp.MetaConcat && r.Name(event).Str().View() != name {
			event++
		}
		declineUnless(event <= interp.MetaConcat)
		r.metaOperator(event, args)
	}
}

func (r rule) toNumber(args []operand) {
	declineUnless(len(args) == 1)
	x := r.wordAs(r.Types.Type(ctype.Double), args[0], ffi.Implicit)
	if whole := r.wholeOf(x); r.typeOf(whole) == ir.Int {
		r.Return(whole)
	} else {
		r.RawFloats = r.RawFloats || whole == ir.None
		r.Return(x)
	}
}

func (r rule) create(args []operand) {
	t := r.namedType(args)
	r.Return(r.construct(t, args[1:]))
}

func (r rule) cast(args []operand) {
	t := r.namedType(args)
	declineUnless(len(args) > 1 && ffi.ScalarOf(t) != ffi.NoScalar)
	v := args[1]
	if r.classOf(&v); v.Seen.IsCdata() && r.TypeOf(v.Seen) == t {
		r.Return(v.Ref)
	} else {
		r.Return(r.box(t, r.wordAs(t, v, ffi.Cast)))
	}
}

func (r rule) typeObject(args []operand) {
	declineUnless(len(args) == 1)
	r.Return(r.Known(r.TypeObject(r.namedType(args))).Ref)
}

func (r rule) isType(args []operand) {
	t := r.namedType(args)
	declineUnless(len(args) > 1)
	v := r.Typed(args[1])
	r.Return(r.boolean(v.Seen.IsCdata() && ffi.IsType(r.complete(t), r.complete(r.denoted(v)))))
}

// complete assumes the size of a type, and of what it points to.
func (r rule) complete(t *ctype.Type) *ctype.Type {
	for part := t; part != nil; part = part.Elem {
		r.AssumeSize(part)
	}
	return t
}

func (r rule) setFinalizer(args []operand) {
	declineUnless(len(args) == 2 && args[0].Seen.IsCdata())
	object := args[0]
	r.classOf(&object)
	t := r.TypeOf(object.Seen)
	declineUnless(t.IsPointer() || t.IsAggregate())
	r.Allocates()
	r.Insist(r.Call(finalizerCallee, ir.Int, object.Ref, r.Boxed(args[1])))
	r.Return(object.Ref)
}

func (r rule) sizeOf(args []operand) {
	t := r.namedType(args).Referent()
	switch v := args[0]; {
	case !t.Variable:
		declineUnless(t.Size != ctype.Unknown)
		r.Return(r.Int(int32(t.Size)))
	case v.Seen.IsCdata() && !ffi.IsCompact(r.TypeOf(v.Seen)):
		r.Return(r.load(place{base: r.Typed(v).Ref, offset: heap.CompactCdataOffset, class: ir.ClassFixed}, ffi.I32))
	default:
		r.Return(r.low(r.sizeFor(t, args[1:])))
	}
}

func (r rule) alignOf(args []operand) {
	r.Return(r.Int(int32(r.complete(r.namedType(args)).Referent().Align)))
}

func (r rule) offsetOf(args []operand) {
	t := r.namedType(args).Referent()
	declineUnless(len(args) > 1 && args[1].Seen.IsString())
	field, ok := r.Types.Member(t, r.name(args[1]))
	declineUnless(ok && field.Constant == nil && field.Width == 0)
	r.Return(r.Int(int32(field.Offset)))
}

func (r rule) abi(args []operand) {
	declineUnless(len(args) > 0 && args[0].Seen.IsString())
	r.Return(r.boolean(ffi.HasABI(r.name(args[0]))))
}

func (r rule) errno(args []operand) {
	address := r.ErrnoAddress()
	declineUnless(address != 0)
	// Calls of the math library change it too, and do not say so.
	p := place{base: r.Word(uint64(address)), class: ir.ClassVolatile}
	previous := r.load(p, ffi.I32)
	if len(args) > 0 {
		r.store(p, ffi.I32, r.integer(args[0]))
	}
	r.Return(previous)
}

// memoryAt converts an argument to a pointer that is not NULL.
func (r rule) memoryAt(pointer *ctype.Type, v operand) place {
	return r.checked(raw(r.wide(r.wordAs(pointer, v, ffi.Implicit))))
}

// length converts an argument to a number of bytes, and leaves an absurd one to the interpreter.
func (r rule) length(v operand) ir.Ref {
	n := r.wide(r.integer(v))
	r.guard(ir.ULe, n, r.Word(heap.PayloadMask))
	return n
}

// isGiven reports whether there is an argument that is not nil, and guards that.
func (r rule) isGiven(args []operand, i int) bool {
	return i < len(args) && r.Typed(args[i]).Seen != heap.Nil
}

func (r rule) makeString(args []operand) {
	declineUnless(len(args) > 0)
	r.Allocates()
	var s ir.Ref
	if r.isGiven(args, 1) {
		s = r.Call(stringCallee, ir.String, r.address(r.memoryAt(r.BytesType(), args[0])), r.length(args[1]))
	} else {
		s = r.Call(textCallee, ir.String, r.address(r.memoryAt(r.Types.Type(ctype.Text), args[0])))
	}
	r.Insist(s)
	r.Return(s)
}

func (r rule) copyMemory(args []operand) {
	declineUnless(len(args) > 2 || len(args) == 2 && args[1].Seen.IsString())
	to, from := r.memoryAt(r.Types.Type(ctype.VoidPointer), args[0]), r.memoryAt(r.BytesType(), args[1])
	if len(args) > 2 {
		r.copyBytes(to, from, r.length(args[2]))
	} else {
		length, _ := r.Text(args[1])
		r.copyBytes(to, from, r.op(ir.Add, r.wide(length), r.Word(1)))
	}
	r.Return()
}

func (r rule) fillMemory(args []operand) {
	declineUnless(len(args) > 1)
	to, length, filler := r.memoryAt(r.Types.Type(ctype.VoidPointer), args[0]), r.length(args[1]), r.Int(0)
	if r.isGiven(args, 2) {
		filler = r.integer(args[2])
	}
	r.fillBytes(to, length, filler)
	r.Return()
}
