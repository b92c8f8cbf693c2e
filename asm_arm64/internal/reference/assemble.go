package reference

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strings"
	"sync"

	"github.com/twitchyliquid64/golang-asm/asm/arch"
	"github.com/twitchyliquid64/golang-asm/obj"
	"github.com/twitchyliquid64/golang-asm/obj/arm64"
	"github.com/twitchyliquid64/golang-asm/objabi"
)

// Arguments fills in the operands of a form. Registers are given by their numbers.
type Arguments struct {
	D, N, M, A int // The second of a pair is A.
	// Immediate is also an offset, the bits of a float, a bit field's rotation, or a distance in instructions.
	Immediate int64
	Amount    int // Of a shift, or the number of a bit. An index is scaled unless this is 0.
	Shift     int // 0 to 3 for LSL, LSR, ASR and ROR.
	Condition string
}

var target = sync.OnceValue(func() *arch.Arch { return arch.Set("arm64") })

// Assemble returns golang-asm's encoding of a form. For a literal, the assembler chooses the distance, and
// the general register.
func (f Form) Assemble(args Arguments) (uint32, error) {
	as, ok := target().Instructions[f.Mnemonic]
	if !ok {
		return 0, fmt.Errorf("unknown mnemonic %s", f.Mnemonic)
	}
	var problem error
	link := obj.Linknew(target().LinkArch)
	link.Headtype, link.IsAsm = objabi.Hlinux, true
	link.DiagFunc = func(format string, a ...any) { problem = errors.Join(problem, fmt.Errorf(format, a...)) }
	target().Init(link)

	subject := &obj.Prog{Ctxt: link, As: as}
	text := &obj.Prog{Ctxt: link, As: obj.ATEXT, Link: subject}
	last := subject
	for i := int64(0); i == 0 || i < args.Immediate && strings.ContainsAny(f.Operands, "JjtA"); i++ {
		last.Link = &obj.Prog{Ctxt: link, As: obj.ARET, To: obj.Addr{Type: obj.TYPE_MEM, Reg: arm64.REGLINK}}
		last = last.Link
	}
	var operands []obj.Addr
	for _, kind := range f.Operands {
		operand, err := f.operand(kind, args, last)
		operands, problem = append(operands, operand), errors.Join(problem, err)
	}
	place(subject, operands)
	symbol := &obj.LSym{Func: &obj.FuncInfo{Text: text}}
	target().Assemble(link, symbol, link.NewProg)
	if subject.Link.Pc != 4 && f.Operands != "Ld" {
		problem = errors.Join(problem, errors.New("not one instruction"))
	}
	if problem != nil {
		return 0, fmt.Errorf("%s %+v: %w", f.Name, args, problem)
	}
	return binary.LittleEndian.Uint32(symbol.P), nil
}

// place puts the operands where Go's parser would.
func place(p *obj.Prog, operands []obj.Addr) {
	switch n := len(operands); {
	case n == 1:
		if p.To = operands[0]; p.To.Type == obj.TYPE_REG {
			p.To.Type = obj.TYPE_MEM
		}
	case arch.IsARM64CMP(p.As):
		p.From, p.Reg = operands[0], operands[1].Reg
	case n == 2:
		p.From, p.To = operands[0], operands[1]
	default:
		p.From, p.Reg, p.To = operands[0], operands[1].Reg, operands[n-1]
		p.RestArgs = append(p.RestArgs, operands[2:n-1]...) // It must be nil when empty.
	}
}

func (f Form) operand(kind rune, args Arguments, label *obj.Prog) (a obj.Addr, err error) {
	general := func(number int) int16 { return int16(arm64.REG_R0 + number) }
	float := func(number int) int16 { return int16(arm64.REG_F0 + number) }
	numbers := map[rune]int{'d': args.D, 'n': args.N, 'm': args.M, 'a': args.A, 'D': args.D, 'N': args.N, 'M': args.M}
	const literal = 0x123456789abcdef1
	switch kind {
	case 'd', 'n', 'm', 'a':
		a = obj.Addr{Type: obj.TYPE_REG, Reg: general(numbers[kind])}
	case 'D', 'N', 'M':
		a = obj.Addr{Type: obj.TYPE_REG, Reg: float(numbers[kind])}
	case 'V':
		a = obj.Addr{Type: obj.TYPE_REG, Reg: int16(arm64.REG_V0 + args.D)}
	case 'p':
		a = obj.Addr{Type: obj.TYPE_REGREG, Reg: general(args.D), Offset: int64(general(args.A))}
	case 'P':
		a = obj.Addr{Type: obj.TYPE_REGREG, Reg: float(args.D), Offset: int64(float(args.A))}
	case 's':
		shifts := [...]int{arm64.SHIFT_LL, arm64.SHIFT_LR, arm64.SHIFT_AR, 3 << 22}
		a = obj.Addr{Type: obj.TYPE_SHIFT, Offset: int64(args.M<<16 | shifts[args.Shift] | args.Amount<<10)}
	case 'x':
		a.Type = obj.TYPE_REG
		err = arch.ARM64RegisterExtension(&a, "SXTW", general(args.M), 0, true, false)
	case 'i', 'l', 'w', 'r':
		if a = (obj.Addr{Type: obj.TYPE_CONST, Offset: args.Immediate}); kind == 'l' && f.Bits == 32 {
			a.Offset |= a.Offset << 32 // As an earlier pass of the assembler would.
		}
	case 'b', 'k':
		a = obj.Addr{Type: obj.TYPE_CONST, Offset: int64(args.Amount)}
	case 'f':
		a = obj.Addr{Type: obj.TYPE_FCONST, Val: math.Float64frombits(uint64(args.Immediate))}
	case 'z':
		a = obj.Addr{Type: obj.TYPE_FCONST, Val: 0.0}
	case 'c':
		a = obj.Addr{Type: obj.TYPE_REG, Reg: target().Register[args.Condition]}
	case 'o', 'u', 'q':
		a = obj.Addr{Type: obj.TYPE_MEM, Reg: general(args.N), Offset: args.Immediate}
	case 'X':
		a = obj.Addr{Type: obj.TYPE_MEM, Reg: general(args.N), Index: general(args.M)}
		if args.Amount != 0 {
			err = arch.ARM64RegisterExtension(&a, "LSL", a.Index, int16(bits.TrailingZeros(uint(f.Bits/8))), true, false)
		}
	case 'L':
		if a = (obj.Addr{Type: obj.TYPE_CONST, Offset: literal}); f.Operands == "Ld" {
			a.Type, a.Reg = obj.TYPE_ADDR, general(0) // Only a far address makes it load a general register so.
		}
	default:
		a = obj.Addr{Type: obj.TYPE_BRANCH, Val: label}
	}
	return a, err
}
