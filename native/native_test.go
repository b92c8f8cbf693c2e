package native_test

import (
	"context"
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"moontrace"
	"moontrace/native"
)

func Example() {
	state, err := moontrace.New(moontrace.Options{Extensions: []moontrace.Extension{native.FFI}})
	if err != nil {
		log.Fatal(err)
	}
	defer state.Close()
	results, err := state.Run(context.Background(), `
		local ffi = require "ffi"
		ffi.cdef "size_t strlen(const char *);"
		return tonumber(ffi.C.strlen(...))`, "four")
	fmt.Println(results, err)
	// Output: [4] <nil>
}

func expect(t *testing.T, options moontrace.Options, want, source string, args ...any) {
	t.Helper()
	state, err := moontrace.New(options)
	if err != nil {
		t.Error(err)
		return
	}
	defer state.Close()
	if results, err := state.Run(t.Context(), source, args...); err != nil || fmt.Sprint(results) != want {
		t.Errorf("got %v, %v; want %s", results, err, want)
	}
}

func TestMathGrantsNothingElse(t *testing.T) {
	// Go's math.Pow is off in the last digits here.
	expect(t, moontrace.Options{Extensions: []moontrace.Extension{native.Math}}, "[13780.612339822381 false]",
		`local x = ...; return ("%.17g"):format(x ^ 100), (pcall(require, "ffi"))`, 1.1)
}

func TestCallbacksReachGoInParallelStates(t *testing.T) {
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			expect(t, moontrace.Options{Extensions: []moontrace.Extension{native.FFI}}, "[0 499]", `
				local ffi, compare = require "ffi", ...
				ffi.cdef "void qsort(void *, size_t, size_t, int (*)(const int *, const int *));"
				local numbers = ffi.new "int[500]"
				for i = 0, 499 do numbers[i] = i * 7 % 500 end
				ffi.C.qsort(numbers, 500, 4, function(a, b) return compare(a[0], b[0]) end)
				return numbers[0], numbers[499]`, func(a, b int) int { return a - b })
		})
	}
	group.Wait()
}

func TestModules(t *testing.T) {
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("no C compiler")
	}
	folder := t.TempDir()
	build := exec.CommandContext(t.Context(), "cc", "-shared", "-fPIC", "-o", filepath.Join(folder, "answer.so"), "testdata/answer.c")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	const source = `package.cpath = ... .. "/?.so"; local ok, v = pcall(require, "answer"); return ok and v`
	expect(t, moontrace.Options{Allow: moontrace.Files, Extensions: []moontrace.Extension{native.Modules}}, "[42]", source, folder)
	expect(t, moontrace.Options{Allow: moontrace.Files, Extensions: []moontrace.Extension{native.FFI}}, "[false]", source, folder)
}
