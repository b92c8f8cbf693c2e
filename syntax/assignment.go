package syntax

import "moontrace/bytecode"

func (p *parser) callOrAssignment() {
	var e expression
	offset := p.start
	p.prefix(&e, "a statement")
	skipped := p.suffixes(&e, colonCallsMethod, atStatementStart).skipped
	switch {
	case e.kind == kindStripped:
	case e.kind == kindCall:
		p.fn.code[e.index] = p.fn.code[e.index].WithB(1)
	case skipped != noJump && p.token == ',':
		p.failNear("syntax error", "'=' (?. allows only one target)")
	default:
		p.checkAssignable(&e, offset)
		if o := p.acceptCompound(); o != nil {
			p.compoundAssignment(&e, o)
		} else {
			p.assignment(&e)
		}
	}
	if skipped != noJump {
		p.patchHere(skipped)
	}
}

// checkAssignable fails unless e, which starts at offset, is a variable or field that may change.
func (p *parser) checkAssignable(e *expression, offset int) {
	switch e.kind {
	case kindGlobal, kindIndexed:
	case kindLocal, kindUpvalue:
		if v := &p.variables[e.variable]; v.constant {
			p.failAt(offset, "attempt to assign to const variable '%s'", v.Name)
		}
	default:
		p.failNear("syntax error", "a variable, field or call before this")
	}
}

// acceptCompound takes a compound assignment operator, which is two tokens that touch.
func (p *parser) acceptCompound() *operator {
	o := &operators[p.token]
	switch {
	case p.token == tokenNotEqual:
		o = &operators['~']
	case p.token == tokenBangEqual:
		p.token = '!'
		return nil
	case o.assigns && p.at(p.end) == '=':
		p.next()
	default:
		return nil
	}
	p.next()
	return o
}

func (p *parser) compoundAssignment(target *expression, o *operator) {
	var right expression
	value := *target
	if value.kind == kindIndexed {
		p.loadField(&value)
	}
	p.prepareLeft(o, &value)
	p.expression(&right)
	p.combine(o, &value, &right)
	p.store(target, &value)
}

func (p *parser) assignment(target *expression) {
	first := len(p.targets)
	for p.accept(',') {
		p.targets = append(p.targets, *target)
		offset := p.start
		p.prefix(target, "a variable")
		p.suffixes(target, colonCallsMethod, inLaterTarget)
		if target.kind == kindLocal {
			p.protectEarlierTargets(p.targets[first:], target.register())
		}
		if p.depth+len(p.targets)-first >= maxDepth {
			p.failLimit(p.fn, maxDepth, "variable names")
		}
		p.checkAssignable(target, offset)
	}
	if p.token != '=' && first == len(p.targets) {
		p.failNear("'=' expected", "'=' or function arguments")
	}
	p.expect('=')
	var value expression
	wanted := len(p.targets) - first + 1
	if given := p.expressionList(&value); given != wanted {
		p.adjust(wanted, given, &value)
		value.set(kindRegister, int(p.fn.free-1))
	} else {
		p.lastValue(&value)
	}
	p.store(target, &value)
	for i := len(p.targets) - 1; i >= first; i-- {
		value.set(kindRegister, int(p.fn.free-1))
		p.store(&p.targets[i], &value)
	}
	p.targets = p.targets[:first]
}

// lastValue cuts the call that ends an assignment's values down to one result.
func (p *parser) lastValue(e *expression) {
	switch {
	case e.kind == kindCall && p.fn.code[e.index].Op() == bytecode.VARG:
		p.release(p.callBase(e)) // one vararg can go straight to its target
		e.kind = kindOpen
	case e.kind == kindCall || e.kind == kindSafeCall:
		p.load(e)
	}
}

// protectEarlierTargets gives a copy of a local to the targets that index with it.
// Targets are assigned last to first, so they would otherwise see its new value.
func (p *parser) protectEarlierTargets(earlier []expression, local register) {
	spare, needed := p.fn.free, false
	for i := range earlier {
		target := &earlier[i]
		if target.kind != kindIndexed {
			continue
		}
		if target.register() == local {
			target.index, needed = int(spare), true
		}
		if target.keyForm == keyInRegister && register(target.key) == local {
			target.key, needed = uint8(spare), true
		}
	}
	if needed {
		p.emitAD(bytecode.MOV, p.reserve(1), int(local))
	}
}
