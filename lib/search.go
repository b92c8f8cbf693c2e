package lib

import (
	"strings"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib/pattern"
)

func (l *Library) pattern(source *heap.String) *pattern.Pattern {
	if p := l.patterns.peek(l.VM, source); p != nil {
		return p
	}
	return l.patterns.load(l.VM, source, pattern.Compile)
}

// search leaves the next match, if there is one, in the matcher.
func (l *Library) search(p *pattern.Pattern, s *heap.String, at int) bool {
	found, err := l.matcher.Find(p, s.View(), at)
	if err != nil {
		l.VM.Errorf("%v", err)
	}
	return found
}

// span returns capture i of the last match. A pattern without captures has the whole match as its first.
func (l *Library) span(p *pattern.Pattern, i int) pattern.Span {
	switch {
	case i < p.Captures && l.matcher.Captures[i].To != pattern.Unfinished:
		return l.matcher.Captures[i]
	case i < p.Captures:
		l.VM.Errorf("%v", pattern.ErrUnfinishedCapture)
	case i > 0:
		l.VM.Errorf("%v", pattern.ErrCaptureIndex)
	}
	return l.matcher.Whole
}

// capture returns the value of a span.
func (l *Library) capture(p *pattern.Pattern, s *heap.String, i int) heap.Value {
	span := l.matcher.Whole
	if p.Captures > 0 {
		if span = l.matcher.Captures[i%pattern.MaxCaptures]; span.To == pattern.Unfinished {
			l.span(p, i)
		}
	}
	return spanValue(l.VM, s, span)
}

func spanValue(vm *interp.VM, s *heap.String, span pattern.Span) heap.Value {
	if span.To == pattern.Position {
		return heap.Int(span.From + 1)
	}
	return substring(vm, s, span.From, span.To)
}

func (l *Library) pushCaptures(p *pattern.Pattern, s *heap.String, n int) int {
	for i := range n {
		l.VM.Push(l.capture(p, s, i))
	}
	return n
}

// searchArguments returns the subject, the pattern, and the offset at which to start, which is negative if
// there is nothing to search.
func searchArguments(vm *interp.VM) (s, source *heap.String, at int) {
	subject, text, start := vm.Arg(1), vm.Arg(2), vm.Arg(3)
	if subject.IsString() && text.IsString() {
		s, source = subject.Str(), text.Str()
	} else {
		s, source = vm.CheckString(1), vm.CheckString(2)
	}
	if start == heap.Nil {
		return s, source, 0
	}
	position, ok := quickInt(start)
	if !ok {
		position = vm.CheckInt(3)
	}
	return s, source, searchOffset(vm, s, position)
}

// searchOffset turns a position into an offset, or into -1 if there is nothing to search.
func searchOffset(vm *interp.VM, s *heap.String, position int) int {
	if position < 0 {
		position += s.Len() + 1
	} else if position > s.Len()+1 && vm.Lua52Compat {
		return -1
	}
	return min(max(position-1, 0), s.Len())
}

func stringFind(vm *interp.VM) int {
	l := Of(vm)
	s, source, at := searchArguments(vm)
	if at < 0 {
		return vm.Return(heap.Nil)
	}
	var p *pattern.Pattern
	if !vm.Arg(4).Truthy() {
		// Plain texts are often all different, so they stay out of the cache.
		if p = l.patterns.peek(vm, source); p == nil && !pattern.IsPlain(source.View()) {
			p = l.pattern(source)
		}
	}
	if p == nil || p.Plain {
		if skipped := strings.Index(s.View()[at:], source.View()); skipped >= 0 {
			return return2(vm, heap.Int(at+skipped+1), heap.Int(at+skipped+source.Len()))
		}
	} else if p.MayMatch(s.View(), at) && l.search(p, s, at) {
		return return2(vm, heap.Int(l.matcher.Whole.From+1), heap.Int(l.matcher.Whole.To)) + l.pushCaptures(p, s, p.Captures)
	}
	return vm.Return(heap.Nil)
}

func stringMatch(vm *interp.VM) int {
	l := Of(vm)
	s, source, at := searchArguments(vm)
	if p := l.pattern(source); at >= 0 && l.search(p, s, at) {
		return l.pushCaptures(p, s, max(p.Captures, 1))
	}
	return vm.Return(heap.Nil)
}

// gmatchStepRow captures the subject, the pattern, and the offset at which to go on.
var gmatchStepRow = interp.Builtin{Name: "gmatch_step", Func: gmatchStep, Intrinsic: interp.GMatchStep, Direct: gmatchStepDirectly}

func stringGMatch(vm *interp.VM) int {
	return vm.Return(vm.NewFunction(&gmatchStepRow, vm.CheckString(1).Value(), vm.CheckString(2).Value(), heap.Int(0)).Value())
}

func gmatchStep(vm *interp.VM) int {
	l, state := Of(vm), vm.Callee().Captured()
	s, p, at := state[0].Str(), l.pattern(state[1].Str()).Unanchored(), int(state[2].Float())
	if at > s.Len() || !l.search(p, s, at) {
		return 0
	}
	state[2] = heap.Int(resumeAfter(l.matcher.Whole))
	return l.pushCaptures(p, s, max(p.Captures, 1))
}

// resumeAfter returns where to look for the match after one, which may be empty.
func resumeAfter(match pattern.Span) int { return max(match.To, match.From+1) }

func stringGSub(vm *interp.VM) int {
	l, s := Of(vm), vm.CheckString(1)
	p, limit := l.pattern(vm.CheckString(2)), vm.OptInt(4, s.Len()+1)
	replacement := vm.Arg(3)
	if isText(replacement) {
		replacement = vm.CheckString(3).Value()
	} else if !replacement.IsFunction() && !replacement.IsTable() {
		vm.ArgError(3, "string/function/table expected")
	}
	if p.Anchored {
		limit = min(limit, 1)
	}
	isTemplate := replacement.IsString() && strings.IndexByte(replacement.Str().View(), '%') >= 0
	text, out := s.View(), l.scratch()
	count, copied, changed := 0, 0, false
	for at := 0; count < limit && at <= len(text) && l.search(p, s, at); count++ {
		match, v := l.matcher.Whole, replacement
		if at = resumeAfter(match); !v.IsString() {
			if cap(out) <= smallText {
				v = l.lookUpReplacement(p, s, replacement)
			} else {
				vm.Holding(cap(out), func() { v = l.lookUpReplacement(p, s, replacement) })
			}
			if !v.Truthy() {
				continue
			}
		}
		out = l.withRoom(out, match.From-copied+textLength(v))
		if out = appendText(out, text[copied:match.From]); isTemplate {
			out = l.expand(out, p, text, v.Str().View())
		} else if v.IsString() {
			out = appendText(out, v.Str().View())
		} else {
			out = interp.AppendText(out, v)
		}
		copied, changed = match.To, true
	}
	if !changed {
		return return2(vm, s.Value(), heap.Int(count))
	}
	return return2(vm, l.finish(append(l.withRoom(out, len(text)-copied), text[copied:]...)), heap.Int(count))
}

// appendText is append, without a call for the shortest texts.
func appendText(out []byte, text string) []byte {
	switch len(text) {
	case 0:
		return out
	case 1:
		return append(out, text[0])
	}
	return append(out, text...)
}

// lookUpReplacement asks a table or function about the last match. The answer is text, nil or false.
func (l *Library) lookUpReplacement(p *pattern.Pattern, s *heap.String, source heap.Value) (v heap.Value) {
	if source.IsTable() {
		v = l.VM.Index(source, l.capture(p, s, 0))
	} else {
		arguments := l.captures[:max(p.Captures, 1)]
		for i := range arguments {
			arguments[i] = l.capture(p, s, i)
		}
		v = l.VM.Call1(source, arguments...)
	}
	if v.Truthy() && !isText(v) {
		l.VM.Errorf("invalid replacement value (a %s)", v.Type())
	}
	return v
}

// expand appends a template with the captures of the last match filled in.
func (l *Library) expand(out []byte, p *pattern.Pattern, subject, template string) []byte {
	for i := 0; i < len(template); i++ {
		c := template[i]
		if c == '%' {
			if c, i = 0, i+1; i < len(template) {
				c = template[i]
			}
			if digit := int(c - '0'); digit <= 9 {
				out = l.withRoom(l.appendCapture(out, p, subject, digit), len(template)-i)
				continue
			}
		}
		out = append(out, c)
	}
	return out
}

// appendCapture appends capture n, counted from 1, or for 0 the whole match.
func (l *Library) appendCapture(out []byte, p *pattern.Pattern, subject string, n int) []byte {
	span := l.matcher.Whole
	if n > 0 {
		span = l.span(p, n-1)
	}
	if span.To == pattern.Position {
		return interp.AppendText(out, heap.Int(span.From+1))
	}
	return appendText(l.withRoom(out, span.To-span.From), subject[span.From:span.To])
}
