package ctype

import (
	"math/bits"
	"strconv"
	"strings"
)

// attributes are the qualifiers and compiler extensions that bear on a type or a declaration.
type attributes struct {
	qualifiers  Qualifiers
	packed      bool
	align       int
	modeSize    int
	vectorSize  int
	pointerSize int
	link        string
}

// maxAlign is the largest alignment that a declaration can ask for.
const maxAlign = 1 << 15

// powerOfTwo rounds down, but to 1 at least.
func powerOfTwo(n int) int { return 1 << (bits.Len(uint(n|1)) - 1) }

// attributes adds to a any that come next.
func (p *parser) attributes(a *attributes) {
	for p.token >= tokenConst {
		word, size := p.token, p.size
		p.next()
		switch word {
		case tokenConst:
			a.qualifiers |= Const
		case tokenVolatile:
			a.qualifiers |= Volatile
		case tokenPointerSize:
			a.pointerSize = size
		case tokenAsm:
			p.expect('(')
			a.link = p.strings()
			p.expect(')')
		case tokenAttribute:
			p.expect('(')
			p.attributeList(a)
			p.expect(')')
		case tokenDeclspec:
			p.attributeList(a)
		default:
		}
	}
}

func (p *parser) attributeList(a *attributes) {
	p.expect('(')
	for p.token == tokenName || p.token.isKeyword() || p.token == ',' {
		name := strings.Trim(p.text, "_")
		p.next()
		switch name {
		case "aligned", "align":
			if a.align = maxNaturalAlign; p.token == '(' {
				a.align = p.attributeSize(maxAlign)
			}
		case "packed":
			a.packed = true
		case "vector_size":
			a.vectorSize = p.attributeSize(maxAlign)
		case "mode":
			p.expect('(')
			a.setMode(strings.Trim(p.name(), "_"))
			p.expect(')')
		default:
			if p.token == '(' {
				p.skipBalanced(')')
				p.next()
			}
		}
	}
	p.expect(')')
}

func (p *parser) attributeSize(limit int) int {
	p.expect('(')
	size := p.extent()
	if size > limit {
		p.fail(invalidSize)
	}
	p.expect(')')
	return powerOfTwo(size)
}

// setMode reads one of GCC's machine modes, such as DI or V4SF. It ignores those that it does not know.
func (a *attributes) setMode(mode string) {
	switch mode {
	case "byte":
		mode = "QI"
	case "word", "pointer":
		mode = "DI"
	}
	split := len(mode) - 2
	if split < 0 || mode[split+1] != 'I' && mode[split+1] != 'F' {
		return
	}
	scale := strings.IndexByte("QHSDTO", mode[split])
	if scale < 0 {
		return
	}
	a.modeSize = 1 << scale
	if lanes, err := strconv.ParseUint(strings.TrimPrefix(mode[:split], "V"), 10, 8); err == nil {
		a.vectorSize = powerOfTwo(int(lanes) * a.modeSize)
	}
}

// resized applies the attributes mode and vector_size to a base type.
func (p *parser) resized(t *Type, a *attributes) *Type {
	if a.modeSize == 0 && a.vectorSize == 0 || t.Kind != KindInteger && t.Kind != KindFloat {
		return t
	}
	result := t.Plain
	if a.modeSize != 0 && (t.Kind == KindInteger || a.modeSize == 4 || a.modeSize == 8) {
		result = p.scalar(t.Kind, a.modeSize, t.Unsigned)
	}
	if a.vectorSize >= result.Size {
		result = p.vectorOf(result, a.vectorSize)
	}
	return p.Qualified(result, t.Qualifiers)
}
