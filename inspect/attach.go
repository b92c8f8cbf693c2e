package inspect

import (
	"math"
	"slices"

	"moontrace/asm"
	"moontrace/heap"
	"moontrace/interp"
)

// The engine's events come where no Lua code may run, so they wait for the next safepoint.

var attachFunctions = []interp.Builtin{{Name: "attach", Func: attach}}

var eventNames = [...]string{"bc", "trace", "record", "texit"}

// events is the state of jit.attach.
type events struct {
	// handlers has the function for each event's name. The roots are the functions that waiting events name.
	handlers, roots *heap.Table
	waiting         []event
	// open has the function that each unfinished trace started in, and the one that it was in last.
	open       map[*record]*[2]heap.Value
	delivering bool
}

// event gets its arguments when it is delivered, as some come inside a collection.
type event struct {
	name      string
	arguments func() []heap.Value
}

func attach(vm *interp.VM) int {
	in, handler, name := inspectorOf(vm), vm.CheckFunction(1).Value(), vm.OptString(2, "")
	e := &in.events
	if e.handlers == nil {
		e.handlers, e.roots, e.open = vm.NewTable(0, 0), vm.NewTable(0, 0), map[*record]*[2]heap.Value{}
		vm.Pin(e.handlers.Value())
		vm.Pin(e.roots.Value())
	}
	detaching := vm.Arg(2) == heap.Nil
	wanted := slices.Index(eventNames[:], name)
	in.deliverEvents(vm)
	some := false
	for i, name := range eventNames {
		if i == wanted {
			vm.Define(e.handlers, name, handler)
		} else if detaching && vm.Field(e.handlers, name) == handler {
			vm.Define(e.handlers, name, heap.Nil)
		}
		some = some || vm.Field(e.handlers, name) != heap.Nil
	}
	if running := slices.ContainsFunc(in.tools, func(t *tool) bool { return t.name == "attach" }); some && !running {
		in.start("attach", in.eventTool())
	} else if !some {
		in.stop("attach")
		clear(e.open)
	}
	return 0
}

// post queues an event, unless a handler has caused it.
func (in *Inspector) post(name string, arguments func() []heap.Value) {
	if e := &in.events; !e.delivering {
		if e.waiting = append(e.waiting, event{name, arguments}); len(e.waiting) == 1 {
			in.vm.Request(in.deliverEvents)
		}
	}
}

func (in *Inspector) deliverEvents(vm *interp.VM) {
	e := &in.events
	if e.delivering {
		return
	}
	waiting := e.waiting
	e.waiting, e.delivering = nil, true
	for _, event := range waiting {
		if handler := vm.Field(e.handlers, event.name); handler != heap.Nil {
			in.callHandler("VM handler failed: ", handler, event.arguments()...)
		}
	}
	if e.delivering = false; len(e.open) == 0 {
		vm.Clear(e.roots)
	}
}

// runningFunction returns the innermost function, or the innermost Lua function, and keeps it alive.
func (in *Inspector) runningFunction(lua bool) heap.Value {
	for f := range in.vm.Calls {
		if !lua || f.Proto() != nil {
			in.vm.Set(in.events.roots, f.Function().Value(), heap.True)
			return f.Function().Value()
		}
	}
	return heap.Nil
}

func pcOf(p place) heap.Value {
	if p.proto == nil {
		return heap.Int(-1)
	}
	return heap.Int(p.pc)
}

func (in *Inspector) eventTool() *tool {
	vm, e := in.vm, &in.events
	postTrace := func(what string, r *record, rest ...heap.Value) {
		number := heap.Int(int(r.number))
		in.post("trace", func() []heap.Value { return append([]heap.Value{vm.Str(what), number}, rest...) })
	}
	return &tool{
		loaded: in.postPrototypes,
		started: func(r *record) {
			if e.delivering {
				return
			}
			f := in.runningFunction(true)
			if e.open[r] = &[2]heap.Value{f, f}; r.Parent == nil {
				postTrace("start", r, f, pcOf(r.start))
			} else {
				postTrace("start", r, f, pcOf(r.start), heap.Int(int(r.Parent.Trace)), heap.Int(r.Exit))
			}
		},
		stepped: func(r *record) {
			if s := r.last(); e.open[r] != nil {
				if e.open[r][1] = in.runningFunction(false); !s.fixed {
					arguments := []heap.Value{heap.Int(int(r.number)), e.open[r][1], pcOf(s.place), heap.Int(int(s.depth))}
					in.post("record", func() []heap.Value { return arguments })
				}
			}
		},
		installed: func(r *record) {
			if functions := e.open[r]; functions != nil {
				postTrace("stop", r, functions[0])
			}
			delete(e.open, r)
		},
		aborted: func(r *record, reason string) {
			if functions, number, pc := e.open[r], heap.Int(int(r.number)), pcOf(r.last().place); functions != nil {
				in.post("trace", func() []heap.Value {
					return []heap.Value{vm.Str("abort"), number, functions[1], pc, heap.Int(anyTraceError), vm.Str(reason)}
				})
			}
			delete(e.open, r)
		},
		exited:  in.postExit,
		flushed: func() { in.post("trace", func() []heap.Value { return []heap.Value{vm.Str("flush")} }) },
	}
}

func (in *Inspector) postPrototypes(p *interp.Proto) {
	for child := range p.Children {
		in.postPrototypes(child)
	}
	in.post("bc", func() []heap.Value { return []heap.Value{in.prototypeValue(p.Prototype)} })
}

func (in *Inspector) postExit(r *record, exit int) {
	if in.vm.Field(in.events.handlers, "texit") == heap.Nil {
		return
	}
	n, registers := registerCount(), &in.vm.Native.Registers
	arguments := []heap.Value{heap.Int(int(r.number)), heap.Int(exit), heap.Int(n), heap.Int(n)}
	for _, bits := range registers[:n] {
		arguments = append(arguments, heap.Number(float64(int64(bits))))
	}
	for _, bits := range registers[asm.FirstFloat:][:n] {
		arguments = append(arguments, heap.ForeignNumber(math.Float64frombits(bits)))
	}
	in.post("texit", func() []heap.Value { return arguments })
}
