package ir

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Verify reports the first way in which a trace breaks the rules of the IR. It also accepts a
// recording whose loop is not yet peeled, which ends with an Exit and then a Repeat.
func Verify(t *Trace) error {
	if len(t.Code) < 2 || t.Code[0].Op != Nop {
		return errors.New("ir: a trace needs a Nop first and an end last")
	}
	if max(len(t.Code), len(t.Snapshots)) > math.MaxUint16 {
		return errors.New("ir: the trace is too long")
	}
	v := verifier{Trace: t}
	for i := range t.Code {
		if t.Code[i].Op >= OpCount || t.Code[i].Type >= TypeCount {
			return fmt.Errorf("ir: %04d: unknown op or type", i)
		}
	}
	for i := range t.Code {
		v.at = Ref(i)
		in := &t.Code[i]
		for _, check := range [...]func(*Instr) string{v.operands, v.place, v.types, v.sinking, v.snapshot} {
			if problem := check(in); problem != "" {
				return fmt.Errorf("ir: %04d %s: %s", i, in.Op, problem)
			}
		}
	}
	return nil
}

// A verifier's checks each return what is wrong with an instruction, or "".
type verifier struct {
	*Trace
	at       Ref
	previous Op // The last op so far that has a position.
	looped   bool
}

func unless(ok bool, problem string) string {
	if ok {
		return ""
	}
	return problem
}

// available reports whether r has a result at the current instruction.
func (v *verifier) available(r Ref) bool {
	if int(r) >= len(v.Code) || v.Code[r].Op == Nop {
		return false
	}
	return r < v.at || v.Code[r].Op <= Base
}

func (v *verifier) operands(in *Instr) string {
	for i, r := range [...]Ref{in.A, in.B, in.C} {
		switch {
		case r == None:
		case i >= in.Op.Operands():
			return "too many operands"
		case in.Op == Phi && i == 1 && int(r) < len(v.Code):
		case !v.available(r):
			return fmt.Sprintf("operand %04d does not precede it", r)
		case v.Code[r].Op == Args:
			if (in.Op != Call || i != 2) && (in.Op != Args || i != 1) {
				return "misplaced argument list"
			}
		case v.Code[r].Type == Void:
			return fmt.Sprintf("operand %04d has no result", r)
		}
	}
	return ""
}

func (v *verifier) place(in *Instr) string {
	remaining := len(v.Code) - 1 - int(v.at)
	if remaining == 0 && !in.Op.Is(Ends) {
		return "the trace has no end"
	}
	if in.Op <= Base {
		return ""
	}
	previous := v.previous
	v.previous = in.Op
	switch in.Op {
	case Param:
		return unless(previous == Nop || previous == Param, "follows a computation")
	case Loop:
		second := v.looped
		v.looped = true
		return unless(!second && v.Code[len(v.Code)-1].Op == Repeat, "needs a Repeat of its own")
	case Phi:
		if previous != Loop && previous != Phi {
			return "does not follow the Loop"
		}
		return unless(v.Code[in.A].Op != Phi, "enters with another Phi")
	case Repeat:
		if v.looped == (previous == Exit) {
			return "needs either a Loop or a closing Exit"
		}
	case Exit:
		if remaining == 1 && v.Code[v.at+1].Op == Repeat {
			return ""
		}
	}
	return unless(remaining == 0 || !in.Op.Is(Ends), "is not last")
}

func isAddress(t Type) bool { return t >= Word }
func isInteger(t Type) bool { return t == Int || t == Word }
func isBoxable(t Type) bool { return t == Float || t == Int || t.IsObject() }

// alike reports whether two types are one in arithmetic and comparisons.
func alike(t, u Type) bool { return t != Void && t == u || isAddress(t) && isAddress(u) }

func (v *verifier) types(in *Instr) string {
	t, a, b, c := in.Type, v.Code[in.A].Type, v.Code[in.B].Type, v.Code[in.C].Type
	binary := alike(t, a) && alike(t, b)
	var ok bool
	switch in.Op {
	case Nop, Loop, Poll, Repeat, Exit:
		ok = t == Void
	case Const:
		ok = t != Void && (t != Int || in.K == int64(int32(in.K)))
	case State, Base:
		ok = t == Word
	case Param:
		ok = t != Void
	case Phi:
		ok = t != Void && t == a && t == b
	case Add, Sub, Mul, Div, Min, Max:
		ok = binary && t != Value
	case Mod, AddChecked, SubChecked, MulChecked:
		ok = binary && t == Int
	case Neg, Abs:
		ok = t == a && (t == Float || isInteger(t))
	case Sqrt, Floor, Ceil, Trunc:
		ok = t == Float && a == Float
	case And, Or, Xor:
		ok = binary && t != Float
	case Not, ByteSwap:
		ok = isInteger(t) && alike(t, a)
	case Shl, Shr, Sar, Rol, Ror:
		ok = isInteger(t) && alike(t, a) && b == Int
	case ToFloat:
		ok = t == Float && isInteger(a)
	case ToInt, ToBit:
		ok = t == Int && a == Float
	case Truncate:
		ok = isInteger(t) && a == Float
	case SignExtend, ZeroExtend:
		ok = a == Int && (t == Word || t == Value && in.Op == ZeroExtend)
	case Narrow:
		ok = t == Int && (isAddress(a) || a == Value)
	case Bits:
		ok = t != Void && t != Int && a != Void && a != Int
	case Box:
		ok = t == Value && isBoxable(a)
	case Unbox, Cast:
		ok = a == Value && isBoxable(t) && (in.Op == Unbox || t != Int)
	case Guard, Test:
		ok = alike(a, b) && in.Cond < CondCount && (a != Float || in.Cond < AnyBit) &&
			(in.Op == Guard && t == Void || in.Op == Test && t == Int)
	case Select:
		ok = binary && c == Int
	case Load:
		ok = validAccess(in, a, b, t)
	case Store:
		ok = t == Void && validAccess(in, a, b, c)
	case Alloc:
		ok = isAddress(t) && in.K > 0
	case Barrier:
		ok = t == Void && isAddress(a) && (b == Void || b == Int)
	case Probe:
		ok = t == Word && isAddress(a) && b == Value
	case Call, CallIf:
		if in.K < 0 || in.K >= int64(len(v.Callees)) {
			return "unknown callee"
		}
		ok = in.Op == Call || t == Void && c == Int
	case Args:
		ok = in.A != None && in.B != None
	case Jump:
		ok = t == Void && isAddress(a) && b == Word
	}
	if ok {
		return ""
	}
	return fmt.Sprintf("wrong types: %q from %q, %q, %q", t, a, b, c)
}

func validAccess(in *Instr, base, index, content Type) bool {
	access := in.Access
	if !isAddress(base) || index != Void && !isInteger(index) || access.Scale > 3 || access.Class >= ClassCount {
		return false
	}
	switch access.Width {
	case Natural:
		return content != Void
	case Float32:
		return content == Float
	}
	return content == Int && access.Width < Float32
}

func (v *verifier) sinking(in *Instr) string {
	if !in.Sunk {
		return unless(!v.Code[in.A].Sunk && !v.Code[in.B].Sunk && !v.Code[in.C].Sunk, "uses a sunk instruction")
	}
	switch in.Op {
	case Alloc, Box, ToFloat, ZeroExtend:
		return ""
	case Add:
		return unless(v.Code[in.B].Op == Const, "is sunk but adds no constant")
	case Store:
		return unless(v.Code[in.A].Sunk && in.B == None, "is sunk but fills no sunk object")
	}
	return "cannot be sunk"
}

func (v *verifier) snapshot(in *Instr) string {
	if !in.Op.Is(Guards) {
		return ""
	}
	if int(in.Snapshot) >= len(v.Snapshots) {
		return "unknown snapshot"
	}
	snapshot := &v.Snapshots[in.Snapshot]
	for i, entry := range snapshot.Entries {
		if !v.available(entry.Ref) {
			return fmt.Sprintf("slot %d of its snapshot is not yet computed", entry.Slot)
		}
		t := v.Code[entry.Ref].Type
		if entry.Upvalue && !isAddress(t) || !entry.Upvalue && t != Value && !isBoxable(t) {
			return fmt.Sprintf("slot %d of its snapshot has type %q", entry.Slot, t)
		}
		for _, earlier := range snapshot.Entries[:i] {
			if earlier.Slot == entry.Slot && earlier.Upvalue == entry.Upvalue {
				return fmt.Sprintf("its snapshot has slot %d twice", entry.Slot)
			}
		}
	}
	if in.Op == Exit && int(v.at) < len(v.Code)-1 {
		if snapshot.Resume.Base != 0 || slices.ContainsFunc(snapshot.Entries, func(e Entry) bool { return e.Upvalue }) {
			return "closes a loop in another frame or with an open upvalue"
		}
	}
	last := None
	for _, store := range snapshot.Stores {
		if store <= last || store >= v.at || v.Code[store].Op != Store || !v.Code[store].Sunk {
			return fmt.Sprintf("its snapshot lists %04d, which is not the next sunk store", store)
		}
		last = store
	}
	return ""
}
