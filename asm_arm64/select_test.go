package asm_arm64

import (
	"testing"

	"moontrace/asm/asmtest"
)

func TestListings(t *testing.T) { asmtest.Listings(t, New(), listings) }

var listings = map[string]string{"a call saves only what outlives it": `
		ldr d0, [x25,#8]
		ldr x1, [x25,#16]
		str d0, [x26,#80]
		ldr x16 ->callee
		adr x17
		ret
		ldr d1, [x26,#80]
		fadd d0, d0, d1
		str d0, [x25]
		b ->0`,
	"a comparison feeds a conditional move": `
		ldr w0, [x25,#8]
		ldr w1, [x25,#16]
		lsl w2, w0, w1
		cmp w0, #0x0
		csel w0, w2, w1, lt
		str w0, [x25]
		b ->0`,
	"a constant divisor needs no division": `
		ldr w0, [x25,#8]
		mov w1, #0xa
		mov w17, #0xcccd
		movk w17, #0xcccc, lsl #16
		eor w16, w0, w0, asr #31
		umull x16, w16, w17
		lsr x16, x16, #35
		eor w16, w16, w0, asr #31
		msub w0, w16, w1, w0
		str w0, [x25]
		b ->0`,
	"a copy of neighbours": `
		ldp x1, x0, [x25,#16]
		stp x0, x1, [x25]
		b ->0`,
	"a field's guards read memory": `
		ldr x0, [x25,#8]
		asr x16, x0, #47
		and x0, x0, #0x7fffffffffff
		cmn x16, #0x7
		b.ne ->0
		ldr w1, [x0,#4]
		cmp w1, #0x7
		b.ne ->1
		ldr x0, [x0,#48]
		cmn x0, #0x1
		b.eq ->2
		b ->3`,
	"a return jumps through its link": `
		ldur x16, [x25,#-8]
		sub x25, x25, #0x20
		ldr x17, [x16,#8]
		br x17`,
	"a sum over an array stays in registers": `
		ldr x0, [x25]
		ldr w1, [x25,#8]
		fmov d1, #5.000000000000000000e-01
		mov w2, #0x1
		fmov d0, xzr
		->LOOP:
		ldr x16, [x0,x2,lsl #3]
		ldr d2, [x0,x2,lsl #3]
		cmp x16, x27
		b.cs ->0
		fmul d2, d2, d1
		fadd d0, d0, d2
		adds w2, w2, #0x1
		b.vs ->1
		cmp w2, w1
		b.gt ->2
		ldr x16, [x28,#16]
		tbz x16, #63 ->LOOP
		b ->3`,
	"rare paths are out of line": `
		ldp x0, x17, [x26,#48]
		add x16, x0, #0x30
		cmp x16, x17
		b.hi ->RARE
		str x16, [x26,#48]
		orr x0, x0, #0x800000000000
		movk x0, #0xfffc, lsl #48
		str x0, [x25]
		ldr x0, [x25,#8]
		ldrb w16, [x0,#1]
		tbnz w16, #0 ->RARE
		b ->0`,
	"shifts and masks join their users": `
		ldr w0, [x25,#8]
		ldr w1, [x25,#16]
		ubfx w2, w0, #8, #6
		eor w2, w2, w1, ror #25
		tbnz w2, #4 ->0
		bic w2, w2, w0
		madd w0, w0, w1, w2
		str w0, [x25]
		b ->1`,
}
