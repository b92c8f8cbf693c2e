package libc

import (
	"unsafe"

	"moontrace/lib"
)

// System is the lib.System of the C library. It sees what C code does to the environment and the locale.
type System struct{}

var (
	environ   = symbol{name: "environ"}
	setlocale = symbol{name: "setlocale"}
	localtime = symbol{name: "localtime_r"}
	gmtime    = symbol{name: "gmtime_r"}
	mktime    = symbol{name: "mktime"}
	strftime  = symbol{name: "strftime"}
)

// variables yields the addresses of the environment's NAME=value strings.
func variables(yield func(uintptr) bool) {
	for at := word(environ.address()); at != 0 && word(at) != 0 && yield(word(at)); {
		at += unsafe.Sizeof(at)
	}
}

func word(address uintptr) uintptr { return *(*uintptr)(unsafe.Add(nil, address)) }

// Getenv implements lib.System. Searching here is quicker than crossing into C.
func (System) Getenv(name string) (string, bool) {
	if name == "" {
		return "", false
	}
	for at := word(environ.address()); at != 0 && word(at) != 0; at += unsafe.Sizeof(at) { // Ranging would cost a call each.
		entry := word(at)
		if byteAt(entry, 0) != name[0] {
			continue
		}
		matched := 0
		for matched < len(name) && byteAt(entry, matched) == name[matched] && name[matched] != 0 {
			matched++
		}
		if matched == len(name) && byteAt(entry, matched) == '=' {
			return TextAt(entry + uintptr(matched) + 1), true
		}
	}
	return "", false
}

func byteAt(address uintptr, i int) byte { return *(*byte)(unsafe.Add(nil, address+uintptr(i))) }

// Environment implements lib.System.
func (System) Environment() (entries []string) {
	for entry := range variables {
		entries = append(entries, goString(entry))
	}
	return entries
}

// Locale implements lib.System.
func (System) Locale(category lib.LocaleCategory) string {
	return goString(setlocale.call(uintptr(category), 0))
}

// SetLocale implements lib.System.
func (System) SetLocale(category lib.LocaleCategory, name string) (string, bool) {
	result := setlocale.call(uintptr(category), uintptr(unsafe.Pointer(cString(name))))
	return goString(result), result != 0
}

// brokenTime is struct tm.
type brokenTime struct {
	lib.Date
	_ int64   // tm_gmtoff
	_ uintptr // tm_zone
}

func breakDown(seconds int64, utc bool) (*brokenTime, bool) {
	convert, t := &localtime, new(brokenTime)
	if utc {
		convert = &gmtime
	}
	return t, convert.call(uintptr(unsafe.Pointer(&seconds)), uintptr(unsafe.Pointer(t))) != 0
}

// Date implements lib.System.
func (System) Date(seconds int64, utc bool) (lib.Date, bool) {
	if utc {
		return lib.GoSystem{}.Date(seconds, utc)
	}
	t, ok := breakDown(seconds, utc)
	return t.Date, ok
}

// FormatDate implements lib.System.
func (System) FormatDate(format string, seconds int64, utc bool) (string, bool) {
	t, ok := breakDown(seconds, utc)
	// A result of 0 means both an empty text and too little room, so the text gets a space in front.
	const roomPerByte, mostRoomPerByte = 8, 1 << 12
	format = " " + format
	for room := roomPerByte; ok && room <= mostRoomPerByte; room *= roomPerByte {
		text := make([]byte, room*len(format))
		n := strftime.call(uintptr(unsafe.Pointer(&text[0])), uintptr(len(text)), uintptr(unsafe.Pointer(cString(format))), uintptr(unsafe.Pointer(t)))
		if n > 0 {
			return unsafe.String(&text[1], n-1), true
		}
	}
	return "", false
}

// Time implements lib.System.
func (System) Time(d lib.Date) (int64, bool) {
	t := &brokenTime{Date: d}
	t.Weekday = -1 // Success sets it, and -1 is a valid result.
	seconds := mktime.call(uintptr(unsafe.Pointer(t)))
	return int64(seconds), t.Weekday >= 0
}
