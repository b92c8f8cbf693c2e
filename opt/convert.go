package opt

import "moontrace/ir"

// The rules for boxing and for conversions between types.

// learnConversion records what an Unbox, Cast or ToInt proves about its operand.
func (b *Builder) learnConversion(r ir.Ref) {
	in := b.At(r)
	operand := &b.facts[in.A]
	proved := in.K == 0
	switch in.Op {
	case ir.Unbox:
		operand.restrict(boxedInterval(in.Type))
	case ir.Cast:
		proved = operand.within(boxedInterval(in.Type))
	}
	if proved && operand.exact == ir.None {
		operand.exact = r
	}
}

// unboxed returns the content of a Value, if an instruction already has it.
func (b *Builder) unboxed(v ir.Ref) ir.Ref {
	if in := b.At(v); in.Op == ir.Box {
		return in.A
	}
	return b.facts[v].exact
}

// integer returns the Int that converts to exactly the Float f, if an instruction already has it.
func (b *Builder) integer(f ir.Ref) ir.Ref {
	if in := b.At(f); in.Op == ir.ToFloat && b.typeOf(in.A) == ir.Int {
		return in.A
	}
	return b.facts[f].exact
}

// isCount reports whether an instruction gives an Int the form that it has in a hidden slot. That is much like a Box.
func isCount(in *ir.Instr) bool { return in.Op == ir.ZeroExtend && in.Type == ir.Value }

func (b *Builder) foldBox(in *ir.Instr) ir.Ref {
	in.A = unconverted(&b.Trace, in.A)
	// A float is boxed afresh: it is stored straight from its register, and the Value can die early.
	if x := b.definition(in.A); (x.Op == ir.Unbox || x.Op == ir.Cast) && x.Type != ir.Float {
		return x.A
	}
	return ir.None
}

func (b *Builder) foldUnbox(in *ir.Instr) ir.Ref {
	content := b.unboxed(in.A)
	switch from := b.typeOf(content); {
	case from == in.Type:
		return b.known(content)
	case from == ir.Int && in.Type == ir.Float:
		return b.unary(ir.ToFloat, ir.Float, content)
	case from == ir.Float && in.Type == ir.Int:
		return b.unary(ir.ToInt, ir.Int, content)
	}
	switch have, want := b.facts[in.A].interval, boxedInterval(in.Type); {
	case !have.overlaps(want):
		b.doomed = true
	case have.within(want) && in.Type != ir.Int:
		in.Op = ir.Cast
	}
	return ir.None
}

func (b *Builder) foldConversion(in *ir.Instr) ir.Ref {
	x := b.definition(in.A)
	switch in.Op {
	case ir.ToInt, ir.ToBit, ir.Truncate:
		i := b.integer(in.A)
		if i != ir.None && in.Type == ir.Word {
			return b.unary(ir.SignExtend, ir.Word, i)
		}
		return i
	case ir.ToFloat:
		if x.Op == ir.SignExtend {
			return b.unary(ir.ToFloat, ir.Float, x.A)
		}
		if x.Op == ir.ToInt && x.K == 0 {
			return x.A
		}
	case ir.SignExtend:
		if b.facts[in.A].lo >= 0 {
			in.Op = ir.ZeroExtend
		}
	case ir.Narrow:
		if isCount(b.At(in.A)) {
			x = b.Code[in.A]
			b.facts[x.A].restrict(b.resultInterval(in))
		}
		if x.Op == ir.SignExtend || x.Op == ir.ZeroExtend {
			return x.A
		}
	case ir.Bits:
		if b.typeOf(in.A) == in.Type {
			return in.A
		}
		if x.Op == ir.Bits || x.Op == ir.Box && b.typeOf(x.A) == ir.Float {
			return b.unary(ir.Bits, in.Type, x.A)
		}
	}
	return ir.None
}
