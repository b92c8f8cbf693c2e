package inspect

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"strings"

	"moontrace/bytecode"
	"moontrace/heap"
	"moontrace/interp"
)

// names has the names under which modules offer their builtins, such as "string.format".
type names struct {
	builtins map[*interp.Builtin]string
}

// pairs yields the entries of a table.
func (in *Inspector) pairs(t *heap.Table) func(func(key, v heap.Value) bool) {
	return func(yield func(key, v heap.Value) bool) {
		key, v, next := in.vm.Next(t, 0)
		for key != heap.Nil && yield(key, v) {
			key, v, next = in.vm.Next(t, next)
		}
	}
}

// builtinName must be called on the VM's goroutine, outside a collection.
func (in *Inspector) builtinName(b *interp.Builtin) string {
	if b == nil {
		return "(?)"
	}
	if in.names.builtins == nil {
		in.names.builtins = map[*interp.Builtin]string{}
	}
	if in.names.builtins[b] == "" {
		in.names.builtins[b] = cmp.Or(in.findBuiltin(b), b.Name, "(builtin)")
	}
	return in.names.builtins[b]
}

// findBuiltin returns the shortest name under which a loaded module has a builtin as what its row calls it.
func (in *Inspector) findBuiltin(b *interp.Builtin) (best string) {
	for module, t := range in.pairs(in.library.Loaded) {
		if !module.IsString() || !t.IsTable() {
			continue
		}
		if f := in.vm.Field(t.Table(), b.Name); f.IsFunction() && interp.BuiltinOf(f.Function()) == b {
			name := strings.TrimPrefix(module.Str().View()+"."+b.Name, "_G.")
			if best == "" || cmp.Or(len(name)-len(best), strings.Compare(name, best)) < 0 {
				best = name
			}
		}
	}
	return best
}

// location returns "file:line", or the name of a builtin.
func (in *Inspector) location(p place) string {
	if p.proto == nil {
		return in.builtinName(p.builtin)
	}
	return p.proto.Location(p.pc)
}

func (in *Inspector) functionPlace(f *heap.Function) place {
	return place{proto: in.vm.ProtoOf(f), builtin: interp.BuiltinOf(f)}
}

// quote shows the start of a string on one line.
func quote(s string) string {
	const limit = 20
	var text strings.Builder
	for _, c := range []byte(s[:min(len(s), limit)]) {
		switch named := strings.IndexByte("\n\r\t", c); {
		case named >= 0:
			text.WriteString(`\` + "nrt"[named:named+1])
		case c < ' ' || c >= 0x7f:
			fmt.Fprintf(&text, `\%03d`, c)
		default:
			text.WriteByte(c)
		}
	}
	if len(s) > limit {
		return `"` + text.String() + `"~`
	}
	return `"` + text.String() + `"`
}

// sources has the lines of chunks, by chunk name. Files are read when first needed.
type sources map[string][]string

// lines returns nil if the source cannot be had.
func (s *sources) lines(chunkName string) []string {
	lines, known := (*s)[chunkName]
	if known {
		return lines
	}
	text := []byte(chunkName)
	if path, isFile := strings.CutPrefix(chunkName, "@"); isFile {
		text = nil
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() { // Reading a pipe would take its input.
			text, _ = os.ReadFile(path) // Without the text, listings have no source.
		}
	}
	if len(text) > 0 && !strings.HasPrefix(chunkName, "=") && !bytecode.IsDump(string(text)) {
		lines = strings.Split(string(bytes.TrimSuffix(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\n"))), "\n")
	}
	if *s == nil {
		*s = sources{}
	}
	(*s)[chunkName] = lines
	return lines
}

// text returns a line without its indentation, or "".
func (s *sources) text(l sourceLine) string {
	if lines, n := s.lines(l.chunk), l.number; n >= 1 && n <= len(lines) {
		const limit = 200
		line := strings.TrimSpace(lines[n-1])
		return line[:min(len(line), limit)]
	}
	return ""
}
