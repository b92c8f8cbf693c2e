package number

import (
	"math"
	"strconv"
	"strings"
)

// exponentLimit bounds a written exponent and the length of a fraction. Beyond it text is not a number.
const exponentLimit = 1 << 20

// exactPowers holds the powers of ten that a float64 represents exactly.
var exactPowers = [...]float64{
	1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// Parse converts text as tonumber and string coercion do: a decimal, hexadecimal or binary numeral, or
// inf, infinity or nan in any case, with an optional sign and with white space around it.
func Parse(s string) (float64, bool) {
	for s != "" && isSpace(s[0]) {
		s = s[1:]
	}
	for s != "" && isSpace(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	s, negative := cutSign(s)
	f, ok := parseUnsigned(s)
	switch {
	case ok:
	case strings.EqualFold(s, "inf") || strings.EqualFold(s, "infinity"):
		f = math.Inf(1)
	case strings.EqualFold(s, "nan"):
		const defaultNaN = 0xfff8 << 48
		return math.Float64frombits(defaultNaN), true
	default:
		return 0, false
	}
	if negative {
		f = -f
	}
	return f, true
}

// Kind is the type of a numeral in source code.
type Kind uint8

// The kinds of numeral.
const (
	Float     Kind = iota // no suffix
	Int64                 // LL
	Uint64                // ULL or LLU
	Imaginary             // i
)

// Literal is the value of a numeral in source code.
type Literal struct {
	Kind    Kind
	Float   float64 // for Float and Imaginary
	Integer uint64  // for Int64 and Uint64
}

// ParseLiteral converts a numeral of source code, which has no sign and no underscores but may have a suffix.
func ParseLiteral(s string) (Literal, bool) {
	if f, ok := parseUnsigned(s); ok {
		return Literal{Float: f}, true
	}
	if body, ok := cutSuffix(s, "i"); ok {
		f, ok := parseUnsigned(body)
		return Literal{Kind: Imaginary, Float: f}, ok
	}
	kind := Uint64
	body, ok := cutSuffix(s, "ull")
	if !ok {
		body, ok = cutSuffix(s, "llu")
	}
	if !ok {
		kind = Int64
		body, ok = cutSuffix(s, "ll")
	}
	digits, base := cutBase(body)
	n, err := strconv.ParseUint(digits, base, 64)
	return Literal{Kind: kind, Integer: n}, ok && err == nil
}

func isSpace(c byte) bool { return c == ' ' || c-'\t' <= '\r'-'\t' }

func cutSign(s string) (rest string, negative bool) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[1:], s[0] == '-'
	}
	return s, false
}

func cutSuffix(s, suffix string) (string, bool) {
	if n := len(s) - len(suffix); n >= 0 && strings.EqualFold(s[n:], suffix) {
		return s[:n], true
	}
	return s, false
}

func cutBase(s string) (digits string, base int) {
	if len(s) >= 2 && s[0] == '0' {
		switch s[1] {
		case 'x', 'X':
			return s[2:], 16
		case 'b', 'B':
			return s[2:], 2
		}
	}
	return s, 10
}

func parseUnsigned(s string) (float64, bool) {
	switch digits, base := cutBase(s); base {
	case 16:
		return parseHexadecimal(s, digits)
	case 2:
		n, err := strconv.ParseUint(digits, base, 64)
		return float64(n), err == nil
	}
	return parseDecimal(s)
}

func parseDecimal(s string) (float64, bool) {
	const exactDigits = 15 // any integer this long is exact in a float64
	var mantissa int64
	i := 0
	for ; i < len(s) && s[i]-'0' <= 9; i++ {
		mantissa = mantissa*10 + int64(s[i]-'0')
	}
	digits, exponent := i, 0
	if i < len(s) && s[i] == '.' {
		for i++; i < len(s) && s[i]-'0' <= 9; i++ {
			mantissa = mantissa*10 + int64(s[i]-'0')
			digits++
			exponent--
		}
		if -exponent >= exponentLimit && len(strings.TrimRight(s[i+exponent:i], "0")) >= exponentLimit {
			return 0, false
		}
	}
	if digits == 0 {
		return 0, false
	}
	if i < len(s) {
		written, ok := parseExponent(s[i:], 'e')
		if !ok {
			return 0, false
		}
		exponent += written
	}
	// One operation on two exact values is correctly rounded.
	switch {
	case digits > exactDigits || exponent >= len(exactPowers) || -exponent >= len(exactPowers):
		return parseChecked(s), true
	case exponent < 0:
		return float64(mantissa) / exactPowers[-exponent], true
	}
	return float64(mantissa) * exactPowers[exponent], true
}

// parseHexadecimal converts s, of which body is the part after "0x".
func parseHexadecimal(s, body string) (float64, bool) {
	var mantissa uint64
	digits, exponent, inFraction := 0, 0, false
	for i := range len(body) {
		digit := HexDigit(body[i])
		switch {
		case body[i] == '.' && !inFraction:
			inFraction = true
			continue
		case digit < 0:
			if _, ok := parseExponent(body[i:], 'p'); !ok || digits == 0 {
				return 0, false
			}
			return parseChecked(s), true
		case mantissa>>60 == 0:
			mantissa = mantissa<<4 | uint64(digit)
		default:
			// Digits that do not fit only matter for breaking a tie.
			mantissa |= uint64(min(digit, 1))
			exponent += 4
		}
		digits++
		if inFraction {
			exponent -= 4
		}
	}
	if exponent == 0 {
		return float64(mantissa), digits > 0
	}
	return math.Ldexp(float64(mantissa), exponent), true
}

// HexDigit returns the value of a hexadecimal digit, or -1.
func HexDigit(c byte) int {
	switch {
	case c-'0' <= 9:
		return int(c - '0')
	case (c|0x20)-'a' <= 'f'-'a':
		return int((c|0x20)-'a') + 10
	}
	return -1
}

// parseExponent converts s, which must be the letter in either case, an optional sign and digits.
func parseExponent(s string, letter byte) (int, bool) {
	if s[0]|0x20 != letter {
		return 0, false
	}
	s, negative := cutSign(s[1:])
	n := 0
	for i := range len(s) {
		n = n*10 + int(s[i]-'0')
		if s[i]-'0' > 9 || n >= exponentLimit {
			return 0, false
		}
	}
	if negative {
		n = -n
	}
	return n, s != ""
}

// parseChecked converts a well-formed numeral. The only error left is overflow, which yields infinity.
func parseChecked(s string) float64 {
	if len(s) > decidingDigits {
		s = shorten(s)
	}
	f, _ := strconv.ParseFloat(s, 64)
	return f
}

// decidingDigits is more digits than any number halfway between two float64 values has.
const decidingDigits = 780

// shorten rewrites a well-formed numeral as a short fraction that rounds alike. It is needed because
// strconv misplaces the point after 800 digits, and reads only five digits of an exponent.
func shorten(s string) string {
	body, base := cutBase(s)
	prefix, letter, perDigit := "0.", "e", 1
	if base == 16 {
		prefix, letter, perDigit = "0x0.", "p", 4
	}
	exponent := 0
	if i := strings.IndexAny(body, letter+strings.ToUpper(letter)); i >= 0 {
		exponent, _ = parseExponent(body[i:], letter[0])
		body = body[:i]
	}
	whole, fraction, _ := strings.Cut(body, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	exponent += (len(digits) - len(fraction)) * perDigit
	if digits = strings.TrimRight(digits, "0"); len(digits) > decidingDigits {
		digits = digits[:decidingDigits] + "1"
	}
	return prefix + digits + letter + strconv.Itoa(exponent)
}
