package libc

import "github.com/ebitengine/purego"

// ThreadEntry returns a C function of two words that runs a handler. It serves threads that C has started, which
// Go's runtime adopts for the time of the call. It lasts as long as the process.
func ThreadEntry(handler func(first, second uintptr)) uintptr { return purego.NewCallback(handler) }
