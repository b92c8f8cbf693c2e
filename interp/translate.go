package interp

import (
	"math"

	"moontrace/bytecode"
	"moontrace/heap"
)

// ops gives the op that runs each bytecode, unless translation finds a better one.
var ops = [bytecode.OpCount]Op{
	bytecode.ISLT: OpLess, bytecode.ISGE: OpNotLess, bytecode.ISLE: OpLessEqual, bytecode.ISGT: OpNotLessEqual,
	bytecode.ISEQV: OpEqual, bytecode.ISNEV: OpNotEqual, bytecode.ISEQS: OpIs, bytecode.ISNES: OpIsNot,
	bytecode.ISEQN: OpEqualK, bytecode.ISNEN: OpNotEqualK, bytecode.ISEQP: OpIs, bytecode.ISNEP: OpIsNot,
	bytecode.ISTC: OpTrueCopy, bytecode.ISFC: OpFalseCopy, bytecode.IST: OpTrue, bytecode.ISF: OpFalse,
	bytecode.ISTYPE: OpJump, bytecode.ISNUM: OpJump,
	bytecode.MOV: OpMove, bytecode.NOT: OpNot, bytecode.UNM: OpNegate, bytecode.LEN: OpLength,
	bytecode.ADDVN: OpAddK, bytecode.SUBVN: OpSubK, bytecode.MULVN: OpMulK, bytecode.DIVVN: OpDivK, bytecode.MODVN: OpModK,
	bytecode.ADDNV: OpKAdd, bytecode.SUBNV: OpKSub, bytecode.MULNV: OpKMul, bytecode.DIVNV: OpKDiv, bytecode.MODNV: OpKMod,
	bytecode.ADDVV: OpAdd, bytecode.SUBVV: OpSub, bytecode.MULVV: OpMul, bytecode.DIVVV: OpDiv, bytecode.MODVV: OpMod,
	bytecode.POW: OpPow, bytecode.CAT: OpConcat,
	bytecode.BNOT: OpBitNot, bytecode.BAND: OpBitAnd, bytecode.BOR: OpBitOr, bytecode.BXOR: OpBitXor,
	bytecode.BSHL: OpShiftLeft, bytecode.BSHR: OpShiftRight, bytecode.BSAR: OpShiftArithmetic,
	bytecode.KSTR: OpConstant, bytecode.KCDATA: OpConstant, bytecode.KSHORT: OpConstant, bytecode.KNUM: OpConstant,
	bytecode.KPRI: OpConstant, bytecode.KNIL: OpNils,
	bytecode.UGET: OpGetUpvalue, bytecode.USETV: OpSetUpvalue, bytecode.USETS: OpSetUpvalueK,
	bytecode.USETN: OpSetUpvalueK, bytecode.USETP: OpSetUpvalueK, bytecode.UCLO: OpClose, bytecode.FNEW: OpClosure,
	bytecode.TNEW: OpNewTable, bytecode.TDUP: OpCopyTable, bytecode.GGET: OpGetGlobal, bytecode.GSET: OpSetGlobal,
	bytecode.TGETV: OpGetIndex, bytecode.TGETS: OpGetField, bytecode.TGETB: OpGetItem, bytecode.TGETR: OpGetIndex,
	bytecode.TSETV: OpSetIndex, bytecode.TSETS: OpSetField, bytecode.TSETB: OpSetItem, bytecode.TSETR: OpSetIndex,
	bytecode.TSETM: OpSetItems,
	bytecode.CALLM: OpCallMultiple, bytecode.CALL: OpCall, bytecode.CALLMT: OpTailCallMultiple, bytecode.CALLT: OpTailCall,
	bytecode.ITERC: OpIterate, bytecode.ITERN: OpIterateNext, bytecode.VARG: OpVarargs, bytecode.ISNEXT: OpStartNext,
	bytecode.RETM: OpReturnMultiple, bytecode.RET: OpReturn, bytecode.RET0: OpReturn, bytecode.RET1: OpReturn,
	bytecode.FORI: OpForPrepare, bytecode.FORL: OpForLoop, bytecode.ITERL: OpIteratorLoop, bytecode.LOOP: OpLoop,
	bytecode.JMP: OpJump, bytecode.FUNCF: OpFunction, bytecode.FUNCV: OpVarargFunction,
}

var primitives = [...]heap.Value{
	bytecode.PrimitiveNil: heap.Nil, bytecode.PrimitiveFalse: heap.False, bytecode.PrimitiveTrue: heap.True,
}

// translate makes a prototype's constants and code.
func (vm *VM) translate(p *Proto) {
	for i := range p.Constants {
		var v heap.Value
		switch c := &p.Constants[i]; c.Kind {
		case bytecode.ConstantString:
			v = vm.Interned(vm.NewString(c.String)).Value()
		case bytecode.ConstantChild:
			continue // It gets its object with its first closure.
		case bytecode.ConstantTemplate:
			v = vm.template(c.Template()).Value()
		default:
			v = vm.foreign().Literal(c)
		}
		*p.Object.Constants.At(i) = v
		vm.Barrier(&p.Object.Header)
	}
	p.Object.Code = vm.Allocate(uintptr(len(p.Code)) * uintptr(InstrSize))
	vm.Barrier(&p.Object.Header)
	code := p.Instrs()
	for pc := range code {
		code[pc] = p.translated(pc)
		vm.initCell(&code[pc])
	}
	p.position, vm.protos = int32(len(vm.protos)), append(vm.protos, p)
	if vm.OnCode != nil {
		vm.OnCode(p)
	}
}

func (vm *VM) template(from bytecode.Template) *heap.Table {
	next := func() heap.Value {
		item := from.Next()
		switch item.Kind {
		case bytecode.ItemNumber:
			return heap.ForeignNumber(item.Number)
		case bytecode.ItemString:
			return vm.Str(item.String)
		}
		return primitives[item.Kind]
	}
	t := vm.NewSizedTable(from.ArraySize, 0)
	for i := range from.Items {
		*t.Array.At(i) = next()
	}
	for range from.Entries {
		vm.Heap.Reserve(t, next(), next())
	}
	return t
}

// translated returns the instruction that runs a bytecode. A D that names a slot or an upvalue becomes C.
func (p *Proto) translated(pc int) Instr {
	from := p.Code[pc]
	op := from.Op()
	in := Instr{Op: ops[op], A: uint8(from.A()), B: uint8(from.B()), C: uint8(from.C())}
	switch cd := from.CD(); op.Info().CD {
	case bytecode.ModeNumber:
		in.K = heap.ForeignNumber(p.Numbers[cd])
	case bytecode.ModeString, bytecode.ModeTable, bytecode.ModeFunction, bytecode.ModeCdata:
		in.K = *p.Object.Constants.At(cd)
	case bytecode.ModePrimitive:
		in.K = primitives[cd]
	case bytecode.ModeSigned:
		in.K = heap.Int(int(int16(cd)))
	case bytecode.ModeJump:
		in.Aux = int32(from.Jump()+1) * InstrSize
	}
	switch op {
	case bytecode.ISEQS, bytecode.ISNES:
		if in.K.Str().IsLong() {
			in.Op += OpEqualK - OpIs
		}
	case bytecode.ISTYPE, bytecode.ISNUM, bytecode.LOOP:
		in.Aux = InstrSize
	case bytecode.JMP:
		if p.closesLoop(pc) {
			in.Op = OpLoop
		}
	case bytecode.TNEW:
		size := from.D() & maxSizeHint
		if size == maxSizeHint {
			size += 2
		}
		in.K, in.B, in.Aux = heap.Value(size), 0, tablesToLearnFrom
	case bytecode.FNEW:
		in.Aux = int32(from.D())
	case bytecode.TDUP:
		in.B, in.Aux = 0, tablesToLearnFrom
	case bytecode.TSETM:
		in.K = heap.Value(uint32(math.Float64bits(p.Numbers[from.D()])))
	case bytecode.CALL:
		in.C--
	case bytecode.CALLT, bytecode.RET, bytecode.RET0, bytecode.RET1:
		in.C--
		fallthrough
	case bytecode.CALLMT, bytecode.RETM:
		if in.B = 0; p.IsVararg() {
			in.B = 1
		} else if in.Op == OpReturn && in.C == 1 {
			in.Op = OpReturn1
		}
	case bytecode.FUNCF, bytecode.FUNCV:
		in.Aux = int32(p.Params)
	}
	if op.IsTest() {
		if in.Aux = InstrSize; !p.closesLoop(pc + 1) {
			in.Aux += int32(p.Code[pc+1].Jump()+1) * InstrSize
		}
	}
	return in
}

// maxSizeHint is the largest array size that a TNEW can state.
const maxSizeHint = 0x7ff

// closesLoop reports whether the JMP at pc goes back, as a goto may, without a LOOP to count the rounds.
func (p *Proto) closesLoop(pc int) bool {
	target := p.Code[pc].Target(pc)
	for at := target; at < pc; at++ {
		if in := p.Code[at]; in.Op() == bytecode.LOOP {
			return in.Target(at) <= pc && at != pc-1
		}
	}
	return target <= pc
}
