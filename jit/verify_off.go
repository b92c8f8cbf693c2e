//go:build !verify

package jit

const verifying = false
