package ir

// Size returns how many bytes an access of this width touches, when it loads or stores the type t.
func (w Width) Size(t Type) int {
	switch {
	case w == Unsigned8 || w == Signed8:
		return 1
	case w == Unsigned16 || w == Signed16:
		return 2
	case w == Float32 || t == Int:
		return 4
	}
	return 8
}
