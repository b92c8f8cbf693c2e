package probe

// ucontext is the start of the kernel's struct of that name.
type ucontext struct {
	_         [23]uintptr
	registers [31]uintptr
	sp, pc    uintptr
}

// unpack fills in a sample's PC and Registers. The link is the return address, if the function has no frame.
//
//go:nosplit
//go:norace
func (c *ucontext) unpack(_ *Probe, s *Sample) (sp, fp, link uintptr) {
	const framePointer, linkRegister = 29, 30
	for i := range c.registers {
		s.Registers[i] = c.registers[i]
	}
	s.PC = c.pc
	return c.sp, c.registers[framePointer], c.registers[linkRegister]
}
