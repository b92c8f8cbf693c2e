package lib

import (
	"strings"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib/pattern"
)

// The searches as compiled code calls them: see interp.StringFind. Whatever is an error, or takes long, is refused.

// refuseLongSearch stands for the matcher's poll.
func refuseLongSearch() { panic(heap.ErrOutOfMemory) }

// searchDirectly returns the number of results, given that of those which precede the captures.
func (l *Library) searchDirectly(p *pattern.Pattern, s *heap.String, at, first int) (count int32) {
	count = interp.Refused
	defer func() {
		if count == interp.Refused {
			heap.Refuse(recover())
		}
	}()
	m, n := &l.directMatcher, max(p.Captures, 1-first)
	if found, err := m.Find(p, s.View(), at); err != nil || first+n > interp.ScratchSize {
		return interp.Refused
	} else if !found {
		return 0
	}
	for i := range n {
		span := m.Whole
		if p.Captures > 0 {
			span = m.Captures[i%pattern.MaxCaptures]
		}
		if span.To == pattern.Unfinished {
			return interp.Refused
		}
		l.VM.Scratch[(first+i)%interp.ScratchSize] = spanValue(l.VM, s, span)
	}
	return int32(first + n)
}

// patternDirectly returns nil if there is no memory.
func (l *Library) patternDirectly(source *heap.String) *pattern.Pattern {
	defer func() { heap.Refuse(recover()) }()
	return l.pattern(source)
}

func returnNilDirectly(vm *interp.VM) int32 {
	vm.Scratch[0] = heap.Nil
	return 1
}

func findDirectly(vm *interp.VM, s, source *heap.String, start, plain int32) int32 {
	l, at := Of(vm), searchOffset(vm, s, int(start))
	var p *pattern.Pattern
	if plain == 0 {
		if p = l.patterns.peek(vm, source); p == nil && !pattern.IsPlain(source.View()) {
			if p = l.patternDirectly(source); p == nil {
				return interp.Refused
			}
		}
	}
	switch {
	case at < 0:
	case p == nil || p.Plain:
		if skipped := strings.Index(s.View()[at:], source.View()); skipped >= 0 {
			vm.Scratch[0], vm.Scratch[1] = heap.Value(at+skipped+1), heap.Value(at+skipped+source.Len())
			return 2
		}
	case p.MayMatch(s.View(), at):
		if count := l.searchDirectly(p, s, at, 2); count != 0 {
			vm.Scratch[0], vm.Scratch[1] = heap.Value(l.directMatcher.Whole.From+1), heap.Value(l.directMatcher.Whole.To)
			return count
		}
	}
	return returnNilDirectly(vm)
}

func matchDirectly(vm *interp.VM, s, source *heap.String, start, _ int32) int32 {
	l, at := Of(vm), searchOffset(vm, s, int(start))
	p := l.patterns.peek(vm, source)
	if p == nil {
		if p = l.patternDirectly(source); p == nil {
			return interp.Refused
		}
	}
	if at >= 0 && p.MayMatch(s.View(), at) {
		if count := l.searchDirectly(p, s, at, 0); count != 0 {
			return count
		}
	}
	return returnNilDirectly(vm)
}

// gsubDirectly serves only where there is nothing to replace.
func gsubDirectly(vm *interp.VM, s, source *heap.String, _, _ int32) int32 {
	l := Of(vm)
	p := l.patterns.peek(vm, source)
	if p == nil {
		p = l.patternDirectly(source)
	}
	if p == nil || l.searchDirectly(p, s, 0, 2) != 0 {
		return interp.Refused
	}
	vm.Scratch[0], vm.Scratch[1] = s.Value(), heap.Int(0)
	return 2
}

func gmatchStepDirectly(vm *interp.VM, step *heap.Function) int32 {
	l, state := Of(vm), step.Captured()
	s, source, at := state[0].Str(), state[1].Str(), int(state[2].Float())
	p := l.patterns.peek(vm, source)
	if p == nil {
		p = l.patternDirectly(source)
	}
	switch {
	case p == nil:
		return interp.Refused
	case at > s.Len():
		return 0
	}
	count := l.searchDirectly(p.Unanchored(), s, at, 0)
	if count > 0 {
		state[2] = heap.Int(resumeAfter(l.directMatcher.Whole))
	}
	return count
}
