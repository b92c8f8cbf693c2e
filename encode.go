package moontrace

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"reflect"

	"moontrace/heap"
)

// Converting allocates but never collects, so what it has made needs no root. It calls no code of the host.

// maxDepth bounds the nesting of what is converted, in either direction.
const maxDepth = 200

var errTooDeep = errors.New("the value is nested too deeply, or contains itself")

var ownTypes = [...]reflect.Type{reflect.TypeFor[Value](), reflect.TypeFor[Table](), reflect.TypeFor[Function](), reflect.TypeFor[Userdata]()}

func isOwnType(t reflect.Type) bool {
	return t == ownTypes[0] || t == ownTypes[1] || t == ownTypes[2] || t == ownTypes[3]
}

// encode converts a Go value as ValueOf says. With an error the value is nil.
func (s *State) encode(value any) (heap.Value, error) {
	switch v := value.(type) {
	case nil:
		return heap.Nil, nil
	case bool:
		return heap.Bool(v), nil
	case int:
		return heap.Int(v), nil
	case float64:
		return heap.ForeignNumber(v), nil
	case string:
		return s.vm.Str(v), nil
	case Value:
		return s.restore(v)
	case Table:
		return s.restore(v.Value())
	case Function:
		return s.restore(v.Value())
	case Userdata:
		return s.restore(v.Value())
	}
	return s.encodeAny(reflect.ValueOf(value), 0)
}

//nolint:cyclop // A case for each kind.
func (s *State) encodeAny(v reflect.Value, depth int) (heap.Value, error) {
	switch kind := v.Kind(); {
	case depth > maxDepth:
		return heap.Nil, errTooDeep
	case (kind == reflect.Pointer || kind == reflect.Interface || kind == reflect.Map || kind == reflect.Func) && v.IsNil():
		return heap.Nil, nil
	case s.types[v.Type()] != nil:
		return s.newUserdata(v.Interface(), s.types[v.Type()]), nil
	case v.CanInt():
		return heap.Number(float64(v.Int())), nil
	case v.CanUint():
		return heap.Number(float64(v.Uint())), nil
	case v.CanFloat():
		return heap.ForeignNumber(v.Float()), nil
	}
	switch v.Kind() {
	case reflect.Bool:
		return heap.Bool(v.Bool()), nil
	case reflect.String:
		return s.vm.Str(v.String()), nil
	case reflect.Pointer, reflect.Interface:
		return s.encodeAny(v.Elem(), depth+1)
	case reflect.Func:
		if t := reflect.TypeFor[Func](); v.Type().ConvertibleTo(t) {
			body, _ := reflect.TypeAssert[Func](v.Convert(t))
			return s.newFunction(body), nil
		}
		return s.newFunction(adapt(reflect.ValueOf(v.Interface()))), nil // A copy, as v may be a variable.
	case reflect.Slice, reflect.Array:
		return s.encodeList(v, depth+1)
	case reflect.Map:
		return s.encodeMap(v, depth+1)
	case reflect.Struct:
		return s.encodeStruct(v, depth+1)
	}
	return heap.Nil, fmt.Errorf("a Go %v has no Lua value", v.Type())
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

func (s *State) encodeList(list reflect.Value, depth int) (heap.Value, error) {
	if isBytes(list.Type()) {
		return s.vm.NewStringBytes(list.Bytes()).Value(), nil
	}
	if list.Len() >= heap.MaxArraySize {
		return heap.Nil, fmt.Errorf("%d items are too many for a table", list.Len())
	}
	t := s.vm.NewTable(list.Len(), 0)
	for i := range list.Len() {
		v, err := s.encodeAny(list.Index(i), depth)
		if err != nil {
			return heap.Nil, err
		}
		s.vm.SetInt(t, i+1, v)
	}
	return t.Value(), nil
}

func (s *State) encodeMap(m reflect.Value, depth int) (heap.Value, error) {
	t := s.vm.NewTable(0, 0)
	for entry := m.MapRange(); entry.Next(); {
		key, err := s.encodeAny(entry.Key(), depth)
		if err != nil {
			return heap.Nil, err
		}
		v, err := s.encodeAny(entry.Value(), depth)
		if err == nil {
			err = s.store(t, key, v)
		}
		if err != nil {
			return heap.Nil, err
		}
	}
	return t.Value(), nil
}

func (s *State) encodeStruct(record reflect.Value, depth int) (heap.Value, error) {
	if isOwnType(record.Type()) {
		return s.encode(record.Interface())
	}
	t := s.vm.NewTable(0, min(record.NumField(), heap.MaxInline))
	for name, field := range fieldsOf(record) {
		v, err := s.encodeAny(field, depth)
		if err != nil {
			return heap.Nil, err
		}
		s.vm.Define(t, name, v)
	}
	return t.Value(), nil
}

// fieldsOf yields the fields of a struct that Lua sees, with their names there.
func fieldsOf(record reflect.Value) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		for field, v := range record.Fields() {
			if name := cmp.Or(field.Tag.Get("lua"), field.Name); field.IsExported() && name != "-" && !yield(name, v) {
				return
			}
		}
	}
}
