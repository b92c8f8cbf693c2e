package syntax

import (
	"strings"

	"moontrace/number"
)

const byteOrderMark = "\xef\xbb\xbf"

// lexeme is a token with its value and its place in the source.
type lexeme struct {
	token      token
	symbol     symbolID // of a name or string
	start, end int
	literal    number.Literal
}

// lexer splits source into tokens, with one token of lookahead on request.
type lexer struct {
	symbolTable
	lexeme // the current token

	source    string
	chunkName string
	offset    int // of the first byte not scanned
	line      int // at offset
	lastLine  int // what line was before the current token was taken; instructions get this line

	ahead    lexeme
	hasAhead bool
	buffer   []byte
}

func (l *lexer) open(source, chunkName string) {
	l.reset()
	l.source, l.chunkName = source, chunkName
	l.line, l.lastLine, l.hasAhead = 1, 1, false
	l.offset = len(source) - len(strings.TrimPrefix(source, byteOrderMark))
	if l.at(l.offset) == '#' {
		l.offset = lineEnd(source, l.offset)
	}
}

// next moves to the next token.
func (l *lexer) next() {
	l.lastLine = l.line
	if l.hasAhead {
		l.lexeme, l.hasAhead = l.ahead, false
		return
	}
	l.scan(&l.lexeme)
}

// peek returns the token after the current one.
func (l *lexer) peek() token {
	if !l.hasAhead {
		l.scan(&l.ahead)
		l.hasAhead = true
	}
	return l.ahead.token
}

// at returns the byte at offset, or 0 past the end.
func (l *lexer) at(offset int) byte {
	if offset < len(l.source) {
		return l.source[offset]
	}
	return 0
}

// lineEnd returns the offset of the first line break from offset on, or the length of source.
func lineEnd(source string, offset int) int {
	// Searching in steps keeps the time linear when only one of the two bytes ever occurs.
	const step = 256
	for ; offset < len(source); offset += step {
		window := source[offset:min(offset+step, len(source))]
		feed := strings.IndexByte(window, '\n')
		if feed >= 0 {
			window = window[:feed]
		}
		if carriage := strings.IndexByte(window, '\r'); carriage >= 0 {
			return offset + carriage
		}
		if feed >= 0 {
			return offset + feed
		}
	}
	return len(source)
}

// afterBreak returns the offset after the line break at offset, which is LF, CR, CR LF or LF CR.
func afterBreak(source string, offset int) int {
	if next := offset + 1; next < len(source) && isNewline(source[next]) && source[next] != source[offset] {
		return offset + 2
	}
	return offset + 1
}

func (l *lexer) newLine(offset int) int {
	l.line++
	return afterBreak(l.source, offset)
}

func (l *lexer) scan(out *lexeme) {
	source, i := l.source, l.offset
	for i < len(source) {
		c := source[i]
		class := classes[c]
		if class == classSpace {
			i++
			continue
		}
		out.start = i
		switch class {
		case classLetter:
			i = l.scanName(out)
		case classNewline:
			i = l.newLine(i)
			continue
		case classDigit:
			i = l.scanNumber(out)
		case classQuote:
			i = l.scanString(out)
		case classBracket:
			i = l.scanBracket(out)
		case classOperator:
			switch following := l.at(i + 1); {
			case c == '-' && following == '-':
				i = l.skipComment(i + 2)
				continue
			case c == '.' && isDigit(following):
				i = l.scanNumber(out)
			case classes[following] == classOperator:
				i = l.scanOperator(out)
			default:
				out.token = token(c)
				i++
			}
		default:
			out.token = token(c)
			i++
		}
		out.end, l.offset = i, i
		return
	}
	out.token, out.start, out.end, l.offset = tokenEOF, i, i, i
}

// Each scan method below reads the token at out.start and returns the offset after it.

func (l *lexer) scanName(out *lexeme) int {
	rest := l.source[out.start:]
	n := 1
	for n < len(rest) && isNameByte(rest[n]) {
		n++
	}
	name := rest[:n]
	out.token = tokenName
	if int(name[0]) < len(startingWith) {
		for _, keyword := range startingWith[name[0]] {
			if spellings[keyword] == name {
				out.token = keyword
				break
			}
		}
	}
	if out.token == tokenName || out.token == tokenGoto {
		out.symbol = l.intern(name)
	}
	return out.start + n
}

func (l *lexer) scanOperator(out *lexeme) int {
	rest := l.source[out.start:]
	for _, operator := range startingWith[rest[0]] {
		if strings.HasPrefix(rest, spellings[operator]) {
			out.token = operator
			return out.start + len(spellings[operator])
		}
	}
	if strings.HasPrefix(rest, "~>") {
		l.failToken(out.start, "unexpected symbol", "~")
	}
	out.token = token(rest[0])
	return out.start + 1
}

// scanNumber takes everything that could belong to a numeral, so that "1x" is one malformed token.
func (l *lexer) scanNumber(out *lexeme) int {
	i, length, underscores := out.start, 0, false
	exponent, previous := byte('e'), byte(0)
	for ; i < len(l.source); i++ {
		c := l.source[i]
		if c == '_' {
			underscores = true
			continue
		}
		isSign := (c == '+' || c == '-') && previous|0x20 == exponent
		if !isNameByte(c) && c != '.' && !isSign {
			break
		}
		if length == 1 && previous == '0' && c|0x20 == 'x' {
			exponent = 'p'
		}
		previous = c
		length++
	}
	text := l.source[out.start:i]
	if underscores {
		text = strings.ReplaceAll(text, "_", "")
	}
	literal, ok := number.ParseLiteral(text)
	if !ok {
		l.failToken(out.start, "malformed number", text)
	}
	out.token, out.literal = tokenNumber, literal
	return i
}

func (l *lexer) skipComment(offset int) int {
	if l.at(offset) == '[' {
		if level := l.bracketLevel(offset); l.at(offset+1+level) == '[' {
			_, end := l.longBracket(offset, level, "long comment")
			return end
		}
	}
	return lineEnd(l.source, offset)
}

// tokenText returns the current token as LuaJIT's messages quote it.
func (l *lexer) tokenText() string {
	raw := l.source[l.start:l.end]
	switch l.token {
	case tokenName:
		return raw
	case tokenNumber:
		return strings.ReplaceAll(raw, "_", "")
	case tokenString:
		delimiter := 1
		if raw[0] == '[' {
			delimiter = l.bracketLevel(l.start) + 2
		}
		return raw[:delimiter] + l.symbols[l.symbol].text + raw[len(raw)-delimiter:]
	}
	return l.token.String()
}
