package jit

import (
	"runtime"
	"testing"
)

// Traces are revoked, evicted and flushed while others wait for the background. Under -race this checks the handover.
func TestBackgroundCompilerKeepsResults(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	w := newWorld(t, "hotloop=10", "hotexit=5", "maxtrace=60")
	w.options.Background = 1
	w.Open(w.library)
	const program = `
		local steps, sum = {}, 0
		for round = 1, 60 do
			scale = function(x) return x * round end
			steps[round % 16 + 1] = load(("local x = ... if x %% 3 == 0 then return scale(x) end return {x, %d}"):format(round))
			for i = 1, 2000 do
				local result = (steps[i % 16 + 1] or scale)(i)
				sum = sum + (type(result) == "table" and result[2] or result)
			end
			if round % 7 == 0 then collectgarbage() elseif round % 11 == 0 then jit.flush() end
		end
		return sum`
	interpreted := newWorld(t)
	interpreted.Open(interpreted.library)
	interpreted.SetEnabled(false)
	w.expect(interpreted.eval(program), program)
	if w.Stats.Traces < 100 || w.Stats.Invalidations == 0 || w.Stats.Flushes == 0 {
		t.Errorf("too little has happened: %+v", w.Stats)
	}
}
