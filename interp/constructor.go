package interp

import "moontrace/heap"

// A constructor looks at the first tables that it makes, each when it makes the next, to learn how many
// fields to leave room for.
const (
	tablesToLearnFrom = 24
	birthCount        = 64
)

// birth is the last table that a constructor made. It is stale after a collection.
type birth struct {
	site  heap.Ptr[Instr]
	table heap.Ptr[heap.Table]
	epoch uint32
}

// construct runs an OpNewTable or OpCopyTable.
func (vm *VM) construct(in *Instr) {
	vm.Safepoint()
	var t *heap.Table
	if in.Op == OpNewTable {
		t = vm.NewSizedTable(int(in.K), int(in.B))
	} else {
		t = vm.CloneTable(in.K.Table(), int(in.B))
	}
	if in.Aux > 0 {
		last := &vm.births[in.Address()/heap.Address(InstrSize)%birthCount]
		if last.site == heap.PtrTo(in) && last.epoch == vm.Epoch {
			in.B = max(in.B, uint8(min(len(vm.ShapeKeys(last.table.Get().Shape)), heap.MaxInline)))
			in.Aux--
		}
		*last = birth{heap.PtrTo(in), heap.PtrTo(t), vm.Epoch}
	}
	vm.result(in, t.Value())
}

// SetItems stores the last values of a constructor, from some index on.
func (vm *VM) SetItems(t *heap.Table, first int, values []heap.Value) {
	if len(values) == 0 {
		return
	}
	if size := ItemsSize(t, first, len(values)); size > int(t.ArraySize) && size < heap.MaxArraySize {
		vm.ResizeArray(t, size)
	}
	for i, v := range values {
		vm.SetInt(t, first+i, v)
	}
}

// ItemsSize returns the size that SetItems gives an array part. As in LuaJIT, growth leaves a slot to spare.
func ItemsSize(t *heap.Table, first, count int) int {
	if first+count > int(t.ArraySize) {
		return first + count + 1
	}
	return int(t.ArraySize)
}
