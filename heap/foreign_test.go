package heap

import "testing"

func TestLightUserdataKeepsEveryBit(t *testing.T) {
	for _, pointer := range []Address{0, 1, FirstSegment << SegmentShift, PayloadMask, PayloadMask + 1, 0xffff_1234_5678, ^Address(0)} {
		if v, ok := LightUserdata(pointer); !ok || v.Type() != TypeLightUserdata || v.Light() != pointer {
			t.Errorf("%#x became %#x, %v", pointer, v.Light(), ok)
		}
	}
	accepted := 0
	for segment := range Address(2 * len(segments)) {
		if _, ok := LightUserdata(1<<60 + segment<<SegmentShift); ok {
			accepted++
		}
	}
	if want := len(segments) - 4; accepted != want {
		t.Errorf("%d more segments were accepted, want %d", accepted, want)
	}
}
