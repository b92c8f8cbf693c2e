//go:build !stress && !jitstress

package trace

// Stress makes traces leave, and go, at random.
const Stress = false
