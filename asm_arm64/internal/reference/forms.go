// Package reference lists the instruction forms of the arm64 back end, and gets their encodings from
// golang-asm. Only the generator and tests import it, which keeps that assembler out of the binary.
package reference

import "strings"

// Form is an instruction with one choice of operand kinds and sizes.
type Form struct {
	Name     string // Of its constant in the back end.
	Mnemonic string // In Go's assembler.
	// Operands has a letter for each operand, in Go's order:
	//
	//	d n m a   a general register in Rd, Rn, Rm or Ra    D N M   a float register there
	//	s x       Rm shifted, or sign-extended              p P     a pair of general or float registers
	//	i l w     an arithmetic, logical or wide immediate  r b     a bit field's rotation and last bit
	//	f z       a float immediate, or zero                c k     a condition, the number of a bit
	//	o u q     Rn and a scaled, unscaled or pair offset  X       Rn and the index Rm
	//	J j t A   a distance of 26, 19, 14 or 21 bits       L V     a literal, and Rd as a vector
	Operands string
	Bits     int // The size of its operation, or of its access.
}

// Each line gives a name, a mnemonic and the operands. A * in a mnemonic stands for W, and adds a second
// form without it, whose name ends in 64. An @ among the operands makes a form for each of o, u and X.
const table = `
add        ADD*     snd
adds       ADDS*    snd
sub        SUB*     snd
subs       SUBS*    snd
addImm     ADD*     ind
addsImm    ADDS*    ind
subImm     SUB*     ind
subsImm    SUBS*    ind
addSigned  ADD      xnd
subSigned  SUB      xnd
subsSigned SUBS     xnd
and        AND*     snd
ands       ANDS*    snd
orr        ORR*     snd
eor        EOR*     snd
bic        BIC*     snd
orn        ORN*     snd
eon        EON*     snd
andImm     AND*     lnd
andsImm    ANDS*    lnd
orrImm     ORR*     lnd
eorImm     EOR*     lnd
movz       MOVZ*    wd
movn       MOVN*    wd
movk       MOVK*    wd

mul        MUL*     mnd
madd       MADD*    mand
msub       MSUB*    mand
smull      SMULL    mnd
umull      UMULL    mnd
smulh      SMULH    mnd
sdiv       SDIV*    mnd
lslv       LSL*     mnd
lsrv       LSR*     mnd
asrv       ASR*     mnd
rorv       ROR*     mnd
ubfm       UBFM*    rnbd
sbfm       SBFM*    rnbd
extr       EXTR*    bmnd
rev        REV*     nd
csel       CSEL*    cnmd
csinc      CSINC*   cnmd
csneg      CSNEG*   cnmd

ldrb       MOVBU    @d  8
ldrsb      MOVB     @d  8
ldrh       MOVHU    @d  16
ldrsh      MOVH     @d  16
ldrw       MOVWU    @d  32
ldrx       MOVD     @d
ldrs       FMOVS    @D  32
ldrd       FMOVD    @D
strb       MOVB     d@  8
strh       MOVH     d@  16
strw       MOVW     d@  32
strx       MOVD     d@
strs       FMOVS    D@  32
strd       FMOVD    D@
ldpx       LDP      qp
ldpd       FLDPD    qP
stpx       STP      pq
stpd       FSTPD    Pq
ldrxCode   MOVD     Ld
ldrdCode   FMOVD    LV
adr        ADR      Ad

jump       JMP      J
bcond      BEQ      j
cbz        CBZ*     dj
cbnz       CBNZ*    dj
tbz        TBZ      kdt
tbnz       TBNZ     kdt
br         JMP      n
blr        CALL     n
ret        RET      n

fmov       FMOVD    ND
fmovImm    FMOVD    fD
fmovToD    FMOVD    nD
fmovToX    FMOVD    Nd
fmovToW    FMOVS    Nd
fadd       FADDD    MND
fsub       FSUBD    MND
fmul       FMULD    MND
fdiv       FDIVD    MND
fneg       FNEGD    ND
fabs       FABSD    ND
fsqrt      FSQRTD   ND
frintm     FRINTMD  ND
frintp     FRINTPD  ND
frintz     FRINTZD  ND
fcmp       FCMPD    MN
fcmpZero   FCMPD    zN
fcsel      FCSELD   cNMD
scvtf      SCVTF*D  nD
fcvtzs     FCVTZSD* Nd
fcvtToD    FCVTSD   ND
fcvtToS    FCVTDS   ND
`

// Forms returns the forms in the order of their constants.
func Forms() []Form {
	var forms []Form
	for line := range strings.Lines(table) {
		fields := append(strings.Fields(line), "")
		if len(fields) == 1 {
			continue
		}
		name, mnemonic, operands := fields[0], fields[1], fields[2]
		bits := map[string]int{"8": 8, "16": 16, "32": 32, "": 64}[fields[3]]
		switch {
		case strings.Contains(mnemonic, "*"):
			forms = append(forms,
				Form{name, strings.Replace(mnemonic, "*", "W", 1), operands, 32},
				Form{name + "64", strings.Replace(mnemonic, "*", "", 1), operands, 64})
		case strings.Contains(operands, "@"):
			for i, suffix := range []string{"", "Unscaled", "Indexed"} {
				forms = append(forms, Form{name + suffix, mnemonic, strings.Replace(operands, "@", "ouX"[i:i+1], 1), bits})
			}
		default:
			forms = append(forms, Form{name, mnemonic, operands, bits})
		}
	}
	return forms
}

// Conditions pairs the name of each condition code with its name in Go's assembler.
var Conditions = [...]struct{ Name, Suffix string }{
	{"equal", "EQ"}, {"notEqual", "NE"}, {"aboveOrEqual", "HS"}, {"below", "LO"}, {"negative", "MI"},
	{"overflow", "VS"}, {"above", "HI"}, {"belowOrEqual", "LS"},
	{"greaterOrEqual", "GE"}, {"less", "LT"}, {"greater", "GT"}, {"lessOrEqual", "LE"},
}
