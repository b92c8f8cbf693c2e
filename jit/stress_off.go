//go:build !stress && !jitstress

package jit

func (*Engine) stress() {}
