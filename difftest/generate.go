package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"moontrace/syntax"
)

// node is a part of a program: fixed text, or the expansion of a sort.
type node struct {
	text     string
	sort     *sort
	children []*node
}

func (n *node) write(out *strings.Builder) {
	out.WriteString(n.text)
	for _, child := range n.children {
		child.write(out)
	}
}

func (n *node) String() string {
	var out strings.Builder
	n.write(&out)
	return out.String()
}

// program is what the grammar gives for a seed.
type program struct {
	seed uint64
	root *node
}

// sourceOf returns programs as the driver reads them.
func sourceOf(programs []program) string {
	var out strings.Builder
	for _, p := range programs {
		fmt.Fprintf(&out, "-- program %d\n", p.seed)
		for line := range strings.Lines(p.root.String() + "\n") {
			if strings.TrimSpace(line) != "" {
				out.WriteString(line)
			}
		}
	}
	return out.String()
}

type generator struct {
	*grammar
	random *rand.Rand
	// Each program leaves out its own share of the rules, so that the others meet more often.
	muted map[*rule]bool
	share float64
}

func (g *grammar) generate(seed uint64) program {
	const mainLevel = 3
	random := rand.New(rand.NewPCG(seed, 0))
	gen := generator{grammar: g, random: random, muted: map[*rule]bool{}, share: 0.7 * random.Float64()}
	return program{seed, gen.expand(g.sorts["program"], surroundings{level: mainLevel}, 5+random.IntN(4))}
}

// simplest returns what the first rules of the grammar make of a sort.
func (g *grammar) simplest(s *sort) *node {
	gen := generator{grammar: g, random: rand.New(rand.NewPCG(0, 0))}
	return gen.expand(s, surroundings{}, 0)
}

// expand picks rules at random while depth lasts. Only choices among expressions and statements use it up.
func (g *generator) expand(s *sort, where surroundings, depth int) *node {
	r := &s.rules[0]
	if depth > 0 {
		r = g.choose(s, where)
	}
	switch s.name {
	case "program", "sections", "section", "hot", "body", "block":
	case "setup":
		depth = min(depth, 3)
	default:
		depth -= 1 + g.random.IntN(2)
	}
	n, words := &node{sort: s}, map[string]string{}
	for _, p := range r.pieces {
		child := &node{text: p.text}
		switch {
		case p.hole != nil:
			child = g.expand(p.hole, where.entering(p.enters), depth)
		case p.word != "":
			if choices := g.words[p.word]; words[p.word] == "" {
				words[p.word] = choices[g.random.IntN(len(choices))]
			}
			child.text = words[p.word]
		}
		n.children = append(n.children, child)
	}
	if s.name == "setup" {
		n.children = g.asStatements(n.children)
	}
	return n
}

// asStatements groups nodes into a statement for each line of their fixed text.
func (g *generator) asStatements(nodes []*node) []*node {
	line := &node{sort: g.sorts["statement"]}
	lines := []*node{line}
	for _, n := range nodes {
		before, after, breaks := strings.Cut(n.text, "\n")
		for ; breaks; before, after, breaks = strings.Cut(after, "\n") {
			line.children = append(line.children, &node{text: before})
			line = &node{sort: line.sort}
			lines = append(lines, &node{text: "\n"}, line)
		}
		n.text = before
		line.children = append(line.children, n)
	}
	return lines
}

func (g *generator) choose(s *sort, where surroundings) *rule {
	chosen, total := &s.rules[0], s.rules[0].weight
	for i := 1; i < len(s.rules); i++ {
		r := &s.rules[i]
		muted, decided := g.muted[r]
		if !decided {
			muted = g.random.Float64() < g.share
			g.muted[r] = muted
		}
		if muted || !where.allow(r.needs) {
			continue
		}
		if total += r.weight; g.random.IntN(total) < r.weight {
			chosen = r
		}
	}
	return chosen
}

func (p program) syntaxError() error {
	_, err := syntax.Compile(p.root.String(), "=program", syntax.Options{})
	return err
}
