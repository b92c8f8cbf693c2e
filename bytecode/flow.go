package bytecode

import "math/bits"

// SlotSet is a set of frame slots.
type SlotSet [4]uint64

// Has reports whether slot is in the set. Slots outside any frame are not.
func (s SlotSet) Has(slot int) bool { return uint(slot) < 256 && s[slot>>6]>>(slot&63)&1 != 0 }

// End returns one more than the highest slot in the set, or 0 if it is empty.
func (s SlotSet) End() int {
	for word := len(s) - 1; word >= 0; word-- {
		if s[word] != 0 {
			return 64*word + bits.Len64(s[word])
		}
	}
	return 0
}

func (s *SlotSet) add(slots span) {
	for n := slots.first; n < slots.end; n++ {
		s[n>>6] |= 1 << (n & 63)
	}
}

func (s *SlotSet) remove(slots span) {
	for n := slots.first; n < slots.end; n++ {
		s[n>>6] &^= 1 << (n & 63)
	}
}

// merge adds the slots of other, and reports whether any was new.
func (s *SlotSet) merge(other *SlotSet) bool {
	var added uint64
	for i := range s {
		added |= other[i] &^ s[i]
		s[i] |= other[i]
	}
	return added != 0
}

// Flow holds the results of control-flow analysis for one prototype.
type Flow struct {
	live         []SlotSet
	predecessors []uint8 // counted up to 2
}

// Live returns the slots whose values matter just before the instruction at pc: those that may be read before they
// are written, the named locals in scope, and those that a closure may have captured and that are still open.
// For CALLM, CALLMT, RETM and TSETM only the fixed operands count.
func (f *Flow) Live(pc int) SlotSet { return f.live[pc] }

// IsJoin reports whether more than one reachable edge leads to pc. The JMP of a test is part of the test.
func (f *Flow) IsJoin(pc int) bool { return f.predecessors[pc] > 1 }

// Analyze computes the flow of p, which must be valid. Each analysis sweeps the code until nothing changes,
// which for structured code takes a number of sweeps bounded by the nesting of its loops.
func Analyze(p *Prototype) *Flow {
	f := &Flow{live: make([]SlotSet, len(p.Code)), predecessors: make([]uint8, len(p.Code))}
	f.countPredecessors(p)
	for f.sweepReads(p) {
	}
	f.addLocals(p)
	if p.Flags&FlagChildren != 0 {
		for pc, open := range openSlots(p) {
			f.live[pc].merge(&open)
		}
	}
	return f
}

func (f *Flow) countPredecessors(p *Prototype) {
	for work := append(make([]int, 0, 32), 0); len(work) > 0; {
		branch, next := p.Successors(work[len(work)-1])
		work = work[:len(work)-1]
		for _, pc := range [...]int{branch, next} {
			if pc == 0 {
				continue
			}
			if f.predecessors[pc] == 0 {
				work = append(work, pc)
			}
			f.predecessors[pc] = min(f.predecessors[pc]+1, 2)
		}
	}
}

// sweepReads propagates reads backward once, and reports whether a loop needs another sweep.
func (f *Flow) sweepReads(p *Prototype) bool {
	changed, hasLoop := false, false
	for pc := len(p.Code) - 1; pc >= 0; pc-- {
		e := effectOf(p.Code[pc])
		branch, next := p.Successors(pc)
		var live SlotSet
		if next != 0 {
			live = f.live[next]
			live.remove(e.onSkip)
		}
		if branch != 0 {
			taken := f.live[branch]
			taken.remove(e.onBranch)
			live.merge(&taken)
			hasLoop = hasLoop || branch <= pc
		}
		live.addCaptures(p, pc) // before the write, since a local function captures the slot that receives it
		live.remove(e.writes)
		for _, slots := range e.reads {
			live.add(slots)
		}
		changed = f.live[pc].merge(&live) || changed
	}
	return changed && hasLoop
}

// addCaptures adds the slots that the instruction at pc captures.
func (s *SlotSet) addCaptures(p *Prototype, pc int) {
	ins := p.Code[pc]
	if ins.Op() != FNEW {
		return
	}
	for _, u := range p.Constants[ins.D()].Child.Upvalues {
		if u.Local {
			s.add(slot(int(u.Index)))
		}
	}
}

func (f *Flow) addLocals(p *Prototype) {
	change := make([]int32, len(p.Code)+1)
	for local := range p.Locals {
		change[local.Start]++
		change[local.End]--
	}
	var named SlotSet
	count := 0
	for pc := range f.live {
		if change[pc] != 0 {
			count += int(change[pc])
			named = SlotSet{}
			named.add(span{0, min(count, int(p.FrameSize))})
		}
		f.live[pc].merge(&named)
	}
}

// openSlots returns for each pc the slots that may have an open upvalue.
func openSlots(p *Prototype) []SlotSet {
	open := make([]SlotSet, len(p.Code))
	for again := true; again; {
		again = false
		for pc, ins := range p.Code {
			after := open[pc]
			after.addCaptures(p, pc)
			if ins.Op() == UCLO {
				after.remove(span{ins.A(), after.End()})
			}
			branch, next := p.Successors(pc)
			if next != 0 {
				open[next].merge(&after)
			}
			if branch != 0 && open[branch].merge(&after) && branch <= pc {
				again = true
			}
		}
	}
	return open
}
