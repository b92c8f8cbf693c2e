package main

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// cpu describes a processor to an ELF linker. The dump inside an object file is the same for all.
type cpu struct {
	name    string
	machine uint16
	flags   uint32
	wide    bool // 64 bits.
	big     bool // Big-endian.
}

var cpus = []cpu{
	{name: "x86", machine: 3},
	{name: "x64", machine: 62, wide: true},
	{name: "arm", machine: 40},
	{name: "arm64", machine: 183, wide: true},
	{name: "arm64be", machine: 183, wide: true, big: true},
	{name: "ppc", machine: 20, big: true},
	{name: "mips", machine: 8, flags: 0x50001006, big: true},
	{name: "mipsel", machine: 8, flags: 0x50001006},
	{name: "mips64", machine: 8, flags: 0x80000007, wide: true, big: true},
	{name: "mips64el", machine: 8, flags: 0x80000007, wide: true},
	{name: "mips64r6", machine: 8, flags: 0xa0000407, wide: true, big: true},
	{name: "mips64r6el", machine: 8, flags: 0xa0000407, wide: true},
}

func findCPU(name string) *cpu {
	if i := slices.IndexFunc(cpus, func(c cpu) bool { return c.name == name }); i >= 0 {
		return &cpus[i]
	}
	return nil
}

var systems = []string{"linux", "windows", "osx", "freebsd", "netbsd", "openbsd", "dragonfly", "solaris"}

// target is what an object file is for.
type target struct {
	cpu    *cpu
	system string
}

func objectFormat(o *saveOptions, dump []byte) ([]byte, error) {
	if system := o.target.system; system == "windows" || system == "osx" {
		return nil, fmt.Errorf("object files for %s are not supported; use -t c", system)
	}
	symbol, err := o.symbol()
	return o.target.elfObject(symbol, dump), err
}

// word is a field of an ELF file that is as wide as the CPU's addresses.
type word int

// encode lays out fields, which are words or of fixed size.
func (c *cpu) encode(fields ...any) (data []byte) {
	var order binary.ByteOrder = binary.LittleEndian
	if c.big {
		order = binary.BigEndian
	}
	for _, field := range fields {
		if w, ok := field.(word); ok && c.wide {
			field = uint64(w)
		} else if ok {
			field = uint32(w)
		}
		data, _ = binary.Append(data, order, field)
	}
	return data
}

// The sections of an object file, by index. One table of strings serves the sections and the symbol.
const (
	symbolSection = iota + 1
	stringSection
	dataSection
	stackSection // Its presence says that the stack need not be executable.
	sectionCount
)

// elfObject returns a relocatable file with one global symbol for some read-only data.
func (t target) elfObject(symbol string, data []byte) []byte {
	const (
		programBits, symbolTable, stringTable = 1, 2, 3
		allocated                             = 2
		globalObject                          = 0x11
		alignment                             = 8
	)
	c := t.cpu
	names := []byte("\x00" + symbol + "\x00")
	entry := c.encode(uint32(1), word(0), word(len(data)), uint8(globalObject), uint8(0), uint16(dataSection))
	if c.wide {
		entry = c.encode(uint32(1), uint8(globalObject), uint8(0), uint16(dataSection), word(0), word(len(data)))
	}
	symbols := append(make([]byte, len(entry)), entry...)
	sections := [sectionCount]struct {
		name             string
		contents         *[]byte
		kind, link, info uint32
		flags, entrySize word
	}{
		symbolSection: {name: ".symtab", contents: &symbols, kind: symbolTable, link: stringSection, info: 1, entrySize: word(len(entry))},
		stringSection: {name: ".strtab", contents: &names, kind: stringTable},
		dataSection:   {name: ".rodata", contents: &data, kind: programBits, flags: allocated},
		stackSection:  {name: ".note.GNU-stack", contents: new([]byte), kind: programBits},
	}
	var nameAt [sectionCount]uint32
	for i := symbolSection; i < sectionCount; i++ {
		nameAt[i], names = uint32(len(names)), append(names, sections[i].name+"\x00"...)
	}
	file := t.elfHeader(0, 0, 0)
	headerSize := len(file)
	align := func() { file = append(file, make([]byte, -len(file)&(alignment-1))...) }
	var table []byte
	for i := symbolSection; i < sectionCount; i++ {
		s := sections[i]
		align()
		table = append(table, c.encode(nameAt[i], s.kind, s.flags, word(0), word(len(file)), word(len(*s.contents)),
			s.link, s.info, word(alignment), s.entrySize)...)
		file = append(file, *s.contents...)
	}
	align()
	rowSize := len(table) / (sectionCount - 1)
	copy(file, t.elfHeader(headerSize, len(file), rowSize))
	return slices.Concat(file, make([]byte, rowSize), table)
}

func (t target) elfHeader(size, tableAt, rowSize int) []byte {
	const relocatable, version = 1, 1
	class, order := byte(1), byte(1)
	if t.cpu.wide {
		class++
	}
	if t.cpu.big {
		order++
	}
	abi := map[string]byte{"netbsd": 2, "solaris": 6, "freebsd": 9, "openbsd": 12}[t.system]
	return t.cpu.encode([16]byte{0x7f, 'E', 'L', 'F', class, order, version, abi},
		uint16(relocatable), t.cpu.machine, uint32(version), word(0), word(0), word(tableAt), t.cpu.flags,
		[...]uint16{uint16(size), 0, 0, uint16(rowSize), sectionCount, stringSection})
}
