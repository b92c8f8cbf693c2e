package lib

import (
	"moontrace/heap"
	"moontrace/interp"
)

// checkSpan returns the memory that arguments 2 and 3 describe.
func checkSpan(vm *interp.VM) (heap.Address, int) {
	if !vm.Arg(2).IsCdata() {
		vm.TypeError(2, "cdata")
	}
	address, length := vm.Foreign.CheckBytes(2), CheckSize(vm, 3)
	if address == 0 && length > 0 {
		vm.ArgError(2, "NULL pointer")
	}
	return address, length
}

func returnSpan(vm *interp.VM, address heap.Address, length int) int {
	if vm.Foreign == nil {
		vm.Errorf("pointers into a buffer need the FFI")
	}
	return vm.ReturnAll(vm.Foreign.BytePointer(address), heap.Int(length))
}

func bufferPutCdata(vm *interp.VM) int {
	b := CheckBuffer(vm)
	address, length := checkSpan(vm)
	b.WriteMemory(&vm.Heap, address, length)
	return vm.Return(vm.Arg(1))
}

func bufferReserve(vm *interp.VM) int {
	b := CheckBuffer(vm)
	b.Reserve(&vm.Heap, CheckSize(vm, 2))
	return returnSpan(vm, b.Address()+heap.Address(b.Len()), len(b.Room()))
}

func bufferCommit(vm *interp.VM) int {
	b, n := CheckBuffer(vm), CheckSize(vm, 2)
	if n > len(b.Room()) {
		vm.ArgError(2, "number out of range")
	}
	b.Commit(n)
	return vm.Return(vm.Arg(1))
}
