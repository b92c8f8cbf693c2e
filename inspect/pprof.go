package inspect

import (
	"encoding/binary"
	"fmt"
	"strings"
	"time"

	"moontrace/interp"
)

var pprofFunctions = []interp.Builtin{
	{Name: "start", Func: func(vm *interp.VM) int { return restart(vm, "pprof", (*Inspector).pprof) }},
	{Name: "stop", Func: func(vm *interp.VM) int { return stop(vm, "pprof") }},
}

// message is a protocol buffer. The libraries for those, and for pprof's format, do work at start-up.
type message []byte

func (m message) number(field int, n int64) message {
	return binary.AppendUvarint(binary.AppendUvarint(m, uint64(field)<<3), uint64(n))
}

func (m message) bytes(field int, data []byte) message {
	const lengthDelimited = 2
	return append(binary.AppendUvarint(binary.AppendUvarint(m, uint64(field)<<3|lengthDelimited), uint64(len(data))), data...)
}

// numbers returns a message whose fields, from 1 on, are all numbers.
func numbers(values ...int64) (m message) {
	for i, n := range values {
		m = m.number(i+1, n)
	}
	return m
}

// The fields of pprof's profile.proto that numbers does not fill.
const (
	profileSampleType = 1
	profileSample     = 2
	profileMapping    = 3
	profileLocation   = 4
	profileFunction   = 5
	profileString     = 6
	profileTime       = 9
	profileDuration   = 10
	profilePeriodType = 11
	profilePeriod     = 12

	sampleLocation = 1
	sampleValue    = 2
	sampleLabel    = 3
	locationLine   = 4
)

// pprofWriter numbers strings, functions and locations as it adds them to a profile.
type pprofWriter struct {
	*Inspector
	profile   message
	titles    titles
	strings   map[string]int64
	functions map[place]int64 // With no pc.
	locations map[place]int64
}

func (in *Inspector) pprof() *tool {
	out := createOutput(in.vm, strings.Clone(in.vm.OptString(1, "luajit.pprof")))
	samples, start := tally{}, time.Now()
	return &tool{passive: true, interval: fineInterval, sampled: samples.add, finish: func() error {
		w := &pprofWriter{Inspector: in, titles: titles{}, strings: map[string]int64{}, functions: map[place]int64{}, locations: map[place]int64{}}
		w.write(samples, start)
		out.print(string(w.profile))
		return out.Close()
	}}
}

func (w *pprofWriter) add(field int, m message) { w.profile = w.profile.bytes(field, m) }

func (w *pprofWriter) text(s string) int64 {
	index, known := w.strings[s]
	if !known {
		index = int64(len(w.strings))
		w.strings[s] = index
		w.add(profileString, message(strings.ToValidUTF8(s, "?")))
	}
	return index
}

func (w *pprofWriter) write(samples tally, start time.Time) {
	w.text("")
	cpu := numbers(w.text("cpu"), w.text("nanoseconds"))
	w.add(profileSampleType, numbers(w.text("samples"), w.text("count")))
	w.add(profileSampleType, cpu)
	w.add(profilePeriodType, cpu)
	// The mapping says that functions, files and lines are all there, so that pprof looks for no binary.
	w.add(profileMapping, numbers(1, 0, 0, 0, w.text("luajit"), 0, 1, 1, 1))
	w.profile = w.profile.number(profileTime, start.UnixNano()).number(profileDuration, int64(time.Since(start))).number(profilePeriod, int64(fineInterval))
	for s, weight := range samples {
		var m message
		for p := range s.stack.frames {
			m = m.number(sampleLocation, w.locate(p))
		}
		m = m.number(sampleValue, int64(weight/fineInterval)).number(sampleValue, int64(weight))
		m = m.bytes(sampleLabel, numbers(w.text("state"), w.text(states[s.state].name)))
		if s.trace != nil {
			m = m.bytes(sampleLabel, numbers(w.text("trace"), w.text(fmt.Sprint(s.trace.number))))
		}
		if s.zone != 0 {
			m = m.bytes(sampleLabel, numbers(w.text("zone"), w.text(w.zones.name(s.zone))))
		}
		w.add(profileSample, m)
	}
}

func (w *pprofWriter) locate(p place) int64 {
	if w.locations[p] == 0 {
		w.locations[p] = int64(len(w.locations) + 1)
		w.add(profileLocation, numbers(w.locations[p], 1).bytes(locationLine, numbers(w.function(p), int64(p.line()))))
	}
	return w.locations[p]
}

func (w *pprofWriter) function(p place) int64 {
	if p.pc = 0; w.functions[p] == 0 {
		w.functions[p] = int64(len(w.functions) + 1)
		file, first := "", 0
		if p.proto != nil {
			file, first = fileOf(p.proto.Source, true), p.proto.FirstLine
		}
		// Without a system name pprof takes the name as it is, and not for one of C++.
		w.add(profileFunction, numbers(w.functions[p], w.text(w.title(w.titles, p)), 0, w.text(file), int64(first)))
	}
	return w.functions[p]
}
