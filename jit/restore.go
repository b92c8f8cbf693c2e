package jit

import (
	"math"
	"slices"

	"moontrace/asm"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/trace"
)

// restorer rebuilds the interpreter's state from a snapshot.
type restorer struct {
	vm     *interp.VM
	code   *ir.Trace
	values []uint64 // By Ref.
	built  []ir.Ref // The sunk objects that exist by now.
}

// move fills one slot, from a location or with a constant.
type move struct {
	constant heap.Value
	slot     ir.Slot
	from     ir.Location
	content  ir.Type // Void for a constant.
}

func (exit *Exit) makePlan() {
	t := exit.trace
	snapshot, values := t.Snapshot(int(exit.index)), t.Code.Exits[exit.index].Values
	exit.plan = &plan{resume: snapshot.Resume}
	moves := make([]move, len(snapshot.Entries))
	for i, entry := range snapshot.Entries {
		in, ref := t.IR.At(entry.Ref), entry.Ref
		content := in.Type
		if in.Sunk && in.Op == ir.ZeroExtend { // An Int's location already holds that.
			in, ref = t.IR.At(in.A), in.A
		}
		switch {
		case in.Sunk || entry.Upvalue:
			return
		case in.Op == ir.Const && in.Type != content:
			moves[i] = move{slot: entry.Slot, constant: interp.Count(int32(in.K))}
		case in.Op == ir.Const:
			moves[i] = move{slot: entry.Slot, constant: box(uint64(in.K), in.Type)}
		default:
			at := slices.IndexFunc(values, func(v asm.Value) bool { return v.Ref == ref })
			moves[i] = move{slot: entry.Slot, from: values[at].Location, content: content}
		}
	}
	exit.plan.moves = moves
}

func (r *restorer) restore(vm *interp.VM, exit *Exit) {
	base := heap.Slots(vm.Native.Base)
	if exit.plan.moves == nil {
		r.rebuild(vm, exit.trace, int(exit.index))
	}
	for _, m := range exit.plan.moves {
		if m.content != ir.Void {
			m.constant = box(asm.Read(&vm.Native, m.from, m.content), m.content)
		}
		*base.At(int(m.slot)) = m.constant
	}
	vm.Base, vm.PC = base.Plus(int(exit.plan.resume.Base)), heap.Ptr[interp.Instr](exit.plan.resume.PC)
	if exit.plan.resume.Results >= 0 {
		vm.Results = int32(exit.plan.resume.Results)
	}
	vm.Top = vm.Base.Plus(int(vm.Results)) // It matters only at the start of a builtin.
}

// rebuild fills the slots of any snapshot.
func (r *restorer) rebuild(vm *interp.VM, t *Trace, exit int) {
	r.vm, r.code, r.built = vm, t.IR, r.built[:0]
	if len(r.values) < len(t.IR.Code) {
		r.values = make([]uint64, 2*len(t.IR.Code))
	}
	for _, v := range t.Code.Exits[exit].Values {
		r.values[v.Ref] = asm.Read(&vm.Native, v.Location, t.IR.At(v.Ref).Type)
	}
	snapshot, base := t.Snapshot(exit), heap.Slots(vm.Native.Base)
	for _, store := range snapshot.Stores {
		r.store(t.IR.At(store))
	}
	for _, entry := range snapshot.Entries {
		if slot := base.Plus(int(entry.Slot)); entry.Upvalue {
			trace.Adopt(vm, heap.Ptr[heap.Upvalue](r.bits(entry.Ref)).Get(), slot)
		} else {
			*slot.At(0) = r.boxed(entry.Ref)
		}
	}
}

func (r *restorer) boxed(ref ir.Ref) heap.Value { return box(r.bits(ref), r.code.At(ref).Type) }

func box(bits uint64, t ir.Type) heap.Value {
	switch {
	case t == ir.Int:
		return heap.Int(int(int32(bits)))
	case t == ir.Float:
		return heap.ForeignNumber(math.Float64frombits(bits))
	case t.IsObject():
		return heap.Tagged(t.Tag(), heap.Address(bits))
	default:
		return heap.Value(bits)
	}
}

func (r *restorer) bits(ref ir.Ref) uint64 {
	switch in := r.code.At(ref); {
	case in.Op == ir.Const:
		return uint64(in.K)
	case in.Op == ir.Base:
		return uint64(r.vm.Native.Base)
	case in.Op == ir.State:
		return uint64(heap.PtrTo(r.vm))
	case !in.Sunk:
	case in.Op == ir.Add:
		return r.bits(in.A) + r.bits(in.B)
	case in.Op == ir.ZeroExtend:
		return uint64(uint32(r.bits(in.A)))
	case in.Op == ir.Alloc:
		r.build(ref)
	default: // Box and ToFloat, which for an Int give the same bits.
		return uint64(r.boxed(in.A))
	}
	return r.values[ref]
}

func (r *restorer) build(object ir.Ref) {
	if slices.Contains(r.built, object) {
		return
	}
	r.values[object], r.built = uint64(r.vm.Allocate(uintptr(r.code.At(object).K))), append(r.built, object)
}

func (r *restorer) store(in *ir.Instr) {
	place, bits := heap.Address(r.bits(in.A)+uint64(in.K)).Pointer(), r.bits(in.C)
	if in.Access.Width == ir.Float32 {
		bits = uint64(math.Float32bits(float32(math.Float64frombits(bits))))
	}
	switch in.Access.Width.Size(r.code.At(in.C).Type) {
	case 1:
		*(*uint8)(place) = uint8(bits)
	case 2:
		*(*uint16)(place) = uint16(bits)
	case 4:
		*(*uint32)(place) = uint32(bits)
	default:
		*(*uint64)(place) = bits
	}
}
