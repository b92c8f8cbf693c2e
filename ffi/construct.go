package ffi

import (
	"moontrace/ctype"
	"moontrace/heap"
)

// Slot is a field that an initializer can set.
type Slot struct {
	ctype.Field
	// Key is the name, as a string that is never collected.
	Key heap.Value
	// Next is the slot to go on with once this one is set. It skips the rest of a union.
	Next int
}

// Initializers is the plan for filling a struct or union, after clearing it.
type Initializers struct {
	// Flat takes a list of values, one each.
	Flat []Slot
	// Keyed takes a table: its items from 0 or 1 up to the first nil or, if it has none, its fields.
	Keyed []Slot
}

// PlanInitializers returns the plan for a complete struct or union.
func (f *FFI) PlanInitializers(t *ctype.Type) *Initializers {
	d := f.detailsOf(t)
	if d.layout == nil {
		d.layout = &Initializers{Flat: f.appendSlots(nil, t, 0, true), Keyed: f.appendSlots(nil, t, 0, false)}
	}
	return d.layout
}

func (f *FFI) appendSlots(slots []Slot, t *ctype.Type, offset int, flat bool) []Slot {
	var own []int
	for _, field := range t.Fields {
		switch field.Offset += offset; {
		case field.Name != "":
			own = append(own, len(slots))
			slots = append(slots, Slot{Field: field, Key: f.vm.Constant(field.Name), Next: len(slots) + 1})
		case field.Width == 0 && field.Type.Size > 0:
			slots = f.appendSlots(slots, field.Type, field.Offset, flat)
		default:
			continue
		}
		if flat && t.Kind == ctype.KindUnion {
			break
		}
	}
	if t.Kind == ctype.KindUnion {
		for _, i := range own {
			slots[i].Next = len(slots)
		}
	}
	return slots
}

// IsWhole reports whether a lone initializer of some class is converted to a type as a whole. Otherwise it
// is a list of one: that of the first field, or of every element.
func (f *FFI) IsWhole(t *ctype.Type, class Class) bool {
	switch {
	case !t.IsAggregate() || class == Class(heap.TypeTable):
		return true
	case class >= firstCdataClass:
		from := f.PlanOperand(class).Type
		return from.Plain == t.Plain || t.Kind == ctype.KindArray && from.Kind == t.Kind && ctype.Similar(t, from)
	}
	return class == Class(heap.TypeString) && t.Kind == ctype.KindArray
}

// construct returns a new object of a type, made from the arguments after the first.
func (f *FFI) construct(t *ctype.Type) heap.Value {
	size, first := t.Size, 1
	if t.Variable {
		size, first = t.SizeFor(f.checkInteger(2)), 2
	}
	if size == ctype.Unknown {
		f.vm.ArgError(1, invalidSize)
	}
	object, values := f.NewZeroed(t, size), f.vm.Args()[first:]
	at := object.Data()
	switch {
	case len(values) == 0:
	case len(values) == 1 && f.IsWhole(t, f.ClassOf(values[0])):
		f.store(t, at, size, values[0], 0)
	case t.IsRecord():
		f.fillFields(t, at, size, values)
	case !hasElements(t) || len(values)*t.Elem.Size > size:
		f.failExcess(t)
	default:
		for i, v := range values {
			f.store(t.Elem, plus(at, i*t.Elem.Size), t.Elem.Size, v, 0)
		}
		if len(values) == 1 {
			Repeat(BytesAt(at, size), t.Elem.Size)
		}
	}
	if f.typeFinalizer(t) != heap.Nil {
		f.vm.TrackCdata(&object.Header)
	}
	return object.Value()
}

func (f *FFI) failExcess(t *ctype.Type) { f.fail("too many initializers for '%s'", f.Types.Spell(t)) }

func (f *FFI) fillFields(t *ctype.Type, at heap.Address, room int, values []heap.Value) {
	slots := f.PlanInitializers(t).Flat
	if len(values) > len(slots) {
		f.failExcess(t)
	}
	for i, v := range values {
		f.fillSlot(&slots[i], at, room, v, 0)
	}
}

func (f *FFI) fillSlot(slot *Slot, at heap.Address, room int, v heap.Value, n int) {
	f.storeField(slot.Type, slot.Bits, plus(at, slot.Offset), room-slot.Offset, v, n)
}

func (f *FFI) fillFromTable(t *ctype.Type, at heap.Address, room int, table *heap.Table, n int) {
	item := 0
	if table.GetInt(item) == heap.Nil {
		item++
	}
	if !t.IsRecord() {
		f.fillElements(t, at, room, table, item, n)
		return
	}
	clear(BytesAt(at, t.Size))
	slots, byName := f.PlanInitializers(t).Keyed, table.GetInt(item) == heap.Nil
	for i := 0; i < len(slots); item++ {
		var v heap.Value
		if byName {
			v = f.vm.Get(table, slots[i].Key)
		} else if v = table.GetInt(item); v == heap.Nil {
			return
		}
		if v == heap.Nil {
			i++
			continue
		}
		f.fillSlot(&slots[i], at, room, v, n)
		i = slots[i].Next
	}
}

func (f *FFI) fillElements(t *ctype.Type, at heap.Address, room int, table *heap.Table, item, n int) {
	if t.Size != ctype.Unknown {
		room = t.Size
	}
	filled, stride := 0, t.Elem.Size
	for v := table.GetInt(item); v != heap.Nil; v = table.GetInt(item) {
		if filled >= room {
			f.failExcess(t)
		}
		f.store(t.Elem, plus(at, filled), stride, v, n)
		filled, item = filled+stride, item+1
	}
	switch {
	case t.Size == ctype.Unknown:
	case filled == stride:
		Repeat(BytesAt(at, t.Size), stride)
	default:
		clear(BytesAt(at, t.Size)[filled:])
	}
}
