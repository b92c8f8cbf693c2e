package bytecode

import "testing"

// The verifier checks ranges of slots without effectOf, which is too slow for it. This keeps the two in step.
func TestValidInstructionsStayInTheFrame(t *testing.T) {
	const frame, operands = 7, 10
	valid := 0
	for op := range OpCount {
		for n := range operands * operands * operands {
			a, b, c := n%operands, n/operands%operands, n/operands/operands
			ins := ABC(op, a, b, c)
			if op.Info().CD == ModeJump {
				ins = AJ(op, a, 0)
			}
			for _, following := range []Instruction{AJ(JMP, 0, 0), AJ(ITERL, a, 0), AD(RETM, a, 0), ABC(ITERN, a, 2, 3)} {
				p := Prototype{FrameSize: frame, Flags: FlagVararg, Numbers: []float64{0}}
				p.Code = []Instruction{p.Header(), ins, following, AJ(ITERL, a, 0), AD(RET0, 0, 1)}
				if p.firstInvalid() == 1 {
					continue
				}
				valid++
				e := effectOf(ins)
				for _, s := range append(e.reads[:], e.writes, e.onBranch, e.onSkip) {
					if s.first < 0 || s.first > s.end || s.end > frame {
						t.Fatalf("%v %d %d %d passes, but uses the slots %v", op, a, b, c, s)
					}
				}
			}
		}
	}
	if valid == 0 {
		t.Fatal("no instruction passes")
	}
}
