package ffi

import (
	"encoding/binary"
	"slices"

	"moontrace/ctype"
	"moontrace/heap"
	"moontrace/mcode"
)

// Call is the plan for calling C, and for being called by it. Each value is converted to the type of its Passing.
type Call struct {
	*ctype.Call
	// Readings has the plan for each argument, and then for the result. AsCopy gathers a value's pieces.
	Readings []Reading
	// Wrapped says that some function of this type, such as fork, needs more than a plain call.
	Wrapped bool
	// CallsBack says that some call with this plan has run a callback.
	CallsBack bool

	variants map[string]*Call // By the types of the variable arguments.
}

// PlanCall returns the plan for a function type, without variable arguments.
func (f *FFI) PlanCall(t *ctype.Type) (*Call, error) {
	d := f.detailsOf(t)
	var err error
	if d.call == nil {
		d.call, err = f.newCall(t.Elem, t.Parameters)
	}
	return d.call, err
}

// PlanVariadic returns the plan for a function type with some variable arguments.
func (f *FFI) PlanVariadic(t *ctype.Type, extra []heap.Value) (*Call, error) {
	fixed, err := f.PlanCall(t)
	if err != nil {
		return nil, err
	}
	key := make([]byte, 0, 64)
	for _, v := range extra {
		key = binary.LittleEndian.AppendUint32(key, uint32(f.ClassOf(v)))
	}
	if call := fixed.variants[string(key)]; call != nil {
		return call, nil
	}
	types := slices.Clone(t.Parameters)
	for _, v := range extra {
		types = append(types, f.promoted(f.ClassOf(v)))
	}
	call, err := f.newCall(t.Elem, types)
	if fixed.variants == nil || len(fixed.variants) >= maxVariants {
		fixed.variants = map[string]*Call{}
	}
	fixed.variants[string(key)] = call
	return call, err
}

const maxVariants = 256

// promoted returns the type in which values of a class travel as variable arguments.
func (f *FFI) promoted(class Class) *ctype.Type {
	switch t := f.PlanOperand(class).Type; {
	case t == nil:
		return f.Types.Type(ctype.VoidPointer)
	case t.IsRecord():
		return f.Types.PointerTo(t)
	case t.Plain.ID == ctype.Float:
		return f.Types.Type(ctype.Double)
	default:
		return f.Types.Decayed(t)
	}
}

func (f *FFI) newCall(result *ctype.Type, arguments []*ctype.Type) (*Call, error) {
	places, err := f.Types.ABI.Classify(result, arguments)
	if err != nil {
		return nil, err
	}
	call := &Call{Call: places}
	for _, t := range append(slices.Clip(arguments), result) {
		r := f.PlanReading(t)
		if t.IsRecord() {
			r.Result, r.Box = AsCopy, t
		}
		call.Readings = append(call.Readings, r)
	}
	return call, nil
}

// placeOf returns where the piece of a value lies among some registers.
func placeOf(registers *mcode.CRegisters, piece *ctype.Piece) heap.Address {
	switch piece.Bank {
	case ctype.General:
		return addressOf(&registers.General[piece.Index])
	case ctype.Floating:
		return addressOf(&registers.Floating[piece.Index])
	default:
		return plus(heap.Address(registers.Stack), piece.Index)
	}
}

// send converts a value, which is argument n unless that is 0, into its places. It returns the object that
// must outlive the call, or nil.
func (f *FFI) send(registers *mcode.CRegisters, passing *ctype.Passing, v heap.Value, n int) *heap.Cdata {
	t := passing.Type
	c := f.conversion(t, v, Implicit, n)
	if c.Scalar != NoScalar {
		c.Scalar.widen(placeOf(registers, &passing.Pieces[0]), f.word(c, v, n))
		return nil
	}
	var from heap.Address
	if c.Method == CopyBytes && !passing.Indirect {
		from = f.checked(c.From.Place(v))
	} else {
		object := f.allocate(t, t.Size)
		from = object.Data()
		if f.store(t, from, t.Size, v, n); passing.Indirect {
			U64.Store(placeOf(registers, &passing.Pieces[0]), uint64(from))
			return object
		}
	}
	for i := range passing.Pieces {
		piece := &passing.Pieces[i]
		copy(BytesAt(placeOf(registers, piece), piece.Size), BytesAt(plus(from, piece.Offset), piece.Size))
	}
	return nil
}

// receive makes a Lua value of one in its places.
func (f *FFI) receive(registers *mcode.CRegisters, passing *ctype.Passing, r *Reading) heap.Value {
	if r.Result != AsCopy {
		return f.read(r, placeOf(registers, &passing.Pieces[0]))
	}
	if passing.Indirect {
		return f.read(r, heap.Address(U64.Load(placeOf(registers, &passing.Pieces[0]))))
	}
	object := f.NewZeroed(r.Box, r.Box.Size)
	for i := range passing.Pieces {
		piece := &passing.Pieces[i]
		copy(BytesAt(plus(object.Data(), piece.Offset), piece.Size), BytesAt(placeOf(registers, piece), piece.Size))
	}
	return object.Value()
}

func (f *FFI) callPlan(t *ctype.Type, count int) *Call {
	call, err := f.PlanCall(t)
	if fixed := len(t.Parameters); count != fixed {
		if count < fixed || !t.Variadic {
			f.fail("wrong number of arguments for function call")
		}
		call, err = f.PlanVariadic(t, f.vm.Args()[1+fixed:])
	}
	if err != nil {
		f.fail("%v", err)
	}
	return call
}

// VectorCountRegister is where, among the General registers, System V wants the number of Floating ones.
const VectorCountRegister = 6

// call calls a C function with the arguments after the first, and returns its result.
func (f *FFI) call(t *ctype.Type, address uintptr) int {
	vm, registers := f.vm, &f.vm.Native.C
	call := f.callPlan(t, vm.ArgCount()-1)
	f.checked(heap.Address(address))
	f.caller()
	if call.StackSize > len(f.stack) {
		f.stack = make([]byte, call.StackSize)
	}
	if call.StackSize > 0 {
		registers.Stack = uintptr(addressOf(&f.stack[0]))
	}
	if f.Types.ABI == ctype.SystemV {
		registers.General[VectorCountRegister] = uint64(call.Floats)
	}
	for i := range call.Arguments {
		if temporary := f.send(registers, &call.Arguments[i], vm.Arg(i+2), i+1); temporary != nil {
			vm.Push(temporary.Value())
		}
	}
	if call.Result.Indirect {
		object := f.allocate(t.Elem, t.Elem.Size)
		U64.Store(placeOf(registers, &call.Result.Pieces[0]), uint64(object.Data()))
		vm.Push(object.Value())
	}
	f.cross(call, address, f.stack[:call.StackSize])
	switch {
	case t.Elem.Kind == ctype.KindVoid:
		return 0
	case call.Result.Indirect:
		return 1
	}
	return vm.Return(f.receive(registers, &call.Result, &call.Readings[len(call.Arguments)]))
}

func (f *FFI) cross(call *Call, address uintptr, stack []byte) {
	served := f.callbacks.served
	if call.Wrapped && f.wrappers[address] != nil {
		f.wrappers[address](func() { f.enter(address, stack) })
	} else {
		f.enter(address, stack)
	}
	if f.callbacks.served != served {
		call.CallsBack = true
	}
}

func (f *FFI) enter(address uintptr, stack []byte) {
	if err := f.vm.Native.CallC(address, stack); err != nil {
		f.fail("%v", err)
	}
}
