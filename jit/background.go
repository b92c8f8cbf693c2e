package jit

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"moontrace/asm"
	"moontrace/ir"
	"moontrace/mcode"
	"moontrace/opt"
	"moontrace/trace"
)

// Optimizing and assembling need nothing but the recording, so another goroutine can do them while the
// program goes on. All else, installing included, happens on the VM's own.

const (
	// maxQueued is the backlog at which nothing more is recorded.
	maxQueued = 24
	// eagerHotLoop is the threshold below which someone wants to see traces at once.
	eagerHotLoop = 10
	// recheck is how often a header runs between two looks for its trace.
	recheck = 32
	// patience is how long a job waits for the worker.
	patience = 500 * time.Microsecond
	// lingering is how long the worker waits for a job, while they come at least that often.
	lingering = 250 * time.Microsecond
)

// job is a recording on its way to machine code.
type job struct {
	trace    *Trace
	recorded *trace.Recording
	passes   opt.Flags
	queued   time.Time
	after    func(pass string, code *ir.Trace)

	optimized *ir.Trace
	code      *asm.Code
	err       error
}

// compiler is the state that belongs to whichever goroutine is compiling.
type compiler struct {
	backend   *asm.Backend
	optimizer opt.Optimizer
	nextExit  mcode.ExitID
}

func (c *compiler) compile(j *job) {
	j.optimized = c.optimizer.Run(j.recorded.Trace, j.passes, j.after)
	if j.code, j.err = c.backend.Assemble(j.optimized, c.nextExit); j.err == nil {
		c.nextExit += mcode.ExitID(len(j.code.Exits))
	}
}

// queue holds the jobs that are not yet installed, in order. A goroutine exists only while some are not compiled.
type queue struct {
	sync.Mutex
	jobs      []*job
	compiled  atomic.Int32 // How many of the first jobs are.
	waiting   atomic.Int32 // How many are not.
	gap       atomic.Int64 // The time between two jobs of late.
	lastAdded time.Time
	working   bool
	worker    sync.WaitGroup
	turn      sync.Mutex // Held by whoever is compiling.
}

func (q *queue) add(j *job, c *compiler) {
	q.Lock()
	defer q.Unlock()
	q.waiting.Add(1)
	j.queued = time.Now()
	q.gap.Store(int64((3*time.Duration(q.gap.Load()) + min(j.queued.Sub(q.lastAdded), 4*lingering)) / 4))
	if q.jobs, q.lastAdded = append(q.jobs, j), j.queued; !q.working {
		q.working = true
		q.worker.Go(func() {
			for more := true; more; {
				q.turn.Lock()
				if more = q.compileNext(c, true); more {
					q.linger()
				}
			}
		})
	}
}

// linger waits a little for another job. They come in bursts, and waking a thread costs the VM as much as recording does.
func (q *queue) linger() {
	for start := time.Now(); time.Duration(q.gap.Load()) < lingering && time.Since(start) < lingering; {
		if q.waiting.Load() != 0 {
			return
		}
	}
}

// compileNext ends the caller's turn, and reports whether there was a job. If there is none, the worker retires.
func (q *queue) compileNext(c *compiler, isWorker bool) bool {
	defer q.turn.Unlock()
	q.Lock()
	if int(q.compiled.Load()) == len(q.jobs) {
		q.working = q.working && !isWorker
		q.Unlock()
		return false
	}
	j := q.jobs[q.compiled.Load()]
	q.Unlock()
	c.compile(j)
	q.waiting.Add(-1)
	q.compiled.Add(1)
	return true
}

// take removes the first job, which must be compiled.
func (q *queue) take() *job {
	q.Lock()
	defer q.Unlock()
	j := q.jobs[0]
	q.jobs[0], q.jobs = nil, q.jobs[1:]
	q.compiled.Add(-1)
	return j
}

// passive marks a Listener that does not need to see each trace before the program goes on.
type passive interface{ Passive() }

func (e *Engine) watchesPasses() bool {
	_, ok := e.Listener.(passive)
	return e.Listener != nil && !ok
}

// defers reports whether a trace is compiled in the background. A loop is not, unless there is a backlog:
// while it waited, all that it inlines would become hot on its own.
func (e *Engine) defers(t *Trace) bool {
	return e.options.Background != 0 && e.options.HotLoop >= eagerHotLoop && !e.forked && !e.watchesPasses() &&
		runtime.GOMAXPROCS(0) > 1 && (t.Cell == nil || !t.Cell.Op.IsLoop() || len(e.queue.jobs) > 0)
}

// collect installs what the background has compiled.
func (e *Engine) collect() {
	for e.queue.compiled.Load() > 0 {
		e.complete(e.queue.take())
	}
}

// help is for a program that wants a trace which is not ready. On a busy machine the worker may never get a core.
func (e *Engine) help() {
	if q := &e.queue; len(q.jobs) > 0 && time.Since(q.jobs[0].queued) > patience && q.turn.TryLock() {
		q.compileNext(&e.compiler, false)
	}
}

// drain waits for the background.
func (e *Engine) drain() {
	for len(e.queue.jobs) > 0 {
		e.queue.turn.Lock()
		e.queue.compileNext(&e.compiler, false)
		e.collect()
	}
}
