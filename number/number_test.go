package number_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"moontrace/number"
)

func TestParse(t *testing.T) {
	zeros := strings.Repeat("0", 200_000)
	for text, want := range map[string]float64{
		"0": 0, "-0": math.Copysign(0, -1), "\t\t +12\r\n\n": 12, "010": 10, ".5": 0.5, "5.": 5, "1E+2": 100, "1e23": 1e23,
		"0x10": 16, "-0X.8": -0.5, "0xAp-1": 5, "0b101": 5, "0xffffffffffffffffff": 1 << 72,
		"0x20000000000001.000001": 1<<53 + 2, "9007199254740993": 1 << 53, "4.9e-324": 5e-324, "1e-400": 0,
		"1e400": math.Inf(1), "-Infinity": math.Inf(-1), "inf": math.Inf(1),
		"1" + zeros + "e-200000": 1, "0." + zeros + "1e200001": 1, "0x0." + zeros + "1p800004": 1, zeros: 0,
		"9007199254740993." + zeros + "1": 1<<53 + 2, "9007199254740993." + zeros: 1 << 53,
	} {
		if got, ok := number.Parse(text); !ok || math.Float64bits(got) != math.Float64bits(want) {
			t.Errorf("%.40q: got %v, %v, want %v", text, got, ok, want)
		}
	}
	if got, ok := number.Parse("NaN"); !ok || !math.IsNaN(got) {
		t.Errorf("NaN: got %v, %v", got, ok)
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{
		"", " ", ".", "-", "--1", "- 1", "1 2", "1e", "1e+", "e1", "0x", "0x.", "0xp1", "0x1p", "0b", "0b2", "0b1.1",
		"1_000", "0b1_0", "1LL", "1i", "1f", "1\x00", "infi", "1e1048576",
	} {
		if got, ok := number.Parse(text); ok {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestParseLiteral(t *testing.T) {
	for text, want := range map[string]number.Literal{
		"1.5": {Float: 1.5}, "12.5I": {Kind: number.Imaginary, Float: 12.5},
		"0b11ll": {Kind: number.Int64, Integer: 3}, "7LLu": {Kind: number.Uint64, Integer: 7},
		"0xffffffffffffffffULL": {Kind: number.Uint64, Integer: math.MaxUint64},
	} {
		if got, ok := number.ParseLiteral(text); !ok || got != want {
			t.Errorf("%s: got %+v, %v", text, got, ok)
		}
	}
	for _, text := range []string{"1L", "1U", "1.0LL", "1e2LL", "18446744073709551616ULL", "1ii", "inf"} {
		if got, ok := number.ParseLiteral(text); ok {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func TestFormat(t *testing.T) {
	for want, f := range map[string]float64{
		"0": 0, "-0": math.Copysign(0, -1), "-7": -7, "0.1": 0.1, "0.0001": 1e-4, "1e-05": 1e-5, "-0.25": -0.25,
		"99999999999999": 1e14 - 1, "1e+14": 1e14, "9.007199254741e+15": 1 << 53, "0.33333333333333": 1.0 / 3,
		"inf": math.Inf(1), "-inf": math.Inf(-1), "nan": math.NaN(), "-2.2250738585072e-308": -0x1p-1022,
	} {
		if got := number.Format(f); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestShortcutsAgreeWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		f := float64(random.Int64()>>random.IntN(63)) / math.Pow10(random.IntN(12))
		text := strconv.FormatFloat(f, 'g', 14, 64)
		if got := number.Format(f); got != text {
			t.Fatalf("%v prints as %s, want %s", f, got, text)
		}
		checkParse(t, text)
	}
}

// checkParse compares with strconv wherever both know the form.
func checkParse(t *testing.T, text string) {
	got, ok := number.Parse(text)
	want, err := strconv.ParseFloat(text, 64)
	if err == nil && len(text) < 800 && !strings.Contains(text, "_") && !math.IsNaN(want) && want != 0 && (!ok || got != want) {
		t.Fatalf("%q: got %v, %v, want %v", text, got, ok, want)
	}
}

func FuzzNumeral(f *testing.F) {
	for _, text := range []string{"1.5e10", "0x1.8p-3", "0b11", "12ULL", " -inf "} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkParse(t, text)
		if literal, ok := number.ParseLiteral(text); ok && literal.Kind == number.Float {
			if coerced, ok := number.Parse(text); !ok || coerced != literal.Float {
				t.Fatalf("%q is %v in source, but coerces to %v", text, literal.Float, coerced)
			}
		}
	})
}

func TestAppendUnsigned(t *testing.T) {
	for n := uint64(0); n < 1e10; n += 1 + n/10_000 {
		for _, n := range []uint64{n, n/10*10 + 9, n / 10_000 * 10_000, n/10_000*10_000 + 9999} {
			if got := string(number.AppendUnsigned(append(make([]byte, 0, 9), '='), n)); got != "="+strconv.FormatUint(n, 10) {
				t.Fatalf("%d gives %s", n, got)
			}
		}
	}
}
