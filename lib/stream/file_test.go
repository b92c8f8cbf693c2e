package stream

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Any mix of reads, writes and seeks acts as it would with no buffer.
func TestFileActsUnbuffered(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	sizes := rapid.OneOf(rapid.IntRange(0, 9), rapid.IntRange(smallBuffer-2, smallBuffer+2), rapid.IntRange(0, 2*largeBuffer))
	rapid.Check(t, func(t *rapid.T) {
		check := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		f, err := Open(path, "w+")
		check(err)
		var model []byte
		at, writes := 0, 0
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				writes++
				n := sizes.Draw(t, "size")
				text := strings.Repeat(strconv.Itoa(writes)+"ab\n", n/4+1)[:n]
				_, err := f.WriteString(text)
				check(err)
				model = append(model, make([]byte, max(at+n-len(model), 0))...)
				at += copy(model[at:], text)
			},
			"read": func(t *rapid.T) {
				chunk, err := f.Peek()
				check(err)
				if !strings.HasPrefix(string(model[at:]), chunk) || (chunk == "") != (at == len(model)) {
					t.Fatalf("wrong %d bytes at %d", len(chunk), at)
				}
				n := min(sizes.Draw(t, "size"), len(chunk))
				f.Discard(n)
				at += n
			},
			"seek": func(t *rapid.T) {
				whence := rapid.IntRange(io.SeekStart, io.SeekEnd).Draw(t, "whence")
				origin := [...]int{io.SeekStart: 0, io.SeekCurrent: at, io.SeekEnd: len(model)}[whence]
				at = rapid.IntRange(0, len(model)).Draw(t, "target")
				if got, err := f.Seek(int64(at-origin), whence); err != nil || int(got) != at || f.Remaining() != len(model)-at {
					t.Fatalf("at %d, not %d: %v", got, at, err)
				}
			},
			"flush": func(*rapid.T) { check(f.Flush()) },
			"buffering": func(t *rapid.T) {
				check(f.SetBuffering(rapid.SampledFrom([]Buffering{Full, Line, Unbuffered}).Draw(t, "buffering")))
			},
		})
		check(f.Close())
		if got, _ := os.ReadFile(path); string(got) != string(model) {
			t.Fatal("the file differs")
		}
	})
}
