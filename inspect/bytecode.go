package inspect

import (
	"moontrace/bytecode"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib"
)

var bytecodeFunctions = []interp.Builtin{
	{Name: "line", Func: bytecodeLine},
	{Name: "dump", Func: bytecodeDump},
	{Name: "targets", Func: bytecodeTargets},
	{Name: "start", Func: bytecodeOn},
	{Name: "on", Func: bytecodeOn},
	{Name: "off", Func: func(vm *interp.VM) int { return stop(vm, "bc") }},
}

func bytecodeOn(vm *interp.VM) int {
	return restart(vm, "bc", func(in *Inspector) *tool {
		out := in.openOutput(1, "LUAJIT_LISTFILE", lib.Stderr)
		return &tool{passive: true, finish: out.Close, loaded: func(p *interp.Proto) {
			_ = bytecode.List(out, p.Prototype) // Close reports the error.
			out.flush()
		}}
	})
}

// prototypeValue returns the userdata that stands for a prototype.
func (in *Inspector) prototypeValue(p *bytecode.Prototype) heap.Value {
	u := in.vm.NewUserdata(0, in.vm.Globals())
	u.Go = in.vm.NewHandle(p)
	return u.Value()
}

// prototypeOf returns the prototype of a Lua function or of what prototypeValue made, or nil.
func prototypeOf(vm *interp.VM, v heap.Value) *bytecode.Prototype {
	if v.IsFunction() && v.Function().IsClosure() {
		return vm.ProtoOf(v.Function()).Prototype
	}
	if v.IsUserdata() && v.Userdata().Go != 0 {
		p, _ := vm.Resolve(v.Userdata().Go).(*bytecode.Prototype)
		return p
	}
	return nil
}

func checkPrototype(vm *interp.VM) *bytecode.Prototype {
	p := prototypeOf(vm, vm.Arg(1))
	if p == nil {
		vm.TypeError(1, "Lua function")
	}
	return p
}

// inRange reports whether a list has an index.
func inRange[T any](list []T, i int) bool { return i >= 0 && i < len(list) }

func bytecodeLine(vm *interp.VM) int {
	p, pc := checkPrototype(vm), vm.CheckInt(2)
	if !inRange(p.Code, pc) {
		return 0
	}
	mark := "  "
	if vm.Arg(3).Truthy() {
		mark = vm.CheckString(3).View()
	}
	return vm.Return(vm.Str(p.DescribeMarked(pc, mark) + "\n"))
}

func bytecodeTargets(vm *interp.VM) int {
	p, targets := checkPrototype(vm), vm.NewTable(0, 0)
	for pc, ins := range p.Code {
		if ins.Op().Info().CD == bytecode.ModeJump {
			vm.SetInt(targets, ins.Target(pc), heap.True)
		}
	}
	return vm.Return(targets.Value())
}

// bytecodeDump writes to any object that has the methods write and flush.
func bytecodeDump(vm *interp.VM) int {
	var list func(*bytecode.Prototype)
	all, out := vm.Arg(3).Truthy(), vm.Arg(2)
	list = func(p *bytecode.Prototype) {
		for _, c := range p.Constants {
			if all && c.Child != nil {
				list(c.Child)
			}
		}
		if !out.Truthy() {
			inspectorOf(vm).library.Print(lib.Stdout, p.Listing())
			return
		}
		write := vm.Index(out, vm.Str("write"))
		vm.Call1(write, out, vm.Str(p.Listing()))
		vm.Call1(vm.Index(out, vm.Str("flush")), out)
	}
	list(checkPrototype(vm))
	return 0
}
