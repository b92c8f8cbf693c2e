package trace

import (
	"moontrace/heap"
	"moontrace/ir"
)

// Change is a change to a fact that traces may have assumed.
type Change struct {
	Object heap.Address
	// Fact is a string key, true for the count of a prototype's closures, or false for a table's not being watched.
	Fact heap.Value
	// Whole says that the change is instead to a metatable, an upvalue, an environment or a prototype's life.
	Whole bool
	// Current says that traces are being revoked for it right now. Otherwise the object may be gone.
	Current bool
}

// IsSecondMetatable reports whether the change is that a class has turned out to have more than one metatable.
func (c Change) IsSecondMetatable() bool { return !c.Whole && c.Fact == soleMetatable }

// FrameOffset returns how many slots the running frame is above the trace's Base.
func (r *Recorder) FrameOffset() int { return r.base }

// FieldKey returns the Key of the accesses to a table's field.
func FieldKey(name heap.Value) uint16 { return namedField(name, 0).access.Key }

// MemberName names the member of the VM or of an object that a load or store accesses, or returns "".
// Members of different objects that look the same to the optimizer are told apart by the type of the base.
func MemberName(in *ir.Instr, base *ir.Instr) string {
	type named struct {
		name string
		field
	}
	members := []named{{"open", threadOpen}, {"place", upvaluePlace}, {"next", upvalueNext}, {"value", nodeValue}, {"key", nodeKey}}
	switch {
	case base.Op == ir.State:
		members = []named{
			{"base", vmBase}, {"results", vmResults}, {"limit", vmLimit}, {"thread", vmThread}, {"bytes", vmBytes},
			{"lookups", vmLookups}, {"pending", vmPending},
		}
	case base.Type == ir.String:
		members = []named{{"length", stringLength}, {"data", stringData}}
	case base.Type == ir.Function:
		members = []named{{"builtin", functionBuiltin}, {"entry", functionEntry}, {"proto", functionProto}, {"env", functionEnv}}
	case base.Type == ir.Table || in.Access.Class >= ir.ClassHeader && in.Access.Class <= ir.ClassMeta:
		members = []named{
			{"room", tableFieldRoom}, {"shape", tableShape}, {"meta", tableMeta}, {"array", tableArray}, {"size", tableArraySize},
			{"border", tableBorder}, {"fields", tableFields}, {"hash", tableHash},
		}
	}
	for _, m := range members {
		if m.access.Class == in.Access.Class && m.access.Key == in.Access.Key {
			return m.name
		}
	}
	return ""
}
