// Package irtest runs traces one instruction at a time, as the reference for tests of the passes and
// back ends. It shares no arithmetic with them.
//
// The package may import ir, and heap for the encoding of values.
package irtest

import (
	"math"

	"moontrace/heap"
	"moontrace/ir"
)

// World is all that a trace can touch. Results and operands are raw bits, with an Int zero-extended.
type World interface {
	Load(address uint64, size int) uint64
	Store(address uint64, size int, bits uint64)
	Alloc(size int64) uint64
	Barrier(object uint64, index int32)
	Probe(hash uint64, key heap.Value) uint64
	Call(callee *ir.Callee, operands []uint64) uint64
	// Leave is asked at each op that has a snapshot. True takes the exit even if the op would pass.
	Leave(snapshot *ir.Snapshot) bool
}

// Machine runs a trace. It panics when the trace breaks a precondition of an op.
type Machine struct {
	World       World
	State, Base uint64
	Params      map[ir.Location]uint64
	// Skip, unless nil, is asked before each pure op. True makes its result 0.
	Skip func(in *ir.Instr, a, b uint64) bool

	trace  *ir.Trace
	values []uint64
}

// Run executes a trace and returns the instruction at which it left: a guarding op or a Jump.
// A recording that ends with an Exit and a Repeat writes that Exit's slots and starts again.
func (m *Machine) Run(t *ir.Trace) ir.Ref {
	m.values = m.values[:0]
	loop := ir.None
	for r := ir.Ref(1); ; r++ {
		switch in := t.At(r); {
		case in.Op == ir.Loop:
			loop = r
		case in.Op == ir.Repeat:
			r = m.repeat(loop)
		case in.Op == ir.Exit && int(r) < len(t.Code)-1 && !m.World.Leave(&t.Snapshots[in.Snapshot]):
			m.trace = t
			m.Restore(r)
			r = ir.None
		case !m.Step(t, r):
			return r
		}
	}
}

// repeat moves the Phis and returns the last instruction before the body.
func (m *Machine) repeat(loop ir.Ref) ir.Ref {
	var next []uint64
	for _, in := range m.trace.Code[loop+1:] {
		if in.Op != ir.Phi && in.Op != ir.Nop {
			break
		}
		next = append(next, m.Result(in.B))
	}
	return loop + ir.Ref(copy(m.values[loop+1:], next))
}

// Step executes one instruction other than Loop and Repeat, and reports whether the trace goes on.
func (m *Machine) Step(t *ir.Trace, r ir.Ref) bool {
	m.trace = t
	m.values = append(m.values, make([]uint64, max(len(t.Code)-len(m.values), 0))...)
	in := t.At(r)
	if in.Sunk || in.Op <= ir.Base {
		return true
	}
	if in.Op.Is(ir.Ends) || in.Op.Is(ir.Guards) && m.World.Leave(&t.Snapshots[in.Snapshot]) {
		return false
	}
	result, ok := m.execute(in, m.Result(in.A), m.Result(in.B), m.Result(in.C))
	m.values[r] = Fit(in.Type, result)
	return ok
}

// Result returns the bits that an instruction last gave.
func (m *Machine) Result(r ir.Ref) uint64 {
	switch in := m.trace.At(r); in.Op {
	case ir.Nop:
		return 0
	case ir.Const:
		return Fit(in.Type, uint64(in.K))
	case ir.State:
		return m.State
	case ir.Base:
		return m.Base
	}
	return m.values[r]
}

// Restore does the work of the exit at which Run stopped: it builds the sunk objects and writes the
// slots. It returns the open upvalues by slot.
func (m *Machine) Restore(exit ir.Ref) (upvalues map[ir.Slot]uint64) {
	t := m.trace
	snapshot := &t.Snapshots[t.At(exit).Snapshot]
	built := map[ir.Ref]bool{}
	var value func(ir.Ref) uint64
	value = func(r ir.Ref) uint64 {
		if in := t.At(r); in.Sunk && !built[r] {
			built[r] = true
			m.values[r], _ = m.execute(in, value(in.A), value(in.B), value(in.C))
		}
		return m.Result(r)
	}
	for _, store := range snapshot.Stores {
		value(store)
	}
	upvalues = map[ir.Slot]uint64{}
	for _, entry := range snapshot.Entries {
		if bits := value(entry.Ref); entry.Upvalue {
			upvalues[entry.Slot] = bits
		} else {
			m.World.Store(m.Base+uint64(entry.Slot)*heap.ValueSize, heap.ValueSize, Box(t.At(entry.Ref).Type, bits))
		}
	}
	return upvalues
}

func (m *Machine) execute(in *ir.Instr, a, b, c uint64) (result uint64, ok bool) {
	switch in.Op {
	case ir.Param:
		result = m.Params[ir.Location(in.K)]
	case ir.Phi:
		result = a
	case ir.Poll, ir.Args:
	case ir.Load:
		result = m.load(in, m.address(in, a, b))
	case ir.Store:
		if in.Access.Width == ir.Float32 {
			c = uint64(math.Float32bits(float32(math.Float64frombits(c))))
		}
		m.World.Store(m.address(in, a, b), in.Access.Width.Size(m.trace.At(in.C).Type), c)
	case ir.Alloc:
		result = m.World.Alloc(in.K)
	case ir.Barrier:
		if in.B == ir.None {
			b = math.MaxUint32
		}
		m.World.Barrier(a, int32(b))
	case ir.Probe:
		result = m.World.Probe(a, heap.Value(b))
	case ir.Call:
		result = m.World.Call(m.trace.Callees[in.K], m.operands(nil, in.A, in.B, in.C))
	case ir.CallIf:
		if c != 0 {
			m.World.Call(m.trace.Callees[in.K], m.operands(nil, in.A, in.B))
		}
	default:
		if m.Skip == nil || !m.Skip(in, a, b) {
			return Compute(in, m.trace.At(in.A).Type, a, b, c)
		}
	}
	return result, true
}

func (m *Machine) address(in *ir.Instr, base, index uint64) uint64 {
	require(m.trace.At(in.B).Type != ir.Int || int32(index) >= 0, "an index that is not negative")
	return base + index<<in.Access.Scale + uint64(in.K)
}

func (m *Machine) load(in *ir.Instr, address uint64) uint64 {
	bits := m.World.Load(address, in.Access.Width.Size(in.Type))
	switch in.Access.Width {
	case ir.Signed8:
		return uint64(int8(bits))
	case ir.Signed16:
		return uint64(int16(bits))
	case ir.Float32:
		return math.Float64bits(float64(math.Float32frombits(uint32(bits))))
	}
	return bits
}

func (m *Machine) operands(list []uint64, refs ...ir.Ref) []uint64 {
	for _, r := range refs {
		if in := m.trace.At(r); in.Op == ir.Args {
			list = m.operands(list, in.A, in.B)
		} else if r != ir.None {
			list = append(list, m.Result(r))
		}
	}
	return list
}
