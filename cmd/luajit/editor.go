package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/peterh/liner"
	"golang.org/x/sys/unix"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib"
)

// editor reads lines from a terminal, with editing, history and completion.
type editor struct {
	command     *command
	state       *liner.State
	cooked, raw liner.ModeApplier // The terminal is raw only while a line is typed.
	historyPath string            // Empty for none.
}

func (c *command) newEditor() *editor {
	e := &editor{command: c, historyPath: c.historyPath()}
	// Both calls succeed on a terminal.
	e.cooked, _ = liner.TerminalMode()
	e.state = liner.NewLiner()
	keepControlC()
	e.raw, _ = liner.TerminalMode()
	e.state.SetCtrlCAborts(true)
	e.state.SetTabCompletionStyle(liner.TabPrints)
	e.state.SetWordCompleter(func(line string, at int) (string, []string, string) {
		runes := []rune(line)
		head, names := complete(c.vm, string(runes[:at]))
		return head, names, string(runes[at:])
	})
	if history, err := os.ReadFile(e.historyPath); err == nil {
		_, _ = e.state.ReadHistory(bytes.NewReader(history)) // What comes before a fault is kept.
	}
	return e
}

// keepControlC makes Ctrl-C a key. The editor does that too, but only after it has shown its prompt.
func keepControlC() {
	if mode, err := unix.IoctlGetTermios(int(lib.Stdin), unix.TCGETS); err == nil {
		mode.Lflag &^= unix.ISIG
		_ = unix.IoctlSetTermios(int(lib.Stdin), unix.TCSETS, mode) // What can be read can be set.
	}
}

func (c *command) historyPath() string {
	if c.ignoreEnvironment {
		return ""
	}
	if path, ok := os.LookupEnv("MOONTRACE_HISTORY"); ok {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".moontrace_history")
}

// line is a lineSource.
func (e *editor) line(prompt string) (string, error) {
	e.command.flushOutput()
	_ = e.raw.ApplyMode() // If the terminal has gone, reading says so.
	line, err := e.state.Prompt(prompt)
	_ = e.cooked.ApplyMode()
	switch {
	case errors.Is(err, liner.ErrInvalidPrompt): // It has control characters, whose width is not known.
		return e.command.plainLine(prompt)
	case errors.Is(err, liner.ErrPromptAborted):
		return "", errAbandoned
	case err != nil:
		return "", io.EOF
	case strings.TrimSpace(line) != "":
		e.remember(line)
	}
	return line, nil
}

// remember saves the history at once, since the line may end the process.
func (e *editor) remember(line string) {
	e.state.AppendHistory(line)
	if e.historyPath != "" {
		var history bytes.Buffer
		_, _ = e.state.WriteHistory(&history)
		_ = replaceFile(e.historyPath, history.Bytes(), 0o600) // The prompt works without a history.
	}
}

// complete splits off the last name of some text, and returns the rest with the names that it may become.
// It follows fields and __index tables from the globals, and runs no code.
func complete(vm *interp.VM, text string) (head string, names []string) {
	inPath := func(r rune) bool { return r == '.' || r == ':' || isNameRune(r) }
	path := text[strings.LastIndexFunc(text, func(r rune) bool { return !inPath(r) })+1:]
	if at := strings.LastIndex(path, ".."); at >= 0 {
		path = path[at+2:]
	}
	parts := strings.Split(strings.ReplaceAll(path, ":", "."), ".")
	prefix, tables := parts[len(parts)-1], indexChain(vm, vm.Globals().Value())
	for _, part := range parts[:len(parts)-1] {
		at := slices.IndexFunc(tables, func(t *heap.Table) bool { return vm.Field(t, part) != heap.Nil })
		if at < 0 {
			return text, nil
		}
		tables = indexChain(vm, vm.Field(tables[at], part))
	}
	for _, t := range tables {
		for key, _, at := vm.Next(t, 0); key != heap.Nil; key, _, at = vm.Next(t, at) {
			if name, _ := lib.TextOf(key); strings.HasPrefix(name, prefix) && isName(name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return text[:len(text)-len(prefix)], slices.Compact(names)
}

// indexChain returns the tables in which indexing a value looks.
func indexChain(vm *interp.VM, v heap.Value) (tables []*heap.Table) {
	for range interp.MaxIndexChain {
		if v.IsTable() {
			tables = append(tables, v.Table())
		}
		if v = vm.Metamethod(v, interp.MetaIndex); !v.IsTable() {
			break
		}
	}
	return tables
}
