package ctype

// This file follows section 6.8 of the Procedure Call Standard for the Arm 64-bit Architecture.

const (
	aapcsGenerals       = 8
	aapcsResultAddress  = 8
	maxHomogeneousCount = 4
)

// homogeneous decides whether a type consists of one floating-point or short vector type, without gaps.
type homogeneous struct {
	kind Kind
	size int
	seen map[*Body]int
}

// count returns the number of members, or Unknown if they are not all alike.
func (h *homogeneous) count(t *Type) int {
	switch {
	case t.Kind == KindFloat || t.Kind == KindVector && (t.Size == wordSize || t.Size == 2*wordSize):
		if h.size == 0 {
			h.kind, h.size = t.Kind, t.Size
		}
		if h.kind == t.Kind && h.size == t.Size {
			return 1
		}
	case t.Kind == KindComplex || t.Kind == KindArray && t.Length > 0:
		if n := h.count(t.Elem); n != Unknown {
			return n * t.Length
		}
	case t.IsRecord():
		if _, ok := h.seen[t.Body]; !ok {
			h.seen[t.Body] = h.countFields(t)
		}
		return h.seen[t.Body]
	}
	return Unknown
}

func (h *homogeneous) countFields(t *Type) int {
	total := 0
	for _, field := range t.Fields {
		switch n := h.count(field.Type); {
		case n == Unknown:
			return Unknown
		case t.Kind == KindUnion:
			total = max(total, n)
		default:
			total += n
		}
	}
	if total*h.size != t.Size {
		return Unknown
	}
	return total
}

// floatingMembers returns how many Floating registers a value takes, or 0 if it does not go in them.
func floatingMembers(t *Type) int {
	h := homogeneous{seen: map[*Body]int{}}
	if n := h.count(t); n > 0 && n <= maxHomogeneousCount {
		return n
	}
	return 0
}

// argumentAlign is the alignment of the members, without any attribute of the type as a whole.
func argumentAlign(t *Type) int {
	align := t.Plain.Align
	if t.IsRecord() {
		align = 1
		for _, field := range t.Fields {
			align = max(align, field.Align)
		}
	}
	return min(align, maxNaturalAlign)
}

func (c *classifier) aapcsArgument(t *Type) Passing {
	if n := floatingMembers(t); n > 0 {
		first := c.Floats
		if c.Floats = min(first+n, floatingRegisters); first+n > floatingRegisters {
			return c.onStack(t.Size, argumentAlign(t))
		}
		return inRegisters(Floating, first, t.Size, t.Size/n)
	}
	if t.Size > 2*wordSize {
		passing := c.aapcsWords(PointerSize, PointerSize)
		passing.Indirect = true
		return passing
	}
	return c.aapcsWords(t.Size, argumentAlign(t))
}

func (c *classifier) aapcsWords(size, align int) Passing {
	first, n := c.generals, alignUp(size, wordSize)/wordSize
	if n == 2 && align == maxNaturalAlign {
		first = alignUp(first, 2)
	}
	if c.generals = min(first+n, aapcsGenerals); first+n > aapcsGenerals {
		return c.onStack(size, align)
	}
	return inRegisters(General, first, size, wordSize)
}

func (c *classifier) aapcsResult(t *Type) Passing {
	if n := floatingMembers(t); n > 0 {
		return inRegisters(Floating, 0, t.Size, t.Size/n)
	}
	if t.Size > 2*wordSize {
		return addressIn(aapcsResultAddress)
	}
	return inRegisters(General, 0, t.Size, wordSize)
}
