package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"time"

	"moontrace/bytecode"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/trace"
)

// The report explains a line by what its instructions were seen to work on, when they were recorded and when
// their guards failed. In a reason, backticks enclose source text.

// site is what has been seen at one instruction.
type site struct {
	failures, forks int       // Exits taken for a wrong guess, and side traces for the other arm of a branch.
	types           [3]uint32 // Of each operand, as a set.
	loaded          uint32    // The types of what it has read from a table.
	shapes          []heap.ShapeID
	metatables      []heap.Ptr[heap.Table]
	callees         []place
}

// change is a line whose store has invalidated traces.
type change struct {
	where sourceLine
	what  string
}

// evidence collects what reasons are made from.
type evidence struct {
	*Inspector
	sites   map[place]*site
	changes map[change]int // How many traces went.
}

// maxSeen bounds the shapes, metatables and callees that are noted for a site.
const maxSeen = 32

func note[T comparable](seen []T, v T) []T {
	if len(seen) < maxSeen && !slices.Contains(seen, v) {
		return append(seen, v)
	}
	return seen
}

// operands returns the slots that an instruction reads and may guess about, or -1.
func operands(ins bytecode.Instruction) [3]int {
	info, slots := ins.Op().Info(), [3]int{-1, -1, -1}
	switch ins.Op() {
	case bytecode.CALL, bytecode.CALLM, bytecode.CALLT, bytecode.CALLMT:
		return [3]int{ins.A(), -1, -1}
	case bytecode.CAT:
		return [3]int{-1, ins.B(), ins.C()}
	case bytecode.TSETV, bytecode.TSETS, bytecode.TSETB, bytecode.GSET: // Any value may be stored.
	default:
		if info.A == bytecode.ModeSlot {
			slots[0] = ins.A()
		}
	}
	if info.B == bytecode.ModeSlot {
		slots[1] = ins.B()
	}
	if info.CD == bytecode.ModeSlot {
		slots[2] = ins.CD()
	}
	return slots
}

func isFieldAccess(op bytecode.Op) bool { return op == bytecode.TGETS || op == bytecode.TSETS }

// look notes the operands of the instruction that the VM is at. It returns nil in a builtin.
func (e *evidence) look() *site {
	frame := e.vm.Running()
	if e.vm.Fixed.Holds(frame.PC()) || frame.Proto() == nil {
		return nil
	}
	p := placeOf(frame)
	s, ins := e.site(p), p.proto.Code[p.pc]
	for i, slot := range operands(ins) {
		if slot < 0 {
			continue
		}
		v := *frame.Base.At(slot)
		s.types[i] |= 1 << v.Type()
		switch {
		case v.IsTable() && isFieldAccess(ins.Op()):
			s.shapes, s.metatables = note(s.shapes, v.Table().Shape&^heap.WatchedBit), note(s.metatables, v.Table().Meta)
		case v.IsFunction() && ins.Op().Info().Metamethod == "__call":
			s.callees = note(s.callees, e.functionPlace(v.Function()))
		}
	}
	if v := e.loading(frame, ins); v != heap.Nil {
		s.loaded |= 1 << v.Type()
	}
	return s
}

// loading returns what an instruction is about to find in a table itself, or nil.
func (e *evidence) loading(frame interp.Frame, ins bytecode.Instruction) heap.Value {
	var key heap.Value
	switch ins.Op() {
	case bytecode.TGETV:
		key = *frame.Base.At(ins.C())
	case bytecode.TGETB:
		key = heap.Int(ins.C())
	case bytecode.TGETS:
		key = frame.PC().K
	default:
		return heap.Nil
	}
	if t := *frame.Base.At(ins.B()); t.IsTable() && heap.IsValidKey(key) {
		return e.vm.Get(t.Table(), key)
	}
	return heap.Nil
}

func (e *evidence) site(p place) *site {
	if e.sites[p] == nil {
		e.sites[p] = &site{}
	}
	return e.sites[p]
}

func (e *evidence) exited(r *record, exit int) {
	if r.exitReason(exit) == ir.Speculation {
		if s := e.look(); s != nil {
			s.failures++
		}
	}
}

func (e *evidence) installed(r *record) {
	if r.parent != nil && r.parent.IR != nil && r.parent.exitReason(r.Exit) == ir.Branch {
		if p := r.parent.exitStep(r.Exit).source(); p.proto != nil {
			e.site(p).forks++
		}
	}
}

func (e *evidence) discarded(reason string) {
	cause := e.engine.Cause()
	if reason != trace.Outdated.String() || !cause.Current || cause.Whole && heap.Ptr[heap.Header](cause.Object).Get().Kind == heap.KindProto {
		return // That may be inside a collection.
	}
	for f := range e.vm.Calls {
		if f.Proto() != nil {
			e.changes[change{lineOf(placeOf(f)), e.describeChange(reason)}]++
			return
		}
	}
}

func slotName(p place, slot int, otherwise string) string {
	if _, name := p.proto.SlotName(p.pc, slot); name != "" {
		return "`" + name + "`"
	}
	return otherwise
}

func typeList(set uint32) string {
	var names []string
	for t := range heap.TypeCount {
		switch {
		case set&(1<<t) == 0:
		case t == heap.TypeNil:
			names = append(names, "sometimes nil")
		default:
			names = append(names, "sometimes a "+t.String())
		}
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

// explain says why the guards of an instruction fail.
func (e *evidence) explain(p place, s *site) string {
	ins := p.proto.Code[p.pc]
	op, slots := ins.Op(), operands(ins)
	for i, set := range s.types {
		if bits.OnesCount32(set) > 1 {
			return fmt.Sprintf("A guard fails because %s is %s.", slotName(p, slots[i], "a value"), typeList(set))
		}
	}
	switch metamethod := op.Info().Metamethod; {
	case bits.OnesCount32(s.loaded) > 1:
		name := slotName(place{proto: p.proto, pc: p.pc + 1}, ins.A(), "what is read from "+slotName(p, ins.B(), "a table"))
		return fmt.Sprintf("A guard fails because %s is %s.", name, typeList(s.loaded))
	case len(s.shapes) > 1:
		return fmt.Sprintf("The field `%s` is looked up in tables of at least %d shapes. Tables share a shape when they got the same keys in the same order.",
			p.proto.Constants[ins.C()].String, len(s.shapes))
	case len(s.metatables) > 1:
		return fmt.Sprintf("The field `%s` is looked up in tables with at least %d different metatables.", p.proto.Constants[ins.C()].String, len(s.metatables))
	case len(s.callees) > 1:
		return fmt.Sprintf("The call of %s reaches at least %d different functions.", slotName(p, ins.A(), "a function"), len(s.callees))
	case metamethod == "__index" || metamethod == "__newindex":
		if op == bytecode.GGET || op == bytecode.GSET {
			return fmt.Sprintf("A guard on the global `%s` fails because globals come and go.", p.proto.Constants[ins.D()].String)
		}
		return fmt.Sprintf("A guard fails because %s has the key only sometimes, or keeps it in different parts.", slotName(p, ins.B(), "a table"))
	case op >= bytecode.ADDVN && op <= bytecode.MODVV:
		return "A guard fails because the numbers here are sometimes small integers and sometimes not."
	case op == bytecode.ITERN:
		return "A guard fails because the tables that this loop walks differ in their layout."
	}
	return ""
}

// guardReasons returns, by line, what the sites have to say, the most failing first.
func (e *evidence) guardReasons() map[sourceLine][]string {
	reasons := map[sourceLine][]string{}
	add := func(line sourceLine, text string) {
		gist, _, _ := strings.Cut(text, " at least ")
		if text != "" && !slices.ContainsFunc(reasons[line], func(old string) bool { return strings.HasPrefix(old, gist) }) {
			reasons[line] = append(reasons[line], text)
		}
	}
	changed := map[string]bool{}
	for _, c := range e.sortedChanges() {
		changed[c.what] = true
		add(c.where, fmt.Sprintf("Here %s, which threw away %s.", c.what, plural(e.changes[c], "trace")))
	}
	places := slices.SortedFunc(maps.Keys(e.sites), func(a, b place) int { return cmp.Or(e.sites[b].failures-e.sites[a].failures, a.pc-b.pc) })
	for _, p := range places {
		// A guard that has failed this rarely has not even got a side trace.
		if s := e.sites[p]; s.failures >= e.engine.Options().HotExit && s.failures > 0 {
			add(lineOf(p), e.explain(p, s))
		}
		if ins := p.proto.Code[p.pc]; ins.Op() == bytecode.GGET {
			if name := p.proto.Constants[ins.D()].String; changed[globalChanged(name)] {
				add(lineOf(p), fmt.Sprintf("The global `%s` keeps changing, so it is looked up each time.", name))
			}
		}
	}
	for _, p := range places {
		if e.sites[p].forks > 0 && p.proto.Code[p.pc].Op().IsTest() {
			add(lineOf(p), "A branch here goes both ways, so the code is split into several traces.")
		}
	}
	return reasons
}

func (e *evidence) sortedChanges() []change {
	return slices.SortedFunc(maps.Keys(e.changes), func(a, b change) int {
		return cmp.Or(e.changes[b]-e.changes[a], a.where.compare(b.where), cmp.Compare(a.what, b.what))
	})
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// activity says what a sample's time went to, if that is not just running the line's own machine code.
func (e *evidence) activity(s sample) string {
	switch {
	case s.state == inCollector:
		return "goes to allocating and collecting" + allocation(s.stack.lua())
	case s.state == inCompiler:
		return "goes to compiling it"
	case s.state == inExit:
		return "goes to leaving machine code and entering it again"
	case s.stack.proto == nil:
		return "is spent in `" + e.builtinName(s.stack.builtin) + "`"
	case s.state == inInterpreter:
		return "is spent in the interpreter"
	case s.trace == nil:
		return "is spent in the runtime"
	case s.state == inMachineCode:
		return ""
	}
	if in := s.trace.IR.At(s.ref); in.Op == ir.Call || in.Op == ir.CallIf {
		name := s.trace.IR.Callees[in.K].Name
		return cmp.Or(helperActivity(name), "is spent in `"+name+"`")
	}
	return ""
}

func helperActivity(name string) string {
	switch name {
	case "get", "set":
		return "goes to table accesses that have no fast path, such as adding keys to a hash part"
	case "resize_array", "grow_array", "grow_fields":
		return "goes to growing tables"
	case "new_table", "clone_table":
		return "goes to making tables"
	case "concat", "join", "substring", "number_string":
		return "goes to making strings"
	case "next":
		return "goes to walking the hash part of a table"
	case "open_upvalue", "close_upvalues", "adopt_upvalue":
		return "goes to capturing variables for closures"
	}
	return ""
}

// allocation names what an instruction allocates.
func allocation(p place) string {
	switch p.proto.Code[p.pc].Op() {
	case bytecode.TNEW, bytecode.TDUP:
		return ": it makes a table each time"
	case bytecode.FNEW:
		return ": it makes a closure each time"
	case bytecode.CAT:
		return ": it makes a string each time"
	default:
		return ""
	}
}

// timeReasons words the activities that take much of a line's time.
func timeReasons(activities map[string]time.Duration, total time.Duration) (reasons []string) {
	const leastPercent = 15
	for _, activity := range longestFirst(activities) {
		if share := roundedPercent(activities[activity], total); activity != "" && share >= leastPercent {
			reasons = append(reasons, fmt.Sprintf("%d%% of its time %s.", share, activity))
		}
	}
	return reasons
}

func longestFirst[K cmp.Ordered](times map[K]time.Duration) []K {
	return slices.SortedFunc(maps.Keys(times), func(a, b K) int { return cmp.Or(cmp.Compare(times[b], times[a]), cmp.Compare(a, b)) })
}
