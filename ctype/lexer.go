package ctype

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Error is a fault in a declaration.
type Error struct {
	Message string
	// Token is the text at which the fault showed, if that helps.
	Token string
	Line  int
}

func (e *Error) Error() string {
	text := e.Message
	if e.Token != "" {
		text += " near '" + e.Token + "'"
	}
	if e.Line > 1 {
		text += " at line " + strconv.Itoa(e.Line)
	}
	return text
}

// Argument replaces one $ in a declaration: a Type, or else a Name, or else a Number.
type Argument struct {
	Type   *Type
	Name   string
	Number int32
}

// lexer holds the current token. It reports a fault by panicking with an *Error.
type lexer struct {
	*Registry
	source    string
	position  int
	line      int
	arguments []Argument
	skipping  bool // Tokens are only being counted, so any number will do.

	token   token
	text    string  // As written; for a string, its contents.
	size    int     // What a keyword implies.
	operand operand // Of an integer; its type also that of a tokenType.
	literal bool    // The name came from an Argument, so it names no typedef.
}

func (l *lexer) fail(format string, details ...any) {
	panic(&Error{Message: fmt.Sprintf(format, details...), Line: l.line})
}

func (l *lexer) failHere(message string) {
	text := l.text
	if l.token < ' ' || l.token == 0x7f {
		text = fmt.Sprintf("char(%d)", l.token)
	}
	panic(&Error{Message: message, Token: text, Line: l.line})
}

func (l *lexer) failExpected(t token) { l.failHere("'" + t.String() + "' expected") }

func (l *lexer) accept(t token) bool {
	if l.token != t {
		return false
	}
	l.next()
	return true
}

func (l *lexer) expect(t token) {
	if !l.accept(t) {
		l.failExpected(t)
	}
}

// peek returns the byte n places ahead, or 0 past the end.
func (l *lexer) peek(n int) byte {
	if at := l.position + n; at < len(l.source) {
		return l.source[at]
	}
	return 0
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isWordByte(c byte) bool { return (c|0x20)-'a' < 26 || c == '_' || isDigit(c) || c >= 0x80 }

func isLineBreak(c byte) bool { return c == '\n' || c == '\r' }

func (l *lexer) skipLineBreak() {
	if isLineBreak(l.peek(1)) && l.peek(1) != l.peek(0) {
		l.position++
	}
	l.position++
	l.line++
}

// skipSplice passes a backslash at the end of a line.
func (l *lexer) skipSplice() bool {
	if l.peek(0) != '\\' || !isLineBreak(l.peek(1)) {
		return false
	}
	l.position++
	l.skipLineBreak()
	return true
}

func (l *lexer) skipLine() {
	for c := l.peek(0); c != 0 && !isLineBreak(c); c = l.peek(0) {
		if !l.skipSplice() {
			l.position++
		}
	}
}

func (l *lexer) skipComment() {
	for l.position += 2; l.peek(0) != 0; {
		switch c := l.peek(0); {
		case c == '*' && l.peek(1) == '/':
			l.position += 2
			return
		case isLineBreak(c):
			l.skipLineBreak()
		default:
			l.position++
		}
	}
}

// skipLineMarker passes "# 12" or "#line 12", which a preprocessor may put anywhere, and takes its number.
func (l *lexer) skipLineMarker() bool {
	rest := strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(l.source[l.position+1:], " \t"), "line"), " \t")
	line, err := strconv.ParseInt(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))], 10, 32)
	if err == nil {
		l.skipLine()
		l.line = int(line) - 1
	}
	return err == nil
}

func (l *lexer) next() {
	for {
		switch c := l.peek(0); {
		case c == ' ' || c == '\t' || c == '\v' || c == '\f':
			l.position++
		case isWordByte(c):
			l.scanWord()
			return
		case isLineBreak(c):
			l.skipLineBreak()
		case c == '/' && l.peek(1) == '*':
			l.skipComment()
		case c == '/' && l.peek(1) == '/':
			l.skipLine()
		case c == '#' && l.skipLineMarker():
		case !l.skipSplice():
			l.scanSymbol(c)
			return
		}
	}
}

func (l *lexer) wordPart() string {
	source, start := l.source, l.position
	end := start
	for end < len(source) && isWordByte(source[end]) {
		end++
	}
	l.position = end
	return source[start:end]
}

func (l *lexer) scanWord() {
	l.text, l.literal = l.wordPart(), false
	if l.peek(0) == '\\' {
		parts := []string{l.text}
		for l.skipSplice() {
			parts = append(parts, l.wordPart())
		}
		l.text = strings.Join(parts, "")
	}
	if !isDigit(l.text[0]) {
		l.token, l.size = keyword(l.text)
	} else if l.token = tokenInteger; !l.skipping {
		l.convertInteger()
	}
}

// convertInteger gives an integer constant the first type that holds it (C99 6.4.4.1).
func (l *lexer) convertInteger() {
	digits := strings.TrimRight(l.text, "uUlL")
	suffix := strings.ToLower(l.text[len(digits):])
	width := strings.Trim(suffix, "u")
	n, err := strconv.ParseUint(digits, 0, 64)
	if err != nil || strings.ContainsAny(digits, "_oO") || len(suffix) > len(width)+1 || len(width) > 2 || strings.Contains(width, "u") {
		l.failHere("malformed number")
	}
	unsigned, id := suffix != width, Uint64
	switch {
	case width == "" && !unsigned && n <= math.MaxInt32:
		id = Int32
	case width == "" && (unsigned || digits[0] == '0') && n <= math.MaxUint32:
		id = Uint32
	case !unsigned && n <= math.MaxInt64:
		id = Int64
	}
	l.operand = operand{int64(n), l.Type(id)}
}

func (l *lexer) scanSymbol(c byte) {
	switch c {
	case 0:
		l.token, l.text = tokenEnd, tokenEnd.String()
		return
	case '"', '\'':
		l.scanQuoted(c)
		return
	case '$':
		l.takeArgument()
		return
	case '|', '&', '=', '!', '<', '>', '-', '.':
		for t := tokenOr; t <= tokenEllipsis; t++ {
			if text := tokenTexts[t]; strings.HasPrefix(l.source[l.position:], text) {
				l.token, l.text = t, text
				l.position += len(text)
				return
			}
		}
	}
	l.token, l.text = token(c), l.source[l.position:l.position+1]
	l.position++
}

func (l *lexer) takeArgument() {
	l.position++
	if c := l.peek(0); isWordByte(c) || c == '$' {
		l.token, l.text = token(c), l.source[l.position:l.position+1]
		l.failHere("syntax error")
	}
	if len(l.arguments) == 0 {
		l.fail(wrongArgumentCount)
	}
	argument := l.arguments[0]
	l.arguments, l.text = l.arguments[1:], "$"
	switch {
	case argument.Type != nil:
		l.token, l.operand = tokenType, operand{of: argument.Type}
	case argument.Name != "":
		l.token, l.text, l.literal = tokenName, argument.Name, true
	default:
		l.token, l.operand = tokenInteger, operand{int64(argument.Number), l.Type(Int32)}
	}
}

func (l *lexer) scanQuoted(quote byte) {
	var contents []byte
	for l.position++; l.peek(0) != quote; {
		switch c := l.peek(0); {
		case c == 0:
			l.token, l.text = tokenEnd, tokenEnd.String()
			l.failHere("unfinished string")
		case c != '\\':
			contents = append(contents, c)
			l.position++
		case !l.skipSplice():
			contents = append(contents, l.scanEscape())
		}
	}
	l.position++
	l.token, l.text = tokenString, string(contents)
	if quote == '\'' && !l.skipping {
		if len(contents) != 1 {
			l.failExpected('\'')
		}
		l.token, l.operand = tokenInteger, operand{l.Type(Text).Elem.Wrap(int64(contents[0])), l.Type(Int32)}
	}
}

func (l *lexer) scanEscape() byte {
	l.position++
	c, digits, limit := l.peek(0), "01234567", 3
	if c == 'x' {
		digits, limit = "0123456789abcdef", math.MaxInt
		l.position++
	} else if c < '0' || c > '7' {
		if c != 0 {
			l.position++
		}
		if i := strings.IndexByte("abefnrtv", c); i >= 0 {
			return "\a\b\x1b\f\n\r\t\v"[i]
		}
		return c
	}
	var value byte
	for ; limit > 0 && isWordByte(l.peek(0)); limit-- {
		digit := strings.IndexByte(digits, l.peek(0)|0x20)
		if digit < 0 {
			break
		}
		value = value*byte(len(digits)) + byte(digit)
		l.position++
	}
	return value
}

// skipBalanced passes over all from an opening token to its closing one, which becomes the current token.
func (l *lexer) skipBalanced(closing token) {
	opening := l.token
	l.skipping = true
	for depth := 1; depth > 0; {
		switch l.next(); l.token {
		case opening:
			depth++
		case closing:
			depth--
		case tokenEnd:
			l.failExpected(closing)
		default:
		}
	}
	l.skipping = false
}
