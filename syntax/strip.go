package syntax

import (
	"slices"
	"strings"

	"moontrace/bytecode"
)

// stripCall looks at what follows the global e. It reads fields for as long as they spell the start of a path
// in StripCalls, and holds back their code. If a call of a whole path follows, e becomes that stripped call.
func (p *parser) stripCall(e *expression) {
	type heldField struct {
		symbol symbolID
		line   int // of the code for what it indexes
	}
	var held []heldField
	for path := p.textOf(symbolID(e.index)); ; {
		if slices.Contains(p.options.StripCalls, path) && p.acceptCall() {
			p.discardArguments()
			e.set(kindStripped, 0)
			return
		}
		if p.token != '.' || !p.leadsToStrippedPath(path) {
			break
		}
		p.next()
		line := p.lastLine
		id := p.expectName().symbol
		held = append(held, heldField{id, line})
		path += "." + p.textOf(id)
	}
	lastLine := p.lastLine
	for _, f := range held {
		p.lastLine = f.line
		p.inRegister(e)
		p.field(e, f.symbol)
	}
	p.lastLine = lastLine
}

func (p *parser) leadsToStrippedPath(path string) bool {
	return slices.ContainsFunc(p.options.StripCalls, func(stripped string) bool {
		rest, ok := strings.CutPrefix(stripped, path)
		return ok && strings.HasPrefix(rest, ".")
	})
}

// acceptCall reports whether arguments follow, and takes a ?. before them.
func (p *parser) acceptCall() bool {
	if p.token == tokenSafe {
		if p.peek().startsArguments() {
			p.next()
		}
	}
	return p.token.startsArguments()
}

// discardArguments compiles arguments into a function of their own and drops it,
// so that they leave no constant, upvalue or register behind.
func (p *parser) discardArguments() {
	outer := p.fn
	f := p.openFunction(outer.firstLine)
	f.discarded, f.flags = true, outer.flags&bytecode.FlagVararg
	var last expression
	if p.arguments(&last); last.kind != kindAbsent {
		p.push(&last)
	}
	p.closeFunction()
}
