package libc

import (
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/ebitengine/purego"
)

// Load opens a library as ffi.load does. It completes a bare name, follows a linker script that stands in
// for the library, and binds functions only when they are first called.
func Load(name string, visibility Visibility) (Library, error) {
	name, _, _ = strings.Cut(name, "\x00")
	if !strings.Contains(name, "/") {
		if !strings.Contains(name, ".") {
			name += ".so"
		}
		name = "lib" + strings.TrimPrefix(name, "lib")
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	handle, err := purego.Dlopen(name, purego.RTLD_LAZY|int(visibility))
	if err != nil {
		if path, _, _ := strings.Cut(err.Error(), ":"); strings.HasPrefix(path, "/") {
			if name = firstInput(path); name != "" {
				handle, err = purego.Dlopen(name, purego.RTLD_LAZY|int(visibility))
			}
		}
	}
	return Library(handle), err
}

// firstInput returns the first file that a linker script names, if the path leads to such a script.
func firstInput(path string) string {
	const longestScript = 4096
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	script, _ := io.ReadAll(io.LimitReader(file, longestScript))
	for line := range strings.Lines(string(script)) {
		words := strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune("() \t\n", c) })
		if len(words) > 1 && (words[0] == "GROUP" || words[0] == "INPUT") {
			return words[1]
		}
	}
	return ""
}
