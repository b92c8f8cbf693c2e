package main

import (
	"encoding/json"
	"fmt"
	"html"
	"io"
	"math"
	"strings"
)

// report is everything that a run measured.
type report struct {
	Engines  []engine  `json:"engines"`
	Results  []result  `json:"results"`
	Geomeans []geomean `json:"geomeans"`
}

// faults counts the benchmarks that the first engine failed, or whose outputs differ.
// Another engine may fail, since it may lack a feature.
func (r *report) faults() int {
	count := 0
	for _, result := range r.Results {
		for i, t := range result.Timings {
			if t.Differs || i == 0 && t.Error != "" {
				count++
				break
			}
		}
	}
	return count
}

func (r *report) json() ([]byte, error) {
	data, err := json.MarshalIndent(r, "", "  ")
	return append(data, '\n'), err
}

// table prints results as they arrive.
type table struct {
	out       io.Writer
	engines   []engine
	nameWidth int
}

func (t table) row(name string, cell func(engine int) string) {
	const cellWidth = 32
	line := fmt.Sprintf("%-*s", t.nameWidth, name)
	for i := range t.engines {
		line += fmt.Sprintf(" | %-*s", cellWidth, cell(i))
	}
	fmt.Fprintln(t.out, strings.TrimRight(line, " "))
}

func (t table) header() {
	t.row("", func(i int) string { return t.engines[i].Name })
	t.row("benchmark", func(int) string { return "     time spread  memory   ratio" })
}

func (t table) result(r result) {
	t.row(r.Name, func(i int) string { return r.Timings[i].String() })
	for i, timing := range r.Timings {
		if timing.Error != "" {
			fmt.Fprintf(t.out, "  %s: %s\n", t.engines[i].Name, timing.Error)
		}
	}
}

func (t table) footer(means []geomean) {
	for _, mean := range means {
		fmt.Fprintf(t.out, "geomean of %d %s: %s takes %.2f times as long as %s\n",
			mean.Count, mean.Group, mean.Engine, mean.Ratio, t.engines[0].Name)
	}
}

func (t timing) String() string {
	if t.Error != "" {
		return "   failed"
	}
	memory, ratio := "-", "-"
	if t.PeakKiB > 0 {
		memory = fmt.Sprintf("%.0f MiB", float64(t.PeakKiB)/1024)
	}
	if t.Ratio > 0 {
		ratio = fmt.Sprintf("%.2f", t.Ratio)
	}
	return fmt.Sprintf("%9s %5.0f%% %7s %7s", formatSeconds(t.Median), 100*t.Spread, memory, ratio)
}

func formatSeconds(value float64) string {
	units := []string{"s", "ms", "µs", "ns"}
	for ; value < 1 && len(units) > 1; units = units[1:] {
		value *= 1000
	}
	return fmt.Sprintf("%.2f %s", value, units[0])
}

// svg draws each ratio as a bar that starts at 1, on a logarithmic scale.
func (r *report) svg() ([]byte, error) {
	const width, left, right, bar, gap = 860, 310, 60, 15, 7
	colours := []string{"#2a6fbb", "#e08214", "#3a9a5b", "#9155b5", "#777777"}
	low, high := -1.0, 1.0 // powers of two
	for _, result := range r.Results {
		for _, t := range result.Timings {
			if t.Ratio > 0 {
				low, high = min(low, math.Floor(math.Log2(t.Ratio))), max(high, math.Ceil(math.Log2(t.Ratio)))
			}
		}
	}
	x := func(power float64) float64 { return left + (power-low)/(high-low)*(width-left-right) }
	var body, grid strings.Builder
	y := 24
	text := func(x float64, y int, anchor, content string) {
		fmt.Fprintf(&body, "<text x='%.1f' y='%d' text-anchor='%s'>%s</text>\n", x, y, anchor, html.EscapeString(content))
	}
	box := func(from, to float64, engine int) {
		fmt.Fprintf(&body, "<rect x='%.1f' y='%d' width='%.1f' height='%d' fill='%s'/>\n",
			min(from, to), y-bar+4, math.Abs(to-from), bar-2, colours[(engine-1)%len(colours)])
	}
	text(width/2, y, "middle", "Speed of "+r.Engines[0].Name+" relative to each engine (right of 1× is faster)")
	for i := 1; i < len(r.Engines); i++ {
		y += bar + gap
		box(left, left+bar, i)
		label := r.Engines[i].Name
		for _, mean := range r.Geomeans {
			if mean.Engine == r.Engines[i].Name {
				label += fmt.Sprintf(", geomean of %s %.2f×", mean.Group, mean.Ratio)
			}
		}
		text(left+bar+gap, y, "start", label)
	}
	y += 2 * bar
	top := y - bar
	for _, result := range r.Results {
		text(left-gap, y, "end", result.Name)
		for i := 1; i < len(r.Engines); i++ {
			if ratio := result.Timings[i].Ratio; ratio > 0 {
				box(x(0), x(math.Log2(ratio)), i)
				text(x(max(math.Log2(ratio), 0))+4, y, "start", fmt.Sprintf("%.2f×", ratio))
			}
			y += bar
		}
		y += gap
	}
	for power := low; power <= high; power++ {
		fmt.Fprintf(&grid, "<path d='M%.1f %dV%d' stroke='#ddd'/>\n", x(power), top, y-bar)
		text(x(power), y, "middle", fmt.Sprintf("%.4g×", math.Exp2(power)))
	}
	return fmt.Appendf(nil, "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12'>\n"+
		"<rect width='100%%' height='100%%' fill='white'/>\n%s%s</svg>\n", width, y+bar, &grid, &body), nil
}
