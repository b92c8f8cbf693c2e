package capi

import (
	"runtime"
	"slices"
	"strings"

	"moontrace/bytecode"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib"
)

// allResults is LUA_MULTRET.
const allResults = -1

func luaCall(s *state, args, results cInt) {
	s.need(max(args, 0) + 1)
	s.call(s.Pop(int(args)+1), results)
}

// call calls what was just popped: a function and its arguments.
func (s *state) call(popped []heap.Value, results cInt) {
	s.ServeSignal()
	switch wanted := index(s.ArgCount()) + index(results); results {
	case 1:
		s.Push(s.Call1(popped[0], popped[1:]...))
	case allResults:
		s.Call(popped[0], popped[1:]...)
	default:
		s.Call(popped[0], popped[1:]...)
		luaSettop(s, wanted)
	}
}

// try runs a function, and pushes the error that it raises, if any.
func (s *state) try(handler heap.Value, body func()) status {
	err := s.Protect(handler, body)
	if err == nil {
		return statusOK
	}
	s.Push(err.Value)
	return statusOf(err.Value)
}

func luaPcall(s *state, args, results cInt, handlerAt index) status {
	handler := heap.Nil
	if handlerAt != 0 {
		if handler = s.get(handlerAt); handler == heap.Nil {
			handler = heap.False // It is no function either, but is not taken for none.
		}
	}
	s.need(max(args, 0) + 1)
	popped := s.Pop(int(args) + 1)
	return s.try(handler, func() { s.call(popped, results) })
}

func luaCpcall(s *state, code cFunction, data pointer) status {
	return s.try(heap.Nil, func() { s.Call1(s.newCFunction(code), lib.Light(s.VM, data)) })
}

func luaError(s *state) { s.Throw(*s.last(1)) }

func luaNewthread(s *state) luaState {
	t := s.NewIdleThread()
	s.pushNew(t.Value())
	return s.adopt(t)
}

func luaStatus(l luaState) status {
	switch t := l.Get(); {
	case t.Status == heap.Failed:
		return statusRuntime
	case t.Status == heap.Suspended && !stateOf(t).IsIdle(t):
		return statusYield
	}
	return statusOK
}

func luaIsyieldable(s *state) cBool { return boolean(s.CanYield()) }

// luaYield leaves only the values to yield. The yield itself takes the C function's place when that returns.
func luaYield(s *state, n cInt) cInt {
	if !s.CanYield() || !s.keepsTop() {
		s.Throw(s.Str("attempt to yield across C-call boundary"))
	}
	s.need(n)
	copy(s.Args(), s.Top.Plus(-int(n)).First(int(n)))
	s.Top = s.Base.Plus(int(n))
	return yielded
}

func luaResume(l luaState, n cInt) status {
	t := l.Get()
	s := stateOf(t)
	args := s.takeFrom(l, n)
	if t.Status != heap.Suspended {
		s.giveTo(l, s.Str("cannot resume non-suspended coroutine"))
		return statusRuntime
	}
	s.ServeSignal()
	results := slices.Clone(s.Pop(s.Call(s.resume, slices.Insert(args, 0, t.Value())...)))
	outcome := luaStatus(l)
	if s.giveTo(l, results[1:]...); results[0] == heap.False {
		return statusOf(results[1])
	}
	return outcome
}

// pushLoaded takes the results of loading a chunk.
func (s *state) pushLoaded(f *heap.Function, err error) status {
	if err != nil {
		s.pushText(err.Error())
		return statusSyntax
	}
	s.pushNew(f.Value())
	return statusOK
}

// load takes texts that are Go's own, because a prototype may keep parts of them.
func (s *state) load(source, name string, mode cString) (result status) {
	failed := s.try(heap.Nil, func() {
		result = s.pushLoaded(s.library.Load(source, name, mode.or("bt")))
	})
	return max(result, failed)
}

func auxLoadbufferx(s *state, start pointer, n cSize, name, mode cString) status {
	return s.load(strings.Clone(text(start, n)), strings.Clone(name.or("?")), mode)
}

func auxLoadbuffer(s *state, start pointer, n cSize, name cString) status {
	return auxLoadbufferx(s, start, n, name, 0)
}

func auxLoadstring(s *state, source cString) status {
	return auxLoadbuffer(s, pointer(source), cSize(len(source.view())), source)
}

func luaLoadx(s *state, reader cFunction, data pointer, name, mode cString) status {
	var source strings.Builder
	size := new(cSize)
	defer pinForC(size).Unpin()
	if failed := s.try(heap.Nil, func() {
		for {
			piece := s.callC(reader, pointer(s.Thread), data, pointer(heap.PtrTo(size)))
			if piece == 0 || *size == 0 {
				return
			}
			if source.WriteString(text(piece, *size)); source.Len() > heap.MaxStringLength {
				panic(heap.ErrOutOfMemory)
			}
		}
	}); failed != statusOK {
		return failed
	}
	return s.load(source.String(), strings.Clone(name.or("?")), mode)
}

// pinForC keeps a variable off the goroutine's stack, which may move, and alive, until Unpin.
func pinForC(variable any) *runtime.Pinner {
	pinner := new(runtime.Pinner)
	pinner.Pin(variable)
	return pinner
}

func luaLoad(s *state, reader cFunction, data pointer, name cString) status {
	return luaLoadx(s, reader, data, name, 0)
}

func auxLoadfilex(s *state, path, mode cString) status {
	read := s.library.ReadStdinSource
	if path != 0 {
		read = func() (lib.Source, error) { return s.library.ReadSource(path.view()) }
	}
	source, err := read()
	if err != nil {
		s.pushText(err.Error())
		return statusFile
	}
	return s.load(source.Text, source.ChunkName, mode)
}

func auxLoadfile(s *state, path cString) status { return auxLoadfilex(s, path, 0) }

func luaDump(s *state, writer cFunction, data pointer) cInt {
	v := *s.last(1)
	if !v.IsFunction() || !v.Function().IsClosure() {
		return 1
	}
	dump := bytecode.Dump(s.ProtoOf(v.Function()).Prototype, bytecode.DumpOptions{})
	defer pinForC(&dump[0]).Unpin()
	return cInt(s.callC(writer, pointer(s.Thread), pointer(heap.PtrTo(&dump[0])), pointer(len(dump)), data))
}

// collectorOption is one of LUA_GCSTOP and its kin.
type collectorOption int32

const (
	gcStop collectorOption = iota
	gcRestart
	gcCollect
	gcKilobytes
	gcRemainder
	gcStep
	gcSetPause
	gcSetStepMultiplier
	_
	gcIsRunning
)

// collectRow collects in a frame of its own, which keeps all that C has pushed in any thread or hook.
var collectRow = interp.Builtin{Name: "collect", Func: func(vm *interp.VM) int {
	if vm.ArgCount() == 0 {
		vm.CollectGarbage()
		return 0
	}
	return vm.Return(heap.Bool(vm.StepGarbage(vm.CheckInt(1))))
}}

func luaGc(s *state, option collectorOption, amount cInt) cInt {
	const kilobyte = 1024
	switch option {
	case gcStop:
		s.Stop()
	case gcRestart:
		s.Restart()
	case gcCollect:
		s.Call1(s.NewFunction(&collectRow).Value())
	case gcKilobytes:
		return cInt(s.InUse() / kilobyte)
	case gcRemainder:
		return cInt(s.InUse() % kilobyte)
	case gcStep:
		return boolean(s.Call1(s.NewFunction(&collectRow).Value(), heap.Int(int(amount))).Truthy())
	case gcSetPause:
		return cInt(s.SetPause(int(amount)))
	case gcSetStepMultiplier:
		return cInt(s.SetStepMultiplier(int(amount)))
	case gcIsRunning:
		return boolean(s.IsRunning())
	default:
		return -1
	}
	return 0
}
