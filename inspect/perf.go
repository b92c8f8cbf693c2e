package inspect

import (
	"fmt"
	"os"
	"strings"

	"moontrace/interp"
)

var perfFunctions = []interp.Builtin{
	{Name: "start", Func: func(vm *interp.VM) int { return restart(vm, "perf", (*Inspector).perfMap) }},
	{Name: "stop", Func: func(vm *interp.VM) int { return stop(vm, "perf") }},
}

// perfMap writes the file in which Linux's perf looks up generated code.
func (in *Inspector) perfMap() *tool {
	if !in.engine.UseAnonymousMemory() {
		in.vm.Errorf("jit.perf must start before any code is hot")
	}
	out := createOutput(in.vm, strings.Clone(in.vm.OptString(1, fmt.Sprintf("/tmp/perf-%d.map", os.Getpid()))))
	return &tool{
		passive: true,
		installed: func(r *record) {
			name := strings.ReplaceAll(in.location(r.start), "\n", " ")
			out.printf("%x %x TRACE_%d::%s\n", r.code.Entry(), len(r.code.Bytes()), r.number, name)
			out.flush()
		},
		finish: out.Close,
	}
}
