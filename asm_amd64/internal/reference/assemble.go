package reference

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/twitchyliquid64/golang-asm/asm/arch"
	"github.com/twitchyliquid64/golang-asm/obj"
	"github.com/twitchyliquid64/golang-asm/obj/x86"
	"github.com/twitchyliquid64/golang-asm/objabi"
)

// Arguments fills in the operands of a form. Registers are given by their numbers.
type Arguments struct {
	Reg, Extra int // For ModRM.reg and VEX.vvvv.
	// RM is a register, or with Memory the base of an address.
	RM     int
	Memory bool
	Index  int
	Scale  int // 1, 2, 4 or 8, or 0 for no index.
	Offset int32
}

// Immediate returns the value that Assemble gives to a form's immediate. No shorter one could hold it.
func (f Form) Immediate() (value int64, size int) {
	i := strings.IndexAny(f.Operands, "1248")
	if i < 0 {
		return 0, 0
	}
	size = int(f.Operands[i] - '0')
	return 0x0a23456789abcdef >> (64 - 8*size), size
}

var amd64 = sync.OnceValue(func() *arch.Arch { return arch.Set("amd64") })

// Assemble returns golang-asm's encoding of a form, or of its AVX twin. A branch goes forward.
func (f Form) Assemble(avx bool, args Arguments) ([]byte, error) {
	mnemonic := f.Mnemonic
	if avx {
		mnemonic = f.AVX
	}
	as, ok := amd64().Instructions[mnemonic]
	if !ok {
		return nil, fmt.Errorf("unknown mnemonic %s", mnemonic)
	}
	var problem error
	link := obj.Linknew(amd64().LinkArch)
	link.Headtype, link.IsAsm = objabi.Hlinux, true
	link.DiagFunc = func(format string, a ...any) { problem = errors.Join(problem, fmt.Errorf(format, a...)) }
	amd64().Init(link)

	first := &obj.Prog{Ctxt: link, As: as}
	first.Link = &obj.Prog{Ctxt: link, As: obj.ARET}
	operands := f.operands(avx, args)
	switch n := len(operands); {
	case f.Operands == "j" || f.Operands == "J":
		last := first.Link
		for i := 0; f.Operands == "J" && i < 200; i++ {
			last.Link = &obj.Prog{Ctxt: link, As: obj.ARET}
			last = last.Link
		}
		first.To = obj.Addr{Type: obj.TYPE_BRANCH, Val: last}
	case n == 1 && amd64().UnaryDst[as], n == 1 && amd64().IsJump(mnemonic):
		first.To = operands[0]
	case n == 1:
		first.From = operands[0]
	case n > 1:
		first.From, first.To = operands[0], operands[n-1]
		first.RestArgs = append(first.RestArgs, operands[1:n-1]...) // It must be nil when empty.
	}
	symbol := &obj.LSym{Func: &obj.FuncInfo{Text: first}}
	amd64().Assemble(link, symbol, link.NewProg)
	if problem != nil {
		return nil, fmt.Errorf("%s: %w", f.Name, problem)
	}
	return symbol.P[:first.Link.Pc], nil
}

func (f Form) operands(avx bool, args Arguments) []obj.Addr {
	var operands []obj.Addr
	register := func(first, number int) {
		operands = append(operands, obj.Addr{Type: obj.TYPE_REG, Reg: int16(first + number)})
	}
	classes := map[rune]int{
		'r': x86.REG_AX, 'm': x86.REG_AX, 'o': x86.REG_AX, 'v': x86.REG_AX,
		'x': x86.REG_X0, 'w': x86.REG_X0, 'y': x86.REG_X0, 'R': x86.REG_AL, 'B': x86.REG_AL,
	}
	for _, kind := range f.Operands {
		switch {
		case args.Memory && strings.ContainsRune("mwBM", kind):
			address := obj.Addr{Type: obj.TYPE_MEM, Reg: int16(x86.REG_AX + args.RM), Offset: int64(args.Offset)}
			if args.Scale != 0 {
				address.Index, address.Scale = int16(x86.REG_AX+args.Index), int16(args.Scale)
			}
			operands = append(operands, address)
		case strings.ContainsRune("mwBo", kind):
			register(classes[kind], args.RM)
		case strings.ContainsRune("rxR", kind):
			register(classes[kind], args.Reg)
		case kind == 'v', kind == 'y' && avx:
			register(classes[kind], args.Extra)
		case kind == 'c':
			register(x86.REG_CX, 0)
		case strings.ContainsRune("1248", kind):
			value, _ := f.Immediate()
			operands = append(operands, obj.Addr{Type: obj.TYPE_CONST, Offset: value})
		}
	}
	return operands
}
