package format

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// apply carries out all the conversions of a format on one number.
func apply(source string, f float64) string {
	var out []byte
	parsed := Parse(source)
	for _, step := range parsed.Steps {
		switch out = append(out, step.Literal...); step.Kind {
		case Invalid:
			return "invalid " + parsed.Fault
		case Percent:
			out = append(out, '%')
		case Signed, Unsigned:
			out = step.AppendInteger(out, step.Integer(f))
		case Float:
			out = step.AppendFloat(out, f)
		case Text:
			out = step.AppendText(out, "text")
		case Char:
			out = step.AppendChar(out, byte(f))
		case Pointer:
			out = AppendPointer(out, uintptr(f))
		case Quoted:
			out = AppendQuoted(out, "\x001\r\"\n")
		case End:
		}
	}
	return string(out)
}

func TestConversions(t *testing.T) {
	for _, c := range []struct {
		format string
		number float64
		want   string
	}{
		{"%d|%5d|%-5d|%05d|%+.3d|% d", 42.9, "42|   42|42   |00042|+042| 42"},
		{"%d %u %x", -1, "-1 18446744073709551615 ffffffffffffffff"},
		{"%#x %#06X %#o %#.4o", 27, "0x1b 0X001B 033 0033"},
		{"[%.0d] %#x %#o %#.0o", 0, "[] 0 0 0"},
		{"%x", 0x1p63 + 2048, "8000000000000800"},
		{"%.0f %.1f %#.0f %08.2f %e", -2.5, "-2 -2.5 -2. -0002.50 -2.500000e+00"},
		{"%.2f %.3f", 9.9951, "10.00 9.995"},
		{"%g %.3G %#g %#.0e %.14g", 1234567, "1.23457e+06 1.23E+06 1.23457e+06 1.e+06 1234567"},
		{"%g %#g %#.3g", 100, "100 100.000 100."},
		{"%a %.0a %.1A %010a", 1.53125, "0x1.88p+0 0x2p+0 0X1.9P+0 0x01.88p+0"},
		{"%a", 5e-324, "0x1p-1074"},
		{"%a %g %f", math.Copysign(0, -1), "-0x0p+0 -0 -0.000000"},
		{"%05f|%+G|%-4e|", math.Inf(1), "  inf|+INF|inf |"},
		{"%+f|% f", math.NaN(), "nan| nan"},
		{"%6.2s|%-6s|%3c|100%%", 'x', "    te|text  |  x|100%"},
		{"%p", 0x1234, "0x00001234"},
		{"%q", 0, `"\0001\13\"\` + "\n" + `"`},
		{"%123d", 0, "invalid %123"},
		{"a%5", 0, "invalid %5"},
		{"%5%", 0, "invalid %5%"},
	} {
		if got := apply(c.format, c.number); got != c.want {
			t.Errorf("%q of %v: got %q, want %q", c.format, c.number, got, c.want)
		}
	}
}

func TestFixedRoundsExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200_000 {
		size := math.Ldexp(float64(random.Uint64()>>random.UintN(64)), random.IntN(80)-70)
		places := random.IntN(21)
		if got, want := string(appendFixed(nil, size, places)), strconv.FormatFloat(size, 'f', places, 64); got != want {
			t.Fatalf("%x to %d places: got %s, want %s", size, places, got, want)
		}
	}
}

// FuzzFormat checks that each number fills its field, and that 17 digits, or hexadecimal ones, read back.
func FuzzFormat(f *testing.F) {
	f.Add("%#020.17g and %a", 0.1)
	f.Add("%-+30.20e%5x%", -1e300)
	f.Fuzz(func(t *testing.T, source string, number float64) {
		apply(source, number)
		for _, step := range Parse(source).Steps {
			if step.Kind != Float {
				continue
			}
			text := string(step.AppendFloat(nil, number))
			if len(text) < int(step.Width) {
				t.Errorf("%+v: %q is too narrow", step, text)
			}
			exact := step.Verb != 'f' && step.Precision >= 17 || step.Verb == 'a' && step.Precision == NoPrecision
			if back, err := strconv.ParseFloat(strings.TrimSpace(text), 64); exact && !math.IsNaN(number) && (err != nil || back != number) {
				t.Errorf("%+v: %v became %q", step, number, text)
			}
		}
	})
}
