package inspect

import (
	"sync"
	"time"

	"moontrace/inspect/probe"
	"moontrace/ir"
)

// sample says where the VM was for some time.
type sample struct {
	stack *stack
	state state
	trace *record // Or nil outside machine code and what that calls.
	ref   ir.Ref
	zone  zone
	cut   bool // The stack lacks its outermost frames.
}

// tally adds up time by sample.
type tally map[sample]time.Duration

func (t tally) add(s sample, weight time.Duration) { t[s] += weight }

// sampler runs the probe while some tool wants samples, and hands them out on a goroutine of its own.
type sampler struct {
	probe *probe.Probe // Nil while it is off.
	done  chan struct{}

	lock     sync.Mutex
	resolver resolver
	tools    []*tool
}

// drainInterval keeps the probe's ring from filling up.
const drainInterval = 20 * time.Millisecond

// exclude runs a change to what the resolver reads, after the samples from before it have been dealt with.
func (s *sampler) exclude(change func()) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.probe != nil {
		for raw := range s.probe.Drain {
			resolved := s.resolver.resolve(raw)
			for _, t := range s.tools {
				if resolved.state != inInspector {
					t.sampled(resolved, raw.Weight)
				}
			}
		}
	}
	change()
}

// serve samples for those tools that want it, at the shortest of their intervals.
func (s *sampler) serve(j *journal, tools []*tool) (err error) {
	s.exclude(func() {
		s.tools = nil
		var interval time.Duration
		for _, t := range tools {
			if t.sampled != nil {
				if s.tools = append(s.tools, t); interval == 0 || t.interval < interval {
					interval = t.interval
				}
			}
		}
		switch {
		case s.probe != nil && interval == 0:
			s.probe.Stop()
			close(s.done)
			s.probe = nil
		case s.probe != nil:
			s.probe.SetInterval(interval)
		case interval != 0:
			if s.probe, err = probe.Start(j.vm, interval); err == nil {
				s.resolver, s.done = resolver{journal: j, stacks: stacks{}, functions: map[uintptr]goFunction{}}, make(chan struct{})
				go s.drain(s.done)
			}
		}
	})
	return err
}

func (s *sampler) drain(done <-chan struct{}) {
	ticker := time.NewTicker(drainInterval)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return
		case <-ticker.C:
			s.exclude(func() {})
		}
	}
}
