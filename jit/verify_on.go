//go:build verify

package jit

// verifying has the IR checked after every pass.
const verifying = true
