package lib

import (
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib/stream"
	"moontrace/number"
)

var osFunctions = []interp.Builtin{
	{Name: "execute", Intrinsic: interp.Leaf, Func: osExecute},
	{Name: "remove", Intrinsic: interp.Leaf, Func: osRemove},
	{Name: "rename", Intrinsic: interp.Leaf, Func: osRename},
	{Name: "tmpname", Intrinsic: interp.Leaf, Func: osTmpname},
	{Name: "getenv", Intrinsic: interp.Leaf, Func: osGetenv},
	{Name: "exit", Func: osExit},
	{Name: "clock", Intrinsic: interp.Leaf, Func: osClock},
	{Name: "date", Intrinsic: interp.Leaf, Func: osDate},
	{Name: "time", Intrinsic: interp.Leaf, Func: osTime},
	{Name: "difftime", Intrinsic: interp.Leaf, Func: osDifftime},
	{Name: "setlocale", Intrinsic: interp.Leaf, Func: osSetlocale},
}

const temporaryPrefix = "/tmp/lua_"

func openOS(l *Library) { l.Register("os", osFunctions) }

func osExecute(vm *interp.VM) int {
	if vm.Arg(1) == heap.Nil { // Is there a shell?
		if vm.Lua52Compat {
			return vm.Return(heap.True)
		}
		return vm.Return(heap.Int(1))
	}
	system := Of(vm).system()
	command := checkCText(vm, 1)
	var status unix.WaitStatus
	var err error
	system.WithoutInterrupts(func() { // Go gives the child the default actions.
		var process stream.Process
		if process, err = stream.Start(command, system.Environment()); err == nil {
			status, err = process.Wait()
		}
	})
	switch {
	case vm.Lua52Compat:
		return ReturnExitStatus(vm, status, err)
	case err != nil:
		return vm.Return(heap.Int(-1))
	}
	return vm.Return(heap.Int(int(status)))
}

func osRemove(vm *interp.VM) int {
	path := checkCText(vm, 1)
	return ReturnOutcome(vm, path+": ", os.Remove(path))
}

func osRename(vm *interp.VM) int {
	from := checkCText(vm, 1)
	return ReturnOutcome(vm, from+": ", unix.Rename(from, checkCText(vm, 2)))
}

func osTmpname(vm *interp.VM) int {
	s, path, err := stream.Temporary(temporaryPrefix)
	if err != nil || s.Close() != nil {
		vm.Errorf("unable to generate a unique filename")
	}
	return vm.Return(vm.Str(path))
}

// returnText returns a string, or nil if there is none.
func returnText(vm *interp.VM, text string, ok bool) int {
	if !ok {
		return vm.Return(heap.Nil)
	}
	return vm.Return(vm.Str(text))
}

func osGetenv(vm *interp.VM) int {
	value, ok := Of(vm).system().Getenv(beforeZero(vm.CheckString(1).View()))
	return returnText(vm, value, ok)
}

func osExit(vm *interp.VM) int {
	status := 0
	switch vm.Arg(1) {
	case heap.True:
	case heap.False:
		status = 1
	default:
		status = vm.OptInt(1, 0)
	}
	if vm.Arg(2).Truthy() {
		vm.Finalize()
	}
	Of(vm).exit(status)
	return 0
}

func osClock(vm *interp.VM) int {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used) // Linux always has this clock.
	return vm.Return(heap.Number(float64(used.Nano()/1000) * 1e-6))
}

// now reads one clock, where time.Now reads two.
func now() int64 {
	var t syscall.Timeval
	_ = syscall.Gettimeofday(&t) // It fails only for a bad address.
	return t.Sec
}

func osDate(vm *interp.VM) int {
	system := Of(vm).system()
	format, utc := strings.CutPrefix(beforeZero(vm.OptString(1, "%c")), "!")
	const roomPerByte = 128 // With the attempts that strftime finds too short.
	vm.Afford(len(format) * roomPerByte)
	var seconds int64
	if vm.Arg(2) == heap.Nil {
		seconds = now()
	} else {
		seconds = number.Truncate(vm.CheckNumber(2))
	}
	if format != "*t" && !isNumericDate(format) {
		text, ok := system.FormatDate(format, seconds, utc)
		return returnText(vm, text, ok)
	}
	d, ok := system.Date(seconds, utc)
	if !ok {
		return vm.Return(heap.Nil)
	}
	if format != "*t" {
		return returnNumericDate(vm, format, d, seconds, utc)
	}
	fields := [...]struct {
		name  string
		value int32
	}{
		{"sec", d.Second}, {"min", d.Minute}, {"hour", d.Hour}, {"day", d.Day}, {"month", d.Month + 1},
		{"year", d.Year + firstYear}, {"wday", d.Weekday + 1}, {"yday", d.YearDay + 1},
	}
	t := vm.NewTable(0, len(fields)+1)
	for _, field := range &fields {
		vm.Define(t, field.name, heap.Int(int(field.value)))
	}
	if d.Daylight >= 0 {
		vm.Define(t, "isdst", heap.Bool(d.Daylight > 0))
	}
	return vm.Return(t.Value())
}

// isNumericDate reports whether a format has only conversions that are the same in every locale.
func isNumericDate(format string) bool {
	for i := 0; i < len(format); i++ {
		if format[i] == '%' {
			if i++; i == len(format) || strings.IndexByte("YmdHMS", format[i]) < 0 {
				return false
			}
		}
	}
	return true
}

// returnNumericDate spares the commonest formats a call of strftime, which is left to pad unusual years.
func returnNumericDate(vm *interp.VM, format string, d Date, seconds int64, utc bool) int {
	l, year := Of(vm), d.Year+firstYear
	if year < 1000 || year > 9999 {
		text, ok := l.system().FormatDate(format, seconds, utc)
		return returnText(vm, text, ok)
	}
	out := l.scratch()
	twoDigits := func(n int32) { out = append(out, byte('0'+n/10), byte('0'+n%10)) }
	for i := 0; i < len(format); i++ {
		if format[i] != '%' {
			out = append(out, format[i])
			continue
		}
		switch i++; format[i] {
		case 'Y':
			twoDigits(year / 100)
			twoDigits(year % 100)
		case 'm':
			twoDigits(d.Month + 1)
		case 'd':
			twoDigits(d.Day)
		case 'H':
			twoDigits(d.Hour)
		case 'M':
			twoDigits(d.Minute)
		case 'S':
			twoDigits(d.Second)
		}
	}
	return vm.Return(l.finish(out))
}

func osTime(vm *interp.VM) int {
	if vm.Arg(1) == heap.Nil {
		return vm.Return(heap.Int(int(now())))
	}
	const required, noon = -1, 12
	t := vm.CheckTable(1).Value()
	field := func(name string, otherwise int32) int32 {
		if f, ok := interp.ToNumber(vm.Index(t, vm.Str(name))); ok {
			return int32(number.Truncate(f))
		}
		if otherwise == required {
			vm.Errorf("field '%s' missing in date table", name)
		}
		return otherwise
	}
	d := Date{
		Second: field("sec", 0), Minute: field("min", 0), Hour: field("hour", noon),
		Day: field("day", required), Month: field("month", required) - 1, Year: field("year", required) - firstYear,
	}
	switch daylight := vm.Index(t, vm.Str("isdst")); {
	case daylight == heap.Nil:
		d.Daylight = -1
	case daylight.Truthy():
		d.Daylight = 1
	}
	if seconds, ok := Of(vm).system().Time(d); ok {
		return vm.Return(heap.Int(int(seconds)))
	}
	return vm.Return(heap.Nil)
}

func osDifftime(vm *interp.VM) int {
	end, start := number.Truncate(vm.CheckNumber(1)), int64(0)
	if vm.Arg(2) != heap.Nil {
		start = number.Truncate(vm.CheckNumber(2))
	}
	return vm.Return(heap.Number(float64(end) - float64(start)))
}

func osSetlocale(vm *interp.VM) int {
	const noName = "\xff" // Lua has none for LC_MESSAGES.
	system, name := Of(vm).system(), optCText(vm, 1, "")
	category := LocaleCategory(vm.CheckOption(2, "all", "ctype", "numeric", "time", "collate", "monetary", noName, "all"))
	if vm.Arg(1) == heap.Nil {
		return vm.Return(vm.Str(system.Locale(category)))
	}
	name, ok := system.SetLocale(category, name)
	return returnText(vm, name, ok)
}
