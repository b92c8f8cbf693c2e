package main

import (
	_ "embed"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

//go:embed grammar.txt
var grammarText string

// grammar is grammar.txt, which explains the notation, in parsed form.
type grammar struct {
	sorts map[string]*sort
	words map[string][]string
}

// sort is a kind of expression or statement. Any text of a sort may stand in for any other.
type sort struct {
	name  string
	rules []rule
}

type rule struct {
	weight int
	needs  surroundings
	pieces []piece
}

// piece is fixed text, a word, or a hole for a sort.
type piece struct {
	text   string
	word   string
	hole   *sort
	enters string // the marks after a hole
}

// surroundings say what is allowed at some place in a program.
type surroundings struct {
	level                   int
	vararg, loop, coroutine bool
}

// entering returns the surroundings inside a hole with the given marks.
func (s surroundings) entering(marks string) surroundings {
	for _, mark := range marks {
		switch mark {
		case '@':
			s = surroundings{level: s.level}
		case '*':
			s.vararg = true
		case '!':
			s.loop = true
		case '~':
			s.coroutine = true
		default:
			s.level = int(mark - '0')
		}
	}
	return s
}

func (s surroundings) allow(needs surroundings) bool {
	return s.level >= needs.level && (s.vararg || !needs.vararg) && (s.loop || !needs.loop) &&
		(s.coroutine || !needs.coroutine)
}

func parseGrammar(text string) (*grammar, error) {
	ruleLine := regexp.MustCompile(`(?s)^(\d+) (?:\[([\d*!~]+)\] )?(.*)`)
	placeholder := regexp.MustCompile(`\$(?:([A-Z])|([a-z]+)((?:@\d?)?[*~!]*))`)
	g := &grammar{sorts: map[string]*sort{}, words: map[string][]string{}}
	var current *sort
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\n\t", "\r"), "\n") {
		line = strings.ReplaceAll(line, "\r", "\n")
		name, words, isWords := strings.Cut(line, " = ")
		switch match := ruleLine.FindStringSubmatch(line); {
		case line == "" || line[0] == '#':
		case match != nil && current != nil:
			weight, _ := strconv.Atoi(match[1])
			needs := surroundings{}.entering(match[2])
			current.rules = append(current.rules, rule{weight, needs, g.split(match[3], placeholder)})
		case isWords:
			g.words[name] = strings.Fields(words)
		case strings.HasSuffix(line, ":"):
			current = g.sort(strings.TrimSuffix(line, ":"))
		default:
			return nil, fmt.Errorf("grammar: cannot read %q", line)
		}
	}
	for _, s := range g.sorts {
		if len(s.rules) == 0 {
			return nil, fmt.Errorf("grammar: no rules for $%s", s.name)
		}
	}
	return g, nil
}

func (g *grammar) sort(name string) *sort {
	if g.sorts[name] == nil {
		g.sorts[name] = &sort{name: name}
	}
	return g.sorts[name]
}

func (g *grammar) split(text string, placeholder *regexp.Regexp) []piece {
	var pieces []piece
	between := placeholder.Split(text, -1)
	for i, match := range placeholder.FindAllStringSubmatch(text, -1) {
		p := piece{word: match[1], enters: match[3]}
		if p.word == "" {
			p.hole = g.sort(match[2])
		}
		pieces = append(pieces, piece{text: between[i]}, p)
	}
	return append(pieces, piece{text: between[len(between)-1]})
}
