// Package asm turns a trace's IR into installed machine code. It holds all that CPUs share: lowering,
// liveness, the register allocator, loops, calls, exits and linking. A Machine supplies the rest.
//
// The package may import ir, heap and mcode.
package asm

import (
	"encoding/binary"
	"errors"

	"moontrace/ir"
	"moontrace/mcode"
)

// The errors of Assemble.
var (
	ErrSpills    = errors.New("too many spill slots")
	ErrArguments = errors.New("too many arguments in a call")
	ErrReach     = errors.New("branch out of reach")
	ErrMalformed = errors.New("malformed trace")
)

// Backend compiles the traces of one VM. Assemble may run on one goroutine while the VM's own uses
// the other methods.
type Backend struct {
	machine Machine
	cache   *mcode.Cache
	stubs   [stubCount]uintptr
	builder Builder
}

// Code is the machine code of a trace.
type Code struct {
	// Exits has an entry for each guarding instruction, in program order. Exit i has the id FirstExit+i.
	Exits     []Exit
	FirstExit mcode.ExitID

	bytes    []byte
	marks    []Mark
	entry    uintptr
	sites    []Site  // The branches to the exits' stubs.
	links    []fixup // The branches to shared stubs, until Install.
	loop     Site    // The head of the loop, or -1.
	hot      Site    // The end of the main path.
	literals Site    // The start of the literals.
}

// Exit is the way out of one guarding instruction.
type Exit struct {
	// Values says where the exit leaves each value that its snapshot Needs, once each. Exits may share the slice.
	Values []Value
	Guard  ir.Ref

	stub, jump Site // The start of the exit's stub, and the jump that ends it.
	sites      span // In Code.sites.
	undoes     bool // The stub must run even when the exit is linked.
}

// Value is the place of an instruction's result at an exit.
type Value struct {
	Ref      ir.Ref
	Location ir.Location
}

// span is a range of indexes in some slice.
type span struct{ from, to int32 }

// Entry returns the address of installed code, or 0.
func (c *Code) Entry() uintptr { return c.entry }

// Bytes returns the code from its entry on, with its stubs and literals. It must not be changed.
func (c *Code) Bytes() []byte { return c.bytes }

// skew returns how far into its block the code starts. That aligns the loop with no padding to run through.
func (c *Code) skew() int { return int(-max(c.loop, 0)) & (mcode.Alignment - 1) }

// NewBackend installs the shared stubs in the cache.
func NewBackend(machine Machine, cache *mcode.Cache, runtime *ir.Runtime) (*Backend, error) {
	backend := &Backend{machine: machine, cache: cache}
	b := &backend.builder
	b.machine, b.Runtime = machine, runtime
	b.mapCStack = ir.Callee{Name: "MapCStack", Address: mcode.FuncAddress(mcode.MapCStack)}
	b.registers = machine.Attach(b)
	for stub := range stubCount {
		backend.stubs[stub] = uintptr(len(b.Bytes))
		machine.Stub(stub)
	}
	start, err := cache.Allocate(len(b.Bytes))
	if err != nil {
		return nil, err
	}
	for stub := range stubCount {
		backend.stubs[stub] += start
	}
	if err := cache.Write(start, b.Bytes); err != nil {
		cache.Free(start, len(b.Bytes))
		return nil, err
	}
	return backend, nil
}

// Interpret returns what a cell holds while it has no code. A Jump there returns from Enter with
// NoExit, and with the cell and Base in the Context.
func (b *Backend) Interpret() uintptr { return b.stubs[StubInterpret] }

// Assemble compiles a trace, which it does not change. Its exits get the ids from firstExit on.
func (b *Backend) Assemble(t *ir.Trace, firstExit mcode.ExitID) (*Code, error) {
	b.builder.Far = false
	code, err := b.builder.assemble(t, firstExit)
	if errors.Is(err, ErrReach) {
		b.builder.Far = true
		return b.builder.assemble(t, firstExit)
	}
	return code, err
}

// Install copies the code into the cache. After an error it may be tried again.
func (b *Backend) Install(code *Code) error {
	size := code.skew() + len(code.bytes)
	block, err := b.cache.Allocate(size)
	if err != nil {
		return err
	}
	entry := block + uintptr(code.skew())
	for _, link := range code.links {
		if !patch(b.machine, code.bytes[link.site:], int64(b.stubs[link.index]-entry)-int64(link.site)) {
			err = ErrReach
		}
	}
	if err == nil {
		err = b.cache.Write(entry, code.bytes)
	}
	if err != nil {
		b.cache.Free(block, size)
		return err
	}
	code.entry, code.bytes, code.links = entry, b.cache.Bytes(entry, len(code.bytes)), nil
	return nil
}

// Free gives the code's memory back to the cache. Nothing may still lead to it, or be about to resume in it.
func (b *Backend) Free(code *Code) {
	if code.entry != 0 {
		b.cache.Free(code.entry-uintptr(code.skew()), code.skew()+len(code.bytes))
	}
	code.entry, code.bytes, code.hot = 0, nil, 0
}

// Link makes an exit of installed code go straight to a target in the cache, with its Values in place.
func (b *Backend) Link(code *Code, exit int, target uintptr) error {
	e := &code.Exits[exit]
	if err := b.aim(code, e.jump, target); err != nil || e.undoes {
		return err
	}
	for _, site := range code.sites[e.sites.from:e.sites.to] {
		err := b.aim(code, site, target)
		if errors.Is(err, ErrReach) { // A short branch gets there by way of the stub.
			err = b.aim(code, site, code.entry+uintptr(e.stub))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Unlink makes an exit return from Enter again.
func (b *Backend) Unlink(code *Code, exit int) error {
	e := &code.Exits[exit]
	for _, site := range code.sites[e.sites.from:e.sites.to] {
		if err := b.aim(code, site, code.entry+uintptr(e.stub)); err != nil {
			return err
		}
	}
	return b.aim(code, e.jump, b.stubs[StubExit])
}

func (b *Backend) aim(code *Code, site Site, target uintptr) error {
	address := code.entry + uintptr(site)
	word := [siteSize]byte(code.bytes[site:])
	if !patch(b.machine, word[:], int64(target-address)) {
		return ErrReach
	}
	return b.cache.Write(address, word[:])
}

func patch(machine Machine, site []byte, distance int64) bool {
	word, ok := machine.Patch(binary.LittleEndian.Uint32(site), distance)
	if ok {
		binary.LittleEndian.PutUint32(site, word)
	}
	return ok
}
