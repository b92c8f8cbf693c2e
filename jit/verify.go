package jit

import (
	"fmt"
	"strings"

	"moontrace/ir"
)

// verify panics, with a listing, if a pass has left IR that breaks the rules.
func verify(pass string, code *ir.Trace) {
	if err := ir.Verify(code); err != nil {
		var listing strings.Builder
		_ = ir.Print(&listing, code, ir.PrintOptions{}) // A Builder takes all.
		panic(fmt.Sprintf("after %s: %v\n%s", pass, err, &listing))
	}
}
