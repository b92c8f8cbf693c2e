package capi

import (
	"math"
	"runtime"
	"unsafe"

	"moontrace/heap"
	"moontrace/lib/format"
	"moontrace/mcode"
	"moontrace/number"
)

// varargs are the variable arguments of a call: first those in registers, and then those on the stack.
type varargs struct {
	general  []uint64
	floating [][2]uint64
	stack    heap.Ptr[uint64]
}

// varargsOf returns what follows the state and the format.
func varargsOf(r *mcode.CRegisters) *varargs {
	const fixed = 2
	count := 8
	if runtime.GOARCH == "amd64" {
		count = 6
	}
	return &varargs{r.General[fixed:count], r.Floating[:], heap.Ptr[uint64](r.Stack)}
}

// varargsAt reads a va_list, which both ABIs pass by its address.
func varargsAt(list pointer) *varargs {
	if runtime.GOARCH == "amd64" {
		l := heap.Ptr[struct {
			general, floating uint32 // Offsets in saved.
			stack             heap.Ptr[uint64]
			saved             heap.Ptr[struct {
				general  [6]uint64
				floating [8][2]uint64
			}]
		}](list).Get()
		saved := l.saved.Get()
		return &varargs{saved.general[l.general/8:], saved.floating[(uintptr(l.floating)-unsafe.Sizeof(saved.general))/16:], l.stack}
	}
	l := heap.Ptr[struct {
		stack                   heap.Ptr[uint64]
		generalEnd, floatingEnd pointer
		general, floating       int32 // Offsets from those ends.
	}](list).Get()
	return &varargs{upTo[uint64](l.generalEnd, l.general), upTo[[2]uint64](l.floatingEnd, l.floating), l.stack}
}

// upTo returns the items from a negative offset up to an address.
func upTo[T any](end pointer, offset int32) []T {
	return unsafe.Slice(heap.Ptr[T](end+pointer(offset)).Get(), uintptr(max(-offset, 0))/unsafe.Sizeof(*new(T)))
}

func (v *varargs) fromStack() uint64 {
	v.stack += 8
	return element(v.stack, -1)
}

func (v *varargs) word() (word uint64) {
	if len(v.general) == 0 {
		return v.fromStack()
	}
	word, v.general = v.general[0], v.general[1:]
	return word
}

func (v *varargs) float() (f float64) {
	if len(v.floating) == 0 {
		return math.Float64frombits(v.fromStack())
	}
	f, v.floating = math.Float64frombits(v.floating[0][0]), v.floating[1:]
	return f
}

// format follows LuaJIT, which heeds flags and widths for integers only, and ends with "?" at what it does not know.
func (v *varargs) format(source string) string {
	var out []byte
	for _, step := range format.Parse(source).Steps {
		out = v.convert(append(out, step.Literal...), step.Spec)
	}
	return string(out)
}

func (v *varargs) convert(out []byte, spec format.Spec) []byte {
	switch spec.Kind {
	case format.End:
		return out
	case format.Percent:
		return append(out, '%')
	case format.Signed:
		return spec.AppendInteger(out, uint64(int32(v.word())))
	case format.Unsigned:
		return spec.AppendInteger(out, uint64(uint32(v.word())))
	case format.Float:
		return number.Append(out, v.float())
	case format.Text, format.Quoted:
		return append(out, cString(v.word()).or("(null)")...)
	case format.Char:
		return append(out, byte(v.word()))
	case format.Pointer:
		return format.AppendPointer(out, uintptr(v.word()))
	}
	return append(out, '?')
}

func luaPushvfstring(s *state, source cString, list pointer) cString {
	return s.pushText(varargsAt(list).format(source.view()))
}

// A variadic function gets all registers after its format.

func luaPushfstring(s *state, source cString, r heap.Ptr[mcode.CRegisters]) cString {
	return s.pushText(varargsOf(r.Get()).format(source.view()))
}

func auxError(s *state, source cString, r heap.Ptr[mcode.CRegisters]) {
	s.Errorf("%s", varargsOf(r.Get()).format(source.view()))
}
