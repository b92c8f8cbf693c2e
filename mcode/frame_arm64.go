package mcode

// Where a profiler finds the state of native code.
const (
	// BaseRegister holds the Lua stack base.
	BaseRegister = 25
	// UpcallBaseOffset leads from Enter's frame pointer, during an upcall, to the base. The next word is where
	// native code goes on.
	UpcallBaseOffset = upcallSpillSize + 16
)
