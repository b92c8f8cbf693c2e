package capi

import (
	"math/bits"
	"strings"

	"moontrace/bytecode"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib"
	"moontrace/mcode"
)

// record is lua_Debug.
type record struct {
	event                               cInt
	name, nameKind, what, source        cString
	line, upvalues, firstLine, lastLine cInt
	shortSource                         [60]byte
	base                                cInt // How many slots lie below the frame.
}

// textAbout returns a C string that lasts as long as a function.
func (s *state) textAbout(f *heap.Function, text string) cString {
	texts := s.Get(s.texts, f.Value())
	if texts == heap.Nil {
		texts = s.NewTable(0, 0).Value()
		s.Set(s.texts, f.Value(), texts)
	}
	key := s.Interned(s.NewString(text)).Value()
	s.Set(texts.Table(), key, heap.True)
	return s.cString(key)
}

// word returns one of a few short texts as a C string that lasts.
func (s *state) word(text string) cString { return s.cString(s.Constant(text)) }

func luaGetstack(l luaState, level cInt, r heap.Ptr[record]) cBool {
	frame, ok := stateOf(l.Get()).Level(l.Get(), int(level))
	if ok {
		r.Get().base = cInt(frame.Base.Minus(l.Get().Stack))
	}
	return boolean(ok)
}

func (s *state) frameOf(l luaState, r *record) interp.Frame {
	frame, ok := s.Level(l.Get(), 0)
	for ok && frame.Base != l.Get().Stack.Plus(int(r.base)) {
		frame, ok = frame.Caller()
	}
	if !ok {
		s.misuse("the lua_Debug names no call that is under way")
	}
	return frame
}

func luaGetinfo(l luaState, what cString, into heap.Ptr[record]) cBool {
	s, r := stateOf(l.Get()), into.Get()
	var f *heap.Function
	var kind, name string
	line := -1
	options, ofValue := strings.CutPrefix(what.view(), ">")
	if ofValue {
		f = s.asFunction(s.takeFrom(l, 1)[0])
	} else {
		frame := s.frameOf(l, r)
		if f, line = frame.Function(), frame.Line(); strings.Contains(options, "n") {
			kind, name = frame.Name()
		}
	}
	for _, option := range []byte(options) {
		switch option {
		case 'S':
			s.describeSource(r, f)
		case 'l':
			r.line = cInt(line)
		case 'u':
			r.upvalues = cInt(f.UpvalueCount)
		case 'n':
			if r.nameKind, r.name = s.word(kind), 0; kind != "" {
				r.name = s.textAbout(f, name)
			}
		case 'f', 'L':
		default:
			return 0
		}
	}
	if strings.Contains(options, "f") {
		s.giveTo(l, f.Value())
	}
	if strings.Contains(options, "L") {
		s.giveTo(l, lib.ActiveLines(s.VM, s.ProtoOf(f)))
	}
	return 1
}

func (s *state) describeSource(r *record, f *heap.Function) {
	source, what, first, last := lib.Origin(s.ProtoOf(f))
	r.source, r.what, r.firstLine, r.lastLine = s.textAbout(f, source), s.word(what), cInt(first), cInt(last)
	r.shortSource[copy(r.shortSource[:len(r.shortSource)-1], bytecode.ShortSource(source))] = 0
}

func (s *state) asFunction(v heap.Value) *heap.Function {
	if !v.IsFunction() {
		s.misuse("function expected")
	}
	return v.Function()
}

// luaGetlocal names a parameter of the function on top of the stack if it gets no record.
func luaGetlocal(l luaState, r heap.Ptr[record], n cInt) (name cString) {
	s := stateOf(l.Get())
	if r == 0 {
		s.Visit(l.Get(), func() {
			if v := *s.last(1); v.IsFunction() && v.Function().IsClosure() && n > 0 {
				if parameter, ok := s.ProtoOf(v.Function()).LocalName(0, int(n)-1); ok {
					name = s.textAbout(v.Function(), parameter)
				}
			}
		})
		return name
	}
	frame := s.frameOf(l, r.Get())
	if local, place := frame.Local(int(n)); place != nil {
		name = s.textAbout(frame.Function(), local)
		s.giveTo(l, *place)
	}
	return name
}

func luaSetlocal(l luaState, r heap.Ptr[record], n cInt) cString {
	s := stateOf(l.Get())
	v := s.takeFrom(l, 1)[0]
	frame := s.frameOf(l, r.Get())
	name, place := frame.Local(int(n))
	if place == nil {
		return 0
	}
	frame.SetLocal(place, v)
	return s.textAbout(frame.Function(), name)
}

// withUpvalue returns the function at an index if it has upvalue n, and otherwise nil.
func (s *state) withUpvalue(i index, n cInt) *heap.Function {
	if v := s.get(i); v.IsFunction() && uint(n-1) < uint(v.Function().UpvalueCount) {
		return v.Function()
	}
	return nil
}

func luaGetupvalue(s *state, i index, n cInt) cString {
	f := s.withUpvalue(i, n)
	if f == nil {
		return 0
	}
	name, v := lib.Upvalue(s.VM, f, int(n)-1)
	s.Push(v)
	return s.textAbout(f, name)
}

func luaSetupvalue(s *state, i index, n cInt) cString {
	if f := s.withUpvalue(i, n); f != nil {
		return s.textAbout(f, lib.SetUpvalue(s.VM, f, int(n)-1, s.pop()))
	}
	return 0
}

func luaUpvalueid(s *state, i index, n cInt) pointer {
	if f := s.withUpvalue(i, n); f != nil {
		return lib.UpvalueID(f, int(n)-1)
	}
	return 0
}

func luaUpvaluejoin(s *state, i index, n cInt, j index, m cInt) {
	f, other := s.withUpvalue(i, n), s.withUpvalue(j, m)
	if f == nil || other == nil || !f.IsClosure() || !other.IsClosure() {
		s.misuse("upvalues of Lua functions expected")
		return
	}
	s.JoinUpvalue(f, int(n)-1, other.Upvalue(int(m)-1).Get())
}

func auxWhere(s *state, level cInt) { s.pushText(s.Where(int(level))) }

func auxTraceback(l, of luaState, message cString, level cInt) {
	s, traceback := stateOf(l.Get()), stateOf(of.Get()).Traceback(of.Get(), int(level))
	if message != 0 {
		traceback = message.view() + "\n" + traceback
	}
	s.giveTo(l, s.Str(traceback))
}

// hookSetting is what lua_sethook was given. A signal handler may call that, so it is a stub that only
// writes here and sets PendingSignal.
type hookSetting struct {
	code        cFunction
	mask, count cInt
}

func (s *state) applyHook() {
	const allEvents = interp.HookCall | interp.HookReturn | interp.HookLine | interp.HookCount
	mask := interp.HookMask(s.hook.mask) & allEvents
	if s.hook.code == 0 {
		mask = 0
	}
	hook := runCHook
	if s.hook.code == luaHookCode() {
		hook = s.luaHook
	}
	s.SetHook(hook, mask, int(s.hook.count))
}

// luaHookCode stands for a hook that Lua has set, so that C can save and restore it. Calling it does nothing.
func luaHookCode() cFunction { return stubs().gettop }

func runCHook(vm *interp.VM, event interp.HookMask, line int) {
	s, t := stateOf(vm.Main), vm.Thread.Get()
	// Hooks do not nest, so one record is enough.
	s.event = record{event: cInt(bits.TrailingZeros8(uint8(event))), line: cInt(line), base: cInt(vm.Base.Minus(t.Stack))}
	if code := s.hook.code; code != 0 {
		s.callC(code, pointer(s.adopt(t)), pointer(heap.PtrTo(&s.event)))
	}
	vm.ServeSignal()
}

// currentHook also knows of a hook that Lua has set or removed.
func (s *state) currentHook() hookSetting {
	s.ServeSignal()
	hook, mask, count := s.Hook()
	setting := hookSetting{mask: cInt(mask), count: cInt(count)}
	switch {
	case hook == nil:
	case mcode.FuncAddress(hook) == mcode.FuncAddress(runCHook):
		setting.code = s.hook.code
	default:
		setting.code, s.luaHook = luaHookCode(), hook
	}
	return setting
}

func luaGethook(s *state) cFunction { return s.currentHook().code }

func luaGethookmask(s *state) cInt { return s.currentHook().mask }

func luaGethookcount(s *state) cInt { return s.currentHook().count }
