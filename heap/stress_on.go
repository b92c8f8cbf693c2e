//go:build stress

package heap

// stress makes every safepoint that follows an allocation collect, poisons freed memory, and verifies the heap.
const stress = true
