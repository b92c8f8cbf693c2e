package pattern

import "math/bits"

// set is a bitmap of bytes.
type set [4]uint64

const allBits = ^uint64(0)

var everything = set{allBits, allBits, allBits, allBits}

func (s *set) has(c byte) bool { return s[c>>6]&(1<<(c&63)) != 0 }

func (s set) union(t set) set { return set{s[0] | t[0], s[1] | t[1], s[2] | t[2], s[3] | t[3]} }

func (s set) intersection(t set) set { return set{s[0] & t[0], s[1] & t[1], s[2] & t[2], s[3] & t[3]} }

func (s set) complement() set { return set{^s[0], ^s[1], ^s[2], ^s[3]} }

// only returns the member of a set of one.
func (s set) only() (c byte, ok bool) {
	members := 0
	for i, word := range s {
		if word != 0 {
			members += bits.OnesCount64(word)
			c = byte(i*64 + bits.TrailingZeros64(word))
		}
	}
	return c, members == 1
}

func (s *set) add(low, high byte) {
	for c := int(low); c <= int(high); c++ {
		s[c>>6] |= 1 << (c & 63)
	}
}

func setOf(c byte) (s set) {
	s.add(c, c)
	return s
}

// The classes of the C locale, as halves of the ASCII range.
const (
	digits     = (1<<10 - 1) << '0'
	spaces     = (1<<5-1)<<'\t' | 1<<' '
	controls   = 1<<' ' - 1
	lowGraphic = allBits &^ (1<<'!' - 1)

	uppers     = (1<<26 - 1) << ('A' - 64)
	lowers     = (1<<26 - 1) << ('a' - 64)
	hexLetters = (1<<6-1)<<('A'-64) | (1<<6-1)<<('a'-64)
	rubout     = 1 << (0x7f - 64)
)

var classes = [...]set{
	'a': {0, uppers | lowers},
	'c': {controls, rubout},
	'd': {digits},
	'g': {lowGraphic, allBits &^ rubout},
	'l': {0, lowers},
	'p': {lowGraphic &^ digits, allBits &^ (uppers | lowers | rubout)},
	's': {spaces},
	'u': {0, uppers},
	'w': {digits, uppers | lowers},
	'x': {digits, hexLetters},
	'z': {1},
}

// escaped returns what a byte stands for after a percent sign.
func escaped(c byte) set {
	const lowerCase = 'a' - 'A'
	letter := c | lowerCase
	switch {
	case int(letter) >= len(classes) || classes[letter] == set{}:
		return setOf(c)
	case c&lowerCase == 0:
		return classes[letter].complement()
	}
	return classes[letter]
}

// parseBrackets reads a set that starts after its opening bracket, and returns the text after it.
func parseBrackets(text string) (members set, rest string, err error) {
	negated := text != "" && text[0] == '^'
	if negated {
		text = text[1:]
	}
	end := 0
	for ; end < len(text) && (end == 0 || text[end] != ']'); end++ {
		if text[end] == '%' {
			end++
		}
	}
	if end >= len(text) {
		return members, "", ErrMissingBracket
	}
	for i := 0; i < end; i++ {
		switch c := text[i]; {
		case c == '%':
			i++
			members = members.union(escaped(text[i]))
		case text[i+1] == '-' && i+2 < end:
			i += 2
			members.add(c, text[i])
		default:
			members.add(c, c)
		}
	}
	if negated {
		members = members.complement()
	}
	return members, text[end+1:], nil
}
