// Package asm_amd64 is the amd64 back end: instruction selection, encoding and calling conventions.
// It needs only SSE2, uses SSE4.1, AVX and BMI2 when told to, and compiles on any host.
//
// The package may import asm, ir, heap and mcode.
package asm_amd64

import (
	"golang.org/x/sys/cpu"

	"moontrace/asm"
	"moontrace/ir"
)

// Features is a set of instruction set extensions.
type Features uint8

// The features.
const (
	SSE41 Features = 1 << iota
	AVX
	BMI2
)

// HostFeatures returns the features of this CPU, less any that GODEBUG turns off, as in cpu.avx=off.
// Package cpu is used because it asks the CPU least: in a virtual machine each question costs start-up time.
func HostFeatures() Features {
	var features Features
	if cpu.X86.HasSSE41 {
		features |= SSE41
	}
	if cpu.X86.HasAVX {
		features |= AVX
	}
	if cpu.X86.HasBMI2 {
		features |= BMI2
	}
	return features
}

// New returns a machine for this CPU.
func New() asm.Machine { return NewWith(HostFeatures()) }

// NewWith returns a machine that uses some features.
func NewWith(features Features) asm.Machine {
	m := &machine{features: features, vexTraits: vex}
	if m.has(AVX) {
		m.features, m.vexTraits = features|SSE41, vex|vexWithAVX
	}
	return m
}

type machine struct {
	*asm.Builder
	features  Features
	vexTraits traits // The forms with any of these get a VEX prefix.
}

func (m *machine) has(feature Features) bool { return m.features&feature != 0 }

const (
	rax asm.Register = iota
	rcx
	rdx
	rbx
	rsp
	rbp
	rsi
	rdi
	r8
	r9
	r10
	r11
	r12
	r13
	r14
	r15

	xmm0 = asm.FirstFloat
)

// The registers with a role. The scratch one is RAX because division, results and Go's first argument want it.
// The others are those that mcode.Enter names.
const (
	scratch      = rax
	floatScratch = xmm0 + 15
	state        = r15
	base         = r14
	upcallee     = rdx
	resume       = r12
)

const allocatable asm.Set = (1<<base-1)&^(1<<scratch|1<<rsp) | (1<<floatScratch - 1<<xmm0)

var floatArguments = [...]asm.Register{
	xmm0, xmm0 + 1, xmm0 + 2, xmm0 + 3, xmm0 + 4, xmm0 + 5, xmm0 + 6, xmm0 + 7,
	xmm0 + 8, xmm0 + 9, xmm0 + 10, xmm0 + 11, xmm0 + 12, xmm0 + 13, xmm0 + 14,
}

const cFloatArguments = 8

var registers = asm.Registers{
	Allocatable: allocatable, State: state, Base: base, Scratch: scratch, FloatScratch: floatScratch,
	Go: asm.Convention{Words: []asm.Register{rbx, rcx, rdi, rsi, r8, r9, r10, r11}, Floats: floatArguments[:]},
	C: asm.Convention{
		Words: []asm.Register{rdi, rsi, rdx, rcx, r8, r9}, Floats: floatArguments[:cFloatArguments],
		Preserved: 1<<rbx | 1<<rbp | 1<<r12 | 1<<r13,
	},
}

// Attach implements asm.Machine.
func (m *machine) Attach(b *asm.Builder) *asm.Registers {
	m.Builder = b
	return &registers
}

// Emit implements asm.Machine.
func (m *machine) Emit(in *ir.Instr) {
	switch in.Op {
	case ir.ToFloat, ir.ToInt, ir.Truncate, ir.ToBit, ir.SignExtend, ir.ZeroExtend, ir.Narrow, ir.Bits:
		m.convert(in)
	case ir.Box:
		m.box(in)
	case ir.Unbox:
		m.unbox(in)
	case ir.Cast:
		m.cast(in)
	case ir.Guard:
		m.guard(in)
	case ir.Test:
		m.test(in)
	case ir.Select:
		m.choose(in)
	case ir.Poll:
		m.poll()
	case ir.Load:
		m.load(in)
	case ir.Store:
		m.store(in)
	case ir.Alloc:
		m.allocate(in)
	case ir.Barrier:
		m.barrier(in)
	case ir.Probe:
		m.probe(in)
	case ir.Call:
		m.call(in)
	case ir.CallIf:
		m.rareCallIf(m.nonzero(in.C))
	case ir.Jump:
		m.jumpThroughCell(in)
	default:
		if in.Type == ir.Float {
			m.floatArithmetic(in)
		} else {
			m.integerArithmetic(in)
		}
	}
}
