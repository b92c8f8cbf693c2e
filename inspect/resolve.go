package inspect

import (
	"runtime/debug"
	"slices"

	"moontrace/asm"
	"moontrace/heap"
	"moontrace/inspect/probe"
	"moontrace/interp"
	"moontrace/mcode"
)

// resolver makes sense of the probe's copies while the VM runs on. It trusts nothing in them: an address counts
// only if the journal knows it, and a stack ends at the first link that is none.
type resolver struct {
	*journal
	stacks    stacks
	functions map[uintptr]goFunction
	raw       *probe.Sample
	places    []place // From the innermost on.
	cut       bool
}

// maxDepth bounds the frames of a sample.
const maxDepth = 200

func (r *resolver) function(pc uintptr) goFunction {
	f, known := r.functions[pc]
	if !known {
		f = classify(pc)
		r.functions[pc] = f
	}
	return f
}

func (r *resolver) resolve(raw *probe.Sample) sample {
	r.raw, r.places, r.cut = raw, r.places[:0], false
	s := sample{zone: zone(raw.Label), state: inMachineCode}
	base := raw.Registers[mcode.BaseRegister]
	if !r.inTrace(&s, raw.PC, base) {
		if f := r.function(raw.PC); f.isGo {
			r.inGo(&s, f)
		} else {
			r.inForeignCode(&s, base)
		}
	}
	for _, p := range slices.Backward(r.places) {
		s.stack = r.stacks.push(s.stack, p)
	}
	s.cut = r.cut
	return s
}

// inTrace takes the frames from the trace at an address, if there is one, and the rest from the Lua stack.
func (r *resolver) inTrace(s *sample, address, base uintptr) bool {
	t, offset, ok := r.code.find(address)
	if !ok {
		return false
	}
	s.trace, s.ref = t, t.code.RefAt(asm.Site(offset))
	step := t.stepOf(t.IR.At(s.ref))
	if step.place != (place{}) {
		r.places = append(r.places, step.place)
	}
	r.places = slices.AppendSeq(r.places, step.callers.frames)
	r.addCallers(base + uintptr(int(step.floor)*heap.ValueSize))
	return true
}

// inForeignCode is for the stubs that traces share, and for C.
func (r *resolver) inForeignCode(s *sample, base uintptr) {
	s.state = inLibrary
	for _, link := range &r.raw.CStack {
		if r.inTrace(s, link-1, base) {
			return
		}
	}
	if r.raw.InEnter && r.raw.Returns[0] == 0 {
		s.state = inExit
		r.addFrames(r.raw.Instr, r.raw.Base)
	} else if r.inGo(s, goFunction{}); s.state == inRuntime { // The caller may be Go, as for the kernel's clock.
		s.state = inLibrary
	}
}

func (r *resolver) inGo(s *sample, innermost goFunction) {
	raw := r.raw
	if s.state = innermost.state; innermost.dispatch {
		r.addFrames(r.dispatchState())
		return
	}
	fromTrace := raw.InEnter
	for _, pc := range &raw.Returns {
		if pc == 0 {
			break
		}
		f := r.function(pc - 1)
		if s.state == inRuntime && f.state != inMachineCode {
			s.state = f.state
		}
		if f.state == inInterpreter || f.state == inExit { // Any trace is further out.
			fromTrace = false
			break
		}
	}
	if fromTrace && s.state == inRuntime || s.state == inMachineCode {
		s.state = inHelper
	}
	if !fromTrace || !r.inTrace(s, raw.UpcallResume-1, raw.UpcallBase) && !r.inTrace(s, raw.RareResume-1, raw.UpcallBase) {
		r.addFrames(raw.Instr, raw.Base)
	}
}

// dispatchState finds the instruction and the base, which the dispatch loop keeps in registers of Go's choosing:
// they are those that lead to the same function.
func (r *resolver) dispatchState() (instr, base uintptr) {
	for _, instr := range &r.raw.Registers {
		if p, ok := r.placeAt(instr); ok {
			for _, base := range &r.raw.Registers {
				if f, ok := r.functionOf(base); ok && uintptr(f.Entry) == instr-uintptr(p.pc)*uintptr(interp.InstrSize) {
					return instr, base
				}
			}
		}
	}
	return r.raw.Instr, r.raw.Base
}

func (r *resolver) slot(base uintptr, index int) uintptr {
	v, _ := r.raw.Slot(base + uintptr(index*heap.ValueSize))
	return uintptr(v)
}

// functionOf reads a frame's function, which may have died since.
func (r *resolver) functionOf(base uintptr) (f heap.Function, ok bool) {
	v := heap.Value(r.slot(base, interp.FunctionSlot))
	if !v.IsFunction() {
		return f, false
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()
	f = *v.Function()
	return f, f.Kind == heap.KindFunction
}

// fixedAt returns the instruction of the fixed code at an address, or nil.
func (r *resolver) fixedAt(address uintptr) *interp.Instr {
	if first := uintptr(r.vm.Fixed.Builtin.Address()); address >= first && (address-first)%uintptr(interp.InstrSize) == 0 {
		return r.vm.Fixed.At(int(address-first) / int(interp.InstrSize))
	}
	return nil
}

// addFrame adds the frame that is at an instruction, or the one that it interrupts, and returns its base or 0.
func (r *resolver) addFrame(instr, base uintptr) uintptr {
	if in := r.fixedAt(instr); in != nil && r.vm.Fixed.Interrupts(in) {
		instr, base = r.slot(base, interp.LinkSlot), base-r.slot(base, interp.FunctionSlot)
	}
	if p, ok := r.placeAt(instr); ok {
		r.places = append(r.places, p)
		return base
	}
	if f, ok := r.functionOf(base); ok && !f.IsClosure() {
		r.places = append(r.places, place{builtin: interp.BuiltinOf(&f)})
		return base
	}
	return 0
}

func (r *resolver) addFrames(instr, base uintptr) { r.addCallers(r.addFrame(instr, base)) }

// addCallers follows the links from a frame on, as interp.Frame.Caller does.
func (r *resolver) addCallers(base uintptr) {
	const maxDistance = 1 << 20 // Of a vararg function's frame from the one that its caller made.
	for base != 0 {
		if _, copied := r.raw.Slot(base - heap.ValueSize); !copied || len(r.places) >= maxDepth {
			r.cut = true
			return
		}
		link := r.slot(base, interp.LinkSlot)
		if link < maxDistance {
			base -= link
			link = r.slot(base, interp.LinkSlot)
		}
		call := link - uintptr(interp.InstrSize)
		var callee int
		if p, ok := r.placeAt(call); ok {
			callee = p.proto.Code[p.pc].A()
		} else if in := r.fixedAt(call); in != nil {
			callee = int(in.A)
		} else {
			return
		}
		base = r.addFrame(call, base-uintptr((callee+interp.FrameHeader)*heap.ValueSize))
	}
}
