package ctype

// Layout follows GCC, which is the ABI in all that the ABI documents leave open: packing, and its
// interplay with bit fields and alignment attributes.

// declaredField is a member that has no place yet.
type declaredField struct {
	name   string
	of     *Type
	width  int // Unknown unless it is a bit field.
	align  int // From an attribute, or 0.
	packed bool
}

// layout is a struct or union in the making.
type layout struct {
	abi   ABI
	pack  int
	bit   int // The first free one.
	align int
}

// layOut completes a struct or union, unless it would be too large.
func (p *parser) layOut(t *Type, fields []declaredField, own *attributes) bool {
	l := layout{abi: p.ABI, pack: p.pack, align: max(own.align, 1)}
	t.Fields = make([]Field, 0, len(fields))
	end := 0
	for _, f := range fields {
		f.packed = f.packed || own.packed
		if t.Kind == KindUnion {
			l.bit = 0
		}
		switch f.width {
		case Unknown:
			t.Fields = append(t.Fields, l.placeWhole(f))
		case 0:
			l.closeUnit(f)
		default:
			t.Fields = append(t.Fields, l.placeBits(f))
		}
		end = max(end, l.bit)
		t.HasConst = t.HasConst || f.of.IsReadOnly()
	}
	size := alignUp(end, 8*l.align) / 8
	if size > MaxSize {
		return false
	}
	t.Variable = len(fields) > 0 && fields[len(fields)-1].of.Variable
	t.complete(size, l.align)
	return true
}

func (l *layout) limited(align int) int {
	if l.pack != 0 {
		return min(align, l.pack)
	}
	return align
}

func (l *layout) placeWhole(f declaredField) Field {
	align := f.of.Align
	if f.packed {
		align = 1
	}
	align = l.limited(max(align, f.align))
	offset := alignUp(l.bit, 8*align) / 8
	l.bit, l.align = 8*(offset+max(f.of.Size, 0)), max(l.align, align)
	return Field{Name: f.name, Type: f.of, Offset: offset, Align: align}
}

// closeUnit handles a bit field of width zero, which no packing affects.
func (l *layout) closeUnit(f declaredField) {
	l.bit = alignUp(l.bit, 8*f.of.Align)
	if l.abi.paddingAligns() {
		l.align = max(l.align, f.of.Align)
	}
}

func (l *layout) placeBits(f declaredField) Field {
	size, align := f.of.Size, l.limited(f.of.Align)
	if f.align != 0 {
		l.bit = alignUp(l.bit, 8*l.limited(f.align))
	}
	switch {
	case l.pack != 0:
	case f.packed:
		align = 1
	case l.bit%(8*align)+f.width > 8*size:
		l.bit = alignUp(l.bit, 8*align)
	}
	align = max(align, l.limited(f.align))
	counts := f.name != "" || l.abi.paddingAligns()
	if counts {
		l.align = max(l.align, align)
	}
	// A whole unit of the field's type can be accessed only if the record is sure to cover it.
	offset, shift, span := l.bit/8, l.bit%8, (l.bit%8+f.width+7)/8
	if counts && align >= size && l.bit%(8*size)+f.width <= 8*size {
		offset, shift, span = offset&^(size-1), l.bit%(8*size), size
	}
	field := Field{Name: f.name, Type: f.of, Offset: offset, Align: align}
	field.integer = !f.packed && f.width >= 8 && f.width == powerOfTwo(f.width) && l.bit%f.width == 0
	l.bit += f.width
	if f.name == "" || shift != 0 || f.width != 8*size || align < size {
		field.Bits = Bits{Shift: uint8(shift), Width: uint8(f.width), Span: uint8(span)}
	}
	return field
}
