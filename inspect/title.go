package inspect

import (
	"fmt"

	"moontrace/bytecode"
	"moontrace/interp"
)

// titles has the names that functions were given where they were defined.
type titles map[*bytecode.Prototype]string

// title names the function of a place so that no other has the same name: "parse (json.lua:12)".
func (in *Inspector) title(known titles, p place) string {
	switch {
	case p.proto == nil:
		return in.builtinName(p.builtin)
	case p.proto.Parent() == nil:
		return "main chunk (" + fileOf(p.proto.Source, false) + ")"
	}
	if _, ok := known[p.proto.Prototype]; !ok {
		known.learn(p.proto.Parent())
	}
	return fmt.Sprintf("%s (%s:%d)", known[p.proto.Prototype], fileOf(p.proto.Source, false), p.proto.FirstLine)
}

// learn names the children of a function by what it assigns their closures to.
func (t titles) learn(parent *interp.Proto) {
	for child := range parent.Children {
		t[child.Prototype] = "function"
	}
	for pc, ins := range parent.Code[:len(parent.Code)-1] {
		if ins.Op() != bytecode.FNEW {
			continue
		}
		child, next := parent.Constants[ins.D()].Child, parent.Code[pc+1]
		switch name, isLocal := parent.LocalName(pc+1, ins.A()); {
		case isLocal:
			t[child] = name
		case next.Op() == bytecode.USETV && next.D() == ins.A() && parent.UpvalueName(next.A()) != "":
			t[child] = parent.UpvalueName(next.A())
		case next.A() != ins.A():
		case next.Op() == bytecode.GSET:
			t[child] = parent.Constants[next.D()].String
		case next.Op() == bytecode.TSETS:
			t[child] = parent.Constants[next.C()].String
			if _, owner := parent.SlotName(pc, next.B()); owner != "" {
				t[child] = owner + "." + t[child]
			}
		}
	}
}
