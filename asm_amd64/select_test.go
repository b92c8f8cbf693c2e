package asm_amd64

import (
	"testing"

	"moontrace/asm/asmtest"
)

func TestListings(t *testing.T) { asmtest.Listings(t, NewWith(AVX|BMI2), listings) }

var listings = map[string]string{
	"a field's guards read memory": `
		mov rcx, qword ptr [r14+0x8]
		xor rcx, qword ptr [r15+0x40]
		cmp rcx, qword ptr [r15+0x30]
		jnb ->0
		cmp dword ptr [rcx+0x4], 0x7
		jnz ->1
		cmp qword ptr [rcx+0x30], -0x1
		jz ->2
		jmp ->3`,
	"a sum over an array stays in registers": `
		mov rcx, qword ptr [r14]
		mov edx, dword ptr [r14+0x8]
		vmovsd xmm1, qword ptr [rip] ->0x3fe0000000000000
		mov rbp, 0xfffc000000000000
		mov ebx, 0x1
		vxorps xmm0, xmm0, xmm0
		->LOOP:
		vmovsd xmm2, qword ptr [rcx+8*rbx]
		cmp rbp, qword ptr [rcx+8*rbx]
		jbe ->0
		vmulsd xmm2, xmm2, xmm1
		vaddsd xmm0, xmm0, xmm2
		add ebx, 0x1
		jo ->1
		cmp ebx, edx
		jnle ->2
		mov rax, qword ptr [r15+0x18]
		cmp qword ptr [rax+0x10], 0x0
		jnl ->LOOP
		jmp ->3`,
	"a constant divisor needs no division": `
		mov ecx, dword ptr [r14+0x8]
		mov edx, ecx
		sar edx, 0x1f
		mov eax, ecx
		xor eax, edx
		imul rax, qword ptr [rip] ->0xcccccccd
		shr rax, 0x23
		xor eax, edx
		imul eax, eax, 0xa
		sub ecx, eax
		mov dword ptr [r14], ecx
		jmp ->0`,
	"rare paths are out of line": `
		mov rcx, qword ptr [r15+0x30]
		lea rax, ptr [rcx+0x30]
		cmp rax, qword ptr [r15+0x38]
		jnbe ->RARE
		mov qword ptr [r15+0x30], rax
		mov rax, qword ptr [r15+0x40]
		or rax, rcx
		mov qword ptr [r14], rax
		mov rcx, qword ptr [r14+0x8]
		test byte ptr [rcx+0x1], 0x1
		jnz ->RARE
		jmp ->0`,
	"a call saves only what outlives it": `
		vmovsd xmm0, qword ptr [r14+0x8]
		mov rbx, qword ptr [r14+0x10]
		vmovsd qword ptr [r15+0x50], xmm0
		mov edx, 0x1234 ; callee
		lea r12, ptr [rip]
		ret
		vaddsd xmm0, xmm0, qword ptr [r15+0x50]
		vmovsd qword ptr [r14], xmm0
		jmp ->0`,
	"a comparison feeds a conditional move": `
		mov ecx, dword ptr [r14+0x8]
		mov edx, dword ptr [r14+0x10]
		shlx ebx, ecx, edx
		test ecx, ecx
		mov rcx, rdx
		cmovl ecx, ebx
		mov dword ptr [r14], ecx
		jmp ->0`,
	"a return jumps through its link": `
		mov rax, qword ptr [r14-0x8]
		lea r14, ptr [r14-0x20]
		jmp qword ptr [rax+0x8]`,
	"a copy of neighbours": `
		mov rcx, qword ptr [r14+0x18]
		mov rdx, qword ptr [r14+0x10]
		mov qword ptr [r14], rcx
		mov qword ptr [r14+0x8], rdx
		jmp ->0`,
	"shifts and masks join their users": `
		mov ecx, dword ptr [r14+0x8]
		mov edx, dword ptr [r14+0x10]
		mov rbx, rcx
		shr ebx, 0x8
		and ebx, 0x3f
		rorx ebp, edx, 0x19
		xor ebx, ebp
		test bl, 0x10
		jnz ->0
		imul edx, ecx
		not ecx
		and ecx, ebx
		add ecx, edx
		mov dword ptr [r14], ecx
		jmp ->1`,
}
