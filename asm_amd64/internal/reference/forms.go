// Package reference lists the instruction forms of the amd64 back end, and gets their encodings from
// golang-asm. Only the generator and tests import it, which keeps that assembler out of the binary.
package reference

import "strings"

// Form is an instruction with one choice of operand kinds and sizes.
type Form struct {
	Name     string // Of its constant in the back end.
	Mnemonic string // In Go's assembler.
	AVX      string // The mnemonic of its VEX-encoded twin, if any.
	// Operands has a letter for each operand, in Go's order:
	//
	//	r x    a general or XMM register in ModRM.reg     R  a byte register there
	//	m w    a general or XMM register, or memory       B  a byte register, or memory
	//	M      memory                                     o  a general register in the opcode
	//	v      a general register in VEX.vvvv             y  an XMM register there, absent without AVX
	//	1248   an immediate of so many bytes              c  the register CL
	//	j J    a branch distance of one or four bytes
	Operands string
}

// Each line gives a name, a mnemonic, the operands, and perhaps the AVX mnemonic. A * in a mnemonic
// stands for L, and adds a second form with Q, whose name ends in 64. A ? is nothing, and then Q.
const table = `
mov        MOV*      mr
store      MOV*      rM
store8     MOVB      RM
store16    MOVW      rM
storeImm   MOV*      4M
storeImm8  MOVB      1M
storeImm16 MOVW      2M
movImm     MOVL      4o
movSigned  MOVQ      4m
movWide    MOVQ      8o
movzx8     MOVBLZX   Br
movsx8     MOVBLSX   Br
movzx16    MOVWLZX   mr
movsx16    MOVWLSX   mr
movsx32    MOVLQSX   mr
lea        LEA*      Mr

add        ADD*      mr
addShort   ADD*      1m
addLong    ADD*      4m
sub        SUB*      mr
subShort   SUB*      1m
subLong    SUB*      4m
and        AND*      mr
andShort   AND*      1m
andLong    AND*      4m
or         OR*       mr
orShort    OR*       1m
orLong     OR*       4m
xor        XOR*      mr
xorShort   XOR*      1m
xorLong    XOR*      4m
imul       IMUL*     mr
imulShort  IMUL3*    1mr
imulLong   IMUL3*    4mr
cmp        CMP*      rm
cmpShort   CMP*      m1
cmpLong    CMP*      m4
cmpByte    CMPB      B1
test       TEST*     rm
testLong   TEST*     4m
testByte   TESTB     1B
adcShort   ADCQ      1m
sbbShort   SBBQ      1m
imulFull   IMULQ     m
idiv       IDIV*     m
cdq        CDQ       -
cqo        CQO       -
neg        NEG*      m
not        NOT*      m
bswap      BSWAP*    o

shl        SHL*      1m
shr        SHR*      1m
sar        SAR*      1m
rol        ROL*      1m
ror        ROR*      1m
shlCL      SHL*      cm
shrCL      SHR*      cm
sarCL      SAR*      cm
rolCL      ROL*      cm
rorCL      ROR*      cm
shlx       SHLX*     vmr
shrx       SHRX*     vmr
sarx       SARX*     vmr
rorx       RORX*     1mr

setcc      SETOS     B
cmovcc     CMOV*OS   mr
jccShort   JOS       j
jcc        JOS       J
jmp        JMP       J
jmpTo      JMP       m
callTo     CALL      m
ret        RET       -

movaps     MOVAPS    wx   VMOVAPS
loadsd     MOVSD     Mx   VMOVSD
storesd    MOVSD     xM   VMOVSD
loadss     MOVSS     Mx   VMOVSS
storess    MOVSS     xM   VMOVSS
movqToXMM  MOVQ      mx   VMOVQ
movqToWord MOVQ      xm   VMOVQ
movdToWord MOVL      xm   VMOVD
addsd      ADDSD     wyx  VADDSD
subsd      SUBSD     wyx  VSUBSD
mulsd      MULSD     wyx  VMULSD
divsd      DIVSD     wyx  VDIVSD
minsd      MINSD     wyx  VMINSD
maxsd      MAXSD     wyx  VMAXSD
sqrtsd     SQRTSD    wyx  VSQRTSD
roundsd    ROUNDSD   1wyx VROUNDSD
andps      ANDPS     wyx  VANDPS
orps       ORPS      wyx  VORPS
xorps      XORPS     wyx  VXORPS
ucomisd    UCOMISD   wx   VUCOMISD
cvtsi2sd   CVTS*2SD  myx  VCVTSI2SD*
cvttsd2si  CVTTSD2S* wr   VCVTTSD2SI?
cvtss2sd   CVTSS2SD  wyx  VCVTSS2SD
cvtsd2ss   CVTSD2SS  wyx  VCVTSD2SS
`

// Forms returns the forms in the order of their constants.
func Forms() []Form {
	var forms []Form
	for line := range strings.Lines(table) {
		fields := append(strings.Fields(line), "")
		if len(fields) == 1 {
			continue
		}
		sized := func(suffix, size string) Form {
			avx := strings.NewReplacer("*", size, "?", strings.TrimSuffix(size, "L")).Replace(fields[3])
			return Form{fields[0] + suffix, strings.Replace(fields[1], "*", size, 1), avx, strings.Trim(fields[2], "-")}
		}
		forms = append(forms, sized("", "L"))
		if strings.Contains(fields[1], "*") {
			forms = append(forms, sized("64", "Q"))
		}
	}
	return forms
}

// Conditions pairs the name of each condition code with its suffix in Go's assembler.
var Conditions = [...]struct{ Name, Suffix string }{
	{"overflow", "OS"}, {"below", "CS"}, {"aboveOrEqual", "CC"}, {"equal", "EQ"}, {"notEqual", "NE"},
	{"belowOrEqual", "LS"}, {"above", "HI"}, {"negative", "MI"}, {"parity", "PS"},
	{"less", "LT"}, {"greaterOrEqual", "GE"}, {"lessOrEqual", "LE"}, {"greater", "GT"},
}
