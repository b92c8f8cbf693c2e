package asm_amd64

import (
	"fmt"
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"moontrace/asm"
)

// Decode implements asm.Machine. The text is in Intel's syntax, and names an immediate that has a name.
func (m *machine) Decode(code []byte, address uintptr, names func(uintptr) string) (text string, size int, target uintptr) {
	instruction, err := x86asm.Decode(code, 64)
	if err != nil {
		return fmt.Sprintf("db %#02x", code[0]), 1, 0
	}
	end := address + uintptr(instruction.Len)
	for i, argument := range instruction.Args {
		switch argument := argument.(type) {
		case x86asm.Rel:
			target = end + uintptr(argument)
		case x86asm.Mem:
			// After a VEX prefix the decoder takes a relative address for an absolute one, which no trace has.
			if argument.Base == x86asm.RIP || argument.Base == 0 {
				argument.Base = x86asm.RIP
				instruction.Args[i] = argument
				target = end + uintptr(int32(argument.Disp))
			}
		case x86asm.Imm:
			if name := names(uintptr(argument)); name != "" {
				text += "\t; " + name
			}
		}
	}
	return x86asm.IntelSyntax(instruction, uint64(address), nil) + text, instruction.Len, target
}

// Name implements asm.Machine.
func (m *machine) Name(r asm.Register) string {
	if r.IsFloat() {
		return fmt.Sprintf("xmm%d", r.Number())
	}
	return strings.ToLower((x86asm.RAX + x86asm.Reg(r)).String())
}
