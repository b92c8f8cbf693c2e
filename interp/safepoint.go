package interp

import (
	"sync/atomic"

	"moontrace/heap"
)

// pendingRequest is the bit of Heap.Pending that Request sets.
const pendingRequest = 2

// PendingInterrupt is the bit of Heap.Pending that raises "interrupted!". A signal handler may set it.
const PendingInterrupt = 8

// TakeInterrupt clears PendingInterrupt, and reports whether it was set.
func (vm *VM) TakeInterrupt() bool {
	return atomic.AndUint32(&vm.Pending, ^uint32(PendingInterrupt))&PendingInterrupt != 0
}

// Request has the VM call a function at its next safepoint, in compiled code too. Any goroutine may ask.
// The function may raise an error.
func (vm *VM) Request(f func(*VM)) {
	vm.requests.Lock()
	vm.requests.queue = append(vm.requests.queue, f)
	atomic.OrUint32(&vm.Pending, pendingRequest)
	vm.requests.Unlock()
}

// Poll serves requests. A builtin that may run for long calls it now and then, with its values rooted.
func (vm *VM) Poll() {
	for vm.IsPending(pendingRequest | PendingInterrupt) {
		if vm.TakeInterrupt() {
			vm.Throw(vm.Str(vm.Where(0) + "interrupted!"))
		}
		vm.requests.Lock()
		f := vm.requests.queue[0]
		if vm.requests.queue = vm.requests.queue[1:]; len(vm.requests.queue) == 0 {
			atomic.AndUint32(&vm.Pending, ^uint32(pendingRequest))
		}
		vm.requests.Unlock()
		f(vm)
	}
}

// Safepoint does what is pending, unless a recording would notice.
func (vm *VM) Safepoint() {
	if atomic.LoadUint32(&vm.Pending) != 0 && !vm.recording {
		vm.safepoint()
	}
}

// Pause is Safepoint for the places where the JIT stops. It leaves a heap that is over its limit to the next
// instruction that allocates, which is where a program expects the error.
func (vm *VM) Pause() {
	if pending := atomic.LoadUint32(&vm.Pending); pending != 0 && (pending != heap.PendingCollection || !vm.IsOverLimit()) {
		vm.Safepoint()
	}
}

func (vm *VM) safepoint() {
	if vm.IsPending(heap.PendingCollection) {
		fits := vm.collectStep()
		vm.runFinalizers()
		if !fits {
			vm.aim(vm.Names[outOfMemory])
			panic(errUnwinding)
		}
	}
	vm.ServeSignal()
	if vm.IsPending(pendingRequest | PendingInterrupt) {
		vm.setTop()
		vm.Poll()
	}
}

// IsPending reports whether one of some bits of Heap.Pending is set.
func (vm *VM) IsPending(bits uint32) bool { return atomic.LoadUint32(&vm.Pending)&bits != 0 }

// collectStep reports whether the heap is within its limit afterwards.
func (vm *VM) collectStep() bool {
	vm.beforeCollecting()
	return vm.Step() || vm.Reclaim != nil && vm.Reclaim() && vm.Step()
}

// CollectIfDue is a safepoint that runs no Lua code and raises no error. Finalizers wait for a later collection.
func (vm *VM) CollectIfDue() {
	if vm.IsPending(heap.PendingCollection) && !vm.recording {
		vm.collectStep()
	}
}

func (vm *VM) beforeCollecting() {
	vm.interruptRecording()
	vm.Disturbed = true
	vm.setTop()
	vm.park()
}

// CollectGarbage runs a full collection and the finalizers that it finds due.
func (vm *VM) CollectGarbage() {
	vm.beforeCollecting()
	vm.Collect()
	vm.runFinalizers()
}

// StepGarbage advances a major collection, and reports whether that has ended one.
func (vm *VM) StepGarbage(kilobytes int) bool {
	vm.beforeCollecting()
	ended := vm.Advance(kilobytes)
	vm.runFinalizers()
	return ended
}

// finalRounds bounds how often Finalize takes up objects that finalizers have made.
const finalRounds = 10

// Finalize runs the finalizers of all objects, alive or not, as the end of a state does.
func (vm *VM) Finalize() {
	vm.finalizing = false
	for range finalRounds {
		vm.beforeCollecting()
		if vm.FinalizeAll(); vm.runFinalizers() == 0 {
			break
		}
	}
}

// runFinalizers calls the finalizers that are due, unless one is running, and returns their number.
func (vm *VM) runFinalizers() (count int) {
	if vm.finalizing {
		return 0
	}
	muted := vm.hook.muted
	vm.finalizing, vm.hook.muted = true, vm.Nesting+1
	defer func() { vm.finalizing, vm.hook.muted = false, muted }()
	for u := vm.NextFinalizer(); u != nil; u = vm.NextFinalizer() {
		count++
		vm.finalize(vm.Metamethod(u.Value(), MetaGC), u.Value())
	}
	for object := vm.NextCdata(); object != nil; object = vm.NextCdata() {
		count++
		v := heap.Tagged(heap.TagCdata, object.Address())
		vm.finalize(vm.Foreign.TakeFinalizer(v), v)
	}
	return count
}

func (vm *VM) finalize(finalizer, object heap.Value) {
	if finalizer == heap.Nil {
		return
	}
	results := vm.Results
	err := vm.Protect(heap.Nil, func() { vm.Call1(finalizer, object) })
	vm.Results, vm.hook.muted = results, vm.Nesting+1
	if err != nil && vm.OnFinalizerError != nil {
		vm.OnFinalizerError(err)
	}
}

func (vm *VM) markRoots(m *heap.Marker) {
	m.Value(vm.Registry.Value())
	m.Value(vm.Main.Value())
	m.Value(vm.Thread.Get().Value()) // It leads to those that resumed it.
	for _, meta := range vm.typeMeta {
		if meta != nil {
			m.Value(meta.Value())
		}
	}
	for _, host := range vm.hosts {
		m.Value(host)
	}
	for _, guard := range vm.unwind.guards {
		m.Value(guard.handler)
	}
}

// dropShapes empties all that holds a ShapeID.
func (vm *VM) dropShapes() {
	for _, p := range vm.protos {
		code := p.Instrs()
		for i := range code {
			if in := &code[i]; in.Op >= OpGetGlobal && in.Op <= OpSetField {
				in.Aux = 0
			}
		}
	}
	vm.flushTraces()
}

func (vm *VM) protoFreed(info any) {
	p := info.(*Proto)
	vm.forget(p)
	if vm.Compiler != nil {
		vm.Compiler.Freed(p)
	}
}

func (vm *VM) marked(m *heap.Marker, major bool) {
	if vm.Compiler != nil {
		vm.Compiler.Marked(m, major)
	}
}
