package ir_test

import (
	"strings"
	"testing"

	"moontrace/ir"
	"moontrace/ir/irtest"
)

func parse(t *testing.T, text string) *ir.Trace {
	t.Helper()
	trace, err := irtest.Parse(strings.ReplaceAll(text, ";", "\n"), &ir.Callee{Name: "f"})
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

func TestVerifyNamesTheFault(t *testing.T) {
	const object = "t = ALLOC tab #16; STORE field[t+8] nil; SNAP 0=t; EXIT" // The store is 3.
	for _, c := range []struct {
		want, text string
		damage     func(*ir.Trace)
	}{
		{want: "needs a Nop first"},
		{want: "has no end", text: "PVAL int #0"},
		{want: "is not last", text: "EXIT; EXIT"},
		{want: "follows a computation", text: "POLL; PVAL int #0; EXIT"},
		{want: "needs a Repeat of its own", text: "LOOP; EXIT"},
		{want: "needs either a Loop", text: "POLL; REPEAT"},
		{want: "does not follow the Loop", text: "LOOP; POLL; PHI int 1 2; REPEAT"},
		{want: "enters with another Phi", text: "LOOP; p = PHI int 1 2; PHI int p p; REPEAT"},
		{want: "too many operands", text: "NEG int 1 2; EXIT"},
		{want: "has no result", text: "p = POLL; NEG int p; EXIT"},
		{want: "misplaced argument list", text: "a = CARG 1 2; CALL f a; EXIT"},
		{want: "wrong types", text: "ADD int 1 2.0; EXIT"},
		{want: "wrong types", text: "ANYBIT 1.0 2.0; EXIT"},
		{want: "wrong types", text: "CAST int nil; EXIT"},
		{want: "wrong types", text: "LOAD num raw.u8[STATE]; EXIT"},
		{want: `has type "u64"`, text: "SNAP 0=0x1; EXIT"},
		{want: "slot 0 twice", text: "SNAP 0=1 0=2; EXIT"},
		{want: "open upvalue", text: "SNAP 0^0x1; EXIT; REPEAT"},
		{"unknown op", object, func(t *ir.Trace) { t.Code[1].Op = ir.OpCount }},
		{"does not precede", object, func(t *ir.Trace) { t.Code[3].A = 99 }},
		{"unknown snapshot", object, func(t *ir.Trace) { t.Snapshots = nil }},
		{"not yet computed", object, func(t *ir.Trace) { t.Snapshots[1].Entries[0].Ref = 4 }},
		{"uses a sunk", object, func(t *ir.Trace) { t.Code[1].Sunk = true }},
		{"fills no sunk object", object, func(t *ir.Trace) { t.Code[3].Sunk = true }},
		{"cannot be sunk", object, func(t *ir.Trace) { t.Code[4].Sunk = true }},
		{"not the next sunk store", object, func(t *ir.Trace) { t.Snapshots[1].Stores = []ir.Ref{3} }},
		{"unknown callee", "CALL f; EXIT", func(t *ir.Trace) { t.Callees = nil }},
	} {
		trace := parse(t, c.text)
		if c.damage != nil {
			if err := ir.Verify(trace); err != nil {
				t.Errorf("%s: %v", c.text, err)
			}
			c.damage(trace)
		}
		if err := ir.Verify(trace); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestPrintOptions(t *testing.T) {
	trace := parse(t, "i = PVAL int #0; CALLIF i f <tab:0x10> str:0x20; SNAP -1=i 2^0x30; EXIT")
	options := ir.PrintOptions{
		Register: func(r ir.Ref) string { return map[ir.Ref]string{1: "rax"}[r] },
		Constant: func(t ir.Type, _ int64) string { return map[ir.Type]string{ir.String: `"name"`}[t] },
	}
	const code = "0001 rax      int PVAL   #0\n" +
		"0004              CALLIF 0001  f  (<tab:0x10> \"name\")\n"
	const snapshot = "....              SNAP   #1   [ -1=0001 2^0x30 ]\n"
	const exit = "0006       >      EXIT\n"
	for hidden, want := range map[bool]string{false: code + snapshot + exit, true: code + exit} {
		var got strings.Builder
		options.NoSnapshots = hidden
		if err := ir.Print(&got, trace, options); err != nil || got.String() != want {
			t.Errorf("got %v and\n%swant\n%s", err, &got, want)
		}
	}
}
