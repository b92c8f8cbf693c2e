package trace

import (
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// A builtin is recorded by its intrinsic's rule, if it has one that takes these arguments. Otherwise the trace
// brings the stack up to date and calls the builtin itself.

// intrinsic is a rule. It either returns nil, having changed nothing, or returns the results.
type intrinsic func(r *Recorder, args []value) []ir.Ref

// noResults is what a rule returns for a call that has none.
var noResults = []ir.Ref{}

func results(refs ...ir.Ref) []ir.Ref { return refs }

var intrinsics = [interp.IntrinsicCount]intrinsic{
	interp.Assert: (*Recorder).assert, interp.Type: (*Recorder).typeName, interp.Select: (*Recorder).selectArguments,
	interp.Unpack: (*Recorder).unpack, interp.Pairs: (*Recorder).pairs, interp.IPairs: (*Recorder).pairs,
	interp.IPairsStep: (*Recorder).ipairsStep, interp.Next: (*Recorder).next,
	interp.GetMetatable: (*Recorder).getMetatable, interp.RawMetatable: (*Recorder).getMetatable,
	interp.SetMetatable: (*Recorder).setMetatable,
	interp.RawGet:       (*Recorder).rawGetCall, interp.RawSet: (*Recorder).rawSetCall, interp.RawEqual: (*Recorder).rawEqualCall,
	interp.RawLen: (*Recorder).tableLengthCall, interp.TableGetN: (*Recorder).tableLengthCall,
	interp.ToNumberFunction: (*Recorder).toNumber, interp.ToStringFunction: (*Recorder).toString,

	interp.MathAbs: (*Recorder).round, interp.MathFloor: (*Recorder).round, interp.MathCeil: (*Recorder).round,
	interp.MathSqrt: (*Recorder).round, interp.MathMin: (*Recorder).extreme, interp.MathMax: (*Recorder).extreme,
	interp.MathLibm: (*Recorder).libmCall, interp.MathScale: (*Recorder).scale, interp.MathBinary: (*Recorder).directMath,
	interp.MathRandom: (*Recorder).random,

	interp.BitToBit: (*Recorder).bitCall, interp.BitNot: (*Recorder).bitCall, interp.BitSwap: (*Recorder).bitCall,
	interp.BitAnd: (*Recorder).bitCall, interp.BitOr: (*Recorder).bitCall, interp.BitXor: (*Recorder).bitCall,
	interp.BitShiftLeft: (*Recorder).bitCall, interp.BitShiftRight: (*Recorder).bitCall,
	interp.BitShiftArithmetic: (*Recorder).bitCall, interp.BitRotateLeft: (*Recorder).bitCall,
	interp.BitRotateRight: (*Recorder).bitCall,

	interp.StringMap: (*Recorder).stringMap,
	interp.StringLen: (*Recorder).stringLen, interp.StringByte: (*Recorder).stringBytes,
	interp.StringChar: (*Recorder).stringChar, interp.StringSub: (*Recorder).stringSub,

	interp.BufferPut: (*Recorder).bufferPut, interp.BufferReset: (*Recorder).bufferReset, interp.BufferLength: (*Recorder).bufferLength,
	interp.BufferSkip: (*Recorder).bufferConsume, interp.BufferGet: (*Recorder).bufferConsume,

	interp.TableInsert: (*Recorder).tableInsert, interp.TableRemove: (*Recorder).tableRemove,
}

// calleeOf returns the helper that runs a builtin, which says what that may change.
func calleeOf(row *interp.Builtin) *ir.Callee {
	switch row.Intrinsic {
	case interp.NoIntrinsic, interp.SetMetatable, interp.RawSet:
		return runBuiltinCallee
	case interp.TableInsert, interp.TableRemove, interp.TableMove:
		return runArrayWriterCallee
	}
	return runLeafCallee
}

// direct returns the Direct function of the running builtin.
func (r *Recorder) direct(hasEffect bool, writes ir.Classes) *ir.Callee {
	return r.directOf(r.row(), hasEffect, writes)
}

func (r *Recorder) directOf(row *interp.Builtin, hasEffect bool, writes ir.Classes) *ir.Callee {
	if r.directs[row] == nil {
		r.directs[row] = effect(row.Name, row.Direct, 0, writes)
		r.directs[row].Effect = hasEffect
	}
	return r.directs[row]
}

func (r *Recorder) row() *interp.Builtin { return interp.BuiltinOf(r.vm.Callee()) }

func (r *Recorder) enterBuiltin() {
	if f := r.get(interp.FunctionSlot); !r.isConstant(f.ref) {
		r.guard(ir.Eq, r.load(r.typed(f).ref, functionBuiltin), r.Int(int32(f.seen.Function().Builtin)))
	}
	row := r.row()
	if r.callForeign(row) || row.Intrinsic == interp.ToStringFunction && r.passOnToString() {
		return
	}
	if rule := intrinsics[row.Intrinsic]; rule != nil && r.failed(ir.GuessValue) < manyCounts {
		args := make([]value, r.count())
		for i := range args {
			args[i] = r.get(i)
		}
		if values := rule(r, args); values != nil {
			r.returnValues(true, values...)
			return
		}
	}
	r.count()
	r.search, r.searchBase = r.searchArguments(row), r.vm.Base
	if _, linked := r.knownLink(); linked || r.search != nil {
		r.builtin, r.vm.Disturbed = row, false // How it is called depends on whether it calls Lua, which the next step will show.
	} else {
		r.flush()
		r.jumpAfter(runLastBuiltinCallee)
	}
}

func (r *Recorder) returnFromBuiltin() {
	if r.search != nil && r.returnFromSearch() {
		return
	}
	r.flush()
	link, linked := r.knownLink()
	// It may have passed its call on, or changed a variable that the trace holds.
	if !linked || r.vm.PC.Get() != interp.LinkTarget(link) || r.vm.Disturbed && r.builtin.Intrinsic == interp.NoIntrinsic {
		r.jumpAfter(runLastBuiltinCallee)
		return
	}
	callee := calleeOf(r.builtin)
	r.Peel = r.Peel && callee != runBuiltinCallee
	row := r.Word(uint64(heap.PtrTo(r.builtin))) // The table of all rows keeps it alive.
	r.builtin = nil
	disturbed := r.callGo(callee, ir.Int, r.address(r.base), r.Int(int32(r.results)), row)
	r.guardTo(r.in, ir.Handover, ir.Eq, disturbed, r.Int(0))
	r.discardFrom(interp.FunctionSlot)
	r.base -= interp.FrameHeader + int(interp.LinkTarget(link).Plus(-1).A)
	r.results = unknownCount
}

// jumpAfter ends the recording with a helper that leaves the VM at the return from some frame. The stack must be flushed.
func (r *Recorder) jumpAfter(callee *ir.Callee) {
	count := r.load(r.State(), vmResults)
	if r.results != unknownCount {
		count = r.Int(int32(r.results))
	}
	link := r.callGo(callee, ir.Word, r.address(r.base), count, r.Word(uint64(r.in.Address())))
	r.guardTo(r.in, ir.Handover, ir.Ne, link, r.Word(0))
	r.jump(r.offset(link, -int64(interp.InstrSize)), r.load(r.State(), vmBase), Returned)
}

// optional returns argument i, counted from 0, or nil.
func (r *Recorder) optional(args []value, i int) value {
	if i < len(args) {
		return args[i]
	}
	return r.literal(heap.Nil)
}

func refsOf(values []value) []ir.Ref {
	refs := make([]ir.Ref, len(values))
	for i, v := range values {
		refs[i] = v.ref
	}
	return refs
}
