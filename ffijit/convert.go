package ffijit

import (
	"moontrace/ctype"
	"moontrace/ffi"
	"moontrace/heap"
	"moontrace/ir"
)

// classOf guards the class of a value, and refines the operand.
func (r rule) classOf(v *operand) ffi.Class {
	if *v = r.Typed(*v); v.Seen.IsCdata() && !r.isConstant(v.Ref) {
		header := place{base: v.Ref, class: ir.ClassFixed}
		r.guard(ir.Eq, r.load(header.plus(typeOffset), ffi.I32), r.Int(int32(v.Seen.Cdata().Type)))
	}
	return r.ClassOf(v.Seen)
}

// ownWord returns the scalar in the bytes of cdata, whose class is guarded.
func (r rule) ownWord(v operand, s ffi.Scalar) ir.Ref {
	t := r.TypeOf(v.Seen)
	if r.isConstant(v.Ref) && isImmutable(t) {
		return r.literal(s, s.Load(v.Seen.Cdata().Data()))
	}
	return r.load(r.contents(v.Ref, t), s)
}

// placeOf returns the place of cdata.
func (r rule) placeOf(o *ffi.Operand, v operand) place {
	if o.Referenced {
		return raw(r.wide(r.ownWord(v, ffi.U64)))
	}
	return r.contents(v.Ref, r.TypeOf(v.Seen))
}

// checkedPlaceOf is for a place that will be used. A reference that the trace has computed comes from a checked pointer.
func (r rule) checkedPlaceOf(o *ffi.Operand, v operand) place {
	p := r.placeOf(o, v)
	if declineUnless(o.Place(v.Seen) >= ffi.NullPage); !o.Referenced || r.At(p.base).Op == ir.Add {
		return p
	}
	return r.checked(p)
}

// fetch returns the word of a value whose class is guarded. That of a number may be an Int.
func (r rule) fetch(o *ffi.Operand, v operand) ir.Ref {
	switch o.Fetch {
	case ffi.FetchNumber:
		return v.Ref
	case ffi.FetchBoolean, ffi.FetchNull:
		if v.Seen == heap.True {
			return r.Int(1)
		}
		return r.Int(0)
	case ffi.FetchText:
		return r.text(v)
	case ffi.FetchPlace:
		return r.address(r.placeOf(o, v))
	}
	if declineUnless(o.Fetch == ffi.FetchLoad); o.Referenced {
		return r.loadAs(r.checkedPlaceOf(o, v), o.Scalar, o.Type)
	}
	return r.ownWord(v, o.Scalar)
}

// text does what Heap.CString does. Only a string that shares its bytes may lack its zero.
func (r rule) text(s operand) ir.Ref {
	_, data := r.Text(s)
	if seen := s.Seen.Str(); r.Failures() == 0 && uintptr(seen.Data-seen.Address()) <= heap.OwnBytesOffset {
		r.guard(ir.ULe, r.op(ir.Sub, data, r.Typed(s).Ref), r.Word(uint64(heap.OwnBytesOffset)))
		return data
	}
	r.Allocates()
	data = r.Call(terminateCallee, ir.Word, s.Ref)
	r.Insist(data)
	return data
}

// conversion guards the class of a value, and returns its plan.
func (r rule) conversion(to *ctype.Type, v *operand, force ffi.Force) *ffi.Conversion {
	c := r.PlanConversion(to, r.classOf(v), force)
	declineUnless(c != nil)
	return c
}

// wordAs converts a value to a scalar type.
func (r rule) wordAs(to *ctype.Type, v operand, force ffi.Force) ir.Ref {
	c := r.conversion(to, &v, force)
	return r.word(c, v)
}

// word emits a conversion to a scalar. Storing the result narrows it.
func (r rule) word(c *ffi.Conversion, v operand) ir.Ref {
	if declineUnless(c.Method <= ffi.NameToEnum); c.Method == ffi.NameToEnum {
		member, ok := r.Types.Member(c.To, r.name(v))
		declineUnless(ok)
		return r.literal(ffi.I64, uint64(member.Constant.Value))
	}
	switch word := r.fetch(&c.From, v); c.Method {
	case ffi.Truncate:
		return r.truncate(word)
	case ffi.TruncateUnsigned:
		return r.truncateUnsigned(word)
	case ffi.FromUnsigned:
		return r.unsignedFloat(word)
	case ffi.TestInteger, ffi.TestFloat:
		return r.isNonZero(word)
	default:
		if c.Scalar.IsFloat() {
			return r.float(word)
		}
		return word
	}
}

// name makes a constant of a string.
func (r rule) name(v operand) string { return r.Pin(v).Seen.Str().View() }

func isVolatile(t *ctype.Type) bool { return t.Qualifiers&ctype.Volatile != 0 }

// loadAs is load for an object of a type. The optimizer cannot see through the call that serves a volatile one.
func (r rule) loadAs(p place, s ffi.Scalar, t *ctype.Type) ir.Ref {
	if !isVolatile(t) {
		return r.load(p, s)
	}
	word := r.Call(peekCallee, ir.Word, r.address(p), r.Int(int32(s)))
	if s.IsFloat() {
		return r.unary(ir.Bits, ir.Float, word)
	}
	return r.wrap(s, word)
}

// write converts a value into memory, which may be a bit field.
func (r rule) write(p place, to *ctype.Type, bits ctype.Bits, v operand) {
	switch c := r.conversion(to, &v, ffi.Implicit); {
	case bits.Width != 0:
		declineUnless(!isVolatile(to))
		r.storeBits(p, bits, r.word(c, v))
	case c.Method == ffi.CopyBytes:
		declineUnless(!isVolatile(to) && !isVolatile(c.From.Type) && !isImmutable(c.From.Type))
		r.copyBytes(p, r.checkedPlaceOf(&c.From, v), r.Word(uint64(to.Size)))
	case c.Method == ffi.MakeComplex:
		first, imaginary := r.word(c.Part, v), r.literal(c.Part.Scalar, 0)
		if from := &c.From; from.Type.Kind == ctype.KindComplex {
			declineUnless(from.Scalar.IsFloat() && c.Part.Scalar.IsFloat())
			imaginary = r.load(r.checkedPlaceOf(from, v).plus(from.Type.Elem.Size), from.Scalar)
		}
		r.store(p, c.Part.Scalar, first)
		r.store(p.plus(to.Elem.Size), c.Part.Scalar, imaginary)
	case isVolatile(to) && p.class == ir.ClassRaw:
		word := r.word(c, v)
		r.Call(pokeCallee, ir.Void, r.address(p), r.Int(int32(c.Scalar)), r.unary(ir.Bits, ir.Word, r.wide(word)))
	default:
		r.store(p, c.Scalar, r.word(c, v))
	}
}

// read makes a Lua value of an object in memory.
func (r rule) read(reading *ffi.Reading, p place, t *ctype.Type) ir.Ref {
	switch declineUnless(reading.Result != ffi.AsNothing); reading.Result {
	case ffi.AsReference:
		return r.box(reading.Box, r.address(p))
	case ffi.AsCopy:
		declineUnless(!isVolatile(t))
		object, contents := r.allocate(reading.Box, false)
		r.copyBytes(contents, p, r.Word(uint64(reading.Box.Size)))
		return object
	}
	return r.luaValue(reading, r.loadAs(p, reading.Scalar, t))
}

// luaValue makes a Lua value of a word.
func (r rule) luaValue(reading *ffi.Reading, word ir.Ref) ir.Ref {
	switch {
	case reading.Result == ffi.AsBoxedWord:
		return r.box(reading.Box, word)
	case reading.Result == ffi.AsBoolean:
		return r.choose(r.isNonZero(word), r.boolean(true), r.boolean(false))
	case r.typeOf(word) == ir.Int:
		return word
	}
	r.RawFloats = r.RawFloats || reading.Scalar.IsFloat()
	return r.float(word)
}
