package main

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"moontrace/syntax"
)

func usage(name string) string {
	return "usage: " + name + ` [options]... [script [args]...].
Available options are:
  -e chunk  Run a chunk of Lua.
  -l name   Require a module.
  -b ...    Save or list bytecode; -b alone shows how.
  -j cmd    Control the compiler: -joff, -jon, -jflush, or -jNAME[=args] for the module jit.NAME.
            Look inside: -jreport=FILE.html, -jstats, -jp, -jv, -jdump, -jpprof=FILE, -jperf.
  -O[opt]   Set an optimization level, flag or parameter: -O2, -O-dce, -Ohotloop=10.
  -i        Show the prompt after running the script.
  -v        Show the version.
  -E        Ignore environment variables.
  --        Stop handling options.
  -         Run the standard input and stop handling options.
  --check file...       Compile without running, and explain syntax errors.
  --strip-calls=a,b.c   Compile without the calls of these global names or paths.
  --lua52compat         Behave as a LuaJIT built with LUAJIT_ENABLE_LUA52COMPAT.
  --max-memory=size     Raise "not enough memory" past a size such as 64M.
  --help                Show this text.
`
}

// options is a parsed command line.
type options struct {
	words    []string
	script   int      // The index of the script's name among the words, or their number.
	actions  []action // In order.
	bytecode []string // The arguments for -b. Nil without it.

	syntax    syntax.Options
	maxMemory uintptr

	hasChunk, interactive, version, ignoreEnvironment, check, help bool
}

// action is an -e, -l, -j or -O.
type action struct {
	letter  byte
	operand string
}

func (o *options) parse(words []string) error {
	o.words = words
	for o.script = 1; o.script < len(words); {
		word := words[o.script]
		if len(word) < 2 || word[0] != '-' {
			break
		}
		o.script++
		if word == "--" {
			break
		}
		if word[1] == 'b' {
			return o.parseBytecode(word[2:])
		}
		if err := o.parseOption(word); err != nil {
			return err
		}
	}
	o.script = min(o.script, len(words))
	switch {
	case o.check && !o.help && o.script == len(words):
		return errors.New("--check needs a file")
	case o.check && (len(o.actions) > 0 || o.interactive):
		return errors.New("--check runs nothing, so it goes with none of -e, -l, -j, -O and -i")
	}
	return nil
}

func (o *options) parseOption(word string) error {
	switch letter, rest := word[1], word[2:]; {
	case word == "-i":
		o.interactive, o.version = true, true
	case word == "-v", word == "--version":
		o.version = true
	case word == "-h", word == "--help":
		o.help = true
	case word == "-E":
		o.ignoreEnvironment = true
	case word == "--check":
		o.check = true
	case letter == 'O':
		o.actions = append(o.actions, action{letter, rest})
	case letter == 'e', letter == 'l', letter == 'j':
		if rest == "" {
			if o.script == len(o.words) {
				return fmt.Errorf("%s needs an argument", word)
			}
			rest = o.words[o.script]
			o.script++
		}
		o.actions, o.hasChunk = append(o.actions, action{letter, rest}), o.hasChunk || letter == 'e'
	default:
		return o.parseSetting(word)
	}
	return nil
}

// parseSetting takes an option that applies to the whole process.
func (o *options) parseSetting(word string) (err error) {
	switch name, value, _ := strings.Cut(word, "="); {
	case word == "--lua52compat":
		o.syntax.Lua52Compat = true
	case name == "--max-memory":
		o.maxMemory, err = parseSize(value)
	case name == "--strip-calls":
		for path := range strings.SplitSeq(value, ",") {
			if !isDottedName(path) {
				return fmt.Errorf("--strip-calls needs names such as print or log.debug, not '%s'", path)
			}
			o.syntax.StripCalls = append(o.syntax.StripCalls, path)
		}
	default:
		return fmt.Errorf("unknown option '%s'", word)
	}
	return err
}

// parseBytecode gives -b the letters attached to it and the remaining words, except the settings.
func (o *options) parseBytecode(letters string) error {
	other := func(a action) bool { return a.letter != 'O' }
	if o.version || o.ignoreEnvironment || o.check || slices.ContainsFunc(o.actions, other) {
		return errors.New("-b must come first")
	}
	o.bytecode = []string{}
	if letters != "" {
		o.bytecode = append(o.bytecode, "-"+letters)
	}
	rest := o.words[o.script:]
	for ; len(rest) > 0 && len(rest[0]) > 2 && strings.HasPrefix(rest[0], "--"); rest = rest[1:] {
		if err := o.parseSetting(rest[0]); err != nil {
			return err
		}
	}
	o.bytecode = append(o.bytecode, rest...)
	return nil
}

func isNameRune(r rune) bool {
	return r == '_' || r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r)
}

func isName(text string) bool {
	return text != "" && (text[0] < '0' || text[0] > '9') && strings.TrimLeftFunc(text, isNameRune) == ""
}

func isDottedName(path string) bool {
	return !slices.ContainsFunc(strings.Split(path, "."), func(name string) bool { return !isName(name) })
}

// parseSize reads a number of bytes, which K, M or G may follow.
func parseSize(text string) (uintptr, error) {
	const unitBits = 10
	digits, shift := text, 0
	if last := len(text) - 1; last > 0 {
		if unit := strings.Index("KMG", strings.ToUpper(text[last:])); unit >= 0 {
			digits, shift = text[:last], (unit+1)*unitBits
		}
	}
	n, err := strconv.ParseUint(digits, 10, bits.UintSize-1-shift)
	if err != nil || n == 0 {
		return 0, fmt.Errorf("--max-memory needs a size such as 64M, not '%s'", text)
	}
	return uintptr(n << shift), nil
}
