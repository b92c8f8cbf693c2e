package capi

import (
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib"
)

func auxArgerror(s *state, i index, message cString) { s.argumentError(i, message.or("(null)")) }

func (s *state) argumentError(i index, message string) {
	if i < 0 && i > registryIndex {
		i += index(s.ArgCount()) + 1
	}
	s.ArgError(int(i), message)
}

func auxTyperror(s *state, i index, expected cString) {
	s.argumentError(i, expected.or("(null)")+" expected, got "+luaType(s, i).name().view())
}

func auxChecktype(s *state, i index, t typeCode) {
	if luaType(s, i) != t {
		auxTyperror(s, i, t.name())
	}
}

func auxCheckany(s *state, i index) {
	if _, ok := s.lookup(i); !ok {
		s.argumentError(i, "value expected")
	}
}

func auxChecklstring(s *state, i index, length out[cSize]) cString {
	c := luaTolstring(s, i, length)
	if c == 0 {
		auxTyperror(s, i, typeString.name())
	}
	return c
}

func auxOptlstring(s *state, i index, otherwise cString, length out[cSize]) cString {
	if s.get(i) != heap.Nil {
		return auxChecklstring(s, i, length)
	}
	length.set(cSize(len(otherwise.view())))
	return otherwise
}

func auxChecknumber(s *state, i index) float64 {
	f, ok := interp.ToNumber(s.get(i))
	if !ok {
		auxTyperror(s, i, typeNumber.name())
	}
	return f
}

func auxOptnumber(s *state, i index, otherwise float64) float64 {
	if s.get(i) == heap.Nil {
		return otherwise
	}
	return auxChecknumber(s, i)
}

func auxCheckinteger(s *state, i index) integer { return integer(auxChecknumber(s, i)) }

func auxOptinteger(s *state, i index, otherwise integer) integer {
	if s.get(i) == heap.Nil {
		return otherwise
	}
	return auxCheckinteger(s, i)
}

// element returns item i of a C array.
func element[T any](array heap.Ptr[T], i int) T {
	return *(array + heap.Ptr[T](uintptr(i)*unsafe.Sizeof(*new(T)))).Get()
}

func auxCheckoption(s *state, i index, otherwise cString, options heap.Ptr[cString]) cInt {
	name := luaTolstring(s, i, 0)
	if name == 0 {
		if name = otherwise; name == 0 {
			auxTyperror(s, i, typeString.name())
		}
	}
	wanted := name.view()
	for n := 0; element(options, n) != 0; n++ {
		if element(options, n).view() == wanted {
			return cInt(n)
		}
	}
	s.argumentError(i, "invalid option '"+wanted+"'")
	return 0
}

func auxNewmetatable(s *state, name cString) cBool {
	if known := s.registered(name); known != heap.Nil {
		s.Push(known)
		return 0
	}
	meta := s.NewTable(0, 1).Value()
	s.Define(s.Registry, name.view(), meta)
	s.pushNew(meta)
	return 1
}

func auxSetmetatable(s *state, name cString) {
	s.Push(s.registered(name))
	luaSetmetatable(s, -2)
}

func auxTestudata(s *state, i index, name cString) pointer {
	if v := s.get(i); v.IsUserdata() && v.Userdata().Meta != 0 && v.Userdata().Meta.Get().Value() == s.registered(name) {
		return s.dataOf(v)
	}
	return 0
}

func auxCheckudata(s *state, i index, name cString) pointer {
	data := auxTestudata(s, i, name)
	if data == 0 {
		auxTyperror(s, i, name)
	}
	return data
}

func auxGetmetafield(s *state, i index, name cString) cBool {
	if meta := s.Metatable(s.get(i)); meta != nil {
		if v := s.Get(meta, s.name(name).Value()); v != heap.Nil {
			s.Push(v)
			return 1
		}
	}
	return 0
}

func auxCallmeta(s *state, i index, name cString) cBool {
	object, found := s.get(i), auxGetmetafield(s, i, name)
	if found != 0 {
		s.Push(object)
		luaCall(s, 1, 1)
	}
	return found
}

// A table of references keeps the first unused one under the key 0, and under each unused one the next.
const (
	firstUnused  = 0
	nilReference = -1
)

func auxRef(s *state, i index) cInt {
	t, v := s.table(i, 1), s.take()
	if v == heap.Nil {
		return nilReference
	}
	var reference int
	if unused := t.GetInt(firstUnused); unused.IsNumber() && unused.Float() != 0 {
		reference = interp.ToInt(unused.Float())
		s.SetInt(t, firstUnused, t.GetInt(reference))
	} else {
		reference = t.Length() + 1
	}
	s.SetInt(t, reference, v)
	return cInt(reference)
}

func auxUnref(s *state, i index, reference cInt) {
	if t := s.table(i, 0); reference >= 0 {
		s.SetInt(t, int(reference), t.GetInt(firstUnused))
		s.SetInt(t, firstUnused, heap.Int(int(reference)))
	}
}

func auxGsub(s *state, subject, pattern, replacement cString) cString {
	return s.pushText(strings.ReplaceAll(subject.view(), pattern.view(), replacement.view()))
}

func auxFileresult(s *state, succeeded cBool, path cString) cInt {
	if succeeded != 0 {
		return cInt(s.ReturnAll(heap.True))
	}
	prefix := ""
	if path != 0 {
		prefix = path.view() + ": "
	}
	return cInt(lib.ReturnOutcome(s.VM, prefix, unix.Errno(*s.c.Errno())))
}

func auxExecresult(s *state, outcome cInt) cInt {
	if outcome == -1 {
		return auxFileresult(s, 0, 0)
	}
	return cInt(lib.ReturnExitStatus(s.VM, unix.WaitStatus(outcome), nil))
}

// registration is luaL_Reg.
type registration struct {
	name cString
	code cFunction
}

func auxSetfuncs(s *state, list heap.Ptr[registration], upvalues cInt) {
	s.need(upvalues + 1)
	for n := 0; list != 0 && element(list, n).name != 0; n++ {
		entry := element(list, n)
		for range upvalues {
			s.Push(*s.last(upvalues))
		}
		luaPushcclosure(s, entry.code, upvalues)
		luaSetfield(s, index(-upvalues-2), entry.name)
	}
	s.Pop(int(upvalues))
}

func auxPushmodule(s *state, name cString) { s.Push(s.library.ModuleTable(name.view()).Value()) }

func auxOpenlib(s *state, name cString, list heap.Ptr[registration], upvalues cInt) {
	if name != 0 {
		auxPushmodule(s, name)
		luaInsert(s, index(-upvalues-1))
	}
	auxSetfuncs(s, list, upvalues)
}

func auxRegister(s *state, name cString, list heap.Ptr[registration]) { auxOpenlib(s, name, list, 0) }

// auxFindtable returns the rest of the name from the part that is no table, or NULL.
func auxFindtable(s *state, i index, name cString) cString {
	t, blocked := s.library.FindTable(s.table(i, 0), name.view())
	if t == nil {
		return name + cString(blocked)
	}
	s.Push(t.Value())
	return 0
}
