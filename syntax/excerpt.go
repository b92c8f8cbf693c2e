package syntax

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"moontrace/bytecode"
)

// place is a position in the source with the text around it.
type place struct {
	line, column  int    // from 1; a column counts characters
	before, after string // the line on each side of the position, shortened if long
}

func locate(source string, offset int) place {
	const context = 100 // bytes kept on each side
	start := len(source) - len(strings.TrimPrefix(source, byteOrderMark))
	start = max(start, strings.LastIndexAny(source[:offset], "\r\n")+1)
	before, after := source[start:offset], source[offset:lineEnd(source, offset)]
	p := place{line: 1 + countBreaks(source[:start]), column: 1 + utf8.RuneCountInString(before)}
	if len(before) > context {
		before = "..." + before[runeStart(before, len(before)-context):]
	}
	p.before, p.after = strings.Clone(before), strings.Clone(shorten(after, context))
	return p
}

// runeStart moves i back to the start of the character that it points into.
func runeStart(text string, i int) int {
	for back := 0; back < utf8.UTFMax-1 && i > 0 && !utf8.RuneStart(text[i]); back++ {
		i--
	}
	return i
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:runeStart(text, limit)] + "..."
}

func quoteShort(text string) string {
	const limit = 40
	if text == "'" {
		return `"'"`
	}
	return "'" + shorten(text, limit) + "'"
}

// printable escapes whatever could control a terminal, and turns tabs into spaces.
func printable(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\t':
			out.WriteString("    ")
		case unicode.IsGraphic(r) && (r != utf8.RuneError || size > 1):
			out.WriteRune(r)
		default:
			out.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		}
		text = text[size:]
	}
	return out.String()
}

// Excerpt describes the error for a person: file:line:column, what was expected and found, and the source line
// with a caret; then the same for the start of an unclosed block or bracket. The text ends with a
// line feed and holds no other control character.
func (e *Error) Excerpt() string {
	name, isFile := strings.CutPrefix(e.ChunkName, "@")
	if !isFile {
		name = bytecode.ShortSource(e.ChunkName)
	}
	var out strings.Builder
	gutter := len(strconv.Itoa(e.place.line)) + 2
	show := func(p place, text string) {
		fmt.Fprintf(&out, "%s:%d:%d: %s\n", printable(name), p.line, p.column, printable(text))
		before := printable(p.before)
		fmt.Fprintf(&out, "%s\n", strings.TrimRight(fmt.Sprintf("%*d | %s%s", gutter, p.line, before, printable(p.after)), " "))
		fmt.Fprintf(&out, "%*s | %*s^\n", gutter, "", runewidth.StringWidth(before), "")
	}
	show(e.place, e.explanation)
	if e.opener != "" {
		show(e.openerPlace, "note: "+quoteShort(e.opener)+" opened here")
	}
	return out.String()
}
