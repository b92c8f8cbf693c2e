package bytecode

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
)

// shortSourceLimit is the longest result of ShortSource: LUA_IDSIZE without the terminator.
const shortSourceLimit = 59

// ShortSource returns a chunk name as error messages and debug.getinfo's short_src show it.
func ShortSource(chunkName string) string {
	const ellipsis = "..."
	chunkName, _, _ = strings.Cut(chunkName, "\x00")
	if name, ok := strings.CutPrefix(chunkName, "="); ok {
		return name[:min(len(name), shortSourceLimit)]
	}
	if path, ok := strings.CutPrefix(chunkName, "@"); ok {
		if len(path) > shortSourceLimit {
			return ellipsis + path[len(path)-(shortSourceLimit-len(ellipsis)):]
		}
		return path
	}
	const longestWhole, longestCut = 48, 45
	n := 0
	for n < len(chunkName) && n < longestWhole && chunkName[n] >= ' ' {
		n++
	}
	if n < len(chunkName) {
		return `[string "` + chunkName[:min(n, longestCut)] + ellipsis + `"]`
	}
	return `[string "` + chunkName + `"]`
}

// A prototype's debug information is the line of each instruction but the header, counted from FirstLine, then the
// names of the upvalues, then the locals, then a zero byte.

// lineWidth returns the bytes that are spent on the line of each instruction.
func lineWidth(lineCount int) int {
	switch {
	case lineCount <= math.MaxUint8:
		return 1
	case lineCount <= math.MaxUint16:
		return 2
	}
	return 4
}

// AppendDebug appends the value for p.Debug. There is a line for each instruction.
func (p *Prototype) AppendDebug(to []byte, lines []int32, upvalueNames []string, locals []Local) []byte {
	const widest = 4
	width, first, at := lineWidth(p.LineCount), int32(p.FirstLine), len(to)
	e := encoder(slices.Grow(to, width*len(lines)+widest))
	e = e[:cap(e)]
	for _, line := range lines[1:] {
		binary.LittleEndian.PutUint32(e[at:], uint32(line-first))
		at += width
	}
	e = e[:at]
	for _, name := range upvalueNames {
		e = append(append(e, name...), 0)
	}
	previous := int32(0)
	for _, local := range locals {
		if strings.HasPrefix(local.Name, "(") && slices.Contains(hiddenNames[:], local.Name) {
			e = e.count(slices.Index(hiddenNames[:], local.Name))
		} else {
			e = append(append(e, local.Name...), 0)
		}
		e = e.count(int(local.Start - previous)).count(int(local.End - local.Start))
		previous = local.Start
	}
	return append(e, 0)
}

// Line returns the source line of the instruction at pc, or 0 if that is unknown.
func (p *Prototype) Line(pc int) int {
	switch {
	case pc < 0 || pc > len(p.Code) || p.Debug == "":
		return 0
	case pc == 0:
		return p.FirstLine
	case pc == len(p.Code):
		return p.FirstLine + p.LineCount
	}
	width := lineWidth(p.LineCount)
	return int(int32(p.FirstLine) + int32(littleEndian(p.Debug[width*(pc-1):width*pc])))
}

// names returns a decoder for what follows the lines and the names of some upvalues.
func (p *Prototype) names(upvalues int) decoder {
	d := decoder{data: p.Debug}
	d.take((len(p.Code) - 1) * lineWidth(p.LineCount))
	for range upvalues {
		d.name()
	}
	return d
}

// UpvalueName returns the name of an upvalue, or "" if that is unknown.
func (p *Prototype) UpvalueName(index int) string {
	if index >= len(p.Upvalues) {
		return ""
	}
	d := p.names(index)
	return d.name()
}

func (d *decoder) hasLocal() bool { return d.left() > 0 && d.data[d.at] != 0 }

func (d *decoder) localName() string {
	if first := d.data[d.at]; int(first) < len(hiddenNames) {
		d.at++
		return hiddenNames[first]
	}
	return d.name()
}

// Locals yields the local variables in order of declaration.
func (p *Prototype) Locals(yield func(Local) bool) {
	var local Local
	for d := p.names(len(p.Upvalues)); d.hasLocal(); {
		local.Name = d.localName()
		local.Start += int32(d.count())
		if local.End = local.Start + int32(d.count()); !yield(local) {
			return
		}
	}
}

// LocalName returns the name of the local variable that is in slot at pc.
func (p *Prototype) LocalName(pc, slot int) (string, bool) {
	for local := range p.Locals {
		if int(local.Start) > pc {
			break
		}
		if pc < int(local.End) {
			if slot == 0 {
				return local.Name, true
			}
			slot--
		}
	}
	return "", false
}

// SlotName guesses where the value in slot came from when the instruction at pc runs. The kind is
// "local", "global", "field", "method" or "upvalue", or "" if the value has no name.
func (p *Prototype) SlotName(pc, slot int) (kind, name string) {
	if name, ok := p.LocalName(pc, slot); ok {
		return "local", name
	}
	for pc--; pc > 0; pc-- {
		ins := p.Code[pc]
		op := ins.Op()
		mode := op.Info().A
		if mode == ModeBase && slot >= ins.A() && (op != KNIL || slot <= ins.D()) {
			break
		}
		if mode != ModeDest || ins.A() != slot {
			continue
		}
		switch op {
		case MOV:
			slot = ins.D()
			if name, ok := p.LocalName(pc, slot); ok {
				return "local", name
			}
		case GGET:
			return "global", p.Constants[ins.D()].String
		case TGETS:
			if p.Code[pc-1] == AD(MOV, slot+2, ins.B()) {
				return "method", p.Constants[ins.C()].String
			}
			return "field", p.Constants[ins.C()].String
		case UGET:
			return "upvalue", p.UpvalueName(ins.D())
		default:
			return "", ""
		}
	}
	return "", ""
}

// CalleeName names the function that the instruction at pc calls, as debug.getinfo's namewhat and name do.
// The kind is one of SlotName's, or "metamethod".
func (p *Prototype) CalleeName(pc int) (kind, name string) {
	ins := p.Code[pc]
	switch op := ins.Op(); op {
	case CALL, CALLM, CALLT, CALLMT:
		return p.SlotName(pc, ins.A())
	case ITERC, ITERN:
		return p.SlotName(pc, ins.A()-3)
	default:
		if name := op.Info().Metamethod; name != "" {
			return "metamethod", name
		}
	}
	return "", ""
}
