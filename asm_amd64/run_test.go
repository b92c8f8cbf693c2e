//go:build amd64

package asm_amd64

import (
	"flag"
	"testing"

	"moontrace/asm/asmtest"
)

var seeds = flag.Uint64("seeds", 1000, "how many random traces to run with each set of features")

// eachMachine runs a test with each set of features that real CPUs have, as far as this one does.
func eachMachine(t *testing.T, test func(t *testing.T, features Features)) {
	for name, features := range map[string]Features{"SSE2": 0, "SSE41": SSE41, "AVX": AVX, "AVX+BMI2": AVX | BMI2} {
		t.Run(name, func(t *testing.T) {
			if features&^HostFeatures() != 0 {
				t.Skip("this CPU lacks a feature")
			}
			test(t, features)
		})
	}
}

func TestRandomTraces(t *testing.T) {
	eachMachine(t, func(t *testing.T, features Features) {
		asmtest.RandomTraces(t, NewWith(features), uint64(features)<<32, *seeds)
	})
}

func TestEveryOp(t *testing.T) {
	eachMachine(t, func(t *testing.T, features Features) { asmtest.EveryOp(t, NewWith(features)) })
}

func TestLimits(t *testing.T) { asmtest.Limits(t, New()) }

func TestFarBranches(t *testing.T) { asmtest.FarBranches(t, New()) }

func TestAllocations(t *testing.T) { asmtest.Allocations(t, New()) }

func BenchmarkAssemble(b *testing.B) { asmtest.Benchmark(b, New()) }
