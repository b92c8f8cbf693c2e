package jit

import (
	"moontrace/asm"
	"moontrace/asm_arm64"
)

func hostMachine() asm.Machine { return asm_arm64.New() }

func hostFeatures() []string { return nil }
