package inspect

import (
	"fmt"
	"os"
	"strings"

	"moontrace/interp"
	"moontrace/lib"
	"moontrace/lib/stream"
)

// output is where a tool writes. It keeps the first error for Close.
type output struct {
	library  *lib.Library
	path     string
	file     *stream.File // Nil for a standard stream.
	standard lib.Standard
	err      error
}

// openOutput opens the file that argument n names, or else the environment variable. Without either it is
// a standard stream, and "-" is the standard output.
func (in *Inspector) openOutput(n int, variable string, standard lib.Standard) *output {
	path := strings.Clone(in.vm.OptString(n, os.Getenv(variable)))
	switch path {
	case "-":
		return &output{library: in.library, standard: lib.Stdout}
	case "":
		return &output{library: in.library, standard: standard}
	}
	return createOutput(in.vm, path)
}

// createOutput raises an error if it cannot create the file.
func createOutput(vm *interp.VM, path string) *output {
	file, err := stream.Open(path, "w")
	if err != nil {
		vm.Errorf("cannot open %s: %s", path, lib.ErrorText(err))
	}
	return &output{path: path, file: file}
}

func (o *output) print(text string) {
	if o.file == nil {
		o.library.Print(o.standard, text)
	} else if o.err == nil {
		_, o.err = o.file.WriteString(text)
	}
}

func (o *output) printf(format string, args ...any) { o.print(fmt.Sprintf(format, args...)) }

// Write implements io.Writer.
func (o *output) Write(data []byte) (int, error) {
	o.print(string(data))
	return len(data), o.err
}

// flush lets the output survive a crash, which is when it is needed most.
func (o *output) flush() {
	if o.file == nil {
		if s := o.library.Standard(o.standard).Stream; s != nil && o.err == nil {
			o.path, o.err = "the standard output", s.Flush()
		}
	} else if o.err == nil {
		o.err = o.file.Flush()
	}
}

// Close leaves a standard stream open.
func (o *output) Close() error {
	if o.file != nil {
		if err := o.file.Close(); o.err == nil {
			o.err = err
		}
	}
	if o.err != nil {
		return fmt.Errorf("cannot write %s: %s", o.path, lib.ErrorText(o.err))
	}
	return nil
}
