package buffer

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"moontrace/heap"
)

func newHeap(t *testing.T) *heap.Heap {
	t.Helper()
	h := new(heap.Heap)
	h.Init(heap.Hooks{})
	t.Cleanup(h.Close)
	return h
}

func TestBufferIsAQueue(t *testing.T) {
	h := newHeap(t)
	rapid.Check(t, func(t *rapid.T) {
		b, model := In(New(h, Dictionaries{})), ""
		texts := rapid.StringN(0, 60, -1)
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				text := texts.Draw(t, "text")
				b.WriteString(h, text)
				model += text
			},
			"skip": func(t *rapid.T) {
				n := rapid.IntRange(0, 100).Draw(t, "n")
				b.Skip(n)
				model = model[min(n, len(model)):]
			},
			"borrow": func(t *rapid.T) {
				model = texts.Draw(t, "text")
				s := h.NewString(model)
				b.Borrow(h, s.Value(), s.Data, s.Len())
			},
			"": func(t *rapid.T) {
				if b.View() != model {
					t.Fatalf("got %q, want %q", b.View(), model)
				}
			},
		})
	})
}

func TestDecodeRefuses(t *testing.T) {
	h := newHeap(t)
	for input, want := range map[string]error{
		"":                         ErrTruncated,
		"\x25abc":                  ErrTruncated,
		"\x0c\xff\xff\xff\xff\x07": ErrTruncated,
		"\x09\xff\xff\xff\xff\xff": ErrTruncated,
		"\x09\x01\x00\x01":         ErrNilKey,
		"\x09\x01\x07\xff\xff\xff\xff\xff\xff\xff\xff\x01": ErrNaNKey,
		"\x09\x02\x02\x01\x02\x01":                         ErrDuplicateKey,
		strings.Repeat("\x0c\x02", 101) + "\x01":           ErrTooDeep,
	} {
		if _, _, err := Decode(h, nil, input, Dictionaries{}); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", input, err, want)
		}
	}
}

// FuzzDecode checks that whatever decodes can be encoded, and decodes again.
func FuzzDecode(f *testing.F) {
	f.Add("\x0d\x03\x01\x06\x01\x00\x00\x00\x21a\x21k\x08")
	f.Add("\x0e\x00\x09\x01\x0f\x00\x04\x01\x02\x03\x04")
	f.Fuzz(func(t *testing.T, input string) {
		h := newHeap(t)
		d := Dictionaries{Keys: h.NewTable(1, 0), Metatables: h.NewTable(1, 0)}
		h.SetInt(d.Keys, 1, h.Str("key"))
		h.SetInt(d.Metatables, 1, d.Keys.Value())
		if err := errors.Join(Index(h, d.Keys, heap.TypeString), Index(h, d.Metatables, heap.TypeTable)); err != nil {
			t.Fatal(err)
		}
		v, _, err := Decode(h, nil, input, d)
		if err != nil {
			return
		}
		encoded, err := Encode(h, nil, nil, v, d)
		if err != nil {
			t.Fatal(err)
		}
		again, length, err := Decode(h, nil, string(encoded), d)
		if err != nil || length != len(encoded) || again.Type() != v.Type() || v.IsString() && !heap.RawEqual(v, again) {
			t.Errorf("%q became %q, of which %d bytes decode: %v", input, encoded, length, err)
		}
	})
}
