package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"moontrace/bytecode"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/jit"
	"moontrace/lib"
)

const bytecodeUsage = `Save LuaJIT bytecode: luajit -b[options] input output
  -l        List the bytecode instead. The output may be left out.
  -s        Strip debug information (default).
  -g        Keep debug information.
  -d        Sort the keys of constant tables.
  -X        Write 64-bit (GC64) bytecode (default, and the only kind).
  -n name   Name the module (default: after the input).
  -t type   Choose the output's type (default: by its extension).
  -a arch   Choose the CPU of an object file (default: this one).
  -o os     Choose the system of an object file (default: linux).
  -F name   Give the input this file name in debug information.
  -e chunk  Take a chunk as the input.
  --        Stop handling options.
  -         Stands for the standard input or output.

File types: c cc h obj o raw (default)
`

var errBytecodeUsage = errors.New("bad arguments for -b")

// saveOptions are the arguments of -b.
type saveOptions struct {
	operands         []string // The input and the output.
	dump             bytecode.DumpOptions
	list, inputIsLua bool
	module, fileName string
	format           outputFormat // Nil to go by the output's name.
	target           target
}

func (o *saveOptions) parse(words []string) error {
	o.dump.Strip, o.target = true, target{findCPU(jit.Arch()), "linux"}
	for len(words) > 0 {
		word := words[0]
		switch words = words[1:]; {
		case word == "--":
			o.operands, words = append(o.operands, words...), nil
		case len(word) < 2 || word[0] != '-':
			o.operands = append(o.operands, word)
		default:
			var err error
			if words, err = o.parseLetters(word[1:], words); err != nil {
				return err
			}
		}
	}
	if o.list && len(o.operands) == 1 {
		o.operands = append(o.operands, "-")
	}
	if len(o.operands) != 2 {
		return errBytecodeUsage
	}
	return nil
}

// parseLetters takes a run of options. The last may consume the first of the words, whose rest it returns.
func (o *saveOptions) parseLetters(letters string, words []string) ([]string, error) {
	for i, letter := range []byte(letters) {
		switch letter {
		case 'l':
			o.list = true
		case 's', 'g':
			o.dump.Strip = letter == 's'
		case 'd':
			o.dump.Deterministic = true
		case 'X':
		case 'W':
			return nil, errors.New("32-bit bytecode (-W) is not supported")
		default:
			if i != len(letters)-1 || len(words) == 0 {
				return nil, errBytecodeUsage
			}
			return words[1:], o.parseValue(letter, words[0])
		}
	}
	return words, nil
}

func (o *saveOptions) parseValue(letter byte, value string) error {
	switch lower := strings.ToLower(value); {
	case letter == 'e' && len(o.operands) == 0:
		o.inputIsLua, o.operands = true, []string{value}
	case letter == 'F':
		o.fileName = value
	case letter == 'n':
		if o.module = value; value == "" || moduleNameIn(value) != value {
			return errors.New("bad module name")
		}
	case letter == 't':
		if o.format = findFormat(lower); o.format == nil {
			return errors.New("unknown file type")
		}
	case letter == 'a':
		if o.target.cpu = findCPU(lower); o.target.cpu == nil {
			return errors.New("unknown architecture")
		}
	case letter == 'o':
		if o.target.system = lower; !slices.Contains(systems, lower) {
			return errors.New("unknown OS name")
		}
	default:
		return errBytecodeUsage
	}
	return nil
}

// moduleNameIn returns the longest start of a text that may name a module.
func moduleNameIn(text string) string {
	rest := strings.TrimLeftFunc(text, func(r rune) bool { return r == '.' || r == '-' || r < 0x80 && isNameRune(r) })
	return text[:len(text)-len(rest)]
}

// symbol returns the name under which C finds the bytecode.
func (o *saveOptions) symbol() (string, error) {
	module := o.module
	if module == "" {
		name := filepath.Base(o.operands[0])
		if module = moduleNameIn(strings.TrimSuffix(name, filepath.Ext(name))); module == "" {
			return "", errors.New("cannot derive module name, use -n name")
		}
	}
	return "luaJIT_BC_" + strings.NewReplacer(".", "_", "-", "_").Replace(module), nil
}

// saveBytecode does what -b does.
func (c *command) saveBytecode(words []string) bool {
	err := c.convert(words)
	switch {
	case errors.Is(err, errBytecodeUsage):
		c.write(lib.Stderr, bytecodeUsage)
	case err != nil:
		c.name = "luajit"
		c.reportLoading(err)
	}
	return err == nil
}

func (c *command) convert(words []string) (err error) {
	var o saveOptions
	if err = o.parse(words); err != nil {
		return err
	}
	input, output := o.operands[0], o.operands[1]
	source := lib.Source{Text: input, ChunkName: input}
	if !o.inputIsLua {
		if source, err = c.readSource(input); err != nil {
			return err
		}
		if o.fileName != "" {
			source.ChunkName = "@" + o.fileName
		}
	}
	proto, err := c.library.Compile(source.Text, source.ChunkName, anyChunk)
	if err != nil {
		return err
	}
	data, err := o.render(proto)
	if err != nil {
		return err
	}
	if output == "-" {
		c.write(lib.Stdout, string(data))
	} else if err = replaceFile(output, data, 0o666); err != nil {
		return fmt.Errorf("cannot write %s: %s", output, lib.ErrorText(err))
	}
	return nil
}

func (o *saveOptions) render(proto *bytecode.Prototype) ([]byte, error) {
	if o.list {
		var listing bytes.Buffer
		err := bytecode.List(&listing, proto)
		return listing.Bytes(), err
	}
	format := o.format
	if format == nil {
		format = findFormat(strings.ToLower(strings.TrimPrefix(filepath.Ext(o.operands[1]), ".")))
	}
	if format == nil {
		format = rawFormat
	}
	return format(o, bytecode.Dump(proto, o.dump))
}

// replaceFile writes a file so that it is at all times either as it was or complete.
func replaceFile(path string, data []byte, permissions fs.FileMode) error {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	old, err := os.Lstat(path)
	if err == nil && !old.Mode().IsRegular() { // A device, a pipe, or a link to what does not exist yet.
		return os.WriteFile(path, data, permissions)
	}
	temporary := filepath.Join(filepath.Dir(path), fmt.Sprintf(".luajit-%x", rand.Uint64()))
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if old != nil { // There is something to lose in a crash.
		err = errors.Join(err, file.Chmod(old.Mode().Perm()), file.Sync())
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary)
	}
	return err
}

// openBytecodeSaver builds the module jit.bcsave, whose function start takes the arguments of -b.
func (c *command) openBytecodeSaver(*interp.VM) heap.Value {
	return c.library.NewModule([]interp.Builtin{{Name: "start", Func: func(vm *interp.VM) int {
		words := make([]string, vm.ArgCount())
		for i := range words {
			words[i] = vm.CheckString(i + 1).View()
		}
		if !c.saveBytecode(words) {
			c.exit(failure)
		}
		return 0
	}}}).Value()
}
