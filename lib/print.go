package lib

import (
	"moontrace/heap"
	"moontrace/interp"
)

func basePrint(vm *interp.VM) int {
	l, count := Of(vm), vm.ArgCount()
	tostring := vm.Index(vm.Globals().Value(), vm.Str("tostring"))
	vm.Push(tostring)
	plain := tostring.IsFunction() && !tostring.Function().IsClosure() &&
		interp.BuiltinOf(tostring.Function()).Intrinsic == interp.ToStringFunction && vm.Metatable(heap.Int(0)) == nil
	for n := 1; n <= count; n++ {
		v := vm.Arg(n)
		if !plain || !isText(v) {
			if v = vm.Call1(tostring, v); !isText(v) {
				vm.Errorf("'tostring' must return a string to 'print'")
			}
		}
		if n > 1 {
			l.Print(Stdout, "\t")
		}
		if err := writeText(vm, l.Standard(Stdout).Stream, v); err != nil {
			l.lose(l.Standard(Stdout), err)
		}
	}
	l.Print(Stdout, "\n")
	return 0
}

// Print writes to a standard stream. A failure on Stdout is left for FlushFiles to report.
func (l *Library) Print(to Standard, text string) {
	if _, err := l.Standard(to).Stream.WriteString(text); err != nil && to == Stdout {
		l.lose(l.Standard(to), err)
	}
}
