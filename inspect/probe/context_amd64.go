package probe

// ucontext is the start of the kernel's struct of that name.
type ucontext struct {
	_ [5]uintptr
	// registers holds R8 to R15, RDI, RSI, RBP, RBX, RDX, RAX, RCX and RSP.
	registers [16]uintptr
	pc        uintptr
}

// encodings gives the number of each of a ucontext's registers.
var encodings = [16]uint8{8, 9, 10, 11, 12, 13, 14, 15, 7, 6, 5, 3, 2, 0, 1, 4}

// unpack fills in a sample's PC and Registers. The link is the return address, if the function has no frame.
//
//go:nosplit
//go:norace
func (c *ucontext) unpack(p *Probe, s *Sample) (sp, fp, link uintptr) {
	const rsp, rbp = 4, 5
	for i := range c.registers {
		s.Registers[encodings[i]%16] = c.registers[i]
	}
	s.PC = c.pc
	return s.Registers[rsp], s.Registers[rbp], p.load(s.Registers[rsp])
}
