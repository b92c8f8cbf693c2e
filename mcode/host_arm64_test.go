package mcode_test

import "moontrace/asm_arm64"

var newMachine = asm_arm64.New

// subtraction is the C function double(double x, double y) that returns x - y: fsub d0, d0, d1; ret.
var subtraction = []byte{0x00, 0x38, 0x61, 0x1e, 0xc0, 0x03, 0x5f, 0xd6}

// The numbers of callee's arguments.
const words, floats = 15, 16

func callee(h *host, round, n1, n2, n3, n4, n5, n6, n7, n8, n9, na, nb, nc, nd, ne int32,
	x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, xa, xb, xc, xd, xe, xf float64,
) int32 {
	var frame [1 << 16]byte
	return h.called(round+int32(frame[round]), []int32{n1, n2, n3, n4, n5, n6, n7, n8, n9, na, nb, nc, nd, ne},
		[]float64{x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, xa, xb, xc, xd, xe, xf})
}
