package capi

import (
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib"
)

func luaType(s *state, i index) typeCode {
	if v, ok := s.lookup(i); ok {
		return typeOf(v)
	}
	return typeNone
}

func luaTypename(_ *state, _ luaState, t typeCode) cString { return t.name() }

func luaIsnumber(s *state, i index) cBool {
	_, ok := interp.ToNumber(s.get(i))
	return boolean(ok)
}

func luaIsstring(s *state, i index) cBool { return boolean(interp.IsText(s.get(i))) }

func luaIscfunction(s *state, i index) cBool {
	v := s.get(i)
	return boolean(v.IsFunction() && !v.Function().IsClosure())
}

func luaIsuserdata(s *state, i index) cBool {
	v := s.get(i)
	return boolean(v.IsUserdata() || v.Tag() == heap.TagLightUserdata)
}

// both returns the values at two indexes, if there are both.
func (s *state) both(i, j index) (a, b heap.Value, ok bool) {
	a, first := s.lookup(i)
	b, second := s.lookup(j)
	return a, b, first && second
}

func luaRawequal(s *state, i, j index) cBool {
	a, b, ok := s.both(i, j)
	return boolean(ok && heap.RawEqual(a, b))
}

func luaEqual(s *state, i, j index) cBool {
	a, b, ok := s.both(i, j)
	if handler := s.EqualityMetamethod(a, b); ok && handler != heap.Nil {
		return boolean(s.Call1(handler, a, b).Truthy())
	}
	return boolean(ok && heap.RawEqual(a, b))
}

func luaLessthan(s *state, i, j index) cBool {
	a, b, ok := s.both(i, j)
	return boolean(ok && s.Less(a, b))
}

func luaTonumberx(s *state, i index, converted out[cBool]) float64 {
	f, ok := interp.ToNumber(s.get(i))
	if converted.set(boolean(ok)); !ok {
		return 0
	}
	return f
}

func luaTonumber(s *state, i index) float64 { return luaTonumberx(s, i, 0) }

func luaTointegerx(s *state, i index, converted out[cBool]) integer {
	return integer(luaTonumberx(s, i, converted))
}

func luaTointeger(s *state, i index) integer { return luaTointegerx(s, i, 0) }

func luaToboolean(s *state, i index) cBool { return boolean(s.get(i).Truthy()) }

func luaTolstring(s *state, i index, length out[cSize]) cString {
	v := s.get(i)
	if v.IsNumber() {
		v = s.NumberString(v.Float()).Value()
		s.set(i, v)
	}
	if !v.IsString() {
		length.set(0)
		return 0
	}
	length.set(cSize(v.Str().Length))
	return s.cString(v)
}

func luaObjlen(s *state, i index) cSize {
	switch v := s.get(i); {
	case v.IsTable():
		return cSize(v.Table().Length())
	case v.IsUserdata():
		return cSize(v.Userdata().Size)
	case interp.IsText(v):
		luaTolstring(s, i, 0)
		return cSize(s.get(i).Str().Length)
	}
	return 0
}

func luaTocfunction(s *state, i index) cFunction {
	if v := s.get(i); v.IsFunction() {
		return v.Function().CFunction()
	}
	return 0
}

func luaTouserdata(s *state, i index) pointer {
	switch v := s.get(i); {
	case v.IsUserdata():
		return s.dataOf(v)
	case v.Tag() == heap.TagLightUserdata:
		return v.Light()
	}
	return 0
}

// dataOf returns the bytes of a userdata. Those of a file handle are its FILE, or NULL once it is closed.
func (s *state) dataOf(v heap.Value) pointer {
	data := v.Userdata().Data()
	if v.Userdata().Go != 0 && lib.FileOf(s.VM, v) != nil {
		out[pointer](data).set(s.foreign.UserdataAddress(v))
	}
	return data
}

func luaTothread(s *state, i index) luaState {
	if v := s.get(i); v.IsThread() {
		return s.adopt(v.Thread())
	}
	return 0
}

func luaTopointer(s *state, i index) pointer {
	luaTothread(s, i) // C may take the address for a lua_State.
	return pointer(lib.PointerOf(s.get(i)))
}

func luaPushnil(s *state) { s.Push(heap.Nil) }

func luaPushnumber(s *state, f float64) { s.Push(heap.ForeignNumber(f)) }

func luaPushinteger(s *state, n integer) { s.Push(heap.Number(float64(n))) }

func luaPushboolean(s *state, b cBool) { s.Push(heap.Bool(b != 0)) }

func luaPushlightuserdata(s *state, p pointer) { s.Push(lib.Light(s.VM, p)) }

func luaPushlstring(s *state, start pointer, n cSize) {
	if n > heap.MaxStringLength {
		s.Errorf("string length overflow")
	}
	s.pushNew(s.Str(text(start, n)))
}

func luaPushstring(s *state, c cString) {
	if c == 0 {
		s.Push(heap.Nil)
		return
	}
	s.pushNew(s.Str(c.view()))
}

// pushText pushes a string and returns its bytes.
func (s *state) pushText(text string) cString {
	v := s.Str(text)
	s.pushNew(v)
	return s.cString(v)
}

func luaPushcclosure(s *state, code cFunction, upvalues cInt) {
	const maxUpvalues = 255
	if s.need(upvalues); upvalues > maxUpvalues {
		s.misuse("too many upvalues")
	}
	s.pushNew(s.newCFunction(code, s.Pop(int(upvalues))...))
}

func luaPushthread(s *state) cBool {
	s.Push(s.Thread.Get().Value())
	return boolean(s.Thread.Get() == s.Main)
}

func luaNewuserdata(s *state, size cSize) pointer {
	if size > heap.MaxStringLength {
		s.Errorf("userdata length overflow")
	}
	u := s.NewUserdata(uintptr(size), s.environment())
	s.pushNew(u.Value())
	return u.Data()
}

func luaConcat(s *state, n cInt) {
	if s.need(n); n == 0 {
		s.Push(s.Empty)
	}
	for n > 1 {
		run := cInt(0)
		for run < n && interp.IsText(*s.last(run + 1)) {
			run++
		}
		var joined heap.Value
		if run > 1 {
			joined = s.Join(s.Pop(int(run))).Value()
		} else {
			joined, run = s.concatenateObjects(*s.last(2), *s.last(1)), 2
			s.Pop(2)
		}
		s.pushNew(joined)
		n -= run - 1
	}
}

func (s *state) concatenateObjects(a, b heap.Value) heap.Value {
	handler := s.EitherMetamethod(a, b, interp.MetaConcat)
	if handler == heap.Nil {
		if interp.IsText(a) {
			a = b
		}
		s.Throw(s.Str("attempt to concatenate a " + a.Type().String() + " value"))
	}
	return s.Call1(handler, a, b)
}
