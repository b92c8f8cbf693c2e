package inspect

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib"
)

var profileFunctions = []interp.Builtin{
	{Name: "start", Func: func(vm *interp.VM) int { return restart(vm, "profile", (*Inspector).startProfile) }},
	{Name: "stop", Func: func(vm *interp.VM) int {
		in := inspectorOf(vm)
		in.stop("profile")
		in.deliverSamples(vm)
		vm.Define(vm.Registry, profileCallback, heap.Nil)
		return 0
	}},
	{Name: "dumpstack", Func: dumpStack},
}

const (
	defaultInterval = 10 * time.Millisecond
	profileCallback = "jit.profile" // Its key in the registry.
)

// profile is the state of jit.profile. Samples wait for a safepoint, where the callback is shown each one's stack.
type profile struct {
	lock    sync.Mutex
	waiting []countedSample
	current *sample // During the callback.
}

type countedSample struct {
	sample
	count int
}

// cutNumber removes from a mode a letter and the digits that follow it, and returns their value.
func cutNumber(mode string, letter string, otherwise int) (rest string, n int) {
	before, after, _ := strings.Cut(mode, letter)
	rest = strings.TrimLeft(after, "0123456789")
	if n, err := strconv.ParseInt(after[:len(after)-len(rest)], 10, 32); err == nil {
		otherwise = int(n)
	}
	return before + rest, otherwise
}

func cutInterval(mode string) (string, time.Duration) {
	mode, n := cutNumber(mode, "i", int(defaultInterval/time.Millisecond))
	return mode, time.Duration(max(n, 1)) * time.Millisecond
}

func (in *Inspector) startProfile() *tool {
	_, interval := cutInterval(in.vm.OptString(1, ""))
	in.vm.Define(in.vm.Registry, profileCallback, in.vm.CheckFunction(2).Value())
	p, owed := &in.profile, time.Duration(0)
	return &tool{passive: true, interval: interval, sampled: func(s sample, weight time.Duration) {
		if owed += weight; owed < interval {
			return
		}
		p.lock.Lock()
		defer p.lock.Unlock()
		p.waiting, owed = append(p.waiting, countedSample{s, int(owed / interval)}), owed%interval
		if len(p.waiting) == 1 {
			in.vm.Request(in.deliverSamples)
		}
	}}
}

func (in *Inspector) deliverSamples(vm *interp.VM) {
	p := &in.profile
	p.lock.Lock()
	waiting := p.waiting
	p.waiting = nil
	p.lock.Unlock()
	if p.current != nil {
		return // These are samples of the callback itself.
	}
	defer func() { p.current = nil }()
	for i := range waiting {
		if callback := vm.Field(vm.Registry, profileCallback); callback != heap.Nil {
			p.current = &waiting[i].sample
			in.callHandler("profile callback failed: ", callback, vm.Thread.Get().Value(), heap.Int(waiting[i].count), vm.Str(states[p.current.state].letter))
		}
	}
}

// callHandler calls a function at a safepoint, where an error would surprise the program.
func (in *Inspector) callHandler(complaint string, handler heap.Value, args ...heap.Value) {
	results := in.vm.Results
	if err := in.vm.Protect(heap.Nil, func() { in.vm.Call1(handler, args...) }); err != nil {
		in.library.Print(lib.Stderr, complaint+lib.Message(err.Value)+"\n")
	}
	in.vm.Results = results
}

func dumpStack(vm *interp.VM) int {
	in, thread, first := inspectorOf(vm), vm.Thread.Get(), 1
	if vm.Arg(1).IsThread() {
		thread, first = vm.Arg(1).Thread(), 2
	}
	return vm.Return(vm.Str(in.DumpStack(thread, vm.CheckString(first).View(), vm.CheckInt(first+1))))
}

// DumpStack is jit.profile.dumpstack.
func (in *Inspector) DumpStack(thread *heap.Thread, format string, depth int) string {
	vm := in.vm
	var places []place
	if s := in.profile.current; s != nil && thread == vm.Thread.Get() {
		places = slices.Collect(s.stack.frames)
	} else {
		// One more than is shown gives the last its name.
		for f, ok := vm.Level(thread, 0); ok && len(places) <= max(depth, -depth); f, ok = f.Caller() {
			places = append(places, placeOf(f))
		}
	}
	return in.formatStack(places, format, depth)
}

// formatStack applies a format of jit.profile.dumpstack to the innermost places. A negative depth turns them round.
func (in *Inspector) formatStack(places []place, format string, depth int) string {
	var text strings.Builder
	count, fullPath := min(len(places), max(depth, -depth)), false
	for n := range count {
		i := n
		if depth < 0 {
			i = count - 1 - n
		}
		for _, c := range []byte(format) {
			switch {
			case c == 'p':
				fullPath = true
			case c == 'f' || c == 'F' || c == 'l':
				text.WriteString(in.formatFrame(places[i:], c, fullPath))
			case c != 'Z':
				text.WriteByte(c)
			case n == count-1:
				return text.String()
			}
		}
	}
	return text.String()
}

// calledAs returns the name by which the second of the places calls the first, or "".
func calledAs(places []place) (name string) {
	if len(places) > 1 && places[1].proto != nil {
		_, name = places[1].proto.CalleeName(places[1].pc)
	}
	return name
}

// fileOf returns a chunk's name as profiles show it.
func fileOf(chunk string, fullPath bool) string {
	switch {
	case !strings.HasPrefix(chunk, "@") && !strings.HasPrefix(chunk, "="):
		return "[string]"
	case fullPath:
		return chunk[1:]
	}
	return chunk[max(strings.LastIndexAny(chunk, `/\`), 0)+1:]
}

func (in *Inspector) formatFrame(places []place, letter byte, fullPath bool) string {
	p, name := places[0], calledAs(places)
	switch {
	case name != "" && (letter == 'f' || letter == 'F' && p.proto == nil):
		return name
	case p.proto == nil:
		return in.builtinName(p.builtin)
	case letter == 'l':
		name = strconv.Itoa(p.line())
	case name == "":
		name = strconv.Itoa(p.proto.FirstLine)
	}
	return fileOf(p.proto.Source, fullPath) + ":" + name
}
