package heap

import "unsafe"

const (
	// MaxShortString is the length up to which equal strings are the same object.
	MaxShortString = 40
	// MaxStringLength is the length of the longest string.
	MaxStringLength = 0x7fffff00
)

// String is an immutable run of bytes. It is safe to read 16 bytes past their end.
//
// A short string's bytes follow it, padded with at least one zero to a multiple of 16.
// A long string is a longString.
type String struct {
	Header
	// appends counts the concatenations in a row that led to a long string, until it is appended to itself.
	appends uint8
	Length  uint32
	Data    Address
}

// longString is followed by its bytes and a zero, unless it is a sharedString.
type longString struct {
	String
	twin Ptr[String] // The interned string that equals it, if known. That may be the string itself.
	hash uint64      // Or 0, if not known.
}

// sharedString is a long string whose bytes are a prefix of a stringBuffer's.
type sharedString struct {
	longString
	terminated Ptr[String] // A copy that was made for C.
}

// stringBuffer is storage for bytes, which follow it. There is always room for a zero after them.
type stringBuffer struct {
	used, capacity uintptr
}

const (
	shortHeaderSize  = unsafe.Sizeof(String{})
	longHeaderSize   = unsafe.Sizeof(longString{})
	bufferHeaderSize = unsafe.Sizeof(stringBuffer{})

	// appendsBeforeSharing is how many concatenations in a row earn a string spare room.
	appendsBeforeSharing = 2
)

// IsLong reports whether the string may have an equal that is another object.
func (s *String) IsLong() bool { return s.Length > MaxShortString }

// Len returns the number of bytes.
func (s *String) Len() int { return int(s.Length) }

// View returns the bytes without copying them. The result is valid while the string is alive.
func (s *String) View() string { return unsafe.String((*byte)(s.Data.Pointer()), s.Length) }

// Value boxes the string.
func (s *String) Value() Value { return Tagged(TagString, s.Address()) }

func (s *String) long() *longString     { return (*longString)(unsafe.Pointer(s)) }
func (s *String) shared() *sharedString { return (*sharedString)(unsafe.Pointer(s)) }

// isShared tells whether a long string is a sharedString.
func (s *String) isShared() bool { return s.Data != s.Address()+Address(longHeaderSize) }

func (s *String) buffer() *stringBuffer {
	return (*stringBuffer)((s.Data - Address(bufferHeaderSize)).Pointer())
}

// NewString returns a string with a copy of the text.
func (h *Heap) NewString(text string) *String {
	switch n := len(text); {
	case n > MaxShortString:
		s := h.newLong(n)
		copy(bytesAt(s.Data, uintptr(n)), text)
		return s
	case n > 1:
		return h.intern(text)
	case n == 1:
		return h.Bytes[text[0]].Str()
	}
	return h.Empty.Str()
}

// NewStringBytes returns a string with a copy of the bytes.
func (h *Heap) NewStringBytes(b []byte) *String {
	return h.NewString(unsafe.String(unsafe.SliceData(b), len(b)))
}

// Str is NewString, boxed.
func (h *Heap) Str(text string) Value { return h.NewString(text).Value() }

// Span turns Lua's inclusive positions in the string, which may count from its end, into those of a slice.
func (s *String) Span(first, last int) (from, to int) {
	if first < 0 {
		first += s.Len() + 1
	}
	if last < 0 {
		last += s.Len() + 1
	}
	to = max(min(last, s.Len()), 0)
	return min(max(first-1, 0), to), to
}

// Sub returns the bytes of s from one offset up to another, like s.View()[from:to].
func (h *Heap) Sub(s *String, from, to int) *String {
	if from == 0 && to == s.Len() {
		return s
	}
	return h.NewString(s.View()[from:to])
}

// newLong returns a long string whose bytes the caller must fill in.
func (h *Heap) newLong(n int) *String {
	if uint(n) > MaxStringLength {
		panic(ErrOutOfMemory)
	}
	cell := h.Allocate(longHeaderSize + uintptr(n) + 1)
	s := (*longString)(cell.Pointer())
	*s = longString{Kind: KindString, Length: uint32(n), Data: cell + Address(longHeaderSize)}
	*(*byte)((s.Data + Address(n)).Pointer()) = 0
	return &s.String
}

// BeginString returns the n bytes of a new string, for the caller to fill before it calls EndString.
// No collection and no other BeginString may come between the two.
func (h *Heap) BeginString(n int) []byte {
	set := &h.strings
	if set.draftLength = n; uint(n) <= MaxShortString {
		return set.draftBytes[:n:n]
	}
	set.draft = PtrTo(h.newLong(n))
	return bytesAt(set.draft.Get().Data, uintptr(n))
}

// EndString returns the string that BeginString began.
func (h *Heap) EndString() *String {
	set := &h.strings
	if set.draftLength <= MaxShortString {
		return h.NewStringBytes(set.draftBytes[:set.draftLength])
	}
	return set.draft.Get()
}

// copyShort copies a short string's bytes and up to 16 more.
func copyShort(to unsafe.Pointer, s *String) {
	*(*[16]byte)(to) = *(*[16]byte)(s.Data.Pointer())
	if s.Length > 16 {
		*(*[16]byte)(unsafe.Add(to, 16)) = *(*[16]byte)((s.Data + 16).Pointer())
		*(*[8]byte)(unsafe.Add(to, 32)) = *(*[8]byte)((s.Data + 32).Pointer())
	}
}

// Concat2 returns a .. b.
func (h *Heap) Concat2(a, b *String) *String {
	n := a.Len() + b.Len()
	switch {
	case b.Length == 0:
		return a
	case a.Length == 0:
		return b
	case n < 16:
		return h.internWords(a.shortWords(0).with(a.Length, *b.shortWords(0)), uintptr(n))
	case n <= MaxShortString:
		joined := unsafe.Pointer(&h.strings.joined)
		copyShort(joined, a)
		copyShort(unsafe.Add(joined, a.Length), b)
		return h.intern(unsafe.String((*byte)(joined), n))
	}
	s := h.extend(a, n)
	copy(bytesAt(s.Data+Address(a.Length), uintptr(b.Length)), b.View())
	return s
}

// JoinShort concatenates values that are all strings, if the result is short. Otherwise it returns nil.
func (h *Heap) JoinShort(values []Value) *String {
	n := uintptr(0)
	for _, v := range values {
		if !v.IsString() {
			return nil
		}
		n += uintptr(v.Str().Length)
	}
	switch joined := unsafe.Pointer(&h.strings.joined); {
	case n < 2 || n > MaxShortString:
		return nil
	case n < 16:
		var text words
		at := uint32(0)
		for _, v := range values {
			text, at = text.with(at, *v.Str().shortWords(0)), at+v.Str().Length
		}
		return h.internWords(text, n)
	default:
		to := joined
		for _, v := range values {
			copyShort(to, v.Str())
			to = unsafe.Add(to, v.Str().Length)
		}
		return h.intern(unsafe.String((*byte)(joined), n))
	}
}

// Concat returns first followed by the rest. Appending to the last result again and again takes linear time.
func (h *Heap) Concat(first *String, rest ...string) *String {
	at, n := first.Len(), first.Len()
	for _, text := range rest {
		n += len(text)
	}
	if n == at {
		return first
	}
	if n <= MaxShortString {
		joined := &h.strings.joined
		copyShort(unsafe.Pointer(joined), first)
		for _, text := range rest {
			at += copy(joined[at:], text)
		}
		return h.NewStringBytes(joined[:n])
	}
	s := h.extend(first, n)
	for _, text := range rest {
		at += copy(bytesAt(s.Data+Address(at), uintptr(len(text))), text)
	}
	return s
}

// extend returns a long string of n bytes that starts like first. The caller must fill in the others.
func (h *Heap) extend(first *String, n int) *String {
	appends := first.appends
	if appends < appendsBeforeSharing || n > MaxStringLength {
		s := h.newLong(n)
		copy(bytesAt(s.Data, uintptr(n)), first.View())
		s.appends, first.appends = appends+1, 0
		return s
	}
	// Only the first string to extend another gets here, so first ends where its buffer's bytes do.
	data := first.Data
	if !first.isShared() || uintptr(n) > first.buffer().capacity {
		capacity := min(uintptr(n+min(n, n/2+1<<16)), MaxStringLength)
		data = h.Allocate(bufferHeaderSize+capacity+1) + Address(bufferHeaderSize)
		(*stringBuffer)((data - Address(bufferHeaderSize)).Pointer()).capacity = capacity
		copy(bytesAt(data, capacity), first.View())
	}
	s := (*sharedString)(h.Allocate(unsafe.Sizeof(sharedString{})).Pointer())
	*s = sharedString{}
	s.String = String{Kind: KindString, appends: appends, Length: uint32(n), Data: data}
	s.buffer().used, first.appends = uintptr(n), 0
	return &s.String
}

// CString returns the address of the string's bytes with a zero after them. It is valid while the string is alive.
func (h *Heap) CString(s *String) Address {
	if !s.IsLong() || !s.isShared() {
		return s.Data
	}
	if s.buffer().used == uintptr(s.Length) {
		s.appends = 0 // So that nothing is appended in place.
		*(*byte)((s.Data + Address(s.Length)).Pointer()) = 0
		return s.Data
	}
	shared := s.shared()
	if shared.terminated == 0 {
		shared.terminated = PtrTo(h.NewString(s.View()))
		h.Barrier(&s.Header)
	}
	return shared.terminated.Get().Data
}
