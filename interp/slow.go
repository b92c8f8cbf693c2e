package interp

import (
	"math"

	"moontrace/heap"
)

// slow runs the instruction at PC, for the operands that the dispatch loop does not deal with.
func (vm *VM) slow() {
	in := vm.PC.Get()
	switch in.Op {
	case OpBuiltin:
		vm.ReturnTo(vm.RunBuiltin(BuiltinOf(vm.Callee())))
	case OpCall, OpCallMultiple, OpIterate, OpIterateNext, OpTailCall, OpTailCallMultiple:
		vm.callObject(in)
	case OpFunction:
		vm.slowFunction(in)
	case OpForLoop, OpIteratorLoop, OpLoop:
		vm.hot(in)
	case OpForPrepare:
		vm.prepareLoop(in)
	case OpLess, OpNotLess, OpLessEqual, OpNotLessEqual:
		vm.compare(in)
	case OpEqual, OpNotEqual:
		vm.equate(in, *vm.slot(in.C))
	case OpIs, OpIsNot, OpEqualK, OpNotEqualK:
		vm.equate(in, in.K)
	case OpLength:
		vm.length(in)
	case OpConcat:
		vm.Safepoint()
		vm.concatenate(in, int(in.C))
	case OpBitNot, OpBitAnd, OpBitOr, OpBitXor, OpShiftLeft, OpShiftRight, OpShiftArithmetic:
		vm.bitwise(in)
	case OpSetUpvalue:
		vm.SetUpvalue(vm.Callee().Upvalue(int(in.A)).Get(), *vm.slot(in.C))
		vm.next()
	case OpSetUpvalueK:
		vm.SetUpvalue(vm.Callee().Upvalue(int(in.A)).Get(), in.K)
		vm.next()
	case OpClose:
		vm.CloseUpvalues(vm.Thread.Get(), vm.Base.Plus(int(in.A)))
		vm.PC = heap.PtrTo(in.Target())
	case OpClosure:
		vm.Safepoint()
		vm.result(in, vm.closure(in))
	case OpGetGlobal:
		vm.get(in, vm.Callee().Env.Get().Value(), in.K, noSlot)
	case OpGetField:
		vm.get(in, *vm.slot(in.B), in.K, int(in.B))
	case OpGetIndex:
		vm.get(in, *vm.slot(in.B), *vm.slot(in.C), int(in.B))
	case OpGetItem:
		vm.get(in, *vm.slot(in.B), heap.Int(int(in.C)), int(in.B))
	case OpSetGlobal:
		vm.set(in, vm.Callee().Env.Get().Value(), in.K, heap.Literal, noSlot)
	case OpSetField:
		vm.set(in, *vm.slot(in.B), in.K, heap.Literal, int(in.B))
	case OpSetIndex:
		vm.set(in, *vm.slot(in.B), *vm.slot(in.C), heap.Computed, int(in.B))
	case OpSetItem:
		vm.set(in, *vm.slot(in.B), heap.Int(int(in.C)), heap.Computed, int(in.B))
	case OpSetItems:
		vm.SetItems(vm.slot(in.A-1).Table(), int(in.K), vm.Base.Plus(int(in.A)).First(int(vm.Results)))
		vm.next()
	case OpReturnScratch:
		vm.returnScratch(in)
	case OpStartNext:
		vm.operandError("call", *vm.slot(in.A - 3), noSlot)
	default:
		vm.arithmetic(in)
	}
}

func (vm *VM) slot(i uint8) *heap.Value { return vm.Base.At(int(i)) }

func (vm *VM) next() { vm.PC += heap.Ptr[Instr](InstrSize) }

// result ends an instruction that writes to A.
func (vm *VM) result(in *Instr, v heap.Value) {
	*vm.slot(in.A) = v
	vm.next()
}

// branch ends a test, given whether its comparison holds.
func (vm *VM) branch(in *Instr, holds bool) { vm.PC = heap.PtrTo(in.After(holds)) }

// hot is for a header whose counter has run out. It leaves the counter of the next instruction to run above 0.
func (vm *VM) hot(cell *Instr) {
	if vm.thresholds == NeverHot {
		vm.Safepoint()
	} else {
		vm.Pause()
	}
	if vm.Compiler == nil || vm.stepping {
		*cell.Counter() = NeverHot.Loop
		return
	}
	vm.Compiler.Hot(cell)
}

func (vm *VM) slowFunction(in *Instr) {
	vm.enterFunction(in)
	switch counter := in.Counter(); {
	case vm.stepping:
	case *counter == 0:
		vm.hot(in)
	default:
		*counter--
	}
}

// iterateNext runs an OpIterateNext. OpStartNext has put a heap.Position, as a Count, in place of the function next.
func (vm *VM) iterateNext(in *Instr, t *heap.Table) {
	loop := vm.Base.Plus(int(in.A))
	key, v, position := vm.Next(t, heap.Position(*loop.At(-3)))
	*loop.At(-3), *loop.At(0), *loop.At(1) = heap.Value(position), key, v
	for i := 2; i < int(in.B)-1; i++ {
		*loop.At(i) = heap.Nil
	}
	vm.next()
}

// callMetamethod starts a handler above the running frame.
func (vm *VM) callMetamethod(code *[2]Instr, handler heap.Value, args ...heap.Value) {
	size := vm.frameSize()
	vm.reach(size + 2*FrameHeader + len(args))
	vm.interrupt(size, &code[0], handler, args...)
	if !vm.stepping && handler.IsFunction() {
		vm.Base = vm.Base.Plus(FrameHeader)
		*vm.Base.At(LinkSlot), vm.PC = LinkTo(&code[1]), heap.PtrTo(entry(handler))
	}
}

// continueAfterMetamethod gives a handler's result to the test, concatenation or store that called it.
func (vm *VM) continueAfterMetamethod(negate bool) {
	v := *vm.Base.At(0)
	slot := vm.resumeInterrupted()
	switch in := vm.PC.Get(); {
	case in.Op.IsTest():
		vm.branch(in, v.Truthy() != negate)
	case in.Op == OpConcat:
		*slot.At(0) = v
		vm.concatenate(in, slot.Minus(vm.Base))
	default:
		vm.next()
	}
}

func (vm *VM) get(in *Instr, object, key heap.Value, slot int) {
	if vm.skipsFrame(object, object) {
		vm.Safepoint()
		if v, done := vm.Foreign.Load(object, key); done {
			vm.result(in, v)
			return
		}
	}
	if v, handler := vm.lookup(object, key, slot); handler == heap.Nil {
		vm.result(in, v)
	} else {
		vm.callMetamethod(&vm.Fixed.Meta, handler, v, key)
	}
}

func (vm *VM) set(in *Instr, object, key heap.Value, origin heap.KeyOrigin, slot int) {
	v := *vm.slot(in.A)
	if object.IsTable() && object.Table().Meta == 0 && origin == heap.Computed && heap.IsValidKey(key) {
		vm.Set(object.Table(), key, v)
		vm.next()
	} else if vm.skipsFrame(object, object) && vm.Foreign.Store(object, key, v) {
		vm.next()
	} else if target, handler := vm.assign(object, key, v, origin, slot); handler == heap.Nil {
		vm.next()
	} else {
		vm.callMetamethod(&vm.Fixed.Meta, handler, target, key, v)
	}
}

func (vm *VM) compare(in *Instr) {
	a, b := *vm.slot(in.A), *vm.slot(in.C)
	if vm.skipsFrame(a, b) && vm.operateOnCdata(in, OrderEvent(in.Op), a, b) {
		return
	}
	switch holds, handler, swap := vm.order(a, b, OrderEvent(in.Op)); {
	case handler == heap.Nil:
		vm.branch(in, holds)
	case swap:
		vm.callMetamethod(&vm.Fixed.NegatedMeta, handler, b, a)
	default:
		vm.callMetamethod(&vm.Fixed.Meta, handler, a, b)
	}
}

func (vm *VM) equate(in *Instr, b heap.Value) {
	a := *vm.slot(in.A)
	if vm.skipsFrame(a, b) && vm.operateOnCdata(in, MetaEq, a, b) {
		return
	}
	if handler := vm.EqualityMetamethod(a, b); handler != heap.Nil {
		vm.callMetamethod(&vm.Fixed.Meta, handler, a, b)
	} else {
		vm.branch(in, heap.RawEqual(a, b))
	}
}

func (vm *VM) length(in *Instr) {
	v := *vm.slot(in.C)
	handler := heap.Nil
	if !v.IsTable() || vm.Lua52Compat {
		handler = vm.Metamethod(v, MetaLen)
	}
	switch {
	case handler != heap.Nil && vm.Lua52Compat:
		vm.callMetamethod(&vm.Fixed.Meta, handler, v, v)
	case handler != heap.Nil:
		vm.callMetamethod(&vm.Fixed.Meta, handler, v, heap.Nil)
	case v.IsTable():
		vm.tableLength(in, v.Table())
	default:
		vm.operandError("get length of", v, int(in.C))
	}
}

func (vm *VM) tableLength(in *Instr, t *heap.Table) { vm.result(in, heap.Int(t.Length())) }

// Operands returns the slots of an arithmetic or bit op's operands. A negative one stands for K.
func (in *Instr) Operands() (left, right int) {
	switch {
	case in.Op == OpNegate || in.Op == OpBitNot:
		return int(in.C), int(in.C)
	case in.Op < OpKAdd:
		return int(in.B), noSlot
	case in.Op < OpAdd:
		return noSlot, int(in.B)
	}
	return int(in.B), int(in.C)
}

func (vm *VM) operand(in *Instr, slot int) heap.Value {
	if slot < 0 {
		return in.K
	}
	return *vm.Base.At(slot)
}

func (vm *VM) arithmetic(in *Instr) {
	left, right := in.Operands()
	a, b := vm.operand(in, left), vm.operand(in, right)
	if a.IsNumber() && b.IsNumber() {
		vm.result(in, heap.Number(vm.Arithmetic(in.Op, a.Float(), b.Float())))
		return
	}
	event := ArithmeticEvent(in.Op)
	if vm.skipsFrame(a, b) && vm.operateOnCdata(in, event, a, b) {
		return
	}
	if IsText(a) && IsText(b) {
		x, leftOK := ToNumber(a)
		if y, rightOK := ToNumber(b); leftOK && rightOK {
			vm.result(in, heap.Number(vm.Arithmetic(in.Op, x, y)))
			return
		}
	}
	if handler := vm.EitherMetamethod(a, b, event); handler != heap.Nil {
		vm.callMetamethod(&vm.Fixed.Meta, handler, a, b)
	} else if _, leftOK := ToNumber(a); leftOK {
		vm.operandError("perform arithmetic on", b, right)
	} else {
		vm.operandError("perform arithmetic on", a, left)
	}
}

// Arithmetic applies an arithmetic op to numbers.
func (vm *VM) Arithmetic(op Op, x, y float64) float64 {
	switch op.Arithmetic() {
	case OpAdd:
		return x + y
	case OpSub:
		return x - y
	case OpMul:
		return x * y
	case OpDiv:
		return x / y
	case OpMod:
		return Modulo(x, y)
	case OpPow:
		return vm.Math(Pow, x, y)
	}
	return math.Float64frombits(math.Float64bits(x) ^ 1<<63)
}

func (vm *VM) bitwise(in *Instr) {
	left, right := in.Operands()
	a, b := *vm.Base.At(left), *vm.Base.At(right)
	switch {
	case a.IsNumber() && b.IsNumber():
		vm.result(in, heap.Int(int(Bitwise(in.Op, ToBit(a.Float()), ToBit(b.Float())))))
	case !a.IsNumber() && !isCdata(a):
		vm.operandError("perform arithmetic on", a, left)
	case !b.IsNumber() && !isCdata(b):
		vm.operandError("perform arithmetic on", b, right)
	default:
		vm.result(in, vm.foreign().Bitwise(in.Op, a, b))
	}
}

// Bitwise applies a bit operator.
func Bitwise(op Op, x, y int32) int32 {
	switch op {
	case OpBitAnd:
		return x & y
	case OpBitOr:
		return x | y
	case OpBitXor:
		return x ^ y
	case OpShiftLeft:
		return x << (y & 31)
	case OpShiftRight:
		return int32(uint32(x) >> (y & 31))
	case OpShiftArithmetic:
		return x >> (y & 31)
	}
	return ^x
}
