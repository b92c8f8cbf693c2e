package inspect

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"moontrace/bytecode"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/jit"
	"moontrace/trace"
)

// The modules jit.util and jit.vmdef. They pack our IR as LuaJIT packs its own, with constants at negative references.

var utilFunctions = []interp.Builtin{
	{Name: "funcinfo", Func: funcInfo},
	{Name: "funcbc", Func: funcBytecode},
	{Name: "funck", Func: funcConstant},
	{Name: "funcuvname", Func: funcUpvalueName},
	{Name: "traceinfo", Func: func(vm *interp.VM) int { return withTrace(vm, traceInfo) }},
	{Name: "traceir", Func: func(vm *interp.VM) int { return withTrace(vm, traceIR) }},
	{Name: "tracek", Func: func(vm *interp.VM) int { return withTrace(vm, traceConstant) }},
	{Name: "tracesnap", Func: func(vm *interp.VM) int { return withTrace(vm, traceSnapshot) }},
	{Name: "tracemc", Func: func(vm *interp.VM) int { return withTrace(vm, traceMachineCode) }},
	{Name: "traceexitstub", Func: func(vm *interp.VM) int { return withTrace(vm, traceExitStub) }},
	{Name: "ircalladdr", Func: calleeAddress},
}

// vmdef holds the lists of jit.vmdef that grow as jit.util hands out numbers.
type vmdef struct {
	builtinNames, calleeNames *heap.Table
	callees                   []*ir.Callee
}

// anyTraceError is the one entry of vmdef.traceerr, a format that takes the reason.
const anyTraceError = 0

func (in *Inspector) definitions() *vmdef {
	if d := &in.vmdef; d.builtinNames == nil {
		d.builtinNames, d.calleeNames = in.vm.NewTable(0, 0), in.vm.NewTable(0, 0)
		in.vm.Pin(d.builtinNames.Value())
		in.vm.Pin(d.calleeNames.Value())
	}
	return &in.vmdef
}

func (in *Inspector) completeVMDef(module *heap.Table) {
	vm, d := in.vm, in.definitions()
	var bytecodes, ops strings.Builder
	for op := range bytecode.OpCount {
		fmt.Fprintf(&bytecodes, "%-6s", op)
	}
	for op := range ir.OpCount {
		fmt.Fprintf(&ops, "%-6.6s", op)
	}
	errors, types := vm.NewTable(0, 0), vm.NewTable(0, 0)
	vm.SetInt(errors, anyTraceError, vm.Str("%s"))
	for t := range ir.TypeCount {
		vm.SetInt(types, int(t), vm.Str(t.String()))
	}
	define(vm, module, []field{
		{"bcnames", vm.Str(bytecodes.String())}, {"irnames", vm.Str(ops.String())}, {"irtypes", types.Value()},
		{"ffnames", d.builtinNames.Value()}, {"ircall", d.calleeNames.Value()}, {"traceerr", errors.Value()},
		{"irfpm", vm.NewTable(0, 0).Value()}, {"irfield", vm.NewTable(0, 0).Value()},
	})
}

type field struct {
	name  string
	value heap.Value
}

func define(vm *interp.VM, t *heap.Table, fields []field) heap.Value {
	for _, f := range fields {
		vm.Define(t, f.name, f.value)
	}
	return t.Value()
}

func funcInfo(vm *interp.VM) int {
	in, info, p := inspectorOf(vm), vm.NewTable(0, 0), prototypeOf(vm, vm.Arg(1))
	if p == nil {
		f := vm.CheckFunction(1)
		vm.SetInt(in.definitions().builtinNames, int(f.Builtin), vm.Str(in.builtinName(interp.BuiltinOf(f))))
		return vm.Return(define(vm, info, []field{
			{"ffid", heap.Int(int(f.Builtin))}, {"addr", heap.Int(int(f.Address()))}, {"upvalues", heap.Int(int(f.UpvalueCount))},
		}))
	}
	pc := vm.OptInt(2, 0)
	if inRange(p.Code, pc) {
		vm.Define(info, "currentline", heap.Int(p.Line(pc)))
	}
	return vm.Return(define(vm, info, []field{
		{"linedefined", heap.Int(p.FirstLine)}, {"lastlinedefined", heap.Int(p.FirstLine + p.LineCount)},
		{"stackslots", heap.Int(int(p.FrameSize))}, {"params", heap.Int(int(p.Params))}, {"bytecodes", heap.Int(len(p.Code))},
		{"gcconsts", heap.Int(len(p.Constants))}, {"nconsts", heap.Int(len(p.Numbers))}, {"upvalues", heap.Int(len(p.Upvalues))},
		{"isvararg", heap.Bool(p.IsVararg())}, {"children", heap.Bool(p.Flags&bytecode.FlagChildren != 0)},
		{"source", vm.Str(p.Source)}, {"loc", vm.Str(p.Location(pc))}, {"proto", in.prototypeValue(p)},
	}))
}

// metamethodNumbers is in the order of the numbers that LuaJIT has in the top bits of an opcode's mode.
const metamethodNumbers = "__index __newindex __gc __mode __eq __len __lt __le __concat __call __add __sub __mul __div __mod __pow __unm"

func funcBytecode(vm *interp.VM) int {
	const bShift, cdShift, metamethodShift, noMetamethod = 3, 7, 11, 22
	p, pc := checkPrototype(vm), vm.CheckInt(2)
	if !inRange(p.Code, pc) {
		return 0
	}
	info := p.Code[pc].Op().Info()
	metamethod := slices.Index(strings.Fields(metamethodNumbers), info.Metamethod)
	if metamethod < 0 {
		metamethod = noMetamethod
	}
	mode := int(info.A) | int(info.B)<<bShift | int(info.CD)<<cdShift | metamethod<<metamethodShift
	return vm.ReturnAll(heap.Int(int(int32(p.Code[pc]))), heap.Int(mode))
}

func funcConstant(vm *interp.VM) int {
	switch p, i := checkPrototype(vm), vm.CheckInt(2); {
	case inRange(p.Numbers, i):
		return vm.Return(heap.ForeignNumber(p.Numbers[i]))
	case !inRange(p.Constants, -1-i):
		return 0
	case p.Constants[-1-i].Child != nil:
		return vm.Return(inspectorOf(vm).prototypeValue(p.Constants[-1-i].Child))
	default:
		return vm.Return(vm.ConstantValue(&p.Constants[-1-i]))
	}
}

func funcUpvalueName(vm *interp.VM) int {
	if p, i := checkPrototype(vm), vm.CheckInt(2); inRange(p.Upvalues, i) {
		return vm.Return(vm.Str(p.UpvalueName(i)))
	}
	return 0
}

// withTrace returns nothing if the first argument is the number of no trace.
func withTrace(vm *interp.VM, describe func(*interp.VM, *jit.Trace) int) int {
	if t := inspectorOf(vm).engine.Trace(trace.Number(vm.CheckInt(1))); t != nil {
		return describe(vm, t)
	}
	return 0
}

func traceInfo(vm *interp.VM, t *jit.Trace) int {
	link, kind, constants := trace.Number(0), t.Ending.String(), 0
	if t.Ending == trace.Looped {
		link = t.Trace
	} else if target := inspectorOf(vm).engine.Target(t); target != nil {
		link, kind = target.Trace, "root"
	}
	for r, in := range t.IR.Code {
		if in.Op == ir.Const {
			constants = r
		}
	}
	return vm.Return(define(vm, vm.NewTable(0, 0), []field{
		{"nins", heap.Int(len(t.IR.Code) - 1)}, {"nk", heap.Int(constants)}, {"nexit", heap.Int(len(t.Exits))},
		{"link", heap.Int(int(link))}, {"linktype", vm.Str(kind)},
	}))
}

func packedRef(code *ir.Trace, r ir.Ref) int {
	if code.At(r).Op == ir.Const {
		return -int(r)
	}
	return int(r)
}

// traceIR returns the operands' modes, the op with the type, two operands, the register, and the third operand.
func traceIR(vm *interp.VM, t *jit.Trace) int {
	const literal, absent, modeBits, guards, opShift, noRegister = 1, 3, 2, 0x80, 8, 0x80
	r := vm.CheckInt(2)
	if r < 1 || r >= len(t.IR.Code) {
		return 0
	}
	in := t.IR.At(ir.Ref(r))
	modes, second, op, register := 0, packedRef(t.IR, in.B), int(in.Op)<<opShift|int(shownType(t.IR, in)), noRegister
	if in.A == ir.None {
		modes = absent
	}
	if in.Op == ir.Call || in.Op == ir.CallIf {
		modes, second = modes|literal<<modeBits, inspectorOf(vm).calleeNumber(t.IR.Callees[in.K])
	} else if in.B == ir.None {
		modes |= absent << modeBits
	}
	if in.Op.Is(ir.Guards) {
		op |= guards
	}
	for _, mark := range t.Code.Marks() {
		if int(mark.Ref) == r && mark.HasLocation() && mark.Location < noRegister {
			register = int(mark.Location)
		}
	}
	return vm.ReturnAll(heap.Int(modes), heap.Int(op), heap.Int(packedRef(t.IR, in.A)), heap.Int(second), heap.Int(register), heap.Int(packedRef(t.IR, in.C)))
}

func (in *Inspector) calleeNumber(callee *ir.Callee) int {
	d := in.definitions()
	if !slices.Contains(d.callees, callee) {
		in.vm.SetInt(d.calleeNames, len(d.callees), in.vm.Str(callee.Name))
		d.callees = append(d.callees, callee)
	}
	return slices.Index(d.callees, callee)
}

func calleeAddress(vm *interp.VM) int {
	if callees, i := inspectorOf(vm).vmdef.callees, vm.CheckInt(1); inRange(callees, i) {
		return vm.Return(heap.Int(int(callees[i].Address)))
	}
	return 0
}

// constantValue returns a constant as Lua may see it. What is no Lua value comes as a number.
func constantValue(in *ir.Instr) heap.Value {
	v := heap.Value(in.K)
	switch {
	case in.Type == ir.Int || in.Type == ir.Word:
		return heap.Number(float64(in.K))
	case in.Type == ir.Float:
		return heap.ForeignNumber(math.Float64frombits(uint64(in.K)))
	case in.Type.IsObject():
		v = heap.Tagged(in.Type.Tag(), heap.Address(in.K))
	case interp.IsCounted(v):
		return heap.Int(int(int32(v)))
	}
	if v.IsNumber() || v == heap.Nil || v.Type() == heap.TypeBoolean || v.IsCollectable() && isObject(v) {
		return v
	}
	return heap.Number(float64(v.Address()))
}

// isObject tells a constant with an object's tag from a bound between two tags.
func isObject(v heap.Value) bool { return v.Address() != 0 && v.Address()%heap.ValueSize == 0 }

func traceConstant(vm *interp.VM, t *jit.Trace) int {
	if r := -vm.CheckInt(2); inRange(t.IR.Code, r) && t.IR.Code[r].Op == ir.Const {
		return vm.ReturnAll(constantValue(&t.IR.Code[r]), heap.Int(int(t.IR.Code[r].Type)))
	}
	return 0
}

// traceSnapshot describes an exit. Slots count from the function slot of the trace's frame, and lower ones are left out.
func traceSnapshot(vm *interp.VM, t *jit.Trace) int {
	const slotShift, frame, bias, end = 24, 0x10000, 0x8000, 255
	exit := vm.CheckInt(2)
	if !inRange(t.Exits, exit) {
		return 0
	}
	entries := slices.SortedFunc(slices.Values(t.Snapshot(exit).Entries), func(a, b ir.Entry) int { return cmp.Compare(a.Slot, b.Slot) })
	list := []int{int(t.Code.Exits[exit].Guard), 0}
	for _, entry := range entries {
		if slot := int(entry.Slot) - interp.FunctionSlot; slot >= 0 && slot < end && !entry.Upvalue {
			packed := slot<<slotShift | (bias + packedRef(t.IR, entry.Ref))
			if isFrame(t.IR.At(entry.Ref)) {
				packed |= frame
			}
			list = append(list, packed)
			list[1] = slot + 1
		}
	}
	snapshot := vm.NewTable(len(list), 0)
	for i, n := range append(list, end<<slotShift) {
		vm.SetInt(snapshot, i, heap.Int(int(int32(n))))
	}
	return vm.Return(snapshot.Value())
}

func traceMachineCode(vm *interp.VM, t *jit.Trace) int {
	code := t.Code
	return vm.ReturnAll(vm.NewStringBytes(code.Bytes()[:code.MainSize()]).Value(), heap.Int(int(code.Entry())), heap.Int(code.LoopOffset()))
}

func traceExitStub(vm *interp.VM, t *jit.Trace) int {
	if exit := vm.OptInt(2, -1); inRange(t.Exits, exit) {
		return vm.Return(heap.Int(int(t.Code.ExitStub(exit))))
	}
	return 0
}
