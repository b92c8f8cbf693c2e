//go:build arm64

package asm_arm64

import (
	"flag"
	"testing"

	"moontrace/asm/asmtest"
)

var seeds = flag.Uint64("seeds", 500, "how many random traces to run")

func TestRandomTraces(t *testing.T) { asmtest.RandomTraces(t, New(), 0, *seeds) }

func TestEveryOp(t *testing.T) { asmtest.EveryOp(t, New()) }

func TestLimits(t *testing.T) { asmtest.Limits(t, New()) }

func TestFarBranches(t *testing.T) { asmtest.FarBranches(t, New()) }

func TestAllocations(t *testing.T) { asmtest.Allocations(t, New()) }

func BenchmarkAssemble(b *testing.B) { asmtest.Benchmark(b, New()) }
