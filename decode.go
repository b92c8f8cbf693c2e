package moontrace

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"strings"

	"moontrace/heap"
	"moontrace/number"
)

// Decode stores the value in what a pointer points to. It is the inverse of [State.ValueOf], and ignores metamethods.
//
// Types must match: a string is no number, and a number must fit its integer type. Nil clears a pointer, slice,
// map, interface or handle. A struct keeps the fields that the table lacks. An `any` gets nil, a bool, a float64,
// a string, the Go value of a userdata, a handle of a table, function or other userdata, or else a Value.
func (v Value) Decode(target any) error {
	pointer := reflect.ValueOf(target)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return fmt.Errorf("cannot decode into %T, which points to nothing", target)
	}
	return v.decodeInto(pointer.Elem())
}

func (v Value) decodeInto(to reflect.Value) error {
	if v.handle == nil {
		return v.decodePlain(to, 0)
	}
	defer runtime.KeepAlive(v.handle)
	s := v.handle.state
	return s.enter(func() error {
		d := decoder{State: s, budget: minBudget + repeats*int(s.vm.InUse())}
		return d.decode(v.handle.object, to, 0)
	})
}

// decodePlain decodes a value that needs no state.
//
//nolint:cyclop // A case for each kind.
func (v Value) decodePlain(to reflect.Value, depth int) error {
	f, isNumber := v.Number()
	text, isText := v.Text()
	switch kind := to.Kind(); {
	case depth > maxDepth:
		return errTooDeep
	case to.Type() == reflect.TypeFor[Value]():
		to.Set(reflect.ValueOf(v))
	case v.IsNil() && (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Interface || isOwnType(to.Type())):
		to.SetZero()
	case kind == reflect.Pointer:
		return throughPointer(to, func(inner reflect.Value) error { return v.decodePlain(inner, depth+1) })
	case kind == reflect.Interface && to.NumMethod() == 0:
		to.Set(reflect.ValueOf(v.natural()))
	case kind == reflect.Bool && v.Type() == TypeBoolean:
		to.SetBool(v.Truthy())
	case kind == reflect.String && isText:
		to.SetString(text)
	case isBytes(to.Type()) && isText:
		to.SetBytes([]byte(text))
	case isNumber && (to.CanInt() || to.CanUint() || to.CanFloat()):
		return decodeNumber(f, to)
	default:
		return mismatch(expectedFor(to), v.bits())
	}
	return nil
}

func decodeNumber(f float64, to reflect.Value) error {
	switch i := number.Truncate(f); {
	case to.CanFloat() && !to.OverflowFloat(f):
		to.SetFloat(f)
	case to.CanInt() && float64(i) == f && !to.OverflowInt(i):
		to.SetInt(i)
	case to.CanUint() && f >= 0 && f < 1<<64 && math.Trunc(f) == f && !to.OverflowUint(uint64(f)):
		to.SetUint(uint64(f))
	default:
		return fmt.Errorf("%s does not fit %v", number.Append(nil, f), to.Type())
	}
	return nil
}

// natural returns what an `any` gets for a value that is not nil.
func (v Value) natural() any {
	switch v.Type() {
	case TypeBoolean:
		return v.Truthy()
	case TypeNumber:
		return v.bits().Float()
	case TypeString:
		return v.text
	case TypeTable:
		return Table{v.handle}
	case TypeFunction:
		return Function{v.handle}
	case TypeUserdata:
		return Userdata{v.handle}
	}
	return v
}

func throughPointer(to reflect.Value, decode func(reflect.Value) error) error {
	inner := to
	if to.IsNil() {
		inner = reflect.New(to.Type().Elem())
	}
	err := decode(inner.Elem())
	if err == nil {
		to.Set(inner)
	}
	return err
}

// expectedFor names what a Go variable can take.
func expectedFor(to reflect.Value) string {
	switch kind := to.Kind(); {
	case isOwnType(to.Type()):
		return strings.ToLower(to.Type().Name())
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.String || isBytes(to.Type()):
		return "string"
	case to.CanInt() || to.CanUint() || to.CanFloat():
		return "number"
	case kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map || kind == reflect.Struct:
		return "table"
	}
	return to.Type().String()
}

// A table that is met again is copied again, so a few small ones could stand for more than Go has memory for.
// The copy may be minBudget bytes, and some repeats of the whole heap.
const (
	minBudget = 16 << 20
	repeats   = 8
)

var errTooLarge = errors.New("the copy of the value would be far larger than the Lua heap")

type decoder struct {
	*State
	budget int
}

func (d *decoder) spend(bytes int) error {
	if d.budget -= bytes; d.budget < 0 {
		return errTooLarge
	}
	return nil
}

//nolint:cyclop // A case for each kind.
func (d *decoder) decode(v heap.Value, to reflect.Value, depth int) error {
	cost := heap.ValueSize
	if v.IsString() {
		cost += v.Str().Len()
	}
	if err := d.spend(cost); err != nil {
		return err
	}
	value, isHosted := d.hostedIn(v)
	switch kind := to.Kind(); {
	case depth > maxDepth:
		return errTooDeep
	case isHosted && value != nil && reflect.TypeOf(value).AssignableTo(to.Type()):
		to.Set(reflect.ValueOf(value))
	case d.types[to.Type()] != nil && v != heap.Nil:
		return mismatch(to.Type().String(), v)
	case isOwnType(to.Type()) && to.Type() == reflect.TypeOf(d.export(v).natural()):
		to.Set(reflect.ValueOf(d.export(v).natural()))
	case kind == reflect.Pointer && v != heap.Nil:
		return throughPointer(to, func(inner reflect.Value) error { return d.decode(v, inner, depth+1) })
	case !v.IsTable() || isOwnType(to.Type()) || isBytes(to.Type()):
		return d.export(v).decodePlain(to, depth)
	case kind == reflect.Slice || kind == reflect.Array:
		return d.decodeList(v.Table(), to, depth+1)
	case kind == reflect.Map:
		return d.decodeMap(v.Table(), to, depth+1)
	case kind == reflect.Struct:
		return d.decodeStruct(v.Table(), to, depth+1)
	default:
		return d.export(v).decodePlain(to, depth)
	}
	return nil
}

// within says where in a table an error lies, unless the place would be as long as the value is deep.
func within(key any, err error) error {
	if errors.Is(err, errTooDeep) || errors.Is(err, errTooLarge) {
		return err
	}
	return fmt.Errorf("at %v: %w", key, err)
}

func (d *decoder) decodeList(t *heap.Table, to reflect.Value, depth int) error {
	n := t.Length()
	if to.Kind() == reflect.Slice {
		if err := d.spend(n * int(to.Type().Elem().Size())); err != nil {
			return err
		}
		to.Set(reflect.MakeSlice(to.Type(), n, n))
	} else if n != to.Len() {
		return fmt.Errorf("%d items expected, got %d", to.Len(), n)
	}
	for i := range n {
		if err := d.decode(t.GetInt(i+1), to.Index(i), depth); err != nil {
			return within(i+1, err)
		}
	}
	return nil
}

func (d *decoder) decodeMap(t *heap.Table, to reflect.Value, depth int) error {
	to.Set(reflect.MakeMap(to.Type()))
	for k, v, next := d.vm.Next(t, 0); k != heap.Nil; k, v, next = d.vm.Next(t, next) {
		key, value := reflect.New(to.Type().Key()).Elem(), reflect.New(to.Type().Elem()).Elem()
		err := d.decode(k, key, depth)
		if err == nil && !key.Comparable() {
			err = errors.New("the key cannot be compared in Go")
		}
		if err == nil {
			err = d.decode(v, value, depth)
		}
		if err != nil {
			return within(d.export(k), err)
		}
		to.SetMapIndex(key, value)
	}
	return nil
}

func (d *decoder) decodeStruct(t *heap.Table, to reflect.Value, depth int) error {
	for name, field := range fieldsOf(to) {
		if v := d.vm.Field(t, name); v != heap.Nil {
			if err := d.decode(v, field, depth); err != nil {
				return within(name, err)
			}
		}
	}
	return nil
}
