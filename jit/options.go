package jit

import (
	"strconv"
	"strings"

	"moontrace/opt"
)

// Options are the settings of -O and jit.opt.start.
type Options struct {
	Passes opt.Flags
	Fuse   bool // Fold addresses and loads into the operands of machine instructions.
	FMA    bool // Allow fused multiply-add, which changes results.

	MaxTrace   int // Traces in the cache.
	MaxRecord  int // IR instructions of a trace.
	MaxIRConst int // Constants of a trace.
	MaxSide    int // Side traces of a root trace.
	MaxSnap    int // Snapshots of a trace.
	MinStitch  int
	Background int // Whether another goroutine may compile.
	MaxCopies  int // Copies of the code after a join.
	HotLoop    int // Iterations that make a loop hot.
	HotExit    int // Takings that make an exit hot.
	TrySide    int // Attempts at a side trace.
	InstUnroll int // Unrollings of a loop whose types are not stable.
	LoopUnroll int // Unrollings of a loop in a side trace.
	CallUnroll int // Unrollings of a recursive call, at most.
	RecUnroll  int // Unrollings of true recursion, at least.
	SizeMCode  int // Kilobytes of an area of machine code.
	MaxMCode   int // Kilobytes of all machine code.
}

// DefaultOptions returns the settings that apply without -O.
func DefaultOptions() Options {
	return Options{
		Passes: opt.All, Fuse: true,
		MaxTrace: 100_000, MaxRecord: 2000, MaxCopies: 6, MaxIRConst: 500, MaxSide: 100, MaxSnap: 500,
		HotLoop: 120, HotExit: 100, Background: 1, TrySide: 4,
		InstUnroll: 4, LoopUnroll: 8, CallUnroll: 3, RecUnroll: 6,
		SizeMCode: 64, MaxMCode: 48 << 10,
	}
}

func (o *Options) parameters() map[string]*int {
	return map[string]*int{
		"maxtrace": &o.MaxTrace, "maxrecord": &o.MaxRecord, "maxirconst": &o.MaxIRConst, "maxside": &o.MaxSide,
		"maxsnap": &o.MaxSnap, "minstitch": &o.MinStitch, "hotloop": &o.HotLoop, "hotexit": &o.HotExit,
		"tryside": &o.TrySide, "instunroll": &o.InstUnroll, "loopunroll": &o.LoopUnroll, "callunroll": &o.CallUnroll,
		"recunroll": &o.RecUnroll, "sizemcode": &o.SizeMCode, "maxmcode": &o.MaxMCode, "maxcopies": &o.MaxCopies,
		"background": &o.Background,
	}
}

// The optimization levels.
const (
	defaultLevel = 3
	highestLevel = 9
)

// flag is an optimization that can be turned on or off: a pass, or else a field of Options.
type flag struct {
	name  string
	level int // The lowest that has it.
	pass  opt.Flags
	field func(*Options) *bool
}

// flags is in the order of jit.status.
var flags = [...]flag{
	{"fold", 1, opt.Fold, nil},
	{"cse", 1, opt.CSE, nil},
	{"dce", 1, opt.DCE, nil},
	{"fwd", 3, opt.Forward, nil},
	{"dse", 3, opt.DSE, nil},
	{"narrow", 2, opt.Narrow, nil},
	{"loop", 2, opt.Loop, nil},
	{"abc", 3, opt.ABC, nil},
	{"sink", 3, opt.Sink, nil},
	{"fuse", 3, 0, func(o *Options) *bool { return &o.Fuse }},
	{"fma", highestLevel + 1, 0, func(o *Options) *bool { return &o.FMA }},
}

func (o *Options) setFlag(f flag, on bool) {
	switch {
	case f.field != nil:
		*f.field(o) = on
	case on:
		o.Passes |= f.pass
	default:
		o.Passes &^= f.pass
	}
}

func (o *Options) setLevel(level int) {
	for _, f := range &flags {
		o.setFlag(f, level >= f.level)
	}
}

// FlagNames returns the names of the optimizations that are on.
func (o *Options) FlagNames() (names []string) {
	for _, f := range &flags {
		if o.Passes&f.pass != 0 || f.field != nil && *f.field(o) {
			names = append(names, f.name)
		}
	}
	return names
}

// Apply makes one setting: a level such as "2", a flag such as "+fma", "-dse" or "nodse", or a parameter such as
// "hotloop=10". It reports whether the setting is well formed.
func (o *Options) Apply(setting string) bool {
	if name, text, ok := strings.Cut(setting, "="); ok {
		place := o.parameters()[name]
		value, err := strconv.ParseUint("0"+text, 10, 31)
		if place == nil || err != nil {
			return false
		}
		*place = int(value)
		return true
	}
	if level, err := strconv.Atoi(setting); err == nil && len(setting) == 1 {
		o.setLevel(level)
		return true
	}
	for _, f := range &flags {
		if prefix, ok := strings.CutSuffix(setting, f.name); ok {
			switch prefix {
			case "", "+", "-", "no", "no-":
				o.setFlag(f, prefix == "" || prefix == "+")
				return true
			}
		}
	}
	return false
}
