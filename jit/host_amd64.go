package jit

import (
	"moontrace/asm"
	"moontrace/asm_amd64"
)

func hostMachine() asm.Machine { return asm_amd64.New() }

func hostFeatures() []string {
	names := []string{"SSE2"}
	for _, feature := range [...]struct {
		name string
		bit  asm_amd64.Features
	}{{"SSE4.1", asm_amd64.SSE41}, {"AVX", asm_amd64.AVX}, {"BMI2", asm_amd64.BMI2}} {
		if asm_amd64.HostFeatures()&feature.bit != 0 {
			names = append(names, feature.name)
		}
	}
	return names
}
