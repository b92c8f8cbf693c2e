package heap

// IsBorder reports whether Length would return the hint n at once. The hint must be below ArraySize, or 0.
func (t *Table) IsBorder(n int) bool {
	return n > 0 && *t.Array.At(int(t.ArraySize) - 1) == Nil && *t.Array.At(n) != Nil && *t.Array.At(n + 1) == Nil
}

// KeepsNilField reports whether storing nil under an absent, literal key gives that key the field.
func KeepsNilField(place Place) bool { return place.Field() < maxComputedFields }
