package main

import (
	"errors"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/jit"
	"moontrace/lib"
	"moontrace/lib/stream"
	"moontrace/syntax"
)

const versionLine = jit.Version + " -- Moontrace. Copyright (C) 2027 The Moontrace authors.\n"

func isTerminal(which lib.Standard) bool { return stream.IsTerminal(int(which)) }

func (c *command) write(to lib.Standard, text string) { c.library.Print(to, text) }

// complain prints a message. At the prompt it has no name in front.
func (c *command) complain(message string) {
	if c.name != "" {
		message = c.name + ": " + message
	}
	c.write(lib.Stderr, message+"\n")
}

func (c *command) report(err *interp.Error) {
	if err.Value != heap.Nil {
		c.complain(lib.Message(err.Value))
	}
}

// protect runs a function, and reports the Lua error that it raises, if any.
func (c *command) protect(handler heap.Value, body func()) bool {
	err := c.vm.Protect(handler, body)
	if err != nil {
		c.report(err)
	}
	return err == nil
}

// reportLoading shows a person where a syntax error is. Programs get only LuaJIT's message.
func (c *command) reportLoading(err error) {
	c.complain(err.Error())
	if fault, ok := errors.AsType[*syntax.Error](err); ok && isTerminal(lib.Stderr) {
		c.write(lib.Stderr, fault.Excerpt())
	}
}

// tracebackHandler adds a traceback to an error that is, or can be turned into, text.
var tracebackHandler = interp.Builtin{Name: "traceback", Func: func(vm *interp.VM) int {
	v := vm.Arg(1)
	message, ok := lib.TextOf(v)
	if tostring := vm.Metamethod(v, interp.MetaToString); !ok && v != heap.Nil && tostring != heap.Nil {
		v = vm.Call1(tostring, v)
		message, ok = lib.TextOf(v)
	}
	if ok {
		v = vm.Str(message + "\n" + vm.Traceback(vm.Thread.Get(), 1))
	}
	return vm.Return(v)
}}

// readSource reads a file, or the standard input for "-".
func (c *command) readSource(path string) (lib.Source, error) {
	if path == "-" {
		return c.library.ReadStdinSource()
	}
	return c.library.ReadSource(path)
}

// checkFiles compiles files without running them, and explains each one's first error.
func (c *command) checkFiles(paths []string) bool {
	ok := true
	for _, path := range paths {
		source, err := c.readSource(path)
		if err == nil {
			_, err = c.library.Compile(source.Text, source.ChunkName, anyChunk)
		}
		if fault, isSyntax := errors.AsType[*syntax.Error](err); isSyntax {
			c.write(lib.Stderr, fault.Excerpt())
		} else if err != nil {
			c.complain(err.Error())
		}
		ok = ok && err == nil
	}
	return ok
}
