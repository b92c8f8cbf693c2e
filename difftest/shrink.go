package main

import (
	"slices"
	"time"
)

// shrinker makes a failure smaller. It puts only text of the same sort in a node's place, or drops a
// statement, so programs still terminate.
type shrinker struct {
	*tester
	best     failure
	deadline time.Time
}

func (t *tester) shrink(f failure) failure {
	s := shrinker{tester: t, best: f, deadline: time.Now().Add(t.shrinkTime)}
	s.dropPrograms()
	for size := -1; size != len(sourceOf(s.best.programs)); {
		size = len(sourceOf(s.best.programs))
		for _, p := range s.best.programs {
			s.reduce(p.root)
		}
	}
	return s.best
}

func (s *shrinker) expired() bool { return time.Now().After(s.deadline) }

// stillFails reports whether programs fail in the same way, and if so keeps them.
func (s *shrinker) stillFails(programs []program) bool {
	if s.expired() {
		return false
	}
	var others []mode
	if !slices.Equal(s.best.mode, s.reference) {
		others = []mode{s.best.mode}
	}
	f := s.check(programs, others)
	if f == nil || f.kind != s.best.kind || !slices.Equal(f.mode, s.best.mode) {
		return false
	}
	s.best = *f
	return true
}

// dropPrograms removes the earlier programs of the batch, except those whose traces or garbage the failure needs.
func (s *shrinker) dropPrograms() {
	for chunk := len(s.best.programs) - 1; chunk > 0; chunk /= 2 {
		for start := 0; start+chunk < len(s.best.programs); {
			if !s.stillFails(slices.Concat(s.best.programs[:start], s.best.programs[start+chunk:])) {
				start += chunk
			}
		}
	}
}

func (s *shrinker) reduce(n *node) {
	if n.sort == nil || s.expired() {
		return
	}
	for s.replace(n) {
	}
	for _, child := range slices.Backward(n.children) { // uses go before what they use
		s.reduce(child)
	}
}

// replace puts the first shorter candidate that still fails in the place of n.
func (s *shrinker) replace(n *node) bool {
	original, size := *n, len(n.String())
	candidates := []*node{s.grammar.simplest(n.sort)}
	if n.sort.isStatement() {
		candidates = []*node{{}}
	}
	for _, candidate := range append(candidates, n.nearestAlike(n.sort)...) {
		if len(candidate.String()) >= size {
			continue
		}
		if *n = *candidate; s.compiles() && s.stillFails(s.best.programs) {
			return n.sort != nil
		}
		*n = original
	}
	return false
}

// compiles rejects a candidate that has moved "..." or break out of its place.
func (s *shrinker) compiles() bool {
	return !slices.ContainsFunc(s.best.programs, func(p program) bool { return p.syntaxError() != nil })
}

func (s *sort) isStatement() bool {
	return slices.Contains([]string{"sections", "section", "hot", "body", "block", "statement", "change"}, s.name)
}

// nearestAlike returns the topmost descendants that may stand where the sort is wanted.
func (n *node) nearestAlike(wanted *sort) []*node {
	var found []*node
	for _, child := range n.children {
		switch {
		case child.sort == nil:
		case child.sort == wanted || child.sort.isStatement() && wanted.isStatement():
			found = append(found, child)
		default:
			found = append(found, child.nearestAlike(wanted)...)
		}
	}
	return found
}
