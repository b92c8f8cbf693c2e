package asm_arm64

import (
	"encoding/binary"
	"fmt"
	"strings"

	"golang.org/x/arch/arm64/arm64asm"

	"moontrace/asm"
)

// Decode implements asm.Machine. The text is in Arm's syntax. Only literals hold addresses that have names.
func (m *machine) Decode(code []byte, address uintptr, _ func(uintptr) string) (text string, size int, target uintptr) {
	instruction, err := arm64asm.Decode(code)
	if err != nil {
		return fmt.Sprintf(".inst %#08x", binary.LittleEndian.Uint32(code)), instructionSize, 0
	}
	text = strings.TrimSpace(arm64asm.GNUSyntax(instruction))
	for _, argument := range instruction.Args {
		if distance, ok := argument.(arm64asm.PCRel); ok {
			target = address + uintptr(distance)
			text = strings.Replace(text, distance.String(), fmt.Sprintf("%#x", target), 1)
		}
	}
	return text, instructionSize, target
}

// Name implements asm.Machine.
func (m *machine) Name(r asm.Register) string {
	if r.IsFloat() {
		return fmt.Sprintf("d%d", r.Number())
	}
	return fmt.Sprintf("x%d", r)
}
