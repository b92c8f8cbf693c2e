package main

import (
	"errors"
	"io"
	"slices"
	"strings"

	"moontrace/heap"
	"moontrace/lib"
	"moontrace/syntax"
)

// lineSource shows a prompt and returns a line. Its errors are io.EOF and errAbandoned.
type lineSource func(prompt string) (string, error)

// errAbandoned says that Ctrl-C has dropped the statement that was being typed.
var errAbandoned = errors.New("line abandoned")

// interact reads and runs statements until the input ends.
func (c *command) interact() {
	state := "OFF"
	if c.engine.Enabled() {
		state = "ON"
	}
	c.write(lib.Stdout, strings.Join(append([]string{"JIT:", state}, c.engine.Status()...), " ")+"\n")
	defer func(name string) { c.name = name }(c.name)
	c.name = ""
	next, editing := lineSource(c.plainLine), isTerminal(lib.Stdin) && isTerminal(lib.Stdout)
	if editing {
		next = c.newEditor().line
	}
	for {
		switch f, err := c.readStatement(next, editing); {
		case errors.Is(err, io.EOF):
			c.write(lib.Stdout, "\n")
			return
		case errors.Is(err, errAbandoned):
		case err != nil:
			c.reportLoading(err)
		default:
			if results, _ := c.call(f.Value()); results > 0 {
				c.printResults(results)
			}
		}
	}
}

func (c *command) flushOutput() {
	_ = c.library.Standard(lib.Stdout).Stream.Flush() // The prompt goes on even if it cannot be seen.
}

func (c *command) plainLine(prompt string) (string, error) {
	c.write(lib.Stdout, prompt)
	c.flushOutput()
	if line, ok := c.library.ReadLine(); ok {
		return line, nil
	}
	return "", io.EOF
}

func (c *command) promptText(variable, standard string) string {
	// Without metamethods, since a strict _G raises an error for a name that is not set.
	if text, ok := lib.TextOf(c.vm.Field(c.vm.Globals(), variable)); ok {
		return text
	}
	return standard
}

// readStatement reads lines until they make a chunk or an error. With bareExpressions, an expression needs no "=".
func (c *command) readStatement(next lineSource, bareExpressions bool) (*heap.Function, error) {
	const chunkName = "=stdin"
	source, err := next(c.promptText("_PROMPT", "> "))
	if expression, ok := strings.CutPrefix(source, "="); ok {
		source = "return " + expression
	}
	for err == nil {
		if bareExpressions {
			if f, err := c.library.Load("return "+source, chunkName, "t"); err == nil {
				return f, nil
			}
		}
		f, loading := c.library.Load(source, chunkName, "t")
		if fault, ok := errors.AsType[*syntax.Error](loading); !ok || !fault.Incomplete() {
			return f, loading
		}
		var line string
		line, err = next(c.promptText("_PROMPT2", ">> "))
		source += "\n" + line
	}
	return nil, err
}

// printResults pops values and passes them to the global print.
func (c *command) printResults(n int) {
	vm := c.vm
	err := vm.Protect(heap.Nil, func() {
		printer := c.global("print")
		vm.Call1(printer, slices.Clone(vm.Args()[vm.ArgCount()-n:])...)
	})
	vm.Pop(n)
	if err != nil {
		c.complain("error calling 'print' (" + lib.Message(err.Value) + ")")
	}
}
