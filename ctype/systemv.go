package ctype

// This file follows section 3.2.3 of the System V ABI for AMD64, as GCC applies it without AVX.

const systemVGenerals = 6

// class is the ABI's class of an eightbyte.
type class uint8

const (
	noClass class = iota
	integerClass
	sseClass
	sseUpClass
	x87Class
	memoryClass
)

func (a class) merge(b class) class {
	switch {
	case a == b || b == noClass:
		return a
	case a == noClass:
		return b
	case a == memoryClass || b == memoryClass:
		return memoryClass
	case a == integerClass || b == integerClass:
		return integerClass
	case a == x87Class || b == x87Class:
		return memoryClass
	}
	return sseClass
}

// eightbytes classifies a value of at most 16 bytes.
type eightbytes struct {
	classes [2]class
	seen    map[placedBody]bool // Unions of unions would take exponential time without it.
}

type placedBody struct {
	body   *Body
	offset int
}

func (e *eightbytes) mark(offset, size int, c class) {
	for i := offset / wordSize; i <= (offset+size-1)/wordSize; i++ {
		e.classes[i] = e.classes[i].merge(c)
	}
}

func (e *eightbytes) add(t *Type, offset int) {
	switch {
	case t.Size <= 0:
	case t.IsRecord():
		e.addRecord(t, offset)
	case t.Kind == KindArray || t.Kind == KindComplex:
		for i := range t.Length {
			e.add(t.Elem, offset+i*t.Elem.Size)
		}
	case offset%t.Size != 0:
		e.mark(offset, t.Size, memoryClass)
	case t.Kind == KindFloat && t.Size > wordSize:
		e.mark(offset, t.Size, x87Class)
	case t.Kind == KindVector && t.Size > wordSize:
		e.mark(offset, wordSize, sseClass)
		e.mark(offset+wordSize, wordSize, sseUpClass)
	case t.Kind == KindFloat || t.Kind == KindVector && t.Size == wordSize:
		e.mark(offset, t.Size, sseClass)
	default:
		e.mark(offset, t.Size, integerClass)
	}
}

func (e *eightbytes) addRecord(t *Type, offset int) {
	if e.seen[placedBody{t.Body, offset}] {
		return
	}
	e.seen[placedBody{t.Body, offset}] = true
	for _, field := range t.Fields {
		if field.Width == 0 {
			e.add(field.Type, offset+field.Offset)
			continue
		}
		first, last := int(field.Shift)/8, (int(field.Shift)+int(field.Width)-1)/8
		start, size, c := offset+field.Offset+first, last-first+1, integerClass
		if (field.integer || t.Kind == KindUnion) && start%powerOfTwo(2*size-1) != 0 {
			c = memoryClass // GCC sees an integer that is not aligned.
		}
		e.mark(start, size, c)
	}
}

// systemVPieces numbers the registers for a value from the two counts on, which it advances. The class
// is noClass if registers can hold the value.
func systemVPieces(t *Type, generals, floats *int) ([]Piece, class) {
	if t.Size > 2*wordSize {
		return nil, memoryClass
	}
	e := eightbytes{seen: map[placedBody]bool{}}
	e.add(t, 0)
	if e.classes == [2]class{x87Class, x87Class} {
		return nil, x87Class
	}
	var pieces []Piece
	for i, c := range e.classes {
		piece := Piece{Offset: i * wordSize, Size: min(wordSize, t.Size-i*wordSize)}
		switch {
		case c == noClass:
			continue
		case c == memoryClass || c == x87Class:
			return nil, memoryClass
		case c == sseUpClass && e.classes[0] == sseClass:
			pieces[0].Size += wordSize
			continue
		case c == integerClass:
			piece.Bank, piece.Index = General, *generals
			*generals++
		default:
			piece.Bank, piece.Index = Floating, *floats
			*floats++
		}
		pieces = append(pieces, piece)
	}
	return pieces, noClass
}

func (c *classifier) systemVArgument(t *Type) Passing {
	generals, floats := c.generals, c.Floats
	pieces, elsewhere := systemVPieces(t, &generals, &floats)
	if elsewhere != noClass || generals > systemVGenerals || floats > floatingRegisters {
		return c.onStack(t.Size, t.Plain.Align)
	}
	c.generals, c.Floats = generals, floats
	return Passing{Pieces: pieces}
}

func (c *classifier) systemVResult(t *Type) Passing {
	pieces, elsewhere := systemVPieces(t, new(int), new(int))
	switch {
	case elsewhere == x87Class || t.Kind == KindComplex && elsewhere == memoryClass:
		c.err = ErrX87
	case elsewhere == memoryClass:
		c.generals++
		return addressIn(0)
	}
	return Passing{Pieces: pieces}
}
