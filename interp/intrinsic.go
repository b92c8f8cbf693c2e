package interp

// Intrinsic names a builtin's behaviour, for the interpreter's shortcuts and the recorder's rules.
type Intrinsic uint8

// The intrinsics. Each does what the Lua function of that name does, unless a comment says more.
const (
	NoIntrinsic Intrinsic = iota

	PCall
	XPCall
	Resume
	Wrapped // What coroutine.wrap returns. It captures the thread.
	Yield

	Assert
	Type
	Select
	Unpack
	Next
	Pairs      // Captures the function next.
	IPairs     // Captures the function whose intrinsic is IPairsStep.
	IPairsStep // The iterator of ipairs.
	GetMetatable
	RawMetatable // debug.getmetatable.
	SetMetatable
	RawGet
	RawSet
	RawEqual
	RawLen
	ToNumberFunction
	ToStringFunction

	CoroutineStatus

	MathAbs
	MathFloor
	MathCeil
	MathSqrt
	MathMin
	MathMax
	MathLibm   // Calls the MathFunction that has the row's name. For math.log, only with one argument.
	MathScale  // Direct is a func(*VM, float64) float64 that multiplies by a constant.
	MathBinary // Direct is a pure func(*VM, float64, float64) float64.
	MathRandom // Direct is a func(*VM) that fills VM.Random.

	BitToBit
	BitNot
	BitSwap
	BitAnd
	BitOr
	BitXor
	BitShiftLeft
	BitShiftRight
	BitShiftArithmetic
	BitRotateLeft
	BitRotateRight

	StringLen
	StringByte
	StringChar
	StringSub
	StringMap // Direct is a pure func(*VM, *heap.String) *heap.String that keeps the length.
	// The Direct function of a search leaves the results in VM.Scratch, and returns their number or Refused. That of
	// the first three is func(vm *VM, subject, pattern *heap.String, start, plain int32) int32.
	StringFind // Its two positions are Counts.
	StringMatch
	StringGSub
	GMatchStep // Direct is func(*VM, *heap.Function) int32.

	TableInsert
	TableRemove
	TableNew
	TableGetN
	TableMove

	// These capture the metatable of buffers.
	BufferPut
	BufferReset
	BufferLength
	BufferSkip
	BufferGet

	// Leaf marks a builtin with no rule that never writes to a table, userdata or upvalue that existed before
	// it ran, except by running Lua code. Compiled code keeps what it has loaded across such a call.
	Leaf

	IntrinsicCount
)

// Refused says that a Direct function has done nothing, and that its builtin must run.
const Refused = -1
