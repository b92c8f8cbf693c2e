package syntax

import (
	"fmt"
	"strings"

	"moontrace/bytecode"
)

// Error is a fault in source code.
type Error struct {
	ChunkName string
	Line      int    // the line that the message names
	Message   string // LuaJIT's text, without the position

	explanation string // what was expected and found, or what else is wrong
	place       place
	opener      string // the token that opened an unclosed block or bracket, if any
	openerPlace place
	incomplete  bool
	final       bool
}

// Error returns the message as LuaJIT words it.
func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d: %s", bytecode.ShortSource(e.ChunkName), e.Line, e.Message)
}

// Incomplete reports whether the source only ended too early, so that more input may make it valid.
func (e *Error) Incomplete() bool { return e.incomplete }

// Final reports whether the error is certain to stay as it is, whatever is added to the source.
func (e *Error) Final() bool { return e.final }

// The parser unwinds from an error by panicking with an *Error, which Compile recovers.

// newError returns an error at offset whose message quotes no token.
func (l *lexer) newError(offset int, message string) *Error {
	return &Error{
		ChunkName: l.chunkName, Line: l.line, Message: message,
		explanation: message, place: locate(l.source, offset),
	}
}

// near adds the offending text to the message. Like a C string, the text ends at a zero byte.
func (e *Error) near(text string) *Error {
	text, _, _ = strings.Cut(text, "\x00")
	e.Message += " near '" + text + "'"
	return e
}

func (e *Error) openedBy(opener, source string, offset int) *Error {
	e.opener, e.openerPlace = strings.Clone(opener), locate(source, offset)
	return e
}

// errorNear returns an error at the current token. If expected is not empty, it says what would have been valid.
func (l *lexer) errorNear(message, expected string) *Error {
	e := l.newError(l.start, message)
	if l.token != 0 {
		e = e.near(l.tokenText())
	}
	e.incomplete, e.final = l.token == tokenEOF, l.offset < len(l.source)
	if expected != "" {
		found := "end of file"
		if l.token != tokenEOF {
			found = quoteShort(l.source[l.start:l.end])
		}
		e.explanation = "expected " + expected + ", found " + found
	}
	return e
}

func (l *lexer) failNear(message, expected string) { panic(l.errorNear(message, expected)) }

func (l *lexer) failExpected(t token) {
	expected := t.quoted()
	if t == tokenName {
		expected = "a name"
	}
	l.failNear(t.quoted()+" expected", expected)
}

// failAt reports an error at offset whose message quotes no token.
func (l *lexer) failAt(offset int, format string, arguments ...any) {
	panic(l.newError(offset, fmt.Sprintf(format, arguments...)))
}

// failToken reports text at offset that is no token.
func (l *lexer) failToken(offset int, message, text string) {
	e := l.newError(offset, message).near(text)
	if l.source[offset] == '\\' {
		text = l.source[offset:min(offset+2, len(l.source))]
	}
	e.explanation += " " + quoteShort(text)
	panic(e)
}

// failUnfinished reports that the source ends inside a string or comment.
func (l *lexer) failUnfinished(what string, start, openerLength int, closer string) {
	e := l.newError(len(l.source), "unfinished "+what).near(tokenEOF.String())
	e.explanation = "unfinished " + what + ": expected " + quoteShort(closer) + ", found end of file"
	e.incomplete = true
	panic(e.openedBy(l.source[start:start+openerLength], l.source, start))
}

// failLineInString reports a line break in the short string at start, of which text has been read.
func (l *lexer) failLineInString(start int, text string) {
	e := l.newError(start, "unfinished string").near(text)
	e.explanation += ": expected " + quoteShort(text[:1]) + ", found end of line"
	panic(e)
}

// looksLikeUTF16 recognises a byte order mark, or two ASCII characters, in either byte order.
func looksLikeUTF16(source string) bool {
	if strings.HasPrefix(source, "\xff\xfe") || strings.HasPrefix(source, "\xfe\xff") {
		return true
	}
	if len(source) < 4 {
		return false
	}
	zero := func(i int) bool { return source[i] == 0 }
	return zero(0) == zero(2) && zero(1) == zero(3) && zero(0) != zero(1)
}

func utf16Error(chunkName string) *Error {
	const message = "source is UTF-16 text; save it as UTF-8"
	return &Error{ChunkName: chunkName, Line: 1, Message: message, explanation: message, place: place{line: 1, column: 1}}
}
