package interp

import (
	"sort"
	"unsafe"

	"moontrace/bytecode"
	"moontrace/heap"
)

// Proto is a function prototype as one VM runs it. Its code is made with its first closure.
type Proto struct {
	*bytecode.Prototype
	// Object is the heap's side, once it has code.
	Object *heap.Proto
	// NoJIT keeps the function in the interpreter.
	NoJIT bool
	// Joined says that an upvalue of one of its closures was replaced, so that none counts as immutable.
	Joined bool
	// LoopChanged says that a hidden slot of one of its for loops was assigned, so that no limit or step counts as constant.
	LoopChanged bool

	position int32 // In VM.protos, once it has code.
	constant int32 // Its index among those of the parent.
	parent   *Proto
	children []Proto
	flow     *bytecode.Flow
	burden   *heap.Burden // Of the whole chunk, since any of its functions keeps all of it alive.
}

// Burden implements heap.Burdened.
func (p *Proto) Burden() *heap.Burden { return p.burden }

// Children yields the prototypes that are nested directly in p.
func (p *Proto) Children(yield func(*Proto) bool) {
	for children := p.ownChildren(); len(children) > 0 && yield(&children[0]); {
		children = children[1:]
	}
}

// ownChildren makes the children on first use.
func (p *Proto) ownChildren() []Proto {
	if p.children != nil {
		return p.children
	}
	count := 0
	for i := range p.Constants {
		if p.Constants[i].Child != nil {
			count++
		}
	}
	p.children = make([]Proto, count)
	for i, next := 0, p.children; len(next) > 0; i++ {
		if child := p.Constants[i].Child; child != nil {
			next[0].constant = int32(i)
			next[0].Prototype, next[0].parent, next[0].burden, next = child, p, p.burden, next[1:]
		}
	}
	return p.children
}

// Instantiate returns a closure of a prototype whose upvalues are all nil.
func (vm *VM) Instantiate(p *bytecode.Prototype, env *heap.Table) *heap.Function {
	chunk := &struct {
		main   Proto
		burden heap.Burden
	}{burden: heap.Burden{Bytes: p.Size()}}
	proto := &chunk.main
	proto.Prototype, proto.burden = p, &chunk.burden
	vm.place(proto)
	vm.translate(proto)
	proto.Object.Closures = 1
	f := vm.NewClosure(proto.Object, len(p.Upvalues), heap.PtrTo(env))
	for i := range p.Upvalues {
		*f.Upvalue(i) = heap.PtrTo(vm.NewUpvalue(heap.Nil))
	}
	return f
}

// place gives a prototype its object.
func (vm *VM) place(p *Proto) {
	p.Object = vm.NewProto(vm.NewHandle(p), len(p.Constants))
	p.Object.Params, p.Object.FrameSize = p.Params, p.FrameSize
}

// forget takes a prototype that has died off the list of those with code.
func (vm *VM) forget(p *Proto) {
	last := len(vm.protos) - 1
	if int(p.position) <= last && vm.protos[p.position] == p {
		moved := vm.protos[last]
		moved.position, vm.protos[p.position] = p.position, moved
		vm.protos[last], vm.protos = nil, vm.protos[:last]
	}
}

// ProtoOf returns the prototype of a closure, or nil for a builtin.
func (vm *VM) ProtoOf(f *heap.Function) *Proto {
	if !f.IsClosure() {
		return nil
	}
	return vm.ProtoInfo(f.Proto.Get())
}

// ProtoInfo returns the prototype that an object stands for.
func (vm *VM) ProtoInfo(object *heap.Proto) *Proto { return vm.Resolve(object.Info).(*Proto) }

// Instrs returns the code that runs.
func (p *Proto) Instrs() []Instr {
	return unsafe.Slice(heap.Ptr[Instr](p.Object.Code).Get(), len(p.Code))
}

// Index returns the position of one of the prototype's instructions.
func (p *Proto) Index(in *Instr) int { return int(in.Address()-p.Object.Code) / int(InstrSize) }

// Flow returns the analysis of the bytecode.
func (p *Proto) Flow() *bytecode.Flow {
	if p.flow == nil {
		p.flow = bytecode.Analyze(p.Prototype)
	}
	return p.flow
}

// Variable returns the function that declares upvalue i, and how it was captured there. The function is nil if
// that is not known.
func (p *Proto) Variable(i int) (owner *Proto, captured bytecode.Upvalue) {
	for ; p.parent != nil && !p.Joined; p = p.parent {
		if captured = p.Upvalues[i]; captured.Local {
			return p.parent, captured
		}
		i = int(captured.Index)
	}
	return nil, bytecode.Upvalue{}
}

// ChildOf returns the prototype that an OpClosure of the running function makes a closure of, with its code.
func (vm *VM) ChildOf(in *Instr) *Proto {
	if in.K == heap.Nil {
		in.K = vm.placeChild(vm.ProtoOf(vm.Callee()), in.Aux)
	}
	child := vm.ProtoInfo(heap.Ptr[heap.Proto](in.K).Get())
	if child.Object.Code == 0 {
		vm.translate(child)
	}
	return child
}

// placeChild gives a child its object, and returns the constant that keeps that alive.
func (vm *VM) placeChild(parent *Proto, constant int32) heap.Value {
	slot := parent.Object.Constants.At(int(constant))
	if *slot == heap.Nil {
		children := parent.ownChildren()
		child := &children[sort.Search(len(children), func(i int) bool { return children[i].constant >= constant })]
		vm.place(child)
		*slot = heap.Value(child.Object.Address())
		vm.Barrier(&parent.Object.Header)
	}
	return *slot
}

// ManyClosures is as far as a prototype's closures are counted.
const ManyClosures = 2

// CountClosure notes a new closure. Compiled code may have assumed that the first is the only one.
func (vm *VM) CountClosure(p *Proto) {
	if p.Object.Closures == 1 {
		vm.changed(&p.Object.Header, heap.True)
	}
	p.Object.Closures = min(p.Object.Closures+1, ManyClosures)
}

// closure runs an OpClosure.
func (vm *VM) closure(in *Instr) heap.Value {
	child, parent := vm.ChildOf(in), vm.Callee()
	if child.Object.Closures < ManyClosures {
		vm.CountClosure(child)
	}
	f := vm.NewClosure(child.Object, len(child.Upvalues), parent.Env)
	for i, u := range child.Upvalues {
		if u.Local {
			*f.Upvalue(i) = heap.PtrTo(vm.OpenUpvalue(vm.Thread.Get(), vm.Base.Plus(int(u.Index))))
		} else {
			*f.Upvalue(i) = *parent.Upvalue(int(u.Index))
		}
	}
	return f.Value()
}

// Thresholds say how often a header runs before it is hot.
type Thresholds struct{ Loop, Call uint16 }

// NeverHot is for a VM without a JIT. Its counters still run out, which gives a loop its safepoints.
var NeverHot = Thresholds{1 << 10, 1 << 10}

// Of returns the threshold of a header.
func (t Thresholds) Of(op Op) uint16 {
	if op.IsFunction() {
		return t.Call
	}
	return t.Loop
}

// SetThresholds restarts the counters of the headers that have no trace, now and in code that is loaded later.
func (vm *VM) SetThresholds(thresholds Thresholds) {
	if thresholds == vm.thresholds {
		return
	}
	vm.thresholds = thresholds
	for cell := range vm.cells {
		if !cell.Op.IsCall() && cell.K == vm.emptyCell {
			*cell.Counter() = thresholds.Of(cell.Op)
		}
	}
}

// SetEmptyCell says, before there are traces, what a cell without one holds.
func (vm *VM) SetEmptyCell(code heap.Value) {
	vm.emptyCell = code
	for cell := range vm.cells {
		cell.K = code
	}
}

func (op Op) isCell() bool { return op.IsCall() || op.IsLoop() || op.IsFunction() }

func (vm *VM) cells(yield func(*Instr) bool) {
	each := func(code []Instr) bool {
		for i := range code {
			if code[i].Op.isCell() && !yield(&code[i]) {
				return false
			}
		}
		return true
	}
	for _, p := range vm.protos {
		if !each(p.Instrs()) {
			return
		}
	}
	each(vm.Fixed.all())
}

// initCell does nothing to an instruction that is no cell.
func (vm *VM) initCell(in *Instr) {
	switch {
	case in.Op.IsCall():
		in.K = vm.emptyCell
	case in.Op.isCell():
		in.K, *in.Counter() = vm.emptyCell, vm.thresholds.Of(in.Op)
	}
}
