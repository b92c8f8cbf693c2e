package inspect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func reportOf(t *testing.T, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.html")
	run(t, append([]string{"-jreport=" + path}, args...)...)
	return path
}

func TestReportGivesReasons(t *testing.T) {
	if emulated() {
		t.Skip("an emulator delivers signals only between blocks of instructions")
	}
	page := string(must(os.ReadFile(reportOf(t, "reasons.lua"))))
	for _, want := range []string{
		"A guard fails because `x` is sometimes a ",
		"The field `size` is looked up in tables of at least ",
		"The call of `action` reaches at least ",
		`the global \u0022mode\u0022 changed`,
		"is spent in `string.rep`",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the report lacks %q", want)
		}
	}
}

func TestReportInBrowser(t *testing.T) {
	b := newBrowser(t)
	b.open(reportOf(t, "spin.lua"))
	b.want(`$('#hot b').textContent === 'spin.lua:2' && $('#legend').textContent.includes('machine code')`)
	b.want(`performance.getEntriesByType('resource').length === 0`)
	// The source has markup in it, which must stay text.
	b.want(`$('#hot .source').textContent.endsWith('-- </script><img src=x> <!--') && !$('img') && document.scripts.length === 2`)

	b.focus("#hot a")
	b.press("Enter")
	b.want(`new Promise(done => setTimeout(() => done(document.activeElement.id === 'trace-title'), 50))`)
	b.focus("[aria-label=Bytecode]")
	b.press("Home")
	for range 20 {
		b.want(`(done = $('[aria-label=Bytecode] [aria-selected]').textContent.includes('DIV'), true)`)
		if b.call("Runtime.evaluate", object{"expression": "done"})["result"].(object)["value"] != true {
			b.press("ArrowDown")
		}
	}
	b.want(`$$('[aria-label=Source] .marked').length === 1 && $('[aria-label=Source] .marked').textContent.includes('</script>')`)
	b.want(`$$('[aria-label=IR] .marked').some(row => row.textContent.includes('DIV'))`)
	b.want(`$$('[aria-label="Machine code"] .marked').some(row => row.textContent.includes('div'))`)

	b.focus(`#flame [tabindex="0"]`)
	b.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "Enter")
	b.want(`document.activeElement.textContent === 'outer (spin.lua:5)' && $$('#flame .above').length === 3`)
	b.press("Escape")
	b.want(`document.activeElement.textContent === 'all' && !$('#flame .above')`)
	b.press("Tab")
	b.want(`document.activeElement.id === 'filter'`)

	for scheme, background := range map[string]string{"light": "rgb(255, 255, 255)", "dark": "rgb(21, 23, 28)"} {
		b.call("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}})
		b.want(`getComputedStyle(document.body).backgroundColor === '` + background + `'`)
	}

	b.open(reportOf(t, "-e", ""))
	b.want(`$('#summary').textContent.includes('0 traces') && $('#trace').hidden`)

	b.open(reportOf(t, "-Obackground=0", "-e", `keep = {} for i = 1, 5000 do keep[i] = load("for i = 1, 100 do end", "=chunk" .. i) keep[i]() end`))
	b.want(`traces.length >= 5000 && $$('*').length < 5000`)
	b.focus("#filter")
	b.call("Input.insertText", object{"text": "chunk4999:"})
	b.press("Tab", "Enter")
	b.want(`$('#trace-title').textContent.includes('chunk4999:1') && $('#graph [aria-current]') !== null`)

	dump := filepath.Join(t.TempDir(), "dump.html")
	run(t, "-jdump=+lH,"+dump, "spin.lua")
	b.open(dump)
	b.want(`document.body.textContent.includes('</script><img src=x> <!--') && !$('img') && $('.irt_num').textContent === 'num'`)
}
