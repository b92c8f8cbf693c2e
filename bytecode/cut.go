package bytecode

import "encoding/binary"

// CutDump returns the dump that some memory starts with, and reads no further than its end. It returns nothing
// if there is none.
func CutDump(memory string) string {
	if !IsDump(memory) {
		return ""
	}
	at := len(dumpSignature) + 1
	number := func() (n int) {
		for shift := 0; at < len(memory) && shift < 7*binary.MaxVarintLen32; shift += 7 {
			at++
			if n |= int(memory[at-1]&0x7f) << shift; memory[at-1] < 0x80 {
				break
			}
		}
		return n
	}
	if number()&dumpStripped == 0 {
		nameLength := number()
		at += nameLength
	}
	for length := number(); length != 0; length = number() {
		at += length
	}
	return memory[:min(at, len(memory))]
}
