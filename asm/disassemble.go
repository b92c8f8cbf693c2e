package asm

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"moontrace/ir"
)

// LocationName returns the name of a register, or the number of a spill slot in brackets.
func (b *Backend) LocationName(l ir.Location) string {
	if IsSlot(l) {
		return fmt.Sprintf("[%d]", l-firstSlot)
	}
	return b.machine.Name(Register(l))
}

// Disassemble lists the main path of the code, a line for each instruction. A branch to exit i of the trace
// ends in "->i". The function names, which may be nil, gives the name of an address, or "".
func (b *Backend) Disassemble(code *Code, names func(address uintptr) string) []string {
	if names == nil {
		names = func(uintptr) string { return "" }
	}
	var lines []string
	for offset := Site(0); offset < code.hot; {
		if offset == code.loop {
			lines = append(lines, "->LOOP:")
		}
		address := code.entry + uintptr(offset)
		text, size, target := b.machine.Decode(code.bytes[offset:code.hot], address, names)
		line := fmt.Sprintf("%08x  %s", address, text)
		if label := code.label(target, names); label != "" {
			line += "\t->" + label
		}
		lines = append(lines, line)
		offset += Site(size)
	}
	return lines
}

func (c *Code) label(target uintptr, names func(uintptr) string) string {
	if target == 0 {
		return ""
	}
	if target-c.entry >= uintptr(len(c.bytes)) {
		return names(target)
	}
	offset := Site(target - c.entry)
	exit, isExit := slices.BinarySearchFunc(c.Exits, offset, func(e Exit, s Site) int { return int(e.stub - s) })
	switch {
	case offset == c.loop:
		return "LOOP"
	case offset < c.hot:
		return ""
	case isExit:
		return fmt.Sprint(exit)
	case offset < c.literals:
		return "RARE"
	}
	bits := binary.LittleEndian.Uint64(c.bytes[offset:])
	return cmp.Or(names(uintptr(bits)), fmt.Sprintf("%#x", bits))
}
