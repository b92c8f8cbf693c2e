package moontrace

import (
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"moontrace/heap"
)

// Userdata is a handle of a Lua userdata.
type Userdata struct{ handle *handle }

// hosted is the Go side of a userdata that stands for a value of the host.
type hosted struct{ value any }

// Value returns the userdata as a Value.
func (u Userdata) Value() Value { return Value{handle: u.handle} }

// Go returns the Go value that the userdata stands for. It is nil for others, such as files.
func (u Userdata) Go() (value any, err error) {
	s := u.handle.owner()
	err = s.enter(func() error {
		value, _ = s.hostedIn(u.handle.object)
		return nil
	})
	runtime.KeepAlive(u.handle)
	return value, err
}

func (s *State) hostedIn(v heap.Value) (any, bool) {
	if !v.IsUserdata() {
		return nil, false
	}
	h, ok := s.vm.Resolve(v.Userdata().Go).(hosted)
	return h.value, ok
}

// NewUserdata returns a userdata that stands for a Go value. It has methods if its type was given to [DefineType].
func (s *State) NewUserdata(value any) (u Userdata, err error) {
	err = s.enter(func() error {
		u.handle = s.handles.of(s.newUserdata(value, s.types[reflect.TypeOf(value)]))
		return nil
	})
	return u, err
}

func (s *State) newUserdata(value any, meta *heap.Table) heap.Value {
	u := s.hide(hosted{value})
	s.vm.SetMetatableOf(u, meta)
	return u
}

// DefineType makes the Go values of type T pass into a state by reference, as userdata with some methods.
// A method's first parameter is the T, as in (*bytes.Buffer).WriteString. Names that start with two underscores
// are metamethods; an __index among them takes the place of the other methods. By default two such userdata are
// equal if their Go values are. Scripts cannot reach the metatable: getmetatable gives them the type's name.
func DefineType[T any](s *State, methods map[string]any) error {
	t := reflect.TypeFor[T]()
	if t.Kind() == reflect.Interface || t.Name() != "" && t.PkgPath() == "" || isOwnType(t) {
		return fmt.Errorf("the type %v cannot become a userdata", t)
	}
	return s.enter(func() error {
		vm := s.vm
		meta, index := vm.NewTable(0, 0), vm.NewTable(0, len(methods))
		vm.Define(meta, "__index", index.Value())
		vm.Define(meta, "__metatable", vm.Str(t.String()))
		vm.Define(meta, "__eq", s.newFunction(equalInGo))
		for _, name := range slices.Sorted(maps.Keys(methods)) {
			holder := index
			if strings.HasPrefix(name, "__") {
				holder = meta
			}
			if err := s.define(holder, name, methods[name]); err != nil {
				return fmt.Errorf("method %s: %w", name, err)
			}
		}
		if vm.Pin(meta.Value()); s.types == nil {
			s.types = map[reflect.Type]*heap.Table{}
		}
		s.types[t] = meta
		return nil
	})
}

func equalInGo(c *Call) error {
	var a, b any
	if err := c.Scan(&a, &b); err != nil {
		return err
	}
	return c.Return(reflect.ValueOf(a).Comparable() && a == b)
}
