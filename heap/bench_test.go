package heap

import (
	"runtime"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func (h *testHeap) tree(depth int) Value {
	t := h.NewTable(2, 0)
	if depth > 0 {
		*t.Array.At(1), *t.Array.At(2) = h.tree(depth-1), h.tree(depth-1)
	}
	return t.Value()
}

func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now)
	return time.Duration(now.Nano())
}

// measure runs an operation with a safepoint after it. It reports processor time, which other processes disturb less.
func (h *testHeap) measure(b *testing.B, operation func(i int)) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var collecting, longest time.Duration
	start, majors := threadTime(), h.Stats.Majors
	for i := 0; b.Loop(); i++ {
		if operation(i); h.Pending != 0 {
			before := threadTime()
			h.Step()
			pause := threadTime() - before
			collecting, longest = collecting+pause, max(longest, pause)
		}
	}
	b.ReportMetric(float64(threadTime()-start)/float64(b.N), "ns/op")
	b.ReportMetric(float64(collecting)/float64(b.N), "gc-ns/op")
	b.ReportMetric(longest.Seconds()*1e3, "longest-ms")
	b.ReportMetric(float64(h.Stats.Majors-majors), "majors")
}

func BenchmarkShortLivedTrees(b *testing.B) {
	h := newTestHeap(b)
	h.measure(b, func(int) { h.roots = append(h.roots[:0], h.tree(9)) })
}

func BenchmarkPromotedTrees(b *testing.B) {
	h := newTestHeap(b)
	ring := h.rootTable()
	h.measure(b, func(i int) { h.SetInt(ring, i%256, h.tree(9)) })
}

// BenchmarkChurn replaces random records among 200 MB of them.
func BenchmarkChurn(b *testing.B) {
	const size = 1_400_000
	h := newTestHeap(b)
	live, at := h.rootTable(), 1
	store := func(i int) {
		record := h.NewTable(2, 0)
		*record.Array.At(1) = h.NewTable(1, 0).Value()
		h.SetInt(live, i, record.Value())
	}
	for i := range size {
		store(i)
		h.safepoint()
	}
	h.measure(b, func(int) {
		at = at * 16807 % 2147483647
		store(at % size)
	})
}

func BenchmarkStrings(b *testing.B) {
	for _, test := range []struct {
		name           string
		distinct, kept int
	}{{"old", 1 << 10, 1 << 10}, {"new", 1 << 40, 0}, {"kept", 1 << 40, 1 << 20}} {
		b.Run(test.name, func(b *testing.B) {
			h := newTestHeap(b)
			ring, text := h.rootTable(), make([]byte, 32)
			h.measure(b, func(i int) {
				s := h.NewStringBytes(strconv.AppendInt(text[:4], int64(i&(test.distinct-1)), 16))
				if test.kept > 0 {
					h.SetInt(ring, i&(test.kept-1), s.Value())
				}
			})
		})
	}
}
