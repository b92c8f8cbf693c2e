package moontrace

import (
	"errors"

	"moontrace/bytecode"
	"moontrace/lib"
	"moontrace/syntax"
)

// anyChunk is the mode that loads source, and bytecode where that is allowed.
const anyChunk = "bt"

// Program is compiled source code. Any number of states may load it, also at the same time.
type Program struct{ main *bytecode.Prototype }

var errNoProgram = errors.New("the program was not made by Compile")

// Compile compiles source code. The name stands in its errors and tracebacks. A fault is a [*SyntaxError].
func Compile(name, source string) (*Program, error) {
	if bytecode.IsDump(source) {
		return nil, lib.ErrBinaryChunk
	}
	main, err := syntax.Compile(source, "@"+name, syntax.Options{})
	if err != nil {
		return nil, loadError(err)
	}
	return &Program{main}, nil
}

// Load returns the function that runs a program in this state.
func (s *State) Load(program *Program) (f Function, err error) {
	if program == nil || program.main == nil {
		return f, errNoProgram
	}
	err = s.enter(func() error {
		f.handle = s.handles.of(s.vm.Instantiate(program.main, s.globals()).Value())
		return nil
	})
	return f, err
}

// LoadString is [Compile] and [State.Load] in one. It follows Options.Lua52Compat, and takes bytecode too
// if the state allows [BinaryChunks].
func (s *State) LoadString(name, source string) (f Function, err error) {
	err = s.enter(func() error {
		main, err := s.library.Compile(source, "@"+name, anyChunk)
		if err != nil {
			return loadError(err)
		}
		f.handle = s.handles.of(s.vm.Instantiate(main, s.globals()).Value())
		return nil
	})
	return f, err
}

func loadError(err error) error {
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		return &SyntaxError{Message: fault.Error(), Line: fault.Line, Excerpt: fault.Excerpt(), Incomplete: fault.Incomplete()}
	}
	return err
}
