package lib

import (
	"math"
	"slices"
	"strings"

	"moontrace/heap"
	"moontrace/interp"
)

func tableSort(vm *interp.VM) int {
	t, order := vm.CheckTable(1), vm.Arg(2)
	n := t.Length()
	if order != heap.Nil {
		vm.CheckFunction(2)
	} else if items := arrayItems(t, 1, n); items != nil {
		if sortNumbers(items) {
			return 0
		}
		if sortStrings(items) {
			vm.RememberRange(t, 1, n)
			return 0
		}
	}
	s := sorter{vm, t, order}
	s.sort(1, n)
	return 0
}

// sortNumbers sorts the items if all are numbers, and no two are equal but distinct. Then any method gives the same result.
func sortNumbers(items []heap.Value) bool {
	const sign = 1 << 63
	if slices.ContainsFunc(items, func(v heap.Value) bool { return math.IsNaN(v.Float()) || v == sign }) {
		return false
	}
	// With the sign flipped, and for negative numbers all other bits too, floats order as unsigned integers.
	for i, v := range items {
		items[i] = v ^ (heap.Value(int64(v)>>63) | sign)
	}
	slices.Sort(items)
	for i, v := range items {
		items[i] = v ^ (heap.Value(int64(^v)>>63) | sign)
	}
	return true
}

// sortStrings sorts the items if all are strings.
func sortStrings(items []heap.Value) bool {
	if slices.ContainsFunc(items, func(v heap.Value) bool { return !v.IsString() }) {
		return false
	}
	slices.SortFunc(items, func(a, b heap.Value) int { return strings.Compare(a.Str().View(), b.Str().View()) })
	return true
}

// sorter is Sedgewick's median-of-three quicksort. It compares the same pairs in the same order as
// Lua 5.1 and LuaJIT, since programs come to depend on where equal items end up. The order function may
// do anything to the table, so no item but the pivot, which is on the stack, is held across a comparison.
type sorter struct {
	vm    *interp.VM
	table *heap.Table
	order heap.Value
}

func (s *sorter) less(a, b heap.Value) bool {
	if s.order == heap.Nil {
		return s.vm.Less(a, b)
	}
	return s.vm.Call1(s.order, a, b).Truthy()
}

func (s *sorter) swap(i, j int) {
	a, b := s.table.GetInt(i), s.table.GetInt(j)
	s.vm.SetInt(s.table, i, b)
	s.vm.SetInt(s.table, j, a)
}

// arrange swaps two items if the later is less than the earlier, and reports whether it did.
func (s *sorter) arrange(earlier, later int) bool {
	misplaced := s.less(s.table.GetInt(later), s.table.GetInt(earlier))
	if misplaced {
		s.swap(earlier, later)
	}
	return misplaced
}

// sort recurses into the smaller part only, which bounds its depth by the logarithm of the length.
func (s *sorter) sort(low, high int) {
	for low < high {
		middle := (low + high) / 2
		s.arrange(low, high)
		if middle > low && !s.arrange(low, middle) {
			s.arrange(middle, high)
		}
		if high-low <= 2 {
			return
		}
		if split := s.partition(low, middle, high); split-low < high-split {
			s.sort(low, split-1)
			low = split + 1
		} else {
			s.sort(split+1, high)
			high = split - 1
		}
	}
}

// partition divides the items between two sentinels around the middle one, and returns where that ends up.
func (s *sorter) partition(low, middle, high int) int {
	pivot, parked := s.table.GetInt(middle), high-1
	s.vm.Push(pivot)
	s.vm.Poll()
	s.swap(middle, parked)
	for left, right := low+1, parked-1; ; left, right = left+1, right-1 {
		for ; s.less(s.table.GetInt(left), pivot); left++ {
			s.checkSentinel(left < high)
		}
		for ; s.less(pivot, s.table.GetInt(right)); right-- {
			s.checkSentinel(right > low)
		}
		if right < left {
			s.swap(parked, left)
			s.vm.Pop(1)
			return left
		}
		s.swap(left, right)
	}
}

func (s *sorter) checkSentinel(holds bool) {
	if !holds {
		s.vm.Errorf("invalid order function for sorting")
	}
}
