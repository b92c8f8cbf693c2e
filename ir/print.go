package ir

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"moontrace/heap"
)

var (
	typeNames  = [TypeCount]string{"", "val", "num", "int", "u64", "str", "tab", "fun", "udt", "thr", "cdt", "lud"}
	condNames  = [CondCount]string{"EQ", "NE", "LT", "GE", "LE", "GT", "ULT", "UGE", "ULE", "UGT", "ANYBIT", "NOBIT"}
	widthNames = [...]string{"", "u8", "i8", "u16", "i16", "f32"}
	classNames = [ClassCount]string{
		"fixed", "stack", "state", "header", "extent", "meta", "field", "array", "hash", "upvalue", "raw", "volatile",
	}
)

func (t Type) String() string  { return typeNames[t] }
func (c Cond) String() string  { return condNames[c] }
func (w Width) String() string { return widthNames[w] }
func (c Class) String() string { return classNames[c] }

// PrintOptions adjusts a listing. The zero value prints everything that the trace itself knows.
type PrintOptions struct {
	// Constant names a constant, or returns "" for the plain form. A boxed object comes as its own
	// type and address.
	Constant func(t Type, bits int64) string
	// Register names the register or spill slot of a result. It adds a column.
	Register func(Ref) string
	// Place names what a load or store accesses, or returns "". The name replaces the key.
	Place func(*Instr) string
	// Entries formats the entries of a snapshot, given the names of values. Each ends with a space.
	Entries func(snapshot *Snapshot, name func(Ref) string) string
	// Line, if set, takes the lines in place of the writer, each with its instruction.
	Line func(r Ref, text string)
	// NoSnapshots leaves out the SNAP lines.
	NoSnapshots bool
}

// Print lists a trace, one instruction a line. Constants appear in their users, and a snapshot ahead of
// the first guard that uses it. A ">" marks a guard, a "+" a value carried around the loop,
// and a "}" a sunk instruction.
func Print(w io.Writer, t *Trace, options PrintOptions) error {
	p := printer{Trace: t, PrintOptions: options}
	carried := make([]bool, len(t.Code))
	for _, in := range t.Code {
		if in.Op == Phi {
			carried[in.B] = true
		}
	}
	shown := -1
	for i := range t.Code {
		in := &t.Code[i]
		if in.Op.Is(Guards) && int(in.Snapshot) != shown && !p.NoSnapshots {
			shown = int(in.Snapshot)
			p.snapshot(in.Snapshot)
			p.deliver(Ref(i))
		}
		switch {
		case in.Op <= Base:
		case in.Op == Loop:
			fmt.Fprintf(&p.out, "%04d ------ LOOP ------------\n", i)
		default:
			p.instruction(Ref(i), carried[i])
		}
		p.deliver(Ref(i))
	}
	_, err := p.out.WriteTo(w)
	return err
}

type printer struct {
	*Trace
	PrintOptions
	out bytes.Buffer
}

func (p *printer) deliver(r Ref) {
	if p.Line != nil && p.out.Len() > 0 {
		p.Line(r, strings.TrimSuffix(p.out.String(), "\n"))
		p.out.Reset()
	}
}

func (p *printer) instruction(r Ref, carried bool) {
	in := p.At(r)
	marks := []byte("  ")
	switch {
	case in.Sunk:
		marks[0] = '}'
	case in.Op.Is(Guards):
		marks[0] = '>'
	}
	if carried {
		marks[1] = '+'
	}
	register := ""
	if p.Register != nil {
		register = fmt.Sprintf("%-6s", p.Register(r))
	}
	name, shownType := in.Op.String(), in.Type
	switch in.Op {
	case Guard:
		name, shownType = in.Cond.String(), p.At(in.A).Type
	case Store:
		shownType = p.At(in.C).Type
	}
	line := fmt.Sprintf("%04d %s%s %-3s %-6s %s", r, register, marks, shownType, name, strings.Join(p.operands(in), "  "))
	p.out.WriteString(strings.TrimRight(line, " ") + "\n")
}

func (p *printer) operands(in *Instr) []string {
	switch in.Op {
	case Load:
		return []string{p.address(in)}
	case Store:
		return []string{p.address(in), p.ref(in.C)}
	case Param, Alloc:
		return []string{fmt.Sprintf("#%d", in.K)}
	case Call:
		return []string{p.Callees[in.K].Name, "(" + strings.Join(p.refs(in.A, in.B, in.C), " ") + ")"}
	case CallIf:
		return []string{p.ref(in.C), p.Callees[in.K].Name, "(" + strings.Join(p.refs(in.A, in.B), " ") + ")"}
	case Test:
		return append([]string{in.Cond.String()}, p.refs(in.A, in.B)...)
	case ToInt:
		if in.K != 0 {
			return []string{p.ref(in.A), "anyzero"}
		}
	}
	return p.refs(in.A, in.B, in.C)
}

func (p *printer) refs(refs ...Ref) (names []string) {
	for _, r := range refs {
		switch in := p.At(r); {
		case r == None:
		case in.Op == Args:
			names = append(names, p.refs(in.A, in.B)...)
		default:
			names = append(names, p.ref(r))
		}
	}
	return names
}

// address formats an access as class.width#key[base+index*scale+offset].
func (p *printer) address(in *Instr) string {
	s := in.Access.Class.String()
	if in.Access.Width != Natural {
		s += "." + in.Access.Width.String()
	}
	if p.Place != nil && p.Place(in) != "" {
		s += "." + p.Place(in)
	} else if in.Access.Key != 0 {
		s += fmt.Sprintf("#%d", in.Access.Key)
	}
	s += "[" + strings.TrimPrefix(p.ref(in.A), "+")
	if in.B != None {
		s += fmt.Sprintf("+%s*%d", strings.TrimPrefix(p.ref(in.B), "+"), 1<<in.Access.Scale)
	}
	if in.K != 0 {
		s += fmt.Sprintf("%+d", in.K)
	}
	return s + "]"
}

func (p *printer) ref(r Ref) string {
	switch in := p.At(r); in.Op {
	case State, Base:
		return in.Op.String()
	case Const:
		return p.constant(in.Type, in.K)
	}
	return fmt.Sprintf("%04d", r)
}

func (p *printer) constant(t Type, bits int64) string {
	if t == Value {
		switch v := heap.Value(bits); {
		case v == heap.Nil:
			return "nil"
		case v == heap.False:
			return "false"
		case v == heap.True:
			return "true"
		case v.IsNumber():
			return "<" + p.constant(Float, bits) + ">"
		case v.Tag() < heap.TagPrimitive:
			return "<" + p.constant(ObjectType(v.Tag()), int64(v.Address())) + ">"
		}
	}
	if p.PrintOptions.Constant != nil {
		if name := p.PrintOptions.Constant(t, bits); name != "" {
			return name
		}
	}
	switch t {
	case Int:
		return fmt.Sprintf("%+d", bits)
	case Float:
		s := strconv.FormatFloat(math.Float64frombits(uint64(bits)), 'g', -1, 64)
		if !strings.ContainsAny(s, ".eIN") {
			s += ".0"
		}
		if s[0] != '-' && s[0] != '+' {
			s = "+" + s
		}
		return s
	case Word:
		return fmt.Sprintf("%#x", bits)
	}
	return fmt.Sprintf("%s:%#x", t, uint64(bits))
}

// snapshot prints entries as slot=value, or slot^upvalue, and then the sunk stores in braces.
func (p *printer) snapshot(id SnapshotID) {
	snapshot := &p.Snapshots[id]
	p.out.WriteString("....")
	if p.Register != nil {
		p.out.WriteString("      ")
	}
	fmt.Fprintf(&p.out, "        SNAP   #%-3d [ ", id)
	entries := snapshot.Entries
	if p.Entries != nil {
		p.out.WriteString(p.Entries(snapshot, p.ref))
		entries = nil
	}
	for _, entry := range entries {
		sign := '='
		if entry.Upvalue {
			sign = '^'
		}
		fmt.Fprintf(&p.out, "%d%c%s ", entry.Slot, sign, p.ref(entry.Ref))
	}
	p.out.WriteString("]")
	if len(snapshot.Stores) > 0 {
		fmt.Fprintf(&p.out, " { %s }", strings.Join(p.refs(snapshot.Stores...), " "))
	}
	p.out.WriteString("\n")
}
