package opt

import "moontrace/ir"

// Every instruction that can be merged is in one hash table, newest first in each bucket. The hash leaves
// out the type and condition, so all comparisons of two operands share a bucket.

const bucketBits = 11

func bucket(in *ir.Instr) uint64 {
	const multiplier = 0x9e3779b97f4a7c15
	fields := uint64(in.Op) | uint64(in.A)<<8 | uint64(in.B)<<24 | uint64(in.C)<<40
	return (fields*multiplier ^ uint64(in.K) ^ uint64(in.K)>>32) * multiplier >> (64 - bucketBits)
}

func (b *Builder) remember(r ir.Ref) {
	head := &b.buckets[bucket(b.At(r))]
	b.facts[r].next, *head = *head, r
}

// find returns the latest instruction equal to in, or None.
func (b *Builder) find(in *ir.Instr) ir.Ref {
	for r := b.buckets[bucket(in)]; r != ir.None; r = b.facts[r].next {
		old := b.At(r)
		if old.K == in.K && old.A == in.A && old.B == in.B && old.Op == in.Op && old.Type == in.Type &&
			old.C == in.C && old.Cond == in.Cond && old.Access == in.Access {
			return r
		}
	}
	return ir.None
}

// common is find, when CSE is on.
func (b *Builder) common(in *ir.Instr) ir.Ref {
	if !b.on(CSE) {
		return ir.None
	}
	return b.find(in)
}

func (b *Builder) intern(in *ir.Instr) ir.Ref {
	if r := b.find(in); r != ir.None {
		return r
	}
	return b.append(in)
}
