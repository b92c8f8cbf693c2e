package syntax

import (
	"math"
	"strings"
	"unicode/utf8"

	"moontrace/number"
)

// simpleEscapes maps the character after a backslash to the byte that the pair stands for.
var simpleEscapes = [256]byte{
	'a': '\a', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v', '\\': '\\', '"': '"', '\'': '\'',
}

func (l *lexer) scanString(out *lexeme) int {
	source, quote := l.source, l.source[out.start]
	l.buffer = l.buffer[:0]
	for i := out.start + 1; ; {
		run := i
		for i < len(source) && source[i] != quote && source[i] != '\\' && !isNewline(source[i]) {
			i++
		}
		if i == len(source) {
			l.failUnfinished("string", out.start, 1, string(quote))
		}
		if source[i] == quote && run == out.start+1 {
			out.token, out.symbol = tokenString, l.intern(source[run:i])
			return i + 1
		}
		l.buffer = append(l.buffer, source[run:i]...)
		switch source[i] {
		case quote:
			out.token, out.symbol = tokenString, l.intern(string(l.buffer))
			return i + 1
		case '\\':
			end, ok := l.escape(i + 1)
			if !ok {
				l.failToken(i, "invalid escape sequence", string(quote)+string(l.buffer))
			}
			i = end
		default:
			l.failLineInString(out.start, string(quote)+string(l.buffer))
		}
	}
}

// escape decodes into the buffer the escape sequence whose backslash is just before offset i.
func (l *lexer) escape(i int) (end int, ok bool) {
	switch c := l.at(i); {
	case i == len(l.source):
		return i, true
	case simpleEscapes[c] != 0:
		l.buffer = append(l.buffer, simpleEscapes[c])
		return i + 1, true
	case isNewline(c):
		l.buffer = append(l.buffer, '\n')
		return l.newLine(i), true
	case c == 'z':
		return l.skipSpace(i + 1), true
	case c == 'x':
		high, low := number.HexDigit(l.at(i+1)), number.HexDigit(l.at(i+2))
		if high < 0 || low < 0 {
			return i, false
		}
		l.buffer = append(l.buffer, byte(high<<4|low))
		return i + 3, true
	case c == 'u' && l.at(i+1) == '{':
		code := 0
		for end = i + 2; number.HexDigit(l.at(end)) >= 0 && code <= utf8.MaxRune; end++ {
			code = code<<4 | number.HexDigit(l.at(end))
		}
		if end == i+2 || l.at(end) != '}' || !utf8.ValidRune(rune(code)) {
			return i, false
		}
		l.buffer = utf8.AppendRune(l.buffer, rune(code))
		return end + 1, true
	case isDigit(c):
		code := 0
		for end = i; end < i+3 && isDigit(l.at(end)); end++ {
			code = code*10 + int(l.at(end)-'0')
		}
		if code > math.MaxUint8 {
			return i, false
		}
		l.buffer = append(l.buffer, byte(code))
		return end, true
	}
	return i, false
}

func (l *lexer) skipSpace(i int) int {
	for {
		switch classes[l.at(i)] {
		case classSpace:
			i++
		case classNewline:
			i = l.newLine(i)
		default:
			return i
		}
	}
}

// bracketLevel counts the equals signs after the bracket at offset.
func (l *lexer) bracketLevel(offset int) int {
	level := 0
	for l.at(offset+1+level) == '=' {
		level++
	}
	return level
}

func (l *lexer) scanBracket(out *lexeme) int {
	level := l.bracketLevel(out.start)
	if l.at(out.start+1+level) == '[' {
		body, end := l.longBracket(out.start, level, "long string")
		out.token, out.symbol = tokenString, l.intern(l.normalizeBreaks(body))
		return end
	}
	if level > 0 {
		l.failToken(out.start, "invalid long string delimiter", l.source[out.start:out.start+1+level])
	}
	out.token = '['
	return out.start + 1
}

// longBracket reads the long string or comment that opens at start, and counts its lines.
func (l *lexer) longBracket(start, level int, what string) (body string, end int) {
	first := start + level + 2
	for i := first; ; {
		skipped := strings.IndexByte(l.source[i:], ']')
		if skipped < 0 {
			l.line += countBreaks(l.source[first:])
			l.failUnfinished(what, start, level+2, "]"+strings.Repeat("=", level)+"]")
		}
		i += skipped
		found := l.bracketLevel(i)
		if found == level && l.at(i+1+level) == ']' {
			body = l.source[first:i]
			l.line += countBreaks(body)
			return body, i + level + 2
		}
		i += found + 1
	}
}

func countBreaks(text string) int {
	if strings.IndexByte(text, '\r') < 0 {
		return strings.Count(text, "\n")
	}
	count := 0
	for i := lineEnd(text, 0); i < len(text); i = lineEnd(text, afterBreak(text, i)) {
		count++
	}
	return count
}

// normalizeBreaks drops a leading line break and turns the others into line feeds.
func (l *lexer) normalizeBreaks(body string) string {
	if body != "" && isNewline(body[0]) {
		body = body[afterBreak(body, 0):]
	}
	if strings.IndexByte(body, '\r') < 0 {
		return body
	}
	l.buffer = l.buffer[:0]
	for i := 0; ; {
		end := lineEnd(body, i)
		l.buffer = append(l.buffer, body[i:end]...)
		if end == len(body) {
			return string(l.buffer)
		}
		l.buffer = append(l.buffer, '\n')
		i = afterBreak(body, end)
	}
}
