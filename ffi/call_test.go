package ffi_test

import (
	"fmt"
	"strings"
	"testing"

	"moontrace/ctype"
	"moontrace/ctype/randomc"
)

// code is the same program in C and in Lua.
type code struct{ c, lua string }

func (a *code) add(b code) { a.c, a.lua = a.c+b.c, a.lua+b.lua }

// literal returns a random value for a leaf.
func literal(g *randomc.Generator, leaf randomc.Leaf) code {
	n := g.IntN(1000)
	switch leaf.Type {
	case "pointer":
		return code{fmt.Sprint("(pointer)", n), fmt.Sprintf("ffi.cast('pointer', %d)", n)}
	case "sign":
		return code{"minus", "'minus'"}
	case "v2f", "v4i":
		return code{fmt.Sprintf("(%s){%d, 7}", leaf.Type, n), fmt.Sprintf("ffi.new('%s', %d, 7)", leaf.Type, n)}
	case "float _Complex", "double _Complex":
		return code{fmt.Sprint(n, " + 2.5i"), fmt.Sprintf("ffi.new('complex', %d, 2.5)", n)}
	case "float", "double":
		return code{fmt.Sprint(n, ".25"), fmt.Sprint(n, ".25")}
	}
	text := fmt.Sprintf("%#xULL", g.Uint64())
	return code{text, text}
}

// value returns statements that make an array of one random value, and others that compare a variable with it.
func value(g *randomc.Generator, t randomc.Type, name string) (create, check code) {
	create = code{fmt.Sprintf("static %s %s_[1]; ", t.Name, name), fmt.Sprintf("local %s_ = ffi.new '%s[1]'; ", name, t.Name)}
	for _, leaf := range t.Leaves {
		want, got, v := name+"_[0]"+leaf.Path, name+leaf.Path, literal(g, leaf)
		create.add(code{want + " = " + v.c + "; ", want + " = " + v.lua + "; "})
		lanes := map[string]int{"v2f": 2, "v4i": 4}[leaf.Type]
		for i := range lanes {
			pair := fmt.Sprintf("%s[%d] == %s[%d]", got, i, want, i)
			check.add(code{"wrong += !(" + pair + "); ", "assert(" + pair + "); "})
		}
		if lanes == 0 {
			check.add(code{"wrong += " + got + " != " + want + "; ", "assert(tostring(" + got + ") == tostring(" + want + ")); "})
		}
	}
	return create, check
}

// signature returns a C function that Lua calls, and one that calls Lua back, for a random signature.
func signature(g *randomc.Generator, n int) code {
	var create, check code
	var parameters, names, values []string
	pick := func() randomc.Type {
		if record := g.Records[g.IntN(len(g.Records))]; g.IntN(3) == 0 && len(record.Leaves) < 6 {
			return record
		}
		return g.Any()
	}
	for i := range g.IntN(14) {
		t, name := pick(), fmt.Sprint("a", i)
		made, checked := value(g, t, name)
		create.add(made)
		check.add(checked)
		parameters, names, values = append(parameters, t.Name+" "+name), append(names, name), append(values, name+"_[0]")
	}
	result := pick()
	made, checkResult := value(g, result, "r")
	create.add(made)
	fill := strings.NewReplacer("RESULT", result.Name, "PARAMETERS", strings.Join(parameters, ", "),
		"NAMES", strings.Join(names, ", "), "VALUES", strings.Join(values, ", "), "#", fmt.Sprint(n)).Replace
	const callee, caller = "RESULT callee#(PARAMETERS)", "void caller#(RESULT (*f)(PARAMETERS))"
	return code{
		fill(callee + " { " + create.c + check.c + "return r_[0]; }\n" +
			caller + " { " + create.c + "RESULT r = f(VALUES); " + checkResult.c + "}\n"),
		fill("try('" + callee + "', function() ffi.cdef '" + callee + "; " + caller + ";'; " + create.lua +
			"local r = C.callee#(VALUES); " + checkResult.lua + "assert(C.wrong == 0, 'C got wrong arguments'); " +
			"C.caller#(function(NAMES) " + check.lua + "return r_[0] end); assert(C.wrong == 0, 'C got a wrong result') end)\n"),
	}
}

// For the other CPU, run this test under an emulator, as docs/ffi.md shows.
func TestCallsMatchGCC(t *testing.T) {
	g := randomc.New(1)
	for range 300 {
		g.Record()
	}
	var c, lua strings.Builder
	for n := range 300 {
		next := signature(g, n)
		c.WriteString(next.c)
		lua.WriteString(next.lua)
	}
	library := randomc.Compile(t, ctype.Host(), g.Source.String()+"int wrong;\n"+c.String(), "-shared", "-fPIC")
	run(t, fmt.Sprintf(`ffi.cdef [=[%s extern int wrong;]=] local C = ffi.load %q
		local function try(signature, f) local ok, why = pcall(f) assert(ok, ok or signature .. ": " .. why) end
		%s`, &g.Source, library, &lua))
}
