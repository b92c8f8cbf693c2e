package pattern

import "strings"

// Span is a part of a subject, as offsets.
type Span struct{ From, To int }

// What stands for the end of a capture that holds no text.
const (
	Position   = -1
	Unfinished = -2
)

// Matcher holds the last match. Its zero value is ready.
type Matcher struct {
	Whole    Span
	Captures [MaxCaptures]Span
	// Poll, unless nil, is called now and then during long matches. It may panic, and may use the Matcher.
	Poll func()

	effort int // Since the last poll.
}

// What run returns in place of an offset.
const (
	failed     = -1
	faulty     = -2
	tooComplex = -3
)

// Find looks for the first match at or after an offset, which must not exceed the subject's length.
func (m *Matcher) Find(p *Pattern, subject string, at int) (bool, error) {
	for first := p.first; ; {
		if !first.admits(subject, at) {
			if p.Anchored {
				return false, nil
			}
			if at = first.seek(subject, at); at < 0 {
				return false, nil
			}
		}
		switch end := m.run(first, subject, at, 0); {
		case end >= 0:
			m.Whole = Span{at, end}
			return true, nil
		case end == faulty:
			return false, p.fault
		case end == tooComplex:
			return false, ErrTooComplex
		case p.Anchored:
			return false, nil
		}
		if p.leader != nil {
			at = p.leader.runEnd(subject, at)
		}
		if at++; at > len(subject) {
			return false, nil
		}
		m.count(subject)
	}
}

// MayMatch is a quick test that is false only where Find would find nothing.
func (p *Pattern) MayMatch(subject string, at int) bool {
	return !p.Anchored || p.first.admits(subject, at)
}

// admits reports whether the chain may match at an offset.
func (e *entry) admits(s string, at int) bool {
	if uint(at) < uint(len(s)) {
		return e.first.has(s[at])
	}
	return e.atEnd
}

// seek returns the first offset from some offset on where the chain may match, or failed.
func (e *entry) seek(s string, at int) int {
	skipped := -1
	switch e.start {
	case scanAny:
		return at
	case scanByte:
		skipped = strings.IndexByte(s[at:], e.startByte)
	case scanText:
		skipped = strings.Index(s[at:], e.prefix)
	case scanSet:
		for ; uint(at) < uint(len(s)); at++ {
			if e.first.has(s[at]) {
				return at
			}
		}
	case scanNever:
	}
	switch {
	case skipped >= 0:
		return at + skipped
	case e.atEnd:
		return len(s)
	}
	return failed
}

// runEnd returns the end of the longest run of the item's set that starts at an offset.
func (it *item) runEnd(s string, at int) int {
	switch it.stop {
	case scanNever:
		return len(s)
	case scanByte:
		if length := strings.IndexByte(s[at:], it.stopByte); length >= 0 {
			return at + length
		}
		return len(s)
	}
	return it.set.skip(s, at)
}

func (s *set) skip(text string, at int) int {
	for s.hasAt(text, at) {
		at++
	}
	return at
}

func (s *set) hasAt(text string, at int) bool { return uint(at) < uint(len(text)) && s.has(text[at]) }

// count notes a failed attempt, which may have scanned all of the subject.
func (m *Matcher) count(subject string) {
	const leastCost, mostCost, effortPerPoll = 1 << 12, 1 << 22, 1 << 28
	if m.effort += leastCost + min(len(subject), mostCost); m.effort > effortPerPoll {
		m.poll()
	}
}

//go:noinline
func (m *Matcher) poll() {
	if m.effort = 0; m.Poll != nil {
		captures := m.Captures
		m.Poll()
		m.Captures = captures
	}
}

// run matches a chain at an offset, after taking some options, and returns the end of the match.
// Captures need no undoing: whatever succeeds has passed, and so set, all of them.
func (m *Matcher) run(it *item, s string, at, options int) int {
	for ; ; it = it.next {
		switch it.op {
		case opDone:
			return at
		case opFault:
			return faulty
		case opEnd:
			if at != len(s) {
				return failed
			}
			return at
		case opOne:
			if !it.set.hasAt(s, at) {
				return failed
			}
			at++
		case opLiteral:
			if !strings.HasPrefix(s[at:], it.text) {
				return failed
			}
			at += len(it.text)
		case opTake:
			if it.set.hasAt(s, at) {
				at++
			}
		case opRun:
			least := at + int(it.least)
			if it.stop == scanSet {
				at = it.set.skip(s, at)
			} else {
				at = it.runEnd(s, at)
			}
			if at < least {
				return failed
			}
		case opOptional:
			if end := m.optional(it, s, at, options); end != failed {
				return end
			}
		case opGreedy:
			return m.greedy(it, s, at, options)
		case opLazy:
			return m.lazy(it, s, at, options)
		case opOpen:
			m.Captures[it.capture%MaxCaptures] = Span{at, Unfinished}
		case opPosition:
			m.Captures[it.capture%MaxCaptures] = Span{at, Position}
		case opClose:
			m.Captures[it.capture%MaxCaptures].To = at
		case opBalance, opFrontier, opRepeatText:
			if at = m.special(it, s, at); at == failed {
				return failed
			}
		}
	}
}

// optional tries the chain with the option taken.
func (m *Matcher) optional(it *item, s string, at, options int) int {
	if !it.set.hasAt(s, at) {
		return failed
	}
	if options++; options+int(it.depth) >= maxDepth {
		return tooComplex
	}
	m.count(s)
	return m.run(it.next, s, at+1, options)
}

func (m *Matcher) greedy(it *item, s string, at, options int) int {
	next, least := it.next, at+int(it.least)
	for at = it.runEnd(s, at); at >= least; at-- {
		if next.admits(s, at) {
			if end := m.run(next, s, at, options); end != failed {
				return end
			}
			m.count(s)
		}
	}
	return failed
}

func (m *Matcher) lazy(it *item, s string, at, options int) int {
	for next := it.next; ; at++ {
		if it.stop == scanNever {
			if at = next.seek(s, at); at == failed {
				return failed
			}
		}
		if next.admits(s, at) {
			if end := m.run(next, s, at, options); end != failed {
				return end
			}
			m.count(s)
		}
		if !it.set.hasAt(s, at) {
			return failed
		}
	}
}

// special matches a single item of the rarer kinds.
func (m *Matcher) special(it *item, s string, at int) int {
	switch it.op {
	case opBalance:
		return balanced(s, at, it.text[0], it.text[1])
	case opFrontier:
		if !it.set.has(byteOrZero(s, at-1)) && it.set.has(byteOrZero(s, at)) {
			return at
		}
	default:
		if earlier := m.Captures[it.capture]; strings.HasPrefix(s[at:], s[earlier.From:earlier.To]) {
			return at + earlier.To - earlier.From
		}
	}
	return failed
}

func byteOrZero(s string, at int) byte {
	if uint(at) < uint(len(s)) {
		return s[at]
	}
	return 0
}

func balanced(s string, at int, opener, closer byte) int {
	if byteOrZero(s, at) != opener {
		return failed
	}
	depth := 1
	for at++; uint(at) < uint(len(s)); at++ {
		switch s[at] {
		case closer:
			if depth--; depth == 0 {
				return at + 1
			}
		case opener:
			depth++
		}
	}
	return failed
}
