package interp

import (
	"unsafe"

	"moontrace/heap"
)

// The dispatch loop runs what needs no call, and leaves the rest to VM.slow. Its speed rests on three habits of
// Go's compiler:
//   - No variable may be live across a call, or it is spilled before every instruction.
//   - Nothing is inlined into a function of over 5,000 nodes.
//   - A switch over 256 values becomes a jump table only if it has 64 cases.
//
// Arithmetic on a value that is no number gives NaN, which is the only type check that it needs.
// Unless it is stepping, the loop runs some instructions together with the next, which spares a dispatch.

// The two instances of the loop. They differ in size, which makes Go compile each on its own.
type (
	freely   struct{}
	stepwise struct{ _ byte }
)

// frame is the base of the running frame.
type frame struct{ base unsafe.Pointer }

func (f frame) at(i uint8) *heap.Value { return (*heap.Value)(unsafe.Add(f.base, uintptr(i)*8)) }
func (f frame) near(i int) *heap.Value { return (*heap.Value)(unsafe.Add(f.base, i*8)) }
func (f frame) plus(i int) frame       { return frame{unsafe.Add(f.base, i*8)} }
func (f frame) number(i uint8) float64 { return *(*float64)(unsafe.Add(f.base, uintptr(i)*8)) }

func (f frame) slots() heap.Slots { return heap.Slots(f.base) }

// save makes an instruction and a frame the running ones.
func (vm *VM) save(in *Instr, f frame) { vm.PC, vm.Base = heap.PtrTo(in), f.slots() }

// entry returns the first instruction of a function.
func entry(function heap.Value) *Instr { return heap.Ptr[Instr](function.Function().Entry).Get() }

// needsBarrier reports whether the collector must hear of a store into an object.
func needsBarrier(object *heap.Header, v heap.Value) bool {
	return object.Flags&heap.FlagBarrier != 0 && v.IsCollectable()
}

// isOrdered is x == x, which takes one branch more on amd64.
func isOrdered(x float64) bool { return x >= x }

func isShortString(v heap.Value) bool { return v.IsString() && !v.Str().IsLong() }

func (in *Instr) number() float64 { return *(*float64)(unsafe.Pointer(&in.K)) }

// maxInlineHops bounds the __index tables that the loop follows for a field.
const maxInlineHops = 16

// execute runs until the VM changes between stepping and not, or until it reaches an OpLeave, which it reports.
//
//nolint:gocyclo,maintidx,funlen,gocognit,cyclop // One function by necessity.
func execute[Mode freely | stepwise](vm *VM) bool {
	stepping := unsafe.Sizeof(*new(Mode)) != 0
	var (
		in        *Instr
		f, callee frame
		t         *heap.Table
		key, v    heap.Value
		x, y      float64
		n         int
	)
reload:
	if vm.stepping != stepping {
		return false
	}
	in, f = vm.PC.Get(), frame{heap.Address(vm.Base).Pointer()}
	for {
		if stepping {
			vm.save(in, f)
			if vm.step(); !vm.stepping {
				return false
			}
			f = frame{heap.Address(vm.Base).Pointer()}
		}
		switch in.Op {
		case OpLess:
			if x, y = f.number(in.A), f.number(in.C); x < y {
				in = in.Target()
				continue
			} else if x >= y {
				in = in.Plus(2)
				continue
			}
		case OpNotLess:
			if x, y = f.number(in.A), f.number(in.C); x < y {
				in = in.Plus(2)
				continue
			} else if x >= y {
				in = in.Target()
				continue
			}
		case OpLessEqual:
			if x, y = f.number(in.A), f.number(in.C); x <= y {
				in = in.Target()
				continue
			} else if x > y {
				in = in.Plus(2)
				continue
			}
		case OpNotLessEqual:
			if x, y = f.number(in.A), f.number(in.C); x <= y {
				in = in.Plus(2)
				continue
			} else if x > y {
				in = in.Target()
				continue
			}
		case OpEqual, OpNotEqual:
			v, key = *f.at(in.A), *f.at(in.C)
			switch {
			case v.Float() == key.Float(), v == key && !v.IsNumber():
				goto holds
			case v.Tag() != key.Tag():
				if !isCdata(v) && !isCdata(key) {
					goto fails
				}
			case v.IsNumber(), v >= heap.True, isShortString(v), v.IsTable() && v.Table().Meta == 0:
				goto fails
			}
		case OpIs:
			if v = *f.at(in.A); v == in.K {
				in = in.Target()
				continue
			} else if !isCdata(v) {
				in = in.Plus(2)
				continue
			}
		case OpIsNot:
			if v = *f.at(in.A); v == in.K {
				in = in.Plus(2)
				continue
			} else if !isCdata(v) {
				in = in.Target()
				continue
			}
		case OpEqualK:
			if f.number(in.A) == in.number() {
				in = in.Target()
				continue
			} else if in.K.IsNumber() && !isCdata(*f.at(in.A)) {
				in = in.Plus(2)
				continue
			}
		case OpNotEqualK:
			if f.number(in.A) == in.number() {
				in = in.Plus(2)
				continue
			} else if in.K.IsNumber() && !isCdata(*f.at(in.A)) {
				in = in.Target()
				continue
			}
		case OpTrueCopy:
			if v = *f.at(in.C); v.Truthy() {
				*f.at(in.A), in = v, in.Target()
				continue
			}
			in = in.Plus(2)
			continue
		case OpFalseCopy:
			if v = *f.at(in.C); !v.Truthy() {
				*f.at(in.A), in = v, in.Target()
				continue
			}
			in = in.Plus(2)
			continue
		case OpTrue:
			if f.at(in.C).Truthy() {
				in = in.Target()
				continue
			}
			in = in.Plus(2)
			continue
		case OpFalse:
			if f.at(in.C).Truthy() {
				in = in.Plus(2)
				continue
			}
			in = in.Target()
			continue

		case OpMove:
			goto move
		case OpNot:
			*f.at(in.A), in = heap.Bool(!f.at(in.C).Truthy()), in.Plus(1)
			continue
		case OpNegate:
			x = -f.number(in.C)
			goto number
		case OpLength:
			if v = *f.at(in.C); v.IsString() {
				x = float64(v.Str().Length)
				goto number
			} else if t = v.Table(); v.IsTable() && (t.Meta == 0 || !vm.Lua52Compat) {
				if n = int(t.Border); t.IsBorder(n) {
					x = float64(n)
					goto number
				}
				vm.save(in, f)
				vm.tableLength(in, t)
				goto reload
			}
		case OpAddK, OpKAdd:
			if x = f.number(in.B) + in.number(); isOrdered(x) {
				*f.at(in.A), in = heap.Number(x), in.Plus(1)
				continue
			}
		case OpSubK:
			if x = f.number(in.B) - in.number(); isOrdered(x) {
				*f.at(in.A), in = heap.Number(x), in.Plus(1)
				continue
			}
		case OpMulK, OpKMul:
			if x = f.number(in.B) * in.number(); isOrdered(x) {
				*f.at(in.A), in = heap.Number(x), in.Plus(1)
				continue
			}
		case OpDivK:
			x = f.number(in.B) / in.number()
			goto number
		case OpModK:
			x, y = f.number(in.B), in.number()
			goto modulo
		case OpKSub:
			x = in.number() - f.number(in.B)
			goto number
		case OpKDiv:
			x = in.number() / f.number(in.B)
			goto number
		case OpAdd:
			if x = f.number(in.B) + f.number(in.C); isOrdered(x) {
				*f.at(in.A), in = heap.Number(x), in.Plus(1)
				continue
			}
		case OpSub:
			if x = f.number(in.B) - f.number(in.C); isOrdered(x) {
				*f.at(in.A), in = heap.Number(x), in.Plus(1)
				continue
			}
		case OpMul:
			if x = f.number(in.B) * f.number(in.C); isOrdered(x) {
				*f.at(in.A), in = heap.Number(x), in.Plus(1)
				continue
			}
		case OpDiv:
			x = f.number(in.B) / f.number(in.C)
			goto number
		case OpMod:
			x, y = f.number(in.B), f.number(in.C)
			goto modulo
		case OpBitAnd, OpBitOr, OpBitXor, OpShiftLeft, OpShiftRight, OpShiftArithmetic:
			if x, y = f.number(in.B), f.number(in.C); isOrdered(x) && isOrdered(y) {
				*f.at(in.A), in = heap.Int(int(Bitwise(in.Op, ToBit(x), ToBit(y)))), in.Plus(1)
				continue
			}

		case OpConstant:
			if *f.at(in.A), in = in.K, in.Plus(1); !stepping && in.Op == OpCall {
				n = int(in.C)
				goto call
			}
			continue
		case OpNils:
			for n = int(in.A); n <= int(in.C); n++ {
				*f.near(n) = heap.Nil
			}
			in = in.Plus(1)
			continue
		case OpGetUpvalue:
			*f.at(in.A), in = *f.near(FunctionSlot).Function().Upvalue(int(in.C)).Get().Place.At(0), in.Plus(1)
			goto loaded
		case OpSetUpvalue, OpSetUpvalueK:
			if v = in.K; in.Op == OpSetUpvalue {
				v = *f.at(in.C)
			}
			u := f.near(FunctionSlot).Function().Upvalue(int(in.A)).Get()
			if u.Watch != heap.Watched && !needsBarrier(&u.Header, v) {
				*u.Place.At(0), u.Watch, in = v, heap.Volatile, in.Plus(1)
				continue
			}
		case OpClose:
			if u := vm.Thread.Get().Open; u == 0 || u.Get().Place < heap.Slots(unsafe.Pointer(f.at(in.A))) {
				in = in.Target()
				continue
			}

		case OpGetGlobal:
			t = f.near(FunctionSlot).Function().Env.Get()
			goto getCached
		case OpGetField:
			goto field
		case OpGetIndex:
			if v = *f.at(in.B); !v.IsTable() {
				break
			}
			t, x = v.Table(), f.number(in.C)
			if n = int(x); float64(n) == x {
				if uint(n) < uint(t.ArraySize) && *t.Array.At(n) != heap.Nil {
					*f.at(in.A), in = *t.Array.At(n), in.Plus(1)
					continue
				}
				goto getItem
			}
			if key, n = *f.at(in.C), 0; !key.IsString() {
				goto getHashed
			} else if !key.Str().IsLong() {
				goto getField
			}
		case OpGetItem:
			if v = *f.at(in.B); v.IsTable() {
				if t, n = v.Table(), int(in.C); n < int(t.ArraySize) && *t.Array.At(n) != heap.Nil {
					*f.at(in.A), in = *t.Array.At(n), in.Plus(1)
					continue
				}
				goto getItem
			}
		case OpSetGlobal:
			t = f.near(FunctionSlot).Function().Env.Get()
			goto setCached
		case OpSetField:
			if v = *f.at(in.B); v.IsTable() {
				if t = v.Table(); t.Shape == heap.ShapeID(in.Aux) && t.Flags&heap.FlagBarrier == 0 && *t.Fields.At(int(in.C)) != heap.Nil {
					*t.Fields.At(int(in.C)), in = *f.at(in.A), in.Plus(1)
					continue
				}
				goto setCached
			}
		case OpSetIndex:
			if v = *f.at(in.B); !v.IsTable() {
				break
			}
			t, x = v.Table(), f.number(in.C)
			if n = int(x); float64(n) == x {
				if uint(n) < uint(t.ArraySize) && t.Meta == 0 && t.Flags&heap.FlagBarrier == 0 {
					*t.Array.At(n), in = *f.at(in.A), in.Plus(1)
					continue
				}
				goto setItem
			} else if v, key = *f.at(in.A), *f.at(in.C); isShortString(key) && v != heap.Nil {
				goto setField
			}
		case OpSetItem:
			if v = *f.at(in.B); v.IsTable() {
				t, n = v.Table(), int(in.C)
				goto setItem
			}

		case OpCall:
			n = int(in.C)
			goto call
		case OpCallMultiple:
			n = int(vm.Results) + int(in.C)
			goto call
		case OpIterateNext:
			if callee = f.plus(int(in.A)); !callee.near(-3).IsNumber() || !callee.near(-2).IsTable() {
				goto iterate
			}
			t, key = callee.near(-2).Table(), *callee.near(-3)
			if n = int(uint32(key)); uint(n) < uint(t.ArraySize) && in.B <= 3 && *t.Array.At(n) != heap.Nil {
				*callee.near(-3), key = heap.Value(n+1), heap.Int(n)
				goto iterated
			} else if n -= int(t.ArraySize); uint(n) < uint(t.FieldRoom) && in.B <= 3 && *t.Fields.At(n) != heap.Nil {
				*callee.near(-3), *callee.near(0), *callee.near(1), in = key+1, vm.ShapeKey(t.Shape, n), *t.Fields.At(n), in.Plus(1)
				continue
			}
			vm.save(in, f)
			vm.iterateNext(in, t)
			goto reload
		case OpIterate:
			callee = f.plus(int(in.A))
			if stepping || *callee.near(-3) != vm.ipairsStep || !callee.near(-2).IsTable() || in.B > 3 {
				goto iterate
			}
			t, x = callee.near(-2).Table(), callee.near(-1).Float()+1
			if n, key = int(x), heap.Number(x); float64(n) == x && uint(n) < uint(t.ArraySize) && *t.Array.At(n) != heap.Nil {
				goto iterated
			} else if float64(n) != x || t.Hash != 0 {
				goto iterate
			}
			*callee.near(0), *callee.near(1), in = heap.Nil, heap.Nil, in.Plus(1)
			continue
		case OpStartNext:
			if callee = f.plus(int(in.A)); callee.near(-3).IsNumber() {
				break
			}
			if *callee.near(-3) == vm.NextFunction && callee.near(-2).IsTable() && *callee.near(-1) == heap.Nil {
				*callee.near(-3) = Count(0)
			}
			in = in.Target()
			continue
		case OpTailCall:
			vm.Results = 0
			fallthrough
		case OpTailCallMultiple:
			vm.Results += int32(in.C)
			if v = *f.at(in.A); !v.IsFunction() {
				break
			}
			if callee = f.plus(int(in.A) + FrameHeader); in.B != 0 {
				f.base = unsafe.Add(f.base, -int(*f.near(LinkSlot)))
			}
			for i := range int(vm.Results) {
				*f.near(i) = *callee.near(i)
			}
			*f.near(FunctionSlot), in = v, entry(v)
			continue
		case OpReturn1:
			if *f.near(FunctionSlot), in, n = *f.at(in.A), LinkTarget(*f.near(LinkSlot)), 1; in.previous().B <= 2 {
				vm.Results, f = 1, f.plus(FunctionSlot-int(in.previous().A))
				continue
			}
			goto returned
		case OpReturn:
			if link := LinkTarget(*f.near(LinkSlot)); in.B|in.C == 0 && link.previous().B == 1 {
				vm.Results, in, f = 0, link, f.plus(FunctionSlot-int(link.previous().A))
				continue
			}
			vm.Results = 0
			fallthrough
		case OpReturnMultiple:
			if callee, n = f.plus(int(in.A)), int(vm.Results)+int(in.C); in.B != 0 {
				f.base = unsafe.Add(f.base, -int(*f.near(LinkSlot)))
			}
			*f.near(FunctionSlot), in = heap.Nil, LinkTarget(*f.near(LinkSlot))
			for i := range n {
				*f.near(FunctionSlot + i) = *callee.near(i)
			}
			goto returned

		case OpForPrepare:
			callee = f.plus(int(in.A))
			v, y = *callee.at(0), callee.number(1)
			if from, to := uint32(int64(v.Float())), uint32(int64(y)); from <= to && to < CountLimit && callee.number(2) == 1 &&
				heap.Int(int(from)) == v && float64(to) == y {
				*callee.at(0), *callee.at(1), *callee.at(2), *callee.at(3), in = heap.Value(from), heap.Value(to), StepTag|1, v, in.Plus(1)
				continue
			}
		case OpJump:
			in = in.Target()
			continue
		case OpForLoop:
			if !stepping {
				if in.isHot() {
					break
				}
				*in.Counter()--
			}
			callee = f.plus(int(in.A))
			if v = *callee.at(2); IsCounted(v) {
				if index, limit := int32(*callee.at(0))+int32(v), int32(*callee.at(1)); int32(v) > 0 && index <= limit || int32(v) < 0 && index >= limit {
					*callee.at(0), *callee.at(3), in = Count(index), heap.Int(int(index)), in.Target()
					continue
				}
			} else if x, y = callee.number(0)+callee.number(2), callee.number(1); int64(*callee.at(2)) >= 0 && x <= y {
				*callee.at(0), *callee.at(3), in = heap.Number(x), heap.Number(x), in.Target()
				continue
			} else if int64(*callee.at(2)) < 0 && x >= y {
				*callee.at(0), *callee.at(3), in = heap.Number(x), heap.Number(x), in.Target()
				continue
			}
			in = in.Plus(1)
			continue
		case OpIteratorLoop:
			if !stepping {
				if in.isHot() {
					break
				}
				*in.Counter()--
			}
			if v = *f.at(in.A); v != heap.Nil {
				*f.near(int(in.A) - 1), in = v, in.Target()
				continue
			}
			in = in.Plus(1)
			continue
		case OpLoop:
			if !stepping {
				if in.isHot() {
					break
				}
				*in.Counter()--
			}
			in = in.Target()
			continue
		case OpFunction:
			if f.slots().Plus(int(in.A)) > vm.Limit || !stepping && in.isHot() {
				break
			} else if !stepping {
				*in.Counter()--
			}
			for i := vm.Results; i < in.Aux; i++ {
				*f.near(int(i)) = heap.Nil
			}
			in = in.Plus(1)
			continue

		// The commonest of the ops that need a call skip the second dispatch, in VM.slow.
		case OpBuiltin:
			if !stepping {
				goto builtin
			}
		case OpNewTable, OpCopyTable:
			vm.save(in, f)
			vm.construct(in)
			goto reload
		case OpResume, OpYield, OpFinish:
			vm.save(in, f)
			vm.ReturnTo(vm.SwitchCoroutine())
			goto reload
		case OpVarargFunction:
			vm.save(in, f)
			vm.slowFunction(in)
			goto reload
		case OpVarargs:
			vm.save(in, f)
			vm.copyVarargs(in)
			goto reload
		case OpPCall, OpXPCall:
			vm.save(in, f)
			vm.protectedCall(in)
			goto reload
		case OpReturnTrue:
			vm.save(in, f)
			vm.returnTrue(in)
			goto reload
		case OpContinue:
			if link := LinkTarget(*f.near(LinkSlot)); link.Op.takesResult() {
				v, f.base = *f.at(0), unsafe.Add(f.base, -int(*f.near(FunctionSlot)))
				*f.at(link.A), in = v, link.Plus(1)
				continue
			}
			vm.save(in, f)
			vm.continueAfterMetamethod(in.A != 0)
			goto reload
		case OpLeave:
			vm.Base = heap.Slots(f.base)
			return true
		case 255: // Spares the jump table its range check.
			return false
		}

	slow:
		vm.save(in, f)
		vm.slow()
		goto reload

		// The commonest pairs of ops skip the dispatch between them, since a branch of their own is predicted better.
	loaded:
		switch {
		case stepping:
			continue
		case in.Op == OpGetField:
			goto field
		case in.Op != OpMove:
			continue
		}
	move:
		if *f.at(in.A), in = *f.at(in.C), in.Plus(1); stepping || in.Op != OpCall {
			goto loaded
		}
		n = int(in.C)
		goto call
	field:
		if v = *f.at(in.B); !v.IsTable() {
			if t, key, n = vm.typeMeta[heap.TypeString], in.K, 0; v.IsUserdata() {
				t = v.Userdata().Meta.Get()
			} else if !v.IsString() {
				goto slow
			}
			if t != nil {
				goto getInherited
			}
			goto slow
		}
		if t = v.Table(); t.Shape == heap.ShapeID(in.Aux) {
			if v = *t.Fields.At(int(in.C)); v != heap.Nil {
				*f.at(in.A), in = v, in.Plus(1)
				goto loaded
			}
		}
		key, n = in.K, 0
		goto getField

	holds:
		in = in.After(true)
		continue
	fails:
		in = in.After(false)
		continue

	modulo:
		if q := x / y; q > 0 && q < 1<<52 {
			x -= float64(float64(int64(q)) * y)
		} else if whole := float64(int64(q)); whole == q {
			x -= float64(q * y)
		} else if q < 0 && q > -(1<<52) {
			x -= float64((whole - 1) * y)
		} else {
			goto slow
		}
	number:
		if !isOrdered(x) {
			goto slow
		}
		*f.at(in.A), in = heap.Number(x), in.Plus(1)
		continue

	iterated: // The key has the value n of the array part, and callee is where the loop wants the two.
		*callee.near(0), *callee.near(1), in = key, *t.Array.At(n), in.Plus(1)
		if !stepping && in.Op == OpIteratorLoop && !in.isHot() {
			*in.Counter()--
			*callee.near(-1), in = key, in.Target()
		}
		continue

	iterate:
		*callee.near(0), *callee.near(2), *callee.near(3), n = *callee.near(-3), *callee.near(-2), *callee.near(-1), 2
	call: // There are n arguments.
		if v, vm.Results = *f.at(in.A), int32(n); !v.IsFunction() {
			goto slow
		}
		f = f.plus(int(in.A) + FrameHeader)
		*f.near(LinkSlot), in = LinkTo(in.Plus(1)), entry(v)
		if !stepping && in.Op == OpFunction && int32(n) >= in.Aux && f.slots().Plus(int(in.A)) <= vm.Limit && !in.isHot() {
			*in.Counter()--
			in = in.Plus(1)
			continue
		} else if stepping || in.Op != OpBuiltin {
			continue
		}
	builtin:
		vm.save(in, f)
		if v = vm.shortcut(f); v == unknown {
			vm.ReturnTo(vm.RunBuiltin(BuiltinOf(vm.Callee())))
			goto reload
		}
		f = frame{heap.Address(vm.Base).Pointer()}
		if *f.near(FunctionSlot), in, n = v, LinkTarget(*f.near(LinkSlot)), 1; in.previous().B <= 2 {
			vm.Results, f = 1, f.plus(FunctionSlot-int(in.previous().A))
			continue
		}
	returned: // There are n results in place of the function of f, and in is the link.
		for vm.Results = int32(n); n < int(in.previous().B)-1; n++ {
			*f.near(FunctionSlot + n) = heap.Nil
		}
		f = f.plus(FunctionSlot - int(in.previous().A))
		continue

	getItem: // The array part has no value at n.
		key = heap.Int(n)
	getHashed:
		if v = heap.Nil; t.Hash != 0 {
			v = t.Hash.Get().Probe(key).Value
		}
		if v == heap.Nil && t.Meta != 0 {
			goto slow
		}
		*f.at(in.A), in = v, in.Plus(1)
		continue

	setItem:
		if uint(n) >= uint(t.ArraySize) || t.Meta != 0 && *t.Array.At(n) == heap.Nil {
			goto slow
		}
		if v = *f.at(in.A); needsBarrier(&t.Header, v) {
			goto slow
		}
		*t.Array.At(n), in = v, in.Plus(1)
		continue

	getCached:
		if t.Shape == heap.ShapeID(in.Aux) {
			if v = *t.Fields.At(int(in.C)); v != heap.Nil {
				*f.at(in.A), in = v, in.Plus(1)
				continue
			}
		}
		key, n = in.K, 0
	getField: // The search has passed n tables.
		if entry := vm.LookupEntry(t.Shape, key); entry.Key == key && entry.Shape == t.Shape {
			if v = heap.Nil; entry.Place < heap.Absent {
				if v = *t.Fields.At(int(entry.Place)); n == 0 && in.Op != OpGetIndex {
					in.Aux, in.C = int32(t.Shape), uint8(entry.Place)
				}
			}
		} else if t.IsDictionary() && t.Hash != 0 {
			v = t.Hash.Get().Probe(key).Value
		} else {
			goto slow
		}
		if v != heap.Nil || t.Meta == 0 {
			*f.at(in.A), in = v, in.Plus(1)
			continue
		}
		t = t.Meta.Get()
	getInherited: // The search goes on with the metatable t.
		if entry := vm.LookupEntry(t.Shape, vm.Names[MetaIndex]); entry.Key == vm.Names[MetaIndex] && entry.Shape == t.Shape && entry.Place < heap.Absent {
			if v, n = *t.Fields.At(int(entry.Place)), n+1; v.IsTable() && n < maxInlineHops {
				t = v.Table()
				goto getField
			}
		}
		goto slow

	setCached:
		if v, key = *f.at(in.A), in.K; t.Shape == heap.ShapeID(in.Aux) && !needsBarrier(&t.Header, v) {
			if place := t.Fields.At(int(in.C)); *place != heap.Nil {
				*place, in = v, in.Plus(1)
				continue
			}
		}
	setField:
		if t.IsWatched() || needsBarrier(&t.Header, v) {
			goto slow
		}
		var place *heap.Value
		shape := t.Shape
		if entry := vm.LookupEntry(shape, key); entry.Key == key && entry.Shape == shape {
			if place = t.Fields.At(entry.Place.Field()); entry.Place >= heap.Absent {
				shape = entry.Place.Next()
				if shape == heap.Dictionary || entry.Place.Field() >= int(t.FieldRoom) || t.Flags&heap.FlagBarrier != 0 {
					goto slow
				}
			} else if in.Op != OpSetIndex {
				in.Aux, in.C = int32(shape), uint8(entry.Place)
			}
		} else if shape != heap.Dictionary || t.Hash == 0 {
			goto slow
		} else if place = &t.Hash.Get().Probe(key).Value; *place == heap.Nil {
			goto slow
		}
		if meta := t.Meta.Get(); meta != nil && *place == heap.Nil {
			entry := vm.LookupEntry(meta.Shape, vm.Names[MetaNewIndex])
			if entry.Key != vm.Names[MetaNewIndex] || entry.Shape != meta.Shape || entry.Place < heap.Absent {
				goto slow
			}
		}
		*place, t.Shape, in = v, shape, in.Plus(1)
	}
}
