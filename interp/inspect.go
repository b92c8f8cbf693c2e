package interp

import (
	"moontrace/bytecode"
	"moontrace/heap"
)

// Protos yields the prototypes that have code, in no order.
func (vm *VM) Protos(yield func(*Proto) bool) {
	for _, p := range vm.protos {
		if !yield(p) {
			return
		}
	}
}

// Parent returns the prototype that p is nested in, or nil for a chunk.
func (p *Proto) Parent() *Proto { return p.parent }

// At returns an instruction of the fixed code by its position, or nil.
func (f *FixedCode) At(i int) *Instr {
	if all := f.all(); i >= 0 && i < len(all) {
		return &all[i]
	}
	return nil
}

// ConstantValue returns a new value for a constant that is no function.
func (vm *VM) ConstantValue(c *bytecode.Constant) heap.Value {
	switch c.Kind {
	case bytecode.ConstantString:
		return vm.Str(c.String)
	case bytecode.ConstantTemplate:
		return vm.template(c.Template()).Value()
	default:
		return vm.foreign().Literal(c)
	}
}
