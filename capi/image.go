package capi

import (
	"encoding/binary"
	"os"
	"runtime"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"moontrace/libc"
	"moontrace/mcode"
)

// The parts of ELF that a minimal shared library needs. Package debug/elf has them too, but costs start-up time.
type (
	elfHeader struct {
		Identity                     [16]byte
		Type, Machine                uint16
		Version                      uint32
		Entry, Segments, Sections    uint64
		Flags                        uint32
		Size, SegmentSize, Count     uint16
		SectionSize, SectionCount, _ uint16
	}
	elfSegment struct {
		Type, Flags                                      uint32
		Offset, Address, Physical, FileSize, Size, Align uint64
	}
	elfDynamic struct{ Tag, Value uint64 }
	elfSymbol  struct {
		Name        uint32
		Info, Other uint8
		Section     uint16
		Value, Size uint64
	}
	elfRelocation struct {
		Offset       uint64
		Type, Symbol uint32
		_            int64
	}
)

const (
	elfMagic = "\x7fELF"

	segmentLoad     = 1
	segmentDynamic  = 2
	segmentStack    = 0x6474e551
	segmentReadOnly = 0x6474e552 // Once it is relocated.

	dynamicCallsSize       = 2
	dynamicHash            = 4
	dynamicStrings         = 5
	dynamicSymbols         = 6
	dynamicRelocations     = 7
	dynamicRelocationsSize = 8
	dynamicStringsSize     = 10
	dynamicSymbolSize      = 11
	dynamicName            = 14
	dynamicCalls           = 23
)

// libraryName is LuaJIT's, so that a module that was linked with its library needs no other.
const libraryName = "libluajit-5.1.so.2"

// sharedLibrary returns a library that has a name for each thunk of some code.
func sharedLibrary(names []string, code []byte) []byte {
	const (
		sharedObject, globalFunction = 3, 0x12
		readExecute, readWrite       = 5, 6
		largestPage                  = 1 << 16
	)
	var head struct {
		Header   elfHeader
		Segments [4]elfSegment
		Dynamic  [7]elfDynamic
	}
	image := append(make([]byte, (unsafe.Sizeof(head)+mcode.Alignment-1)&^(mcode.Alignment-1)), code...)
	codeAt, strings := uint64(len(image)-len(code)), []byte("\x00"+libraryName+"\x00")
	symbols, count := []elfSymbol{{}}, uint32(len(names)+1)
	buckets, chains := make([]uint32, count), make([]uint32, count)
	for i, name := range names {
		bucket := &buckets[elfHash(name)%count]
		chains[len(symbols)], *bucket = *bucket, uint32(len(symbols))
		symbols = append(symbols, elfSymbol{Name: uint32(len(strings)), Info: globalFunction, Section: 1, Value: codeAt + uint64(i)*uint64(mcode.ThunkSize)})
		strings = append(append(strings, name...), 0)
	}
	place := func(parts ...any) uint64 {
		at := len(image)
		for _, part := range parts {
			image, _ = binary.Append(image, binary.LittleEndian, part) // All have a fixed size.
		}
		return uint64(at)
	}
	head.Dynamic = [...]elfDynamic{
		{dynamicSymbols, place(symbols)}, {dynamicSymbolSize, uint64(unsafe.Sizeof(elfSymbol{}))},
		{dynamicHash, place(count, count, buckets, chains)},
		{dynamicStrings, place(strings)}, {dynamicStringsSize, uint64(len(strings))}, {dynamicName, 1}, {},
	}
	// The loader writes to the dynamic section, so the head is mapped a second time.
	size, headSize := uint64(len(image)), uint64(unsafe.Sizeof(head))
	second, dynamicAt := (size+largestPage)&^(largestPage-1), uint64(unsafe.Offsetof(head.Dynamic))
	head.Segments = [...]elfSegment{
		{Type: segmentLoad, Flags: readExecute, FileSize: size, Size: size, Align: largestPage},
		{Type: segmentLoad, Flags: readWrite, Address: second, FileSize: headSize, Size: headSize, Align: largestPage},
		{Type: segmentDynamic, Flags: readWrite, Offset: dynamicAt, Address: second + dynamicAt, FileSize: headSize - dynamicAt, Size: headSize - dynamicAt, Align: 8},
		{Type: segmentStack, Flags: readWrite},
	}
	head.Header = elfHeader{
		Type: sharedObject, Machine: hostCPU().machine, Version: 1, Segments: uint64(unsafe.Offsetof(head.Segments)),
		Size: uint16(unsafe.Sizeof(head.Header)), SegmentSize: uint16(unsafe.Sizeof(elfSegment{})), Count: uint16(len(head.Segments)),
	}
	copy(head.Header.Identity[:], elfMagic+"\x02\x01\x01")  // 64 bits, little-endian, version 1.
	_, _ = binary.Encode(image, binary.LittleEndian, &head) // There is room.
	return image
}

// elfCPU is what ELF numbers differently on each CPU.
type elfCPU struct {
	machine uint16
	// The relocations that bind a function's address, and a call of it.
	address, call uint32
}

func hostCPU() elfCPU {
	if runtime.GOARCH == "arm64" {
		return elfCPU{machine: 183, address: 1025, call: 1026}
	}
	return elfCPU{machine: 62, address: 6, call: 7}
}

// elfHash is the hash function of the System V ABI.
func elfHash(name string) (hash uint32) {
	for _, c := range []byte(name) {
		hash = hash<<4 + uint32(c)
		hash ^= hash >> 24 & 0xf0
	}
	return hash & 0x0fffffff
}

// openImage loads a library from a file in memory or, where the system forbids that, from a temporary one.
func openImage(image []byte) (libc.Library, error) {
	load := func(file *os.File, path string) (libc.Library, error) {
		if _, err := file.Write(image); err != nil {
			return 0, err
		}
		return libc.Open(path, libc.Public)
	}
	if descriptor, err := unix.MemfdCreate("moontrace-api", unix.MFD_CLOEXEC); err == nil {
		file := os.NewFile(uintptr(descriptor), "moontrace-api")
		defer file.Close()
		// The loader remembers the path, so it is spelt as nobody else would for a later file of this number.
		if library, err := load(file, "/proc/self/fd/./"+strconv.Itoa(descriptor)); err == nil {
			return library, nil
		}
	}
	file, err := os.CreateTemp("", "moontrace-api-*.so")
	if err != nil {
		return 0, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	return load(file, file.Name())
}
