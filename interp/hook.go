package interp

import "moontrace/heap"

// HookMask is a set of the events that a hook hears of, with the bits that the C API has.
type HookMask uint8

// The events.
const (
	HookCall HookMask = 1 << iota
	HookReturn
	HookLine
	HookCount
)

// Hook is called with one event, in the frame where it happens. The line is -1 but for HookLine.
type Hook func(vm *VM, event HookMask, line int)

// hookState is a VM's hook. While there is one, all code is interpreted step by step.
type hookState struct {
	hook        Hook
	mask        HookMask
	count, left int
	last        heap.Ptr[Instr] // The instruction of a Lua function that ran last.
	entered     bool            // That was a function's header.
	// muted is one more than the nesting at which a hook or finalizer is running, or 0.
	muted uint32
}

// unwound tells of an error that was caught at some nesting.
func (h *hookState) unwound(nesting uint32) {
	if nesting < h.muted {
		h.muted = 0
	}
}

// SetHook sets the hook, or removes it for a nil hook or an empty mask. HookCount comes every count instructions.
func (vm *VM) SetHook(hook Hook, mask HookMask, count int) {
	vm.interruptRecording()
	if hook == nil || mask == 0 {
		hook, mask = nil, 0
	}
	h := &vm.hook
	if h.mask == 0 {
		h.last = 0 // As in LuaJIT, the rest of the line that sets a hook counts as a new line.
	}
	h.hook, h.mask, h.count, h.left, h.entered = hook, mask, count, count, false
	vm.Disturbed = true
	vm.SetRecording(false)
}

// Hook returns what SetHook was given.
func (vm *VM) Hook() (hook Hook, mask HookMask, count int) {
	return vm.hook.hook, vm.hook.mask, vm.hook.count
}

// step comes before each instruction while the VM is stepping.
func (vm *VM) step() {
	h, in := &vm.hook, vm.PC.Get()
	switch {
	case vm.recording:
		vm.Compiler.Record()
	case h.muted != 0:
	case in.Op.IsFunction():
		h.entered = true
	case !vm.Fixed.Holds(in):
		vm.stepLua(in)
	case in.Op.EntersBuiltin():
		vm.Top = vm.Base.Plus(int(vm.Results))
		vm.callHook(HookCall, -1)
	}
}

func (vm *VM) stepLua(in *Instr) {
	h := &vm.hook
	last, entered := h.last, h.entered
	h.last, h.entered = vm.PC, false
	if entered {
		vm.callHook(HookCall, -1)
	}
	if h.left--; h.left == 0 {
		h.left = h.count
		vm.callHook(HookCount, -1)
	}
	if h.mask&HookLine != 0 {
		p := vm.ProtoOf(vm.Callee())
		if line := p.Line(p.Index(in)); last >= vm.PC || heap.Address(last) < p.Object.Code || p.Line(p.Index(last.Get())) != line {
			vm.callHook(HookLine, line)
		}
	}
	if in.Op >= OpReturn1 && in.Op <= OpReturnMultiple {
		vm.callHook(HookReturn, -1)
	}
	if vm.IsPending(^uint32(0)) {
		vm.safepoint()
	}
}

func (vm *VM) callHook(event HookMask, line int) {
	h := &vm.hook
	if h.mask&event == 0 {
		return
	}
	vm.setTop()
	top := vm.Top - vm.Base
	h.muted = vm.Nesting + 1
	h.hook(vm, event, line)
	h.muted, vm.Top = 0, vm.Base+top
}
