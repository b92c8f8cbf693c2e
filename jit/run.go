package jit

import (
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/mcode"
	"moontrace/trace"
)

// Hot runs the trace of a header, or starts to record one.
func (e *Engine) Hot(cell *interp.Instr) {
	e.stress()
	switch e.collect(); {
	case cell.K != e.emptyCell:
	case !e.enabled || !e.prepare():
		*cell.Counter() = interp.NeverHot.Loop
		return
	case !e.heat(cell):
		return
	}
	e.run(cell)
	if e.running == 0 && len(e.discarded) > 0 {
		e.sweep()
	}
}

// run enters the code in a cell, and leaves the VM ready to interpret.
func (e *Engine) run(cell *interp.Instr) {
	e.running++
	defer func() { e.running-- }() // An error unwinds through here.
	vm, native := e.vm, &e.vm.Native
	for cell.K != e.emptyCell {
		mcode.Enter(native, uintptr(cell.K), uintptr(vm.Base))
		if native.Exit == mcode.NoExit {
			vm.Base, cell = heap.Slots(native.Base), heap.Ptr[interp.Instr](native.Cell).Get()
			break
		}
		if cell = e.exit(e.exits.find(native.Exit)); cell == nil {
			return
		}
	}
	e.arrive(cell)
}

// arrive goes on at a cell that has no code. The interpreter counts the headers itself.
func (e *Engine) arrive(cell *interp.Instr) {
	vm := e.vm
	switch {
	case cell.Op == interp.OpFunction:
		vm.PC, vm.Results = heap.PtrTo(cell), cell.Aux
		return
	case cell.Op.IsLoop():
		vm.PC = heap.PtrTo(cell)
		return
	case cell.Op == interp.OpVarargFunction:
		if vm.PC = heap.PtrTo(cell.Plus(1)); *cell.Counter() > 0 {
			*cell.Counter()--
			return
		}
	case cell.Op.IsCall():
		if vm.ReturnTo(cell.Plus(1)); cell.Plus(1).Op == interp.OpLeave {
			return
		}
	default:
		vm.PC = heap.PtrTo(trace.JoinOf(cell).PC)
	}
	if e.collect(); cell.K != e.emptyCell {
		return
	}
	if !isHeader(cell) {
		if cell.Aux++; int(cell.Aux) < e.options.HotExit {
			return
		}
	}
	if e.enabled && !vm.Stepping() {
		e.heat(cell)
	}
}

// exit takes an exit, and returns the cell through which to go on in machine code, or nil.
func (e *Engine) exit(state *Exit) *interp.Instr {
	vm, t, exit := e.vm, state.trace, int(state.index)
	if state.plan == nil {
		state.makePlan()
	}
	if state.plan.resume.Reason == ir.Handover {
		call := interp.LinkTarget(vm.Scratch[trace.ReturnedTo]).Plus(-1)
		if !vm.Stepping() {
			return call
		}
		vm.ReturnTo(call.Plus(1))
		return nil
	}
	e.restorer.restore(vm, state)
	e.Stats.Exits++
	state.Taken++
	if e.Listener != nil {
		e.Listener.Exited(t, exit)
	}
	// The interpreter must run at least one instruction, or it would come straight back to the guard.
	e.collect()
	if in := vm.PC.Get(); isHeader(in) && *in.Counter() == 0 {
		*in.Counter() = 1
	}
	if state.plan.resume.Reason == ir.Safepoint {
		vm.Offer(t.reach - int(state.plan.resume.Base))
		switch {
		case vm.PC.Get().Op == interp.OpReturnScratch: // The results are no roots yet, and a finalizer could overwrite them.
		case t.IR.At(t.Code.Exits[exit].Guard).Op == ir.Poll:
			vm.Pause()
		default:
			vm.Safepoint()
		}
	} else if state.heat++; int(state.heat) >= backoff(e.options.HotExit, state.attempts) && !t.Revoked && state.Side == nil {
		e.heatExit(t, exit)
	}
	return nil
}
