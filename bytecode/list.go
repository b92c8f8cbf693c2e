package bytecode

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"moontrace/number"
)

// List writes the listing of p's descendants and then of p, in the layout of luajit -bl.
func List(w io.Writer, p *Prototype) error {
	out := bufio.NewWriter(w)
	p.listAll(out)
	return out.Flush()
}

func (p *Prototype) listAll(out *bufio.Writer) {
	for _, c := range p.Constants {
		if c.Kind == ConstantChild {
			c.Child.listAll(out)
		}
	}
	_, _ = out.WriteString(p.Listing()) // Flush reports the error
}

// Listing returns the listing of p without its descendants.
func (p *Prototype) Listing() string {
	isTarget := make([]bool, len(p.Code))
	for pc, ins := range p.Code {
		if ins.Op().Info().CD == ModeJump {
			isTarget[ins.Target(pc)] = true
		}
	}
	var out strings.Builder
	fmt.Fprintf(&out, "-- BYTECODE -- %s-%d\n", p.Location(0), p.FirstLine+p.LineCount)
	for pc := 1; pc < len(p.Code); pc++ {
		mark := "  "
		if isTarget[pc] {
			mark = "=>"
		}
		out.WriteString(p.DescribeMarked(pc, mark) + "\n")
	}
	return out.String() + "\n"
}

// Location returns "file:line" for the instruction at pc, in the short form that listings and -jv use.
func (p *Prototype) Location(pc int) string {
	const longestName = 40
	name := p.Source
	switch {
	case strings.HasPrefix(name, "@"):
		name = name[max(strings.LastIndexAny(name, `/\`), 0)+1:]
	case len(name) > longestName:
		name = fmt.Sprintf("%p", p)
	case strings.HasPrefix(name, "="):
		name = name[1:]
	default:
		name = `"` + name + `"`
	}
	return fmt.Sprintf("%s:%d", name, p.Line(pc))
}

// Describe returns the listing's line for the instruction at pc, without a line feed.
func (p *Prototype) Describe(pc int) string { return p.DescribeMarked(pc, "  ") }

// DescribeMarked is Describe with mark between the pc and the opcode.
func (p *Prototype) DescribeMarked(pc int, mark string) string {
	ins := p.Code[pc]
	info := ins.Op().Info()
	a := ""
	if info.A != ModeNone {
		a = fmt.Sprint(ins.A())
	}
	line := fmt.Sprintf("%04d %s %-6s %3s ", pc, mark, info.Name, a)
	operand, gap := ins.CD(), "      "
	switch {
	case info.CD == ModeJump:
		return line + fmt.Sprintf("=> %04d", ins.Target(pc))
	case info.CD == ModeNone:
		return line
	case info.CD == ModeSigned:
		operand = int(int16(operand))
	case info.B != ModeNone:
		line, gap = line+fmt.Sprintf("%3d ", ins.B()), "  "
	}
	line += fmt.Sprintf("%3d", operand)
	if comment, ok := p.comment(ins); ok {
		return line + gap + "; " + comment
	}
	return line
}

// comment shows the constant and upvalue that an instruction names.
func (p *Prototype) comment(ins Instruction) (string, bool) {
	var parts []string
	info, operand := ins.Op().Info(), ins.CD()
	if info.A == ModeUpvalue {
		parts = append(parts, p.UpvalueName(ins.A()))
	}
	switch info.CD {
	case ModeString:
		parts = append(parts, quote(p.Constants[operand].String))
	case ModeNumber:
		n := p.Numbers[operand]
		if ins.Op() == TSETM {
			n -= 1 << 52
		}
		parts = append(parts, number.Format(n))
	case ModeFunction:
		parts = append(parts, p.Constants[operand].Child.Location(0))
	case ModeUpvalue:
		parts = append(parts, p.UpvalueName(operand))
	default:
	}
	return strings.Join(parts, " ; "), parts != nil
}

// quote escapes control characters, and cuts a long string short with a tilde after it.
func quote(s string) string {
	const limit = 40
	var escaped []byte
	for _, c := range []byte(s[:min(len(s), limit)]) {
		switch named := strings.IndexByte("\n\r\t", c); {
		case named >= 0:
			escaped = append(escaped, '\\', "nrt"[named])
		case c < ' ' || c == 0x7f:
			escaped = fmt.Appendf(escaped, `\%03d`, c)
		default:
			escaped = append(escaped, c)
		}
	}
	if len(s) > limit {
		return `"` + string(escaped[:limit]) + `"~`
	}
	return `"` + string(escaped) + `"`
}
