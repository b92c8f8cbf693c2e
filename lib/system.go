package lib

import (
	"os"
	"time"

	"github.com/ncruces/go-strftime"
)

// System is the part of the process's state that Go and the C library each keep a copy of.
type System interface {
	// Getenv's result is good until the environment changes.
	Getenv(name string) (string, bool)
	// Environment returns the NAME=value entries for a child process.
	Environment() []string
	// Locale returns the name of a category's locale.
	Locale(LocaleCategory) string
	// SetLocale returns the name of the new locale, or false if there is no such one.
	SetLocale(category LocaleCategory, name string) (string, bool)
	// Date is C's localtime or gmtime. It is false if the year is out of range.
	Date(seconds int64, utc bool) (Date, bool)
	// FormatDate is C's strftime of what Date returns.
	FormatDate(format string, seconds int64, utc bool) (string, bool)
	// Time is C's mktime.
	Time(Date) (seconds int64, ok bool)
	// WithoutInterrupts runs a function while Ctrl-C reaches only child processes, if the host lets it decide that.
	WithoutInterrupts(func())
}

// LocaleCategory is a category of setlocale, numbered as on Linux.
type LocaleCategory int

// Date is the standard part of C's struct tm. Years count from 1900, and Month, Weekday and YearDay from 0.
type Date struct {
	Second, Minute, Hour, Day, Month, Year, Weekday, YearDay int32
	// Daylight is 1 in daylight saving time, 0 outside of it, and -1 if that is not known.
	Daylight int32
}

const firstYear = 1900

// GoSystem is the System of a host that does without the C library. It has only the "C" locale.
type GoSystem struct{}

// Getenv implements System.
func (GoSystem) Getenv(name string) (string, bool) { return os.LookupEnv(name) }

// Environment implements System.
func (GoSystem) Environment() []string { return os.Environ() }

// Locale implements System.
func (GoSystem) Locale(LocaleCategory) string { return "C" }

// SetLocale implements System.
func (GoSystem) SetLocale(_ LocaleCategory, name string) (string, bool) {
	return "C", name == "C" || name == "POSIX" || name == ""
}

func goTime(seconds int64, utc bool) time.Time {
	if utc {
		return time.Unix(seconds, 0).UTC()
	}
	return time.Unix(seconds, 0)
}

// Date implements System.
func (GoSystem) Date(seconds int64, utc bool) (Date, bool) {
	const beyondAnyYear = 1 << 57
	t := goTime(seconds, utc)
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	d := Date{
		Second: int32(second), Minute: int32(minute), Hour: int32(hour), Day: int32(day),
		Month: int32(month - 1), Year: int32(year - firstYear), Weekday: int32(t.Weekday()), YearDay: int32(t.YearDay() - 1),
	}
	if t.IsDST() {
		d.Daylight = 1
	}
	return d, seconds > -beyondAnyYear && seconds < beyondAnyYear && int(d.Year) == year-firstYear
}

// FormatDate implements System.
func (s GoSystem) FormatDate(format string, seconds int64, utc bool) (string, bool) {
	_, ok := s.Date(seconds, utc)
	t := goTime(seconds, utc)
	if utc {
		t = t.In(time.FixedZone("GMT", 0))
	}
	return strftime.Format(format, t), ok
}

// Time implements System.
func (s GoSystem) Time(d Date) (int64, bool) {
	t := time.Date(int(d.Year)+firstYear, time.Month(d.Month)+1, int(d.Day), int(d.Hour), int(d.Minute), int(d.Second), 0, time.Local)
	switch {
	case d.Daylight == 0 && t.IsDST():
		t = t.Add(time.Hour)
	case d.Daylight > 0 && !t.IsDST():
		t = t.Add(-time.Hour)
	}
	_, ok := s.Date(t.Unix(), false)
	return t.Unix(), ok
}

// WithoutInterrupts implements System. Signals are the host's business.
func (GoSystem) WithoutInterrupts(body func()) { body() }
