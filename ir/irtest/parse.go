package irtest

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"moontrace/heap"
	"moontrace/ir"
)

// Parse reads a trace, one instruction a line, and checks no more than its syntax. Ops, types, constants
// and addresses are written as ir.Print shows them, but results have names:
//
//	i = SLOT int 0              a Load of a stack slot and, unless the type is val, an Unbox
//	j = ADDOV int i 1
//	SNAP 0=j 1^upvalue          the snapshot for the guards that follow; BRANCH gives one for a branch
//	LT j 100                    a Guard
//	STORE field#1[t+16] j
//	x = CALL int name i j       the Callee is found by name
//	EXIT                        then REPEAT closes a loop
func Parse(text string, callees ...*ir.Callee) (t *ir.Trace, err error) {
	p := parser{names: map[string]ir.Ref{}}
	p.Code, p.Snapshots, p.Callees = []ir.Instr{{}}, []ir.Snapshot{{}}, callees
	for line := range strings.Lines(text) {
		if p.words = strings.Fields(line); len(p.words) > 0 {
			p.line()
		}
		if p.err != nil {
			return nil, fmt.Errorf("irtest: %q: %w", strings.TrimSpace(line), p.err)
		}
	}
	return &p.Trace, nil
}

type parser struct {
	ir.Trace
	names map[string]ir.Ref
	words []string // The rest of the line.
	err   error
}

// named finds the value below limit that prints as a name.
func named[T interface {
	~uint8
	fmt.Stringer
}](name string, limit T) (T, bool) {
	for value := range limit {
		if value.String() == name {
			return value, true
		}
	}
	return 0, false
}

func (p *parser) expect(ok bool, word string) {
	if !ok && p.err == nil {
		p.err = fmt.Errorf("unexpected %q", word)
	}
}

func (p *parser) next() (word string) {
	if len(p.words) > 0 {
		word, p.words = p.words[0], p.words[1:]
	}
	return word
}

func (p *parser) add(in ir.Instr) ir.Ref {
	if in.Op.Is(ir.Guards) {
		in.Snapshot = ir.SnapshotID(len(p.Snapshots) - 1)
	}
	p.Code = append(p.Code, in)
	return ir.Ref(len(p.Code) - 1)
}

func (p *parser) line() {
	name := ""
	if len(p.words) > 1 && p.words[1] == "=" {
		name, p.words = p.words[0], p.words[2:]
	}
	word := p.next()
	var in ir.Instr
	if len(p.words) > 0 {
		if t, ok := named(p.words[0], ir.TypeCount); ok {
			in.Type, p.words = t, p.words[1:]
		}
	}
	var ok bool
	switch word {
	case "SNAP":
		p.snapshot(ir.Speculation)
		return
	case "BRANCH":
		p.snapshot(ir.Branch)
		return
	case "SLOT":
		p.names[name] = p.slot(in.Type)
		return
	}
	if in.Cond, ok = named(word, ir.CondCount); ok {
		in.Op = ir.Guard
	} else {
		in.Op, ok = named(word, ir.OpCount)
		p.expect(ok, word)
	}
	p.operands(&in)
	p.names[name] = p.add(in)
}

func (p *parser) slot(t ir.Type) ir.Ref {
	r := p.add(ir.Instr{
		Op: ir.Load, Type: ir.Value, A: p.ref("BASE"), K: p.integer(p.next()) * heap.ValueSize, Access: ir.Access{Class: ir.ClassStack},
	})
	if t == ir.Value {
		return r
	}
	return p.add(ir.Instr{Op: ir.Unbox, Type: t, A: r})
}

func (p *parser) snapshot(reason ir.Reason) {
	snapshot := ir.Snapshot{Resume: ir.Resume{PC: uintptr(len(p.Snapshots)), Reason: reason}}
	for _, word := range p.words {
		slot, content, _ := strings.Cut(strings.Replace(word, "^", "=", 1), "=")
		entry := ir.Entry{Slot: ir.Slot(p.integer(slot)), Ref: p.ref(content), Upvalue: strings.Contains(word, "^")}
		snapshot.Entries = append(snapshot.Entries, entry)
	}
	p.Snapshots = append(p.Snapshots, snapshot)
}

func (p *parser) operands(in *ir.Instr) {
	var ok bool
	switch in.Op {
	case ir.Load, ir.Store:
		p.address(in, p.next())
		in.C = p.ref(p.next())
		return
	case ir.Param, ir.Alloc:
		in.K = p.integer(strings.TrimPrefix(p.next(), "#"))
	case ir.Test:
		word := p.next()
		in.Cond, ok = named(word, ir.CondCount)
		p.expect(ok, word)
	case ir.CallIf:
		in.C, in.K, in.A, in.B = p.ref(p.next()), p.callee(), p.ref(p.next()), p.ref(p.next())
		return
	case ir.Call:
		in.K = p.callee()
	case ir.ToInt:
		if slices.Contains(p.words, "anyzero") {
			in.K, p.words = 1, p.words[:1]
		}
	}
	in.A, in.B, in.C = p.ref(p.next()), p.ref(p.next()), p.list()
}

// list takes the remaining operands, as Args if there are several.
func (p *parser) list() ir.Ref {
	first := p.ref(p.next())
	if len(p.words) == 0 {
		return first
	}
	return p.add(ir.Instr{Op: ir.Args, A: first, B: p.list()})
}

func (p *parser) callee() int64 {
	name := p.next()
	i := slices.IndexFunc(p.Callees, func(callee *ir.Callee) bool { return callee.Name == name })
	p.expect(i >= 0, name)
	return int64(i)
}

var addressSyntax = regexp.MustCompile(`^(\w+)(?:\.(\w+))?(?:#(\d+))?\[([\w:]+)(?:\+(\w+)\*([1248]))?([+-]\d+)?\]$`)

func (p *parser) address(in *ir.Instr, word string) {
	parts := addressSyntax.FindStringSubmatch(word)
	if p.expect(parts != nil, word); parts == nil {
		return
	}
	class, knownClass := named(parts[1], ir.ClassCount)
	width, knownWidth := named(parts[2], ir.Float32+1)
	p.expect(knownClass && knownWidth, word)
	in.Access = ir.Access{Class: class, Width: width, Key: uint16(p.integer(parts[3])), Scale: uint8(strings.Index("1248", parts[6]))}
	in.A, in.B, in.K = p.ref(parts[4]), p.ref(parts[5]), p.integer(parts[7])
}

func (p *parser) integer(word string) int64 {
	i, err := strconv.ParseInt(word, 0, 64)
	p.expect(err == nil || word == "", word)
	return i
}

func (p *parser) ref(word string) ir.Ref {
	if r, ok := p.names[word]; word == "" {
		return ir.None
	} else if ok {
		return r
	}
	in := ir.Instr{Op: ir.Const}
	if op, ok := named(word, ir.Base+1); ok {
		in.Op, in.Type = op, ir.Word
	} else {
		in.Type, in.K = p.constant(word)
	}
	p.names[word] = p.add(in)
	return p.names[word]
}

func (p *parser) constant(word string) (ir.Type, int64) {
	if v, ok := map[string]heap.Value{"nil": heap.Nil, "false": heap.False, "true": heap.True}[word]; ok {
		return ir.Value, int64(v)
	}
	switch name, address, isObject := strings.Cut(word, ":"); {
	case strings.HasPrefix(word, "<"):
		t, bits := p.constant(strings.Trim(word, "<>"))
		return ir.Value, int64(Box(t, uint64(bits)))
	case isObject:
		t, ok := named(name, ir.TypeCount)
		p.expect(ok, word)
		return t, p.integer(address)
	case strings.Contains(word, "0x"):
		return ir.Word, p.integer(word)
	case !strings.ContainsAny(word, ".eIN"):
		return ir.Int, p.integer(word)
	}
	f, err := strconv.ParseFloat(word, 64)
	p.expect(err == nil, word)
	return ir.Float, int64(math.Float64bits(f))
}
