package jit

import (
	"slices"

	"moontrace/mcode"
)

// exitTable finds an exit by its number. Each trace has a run of numbers, and later traces have higher ones. Its size
// follows the traces that exist, however many have come and gone.
type exitTable struct {
	firsts  []mcode.ExitID
	traces  []*Trace // Nil where one has been removed.
	removed int
}

// lastExit is where the numbers run out. They are used again only when there are no traces.
const lastExit = 1 << 31

func (table *exitTable) add(t *Trace) {
	if len(t.Exits) > 0 {
		table.firsts, table.traces = append(table.firsts, t.Code.FirstExit), append(table.traces, t)
	}
}

func (table *exitTable) find(id mcode.ExitID) *Exit {
	i, isFirst := slices.BinarySearch(table.firsts, id)
	if !isFirst {
		i--
	}
	return &table.traces[i].Exits[id-table.firsts[i]]
}

func (table *exitTable) remove(t *Trace) {
	if len(t.Exits) == 0 {
		return
	}
	i, _ := slices.BinarySearch(table.firsts, t.Code.FirstExit)
	table.traces[i] = nil
	if table.removed++; table.removed <= len(table.traces)/2 {
		return
	}
	traces := table.traces
	*table = exitTable{}
	for _, t := range traces {
		if t != nil {
			table.add(t)
		}
	}
}
