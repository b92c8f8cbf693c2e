package capi

import (
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/jit"
	"moontrace/lib"
)

// mode is the argument of luaJIT_setmode: a subject, and what to do with it.
type mode int32

const (
	modeEngine mode = iota
	_
	modeFunction
	modeFunctionAndNested
	modeNested
	modeTrace
	modeWrapper mode = 0x10
	modeSubject mode = 0xff
	modeOn      mode = 0x100
	modeFlush   mode = 0x200
)

func jitSetmode(s *state, i index, m mode) cBool {
	switch subject, on, flush := m&modeSubject, m&modeOn != 0, m&modeFlush != 0; {
	case flush && (subject == modeEngine || subject == modeTrace):
		s.engine.Flush()
	case subject == modeEngine:
		s.engine.SetEnabled(on)
	case subject == modeWrapper && !on:
		s.wrapper = 0
	case subject == modeWrapper && s.get(i).Tag() == heap.TagLightUserdata:
		s.wrapper = s.get(i).Light()
	case subject >= modeFunction && subject <= modeNested:
		change := func(p *interp.Proto) { s.engine.SetProtoEnabled(p, on) }
		if flush {
			change = s.engine.Forget
		}
		return boolean(s.changeFunction(i, subject, change))
	default:
		return 0
	}
	return 1
}

// changeFunction takes the index 0 for the caller.
func (s *state) changeFunction(i index, subject mode, change func(*interp.Proto)) bool {
	var root *interp.Proto
	if caller, ok := s.Level(s.Thread.Get(), 1); ok && i == 0 {
		root = caller.Proto()
	} else if v := s.get(i); v.IsFunction() {
		root = s.ProtoOf(v.Function())
	}
	if root != nil && subject != modeNested {
		change(root)
	}
	if root != nil && subject != modeFunction {
		jit.ForDescendants(root, change)
	}
	return root != nil
}

// profile calls a function of the module jit.profile.
func (s *state) profile(name string, args ...heap.Value) {
	module := s.Call1(s.Field(s.library.Preloaded, "jit.profile"))
	s.Call1(s.Index(module, s.Str(name)), args...)
}

// sampleRow captures a profiler's callback and its data.
var sampleRow = interp.Builtin{Name: "sample", Func: func(vm *interp.VM) int {
	s, captured := stateOf(vm.Main), vm.Callee().Captured()
	s.callC(captured[0].Light(), captured[1].Light(), pointer(s.adopt(vm.Thread.Get())), pointer(vm.CheckInt(2)), pointer(vm.CheckString(3).View()[0]))
	return 0
}}

func jitProfileStart(s *state, options cString, callback cFunction, data pointer) {
	s.Push(s.NewFunction(&sampleRow, lib.Light(s.VM, callback), lib.Light(s.VM, data)).Value())
	s.pushText(options.view())
	s.profile("start", *s.last(1), *s.last(2))
	s.Pop(2)
}

func jitProfileStop(s *state) { s.profile("stop") }

func jitProfileDumpstack(l luaState, layout cString, depth cInt, length out[cSize]) cString {
	s := stateOf(l.Get())
	s.dump = s.inspector.DumpStack(l.Get(), layout.view(), int(depth)) + "\x00"
	length.set(cSize(len(s.dump) - 1))
	return literal(s.dump)
}
