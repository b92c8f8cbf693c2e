package jit

// PrepareFork must come before the process forks. Afterwards parent and child each have their own machine code.
func (e *Engine) PrepareFork() {
	e.forked = true
	e.queue.worker.Wait()
	if e.drain(); e.backend == nil {
		return
	}
	if err := e.cache.Unshare(); err != nil { // Then neither may write any more of it.
		e.refused = err
		e.SetEnabled(false)
	}
}
