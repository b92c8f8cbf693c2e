package libc

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ebitengine/purego"

	"moontrace/lib"
)

func TestMathAddress(t *testing.T) {
	var pow func(x, y float64) float64
	purego.RegisterFunc(&pow, MathAddress("pow"))
	if got := pow(10, 33); got != 1e33 {
		t.Errorf("pow(10, 33) = %v", got)
	}
	if MathAddress("no_such_function") != 0 {
		t.Error("a missing function has an address")
	}
}

func TestLoadingErrors(t *testing.T) {
	if _, err := Open("libnone.so", Private); err == nil || !strings.Contains(err.Error(), "libnone.so") {
		t.Errorf("Open: %v", err)
	}
	if _, err := Global.Symbol("no_such_symbol"); err == nil || !strings.Contains(err.Error(), "no_such_symbol") {
		t.Errorf("Symbol: %v", err)
	}
}

func TestEnvironmentIsThatOfC(t *testing.T) {
	var setenv func(name, value string, overwrite bool) int32
	purego.RegisterLibFunc(&setenv, uintptr(Global), "setenv")
	setenv("SET_BY_C", "a=b", true)
	if value, ok := (System{}).Getenv("SET_BY_C"); !ok || value != "a=b" {
		t.Errorf("Getenv = %q, %v", value, ok)
	}
	if _, ok := (System{}).Getenv("SET_BY"); ok {
		t.Error("the start of a name was found")
	}
	if !slices.Contains(System{}.Environment(), "SET_BY_C=a=b") {
		t.Error("a child would not get the variable")
	}
}

// A host without C must see the dates that one with C does.
func TestGoSystemAgrees(t *testing.T) {
	const format = "%a %A %b %B %c %C %d %D %e %F %g %G %h %H %I %j %m %M %n %p %r %R %S %t %T %u %U %V %w %W %x %X %y %Y %z %Z %% %-d %Ey"
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		seconds := random.Int64N(1<<33) - 1<<31
		want, _ := System{}.FormatDate(format, seconds, true)
		if got, _ := (lib.GoSystem{}).FormatDate(format, seconds, true); got != want {
			t.Fatalf("%d:\n got %q\nwant %q", seconds, got, want)
		}
		date, _ := System{}.Date(seconds, true)
		if got, _ := (lib.GoSystem{}).Date(seconds, true); got != date {
			t.Fatalf("%d: got %+v, want %+v", seconds, got, date)
		}
		date, _ = lib.GoSystem{}.Date(seconds, false)
		if got, _ := (lib.GoSystem{}).Time(date); got != seconds && date.Year > 70 {
			t.Fatalf("%+v is %d, not %d", date, got, seconds)
		}
	}
}
