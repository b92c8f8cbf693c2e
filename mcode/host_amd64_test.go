package mcode_test

import "moontrace/asm_amd64"

var newMachine = asm_amd64.New

// subtraction is the C function double(double x, double y) that returns x - y: subsd xmm0, xmm1; ret.
var subtraction = []byte{0xf2, 0x0f, 0x5c, 0xc1, 0xc3}

// The numbers of callee's arguments.
const words, floats = 8, 15

func callee(h *host, round, a, b, c, d, e, f, g int32, x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, xa, xb, xc, xd, xe float64) int32 {
	var frame [1 << 16]byte
	return h.called(round+int32(frame[round]), []int32{a, b, c, d, e, f, g},
		[]float64{x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, xa, xb, xc, xd, xe})
}
