package inspect

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"moontrace/asm"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/trace"
)

// line is a line of a listing, with the instruction that it comes from.
type line struct {
	text   string
	from   place
	offset int     // One more than that of a machine instruction, or 0.
	shown  ir.Type // The type that an IR line shows, if any.
}

// listing describes one trace.
type listing struct {
	*journal
	*record
	// constants has the names of the IR's constants, by their bits. It is made while the objects are sure to live.
	constants map[int64]string
}

// list must be called while the IR's constants are alive.
func (j *journal) list(r *record, code *ir.Trace) *listing {
	l := &listing{j, r, map[int64]string{}}
	for i := range code.Code {
		if in := &code.Code[i]; in.Op == ir.Const {
			l.nameConstant(in.Type, in.K)
		}
	}
	return l
}

func (l *listing) nameConstant(t ir.Type, bits int64) {
	v := heap.Value(bits)
	if t.IsObject() {
		v = heap.Tagged(t.Tag(), heap.Address(bits))
	}
	if t == ir.Int || t == ir.Word && !v.IsNumber() {
		return
	}
	var name string
	switch {
	case v.IsNumber(): // Or a link, a cell or a prototype.
		if p, ok := l.placeAt(uintptr(bits)); ok {
			l.constants[bits] = "@" + l.location(p)
		}
		return
	case !isObject(v):
		return // A bound between two tags.
	case v.IsString():
		name = quote(v.Str().View())
	case v.IsFunction():
		name = l.location(l.functionPlace(v.Function()))
	case v.IsTable() && v.Table() == l.vm.Globals():
		name = "{_G}"
	case v.IsTable():
		name = fmt.Sprintf("{0x%08x}", uintptr(v.Address()))
	default:
		return
	}
	l.constants[int64(v)], l.constants[int64(v.Address())] = name, name
}

// bytecodeOf returns the lines of a step: a test is followed by its jump.
func (in *Inspector) bytecodeOf(s step) []line {
	const commentGap = "         ; "
	prefix := strings.Repeat(" .", int(s.depth))
	switch {
	case s.fixed:
		return nil
	case s.proto == nil:
		return []line{{text: "0000 " + prefix + " FUNCC      " + commentGap + in.location(s.place), from: s.source()}}
	case s.pc == 0:
		return []line{{text: s.proto.DescribeMarked(0, prefix) + commentGap + in.location(s.place), from: s.place}}
	}
	lines := []line{{text: s.proto.DescribeMarked(s.pc, prefix), from: s.place}}
	if s.proto.Code[s.pc].Op().IsTest() {
		lines = append(lines, line{text: s.proto.DescribeMarked(s.pc+1, prefix), from: s.place})
	}
	return lines
}

// irLines lists some form of the trace's IR. Only the final one has registers.
func (l *listing) irLines(code *ir.Trace, snapshots, registers bool) (lines []line) {
	exits := map[ir.Ref]int{}
	if l.record.code != nil && code == l.IR {
		for i, exit := range l.record.code.Exits {
			exits[exit.Guard] = i
		}
	}
	options := ir.PrintOptions{
		NoSnapshots: !snapshots,
		Constant: func(t ir.Type, bits int64) string {
			switch {
			case t == ir.Int:
				return ""
			case t == ir.Float && l.isLink(bits):
				return "link"
			case t == ir.Float && interp.IsCounted(heap.Value(bits)):
				return fmt.Sprintf("step %+d", int32(bits))
			case t == ir.Float && bits != 0 && bits>>32 == 0:
				return fmt.Sprintf("#%d", int32(bits))
			}
			return l.constants[bits]
		},
		Place:   func(in *ir.Instr) string { return l.placeName(code, in) },
		Entries: func(s *ir.Snapshot, name func(ir.Ref) string) string { return l.entries(code, s, name) },
		Line: func(r ir.Ref, text string) {
			in := code.At(r)
			if exit, ok := exits[r]; ok && !strings.HasPrefix(text, "....") {
				text = fmt.Sprintf("%-44s ->%d", text, exit)
			}
			lines = append(lines, line{text: text, from: l.stepOf(in).source(), shown: shownType(code, in)})
		},
	}
	if registers {
		locations := make([]string, len(code.Code))
		for r, in := range code.Code {
			if in.Op == ir.Param {
				locations[r] = l.engine.Backend().LocationName(ir.Location(in.K))
			}
		}
		for _, mark := range l.record.code.Marks() {
			if mark.HasLocation() && code.At(mark.Ref).Type != ir.Void {
				locations[mark.Ref] = l.engine.Backend().LocationName(mark.Location)
			}
		}
		options.Register = func(r ir.Ref) string { return locations[r] }
	}
	_ = ir.Print(io.Discard, code, options) // The lines go to options.Line.
	return lines
}

func shownType(code *ir.Trace, in *ir.Instr) ir.Type {
	switch in.Op {
	case ir.Guard:
		return code.At(in.A).Type
	case ir.Store:
		return code.At(in.C).Type
	}
	return in.Type
}

func (l *listing) placeName(code *ir.Trace, in *ir.Instr) string {
	if in.Access.Class == ir.ClassField {
		return l.fields[in.Access.Key]
	}
	return trace.MemberName(in, code.At(in.A))
}

// isLink reports whether the bits of a boxed constant lead to an instruction.
func (l *listing) isLink(bits int64) bool {
	return heap.Value(bits).IsNumber() && (strings.HasPrefix(l.constants[bits], "@") || l.vm.Fixed.Holds(interp.LinkTarget(heap.Value(bits))))
}

// isFrame reports whether a snapshot's value is a frame's link or distance. No program's number is that tiny.
func isFrame(in *ir.Instr) bool {
	const addressBits = 47
	return in.Op == ir.Const && in.Type == ir.Value && in.K > 0 && in.K < 1<<addressBits
}

// entries shows a snapshot's slots in a row, from the function slot of the lowest frame. A bar ends a frame's header.
func (l *listing) entries(code *ir.Trace, snapshot *ir.Snapshot, name func(ir.Ref) string) string {
	var text, upvalues strings.Builder
	entries := slices.Clone(snapshot.Entries)
	slices.SortStableFunc(entries, func(a, b ir.Entry) int { return int(a.Slot - b.Slot) })
	next := ir.Slot(interp.FunctionSlot)
	if len(entries) > 0 && entries[0].Slot < next {
		next = entries[0].Slot
		fmt.Fprintf(&text, "%d: ", next)
	}
	for _, entry := range entries {
		if entry.Upvalue {
			fmt.Fprintf(&upvalues, "%d^%s ", entry.Slot, name(entry.Ref))
			continue
		}
		text.WriteString(strings.Repeat("---- ", max(int(entry.Slot-next), 0)))
		if next = entry.Slot + 1; isFrame(code.At(entry.Ref)) {
			text.WriteString("frame|")
		} else {
			fmt.Fprintf(&text, "%-4s ", name(entry.Ref))
		}
	}
	return text.String() + upvalues.String()
}

// accessed names the place that an instruction's machine code reads or writes, itself or for an operand that has no code.
func (l *listing) accessed(r ir.Ref) string {
	in := l.IR.At(r)
	if in.Op == ir.Load || in.Op == ir.Store {
		return l.placeName(l.IR, in)
	}
	for _, operand := range [...]ir.Ref{in.A, in.B} {
		_, hasCode := slices.BinarySearchFunc(l.record.code.Marks(), operand, func(m asm.Mark, r ir.Ref) int { return int(m.Ref) - int(r) })
		if load := l.IR.At(operand); load.Op == ir.Load && !hasCode {
			return l.placeName(l.IR, load)
		}
	}
	return ""
}

func parseAddress(digits string) (uintptr, bool) {
	address, err := strconv.ParseUint(digits, 16, 64)
	return uintptr(address), err == nil
}

// machineLines lists the main path of the machine code.
func (l *listing) machineLines() (lines []line) {
	callees := map[uintptr]string{}
	for _, callee := range append(slices.Clone(l.IR.Callees), l.IR.Runtime.Refill, l.IR.Runtime.Remember) {
		callees[callee.Address] = callee.Name
	}
	code := l.record.code
	texts := l.engine.Backend().Disassemble(code, func(address uintptr) string {
		if name := callees[address]; name != "" {
			return name
		}
		return l.constants[int64(address)]
	})
	named := ir.None
	for _, text := range texts {
		digits, _, _ := strings.Cut(text, " ")
		address, ok := parseAddress(digits)
		if !ok { // A label.
			lines = append(lines, line{text: text})
			continue
		}
		ref := code.RefAt(asm.Site(address - code.Entry()))
		if name := l.accessed(ref); ref != named && name != "" && strings.Contains(text, "[") {
			text, named = text+"\t; ."+name, ref
		}
		lines = append(lines, line{text: text, from: l.stepOf(l.IR.At(ref)).source(), offset: int(address-code.Entry()) + 1})
	}
	return lines
}

// ending returns how a trace goes on: the number of a trace, or 0, and a word or a location.
func (j *journal) ending(r *record) (link trace.Number, how string) {
	target := j.linked(r)
	if target != nil && target.Revoked && !r.Revoked {
		target = nil
	}
	switch {
	case r.Ending != trace.Linked:
		return 0, r.Ending.String()
	case target == r && r.start.pc == 0 && r.last().depth > 0:
		return 0, "up-recursion"
	case target == r && r.start.pc == 0:
		return 0, "tail-recursion"
	case target == r:
		return 0, trace.Looped.String()
	case target != nil:
		return target.number, ""
	}
	return 0, "-> " + j.location(r.last().place)
}

// describeChange says, inside a collection too, why traces are being discarded.
func (in *Inspector) describeChange(reason string) string {
	if reason != trace.Outdated.String() {
		return reason
	}
	change := in.engine.Cause()
	if !change.Current {
		return "an object that it had for a constant was collected"
	}
	switch kind := heap.Ptr[heap.Header](change.Object).Get().Kind; {
	case kind == heap.KindProto && change.Whole:
		return "a function was unloaded or turned off"
	case kind == heap.KindProto:
		return "a function got its second closure"
	case kind == heap.KindUpvalue:
		return "an upvalue changed"
	case kind == heap.KindFunction:
		return "a function's environment changed"
	case change.Whole:
		return "a table was cleared or got a new metatable"
	case change.IsSecondMetatable():
		return "a class got a second metatable"
	case !change.Fact.IsString():
		return "a table that it stores into became a constant"
	case change.Object == in.vm.Globals().Address():
		return globalChanged(change.Fact.Str().View())
	}
	return "the field " + quote(change.Fact.Str().View()) + " changed"
}

func globalChanged(name string) string { return "the global " + quote(name) + " changed" }
