package inspect

import (
	"strings"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib"
)

// zone numbers a name that jit.zone was given. Zero is none.
type zone uint32

// zones lets the signal handler see the top of jit.zone's stack as one word.
type zones struct {
	numbers map[string]zone
	names   []string // By zone, less one.
}

func (z *zones) name(number zone) string {
	if number == 0 {
		return "(none)"
	}
	return z.names[number-1]
}

var zoneFunctions = []interp.Builtin{
	{Name: "get", Func: func(vm *interp.VM) int { return vm.Return(topOf(vm.CheckTable(1))) }},
	{Name: "flush", Func: func(vm *interp.VM) int {
		for t := vm.CheckTable(1); t.Length() > 0; {
			vm.SetInt(t, t.Length(), heap.Nil)
		}
		inspectorOf(vm).enterZone(heap.Nil)
		return 0
	}},
}

var zoneMetamethods = []interp.Builtin{{Name: "__call", Func: pushOrPopZone}}

func (in *Inspector) completeZone(module *heap.Table) {
	in.vm.SetMetatable(module, in.library.NewModule(zoneMetamethods, in.self))
}

func topOf(t *heap.Table) heap.Value { return t.GetInt(t.Length()) }

func pushOrPopZone(vm *interp.VM) int {
	t, name := vm.CheckTable(1), vm.Arg(2)
	if name.Truthy() {
		vm.SetInt(t, t.Length()+1, name)
		inspectorOf(vm).enterZone(name)
		return 0
	}
	if name = topOf(t); name == heap.Nil {
		vm.Errorf("empty zone stack")
	}
	vm.SetInt(t, t.Length(), heap.Nil)
	inspectorOf(vm).enterZone(topOf(t))
	return vm.Return(name)
}

// enterZone does nothing while no samples are taken, so that zones with ever new names then cost no memory.
func (in *Inspector) enterZone(name heap.Value) {
	z := &in.zones
	if in.journal == nil || in.journal.sampler.probe == nil {
		return
	}
	var current zone
	if text, ok := lib.TextOf(name); ok {
		if z.numbers == nil {
			z.numbers = map[string]zone{}
		}
		if current = z.numbers[text]; current == 0 {
			z.names = append(z.names, strings.Clone(text))
			current = zone(len(z.names))
			z.numbers[z.names[current-1]] = current
		}
	}
	in.journal.sampler.probe.SetLabel(uint32(current))
}

// resumeZone makes a new probe see the zone that is open.
func (in *Inspector) resumeZone() {
	if module := in.vm.Field(in.library.Loaded, "jit.zone"); module.IsTable() {
		in.enterZone(topOf(module.Table()))
	}
}
