package heap

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestStringsAgainstModel(t *testing.T) {
	h, random := newTestHeap(t), rand.New(rand.NewPCG(3, 3))
	texts := make([]string, 200)
	for range texts {
		h.roots = append(h.roots, h.Empty)
	}
	someText := func() string {
		text := make([]byte, random.IntN(1+random.IntN(60)))
		for i := range text {
			text[i] = "a\x00"[random.IntN(8)/7]
		}
		return string(text)
	}
	for step := range 100_000 {
		i, j := random.IntN(len(texts)), random.IntN(len(texts))
		a, b := h.roots[i].Str(), h.roots[j].Str()
		s, want := a, texts[i]
		switch more := someText(); random.IntN(7) {
		case 0:
			s, want = h.NewString(more), more
		case 1:
			if len(want) < 20_000 {
				s, want = h.Concat2(a, b), want+texts[j]
			}
		case 2, 3:
			s, want, j = h.Concat(a, more, "", "z"), want+more+"z", []int{i, j}[random.IntN(2)]
		case 4:
			from := random.IntN(len(want) + 1)
			to := from + random.IntN(len(want)-from+1)
			s, want = h.Sub(a, from, to), want[from:to]
		case 5:
			copy(h.BeginString(len(more)), more)
			s, want = h.EndString(), more
		default:
			expect(t, "text for C", string(bytesAt(h.CString(a), uintptr(a.Len()+1))), want+"\x00")
		}
		expect(t, "text", s.View(), want)
		expect(t, "operand", a.View(), texts[i])
		expect(t, "equality", RawEqual(s.Value(), b.Value()), want == b.View())
		expect(t, "interned", h.Interned(s), h.Interned(h.NewString(want)))
		h.roots[j], texts[j] = s.Value(), want
		if step%300 == 0 {
			h.Advance(4)
			h.verify(&h.minor)
		}
	}
}

func TestAppendingAllocatesLinearly(t *testing.T) {
	h := newTestHeap(t)
	s := h.Empty.Str()
	for range 50_000 {
		s = h.Concat(s, "0123456789")
	}
	expect(t, "text", s.View() == strings.Repeat("0123456789", 50_000), true)
	if h.InUse() > 12*uintptr(s.Len()) {
		t.Errorf("%d bytes were allocated for a string of %d", h.InUse(), s.Len())
	}
}

func TestInterningReadsNoFurtherThanThePage(t *testing.T) {
	h, size := newTestHeap(t), systemPageSize()
	start := mapMemory(2 * size)
	unmapMemory(start+Address(size), size)
	defer unmapMemory(start, size)
	page := bytesAt(start, size)
	for i := range page {
		page[i] = byte(i)
	}
	for n := range MaxShortString + 1 {
		for gap := range 18 {
			text := page[len(page)-gap-n : len(page)-gap]
			expect(t, "string", h.NewStringBytes(text), h.NewString(string(text)))
		}
	}
}
