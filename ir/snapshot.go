package ir

// SnapshotID is an index into Trace.Snapshots.
type SnapshotID uint16

// Snapshot says how to rebuild the interpreter's state when a guard fails. Guards may share one.
type Snapshot struct {
	Resume Resume
	// Entries lists the stack slots whose memory is out of date. Frames are slots like any others.
	Entries []Entry
	// Top is the slot from which on all that is not listed is dead, so that a loop need not keep it.
	// Zero says nothing.
	Top Slot
	// Stores lists, in order, the sunk stores that fill the sunk objects which the entries reach.
	Stores []Ref
}

// Resume is the place where the interpreter goes on. Passes and back ends only copy it.
type Resume struct {
	PC      uintptr // The address of an interpreter instruction.
	Base    Slot    // The base of the running frame.
	Results int16   // The count of a pending multiple result.
	Reason  Reason
	// Guess is for a Speculation. In a Branch, GuessCount marks the test of a loop that starts the trace: an
	// index that goes up by an invariant step of at most 2^29, and a limit below 2^30.
	Guess Guess
}

// Reason tells the JIT what kind of exit a snapshot serves.
type Reason uint8

// The reasons.
const (
	// Speculation is a failed guess at a type, shape, range or callee. The instruction runs again.
	Speculation Reason = iota
	// Branch goes on at the other arm of a branch.
	Branch
	// Safepoint wants service from the interpreter. It never gets a side trace.
	Safepoint
	// Handover follows a call that left the whole state in the VM. Nothing is restored.
	Handover
)

// Guess tells which of an instruction's speculations has failed.
type Guess uint8

// The guesses.
const (
	GuessValue  Guess = iota // A type, a range, or which part of a table has a key.
	GuessShape               // The string keys of a table.
	GuessClass               // A metatable, or the table that it leads to.
	GuessCallee              // The function that is called.
	GuessCount               // The number of arguments or results.
	Guesses
)

// Slot is the index of a Lua stack slot from Base. Those of the callers' frames are negative.
type Slot int16

// Entry is one item of a snapshot.
type Entry struct {
	Slot Slot
	// Ref is the slot's content, of any type that Box takes, or a Value.
	Ref Ref
	// Upvalue says that Ref is instead an open upvalue for the slot, not yet known to its thread.
	Upvalue bool
}

// Needs calls visit for each value that must be in a register or spill slot for the snapshot to be
// restored. It looks through sunk instructions and skips constants, State and Base. A value may come twice.
func (t *Trace) Needs(snapshot *Snapshot, visit func(Ref)) {
	for _, entry := range snapshot.Entries {
		t.needs(entry.Ref, visit)
	}
	for _, store := range snapshot.Stores {
		t.needs(t.Code[store].C, visit)
	}
}

func (t *Trace) needs(r Ref, visit func(Ref)) {
	switch in := &t.Code[r]; {
	case in.Op <= Base:
	case in.Sunk:
		t.needs(in.A, visit)
	default:
		visit(r)
	}
}
