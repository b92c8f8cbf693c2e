package syntax

import "strconv"

// token is the kind of a lexical token. A token of one character is that character's code.
type token uint16

const (
	tokenAnd token = 256 + iota
	tokenBreak
	tokenDo
	tokenElse
	tokenElseif
	tokenEnd
	tokenFalse
	tokenFor
	tokenFunction
	tokenGoto
	tokenIf
	tokenIn
	tokenLocal
	tokenNil
	tokenNot
	tokenOr
	tokenRepeat
	tokenReturn
	tokenThen
	tokenTrue
	tokenUntil
	tokenWhile

	tokenConcat
	tokenDots
	tokenEqual
	tokenGreaterEqual
	tokenLessEqual
	tokenNotEqual
	tokenBangEqual
	tokenLabel
	tokenShiftLeft
	tokenShiftRight
	tokenShiftSigned
	tokenAndAnd
	tokenOrOr
	tokenSafe
	tokenCoalesce
	tokenArrow

	tokenNumber
	tokenName
	tokenString
	tokenEOF
	tokenCount
)

var spellings = [tokenCount]string{
	tokenAnd: "and", tokenBreak: "break", tokenDo: "do", tokenElse: "else", tokenElseif: "elseif",
	tokenEnd: "end", tokenFalse: "false", tokenFor: "for", tokenFunction: "function", tokenGoto: "goto",
	tokenIf: "if", tokenIn: "in", tokenLocal: "local", tokenNil: "nil", tokenNot: "not", tokenOr: "or",
	tokenRepeat: "repeat", tokenReturn: "return", tokenThen: "then", tokenTrue: "true",
	tokenUntil: "until", tokenWhile: "while",

	tokenConcat: "..", tokenDots: "...", tokenEqual: "==", tokenGreaterEqual: ">=", tokenLessEqual: "<=",
	tokenNotEqual: "~=", tokenBangEqual: "!=", tokenLabel: "::", tokenShiftLeft: "<<", tokenShiftRight: ">>",
	tokenShiftSigned: "~>>", tokenAndAnd: "&&", tokenOrOr: "||", tokenSafe: "?.", tokenCoalesce: "??",
	tokenArrow: "->",

	tokenNumber: "<number>", tokenName: "<name>", tokenString: "<string>", tokenEOF: "<eof>",
}

// startingWith lists the keywords and the operators of several characters by their first character,
// longest operator first.
var startingWith = [128][]token{
	'a': {tokenAnd}, 'b': {tokenBreak}, 'd': {tokenDo}, 'e': {tokenEnd, tokenElse, tokenElseif},
	'f': {tokenFunction, tokenFor, tokenFalse}, 'g': {tokenGoto}, 'i': {tokenIf, tokenIn}, 'l': {tokenLocal},
	'n': {tokenNil, tokenNot}, 'o': {tokenOr}, 'r': {tokenReturn, tokenRepeat}, 't': {tokenThen, tokenTrue},
	'u': {tokenUntil}, 'w': {tokenWhile},

	'.': {tokenDots, tokenConcat}, '=': {tokenEqual}, '>': {tokenGreaterEqual, tokenShiftRight},
	'<': {tokenLessEqual, tokenShiftLeft}, '~': {tokenShiftSigned, tokenNotEqual}, '!': {tokenBangEqual},
	':': {tokenLabel}, '&': {tokenAndAnd}, '|': {tokenOrOr}, '?': {tokenSafe, tokenCoalesce}, '-': {tokenArrow},
}

func (t token) String() string {
	switch {
	case t >= tokenAnd:
		return spellings[t]
	case t < ' ' || t == 0x7f:
		return "char(" + strconv.Itoa(int(t)) + ")"
	}
	return string(rune(t))
}

func (t token) quoted() string { return "'" + t.String() + "'" }

func (t token) endsBlock() bool {
	return t == tokenEnd || t == tokenElse || t == tokenElseif || t == tokenUntil || t == tokenEOF
}

func (t token) startsArguments() bool { return t == '(' || t == '{' || t == tokenString }

// Character classes, one letter a byte.
const (
	classSingle   = '.' // a token by itself
	classOperator = 'o' // a token by itself, or the start of a longer one
	classSpace    = 's'
	classNewline  = 'n'
	classQuote    = 'q'
	classBracket  = 'b'
	classDigit    = 'y' // with classLetter, the highest classes: the bytes of a name
	classLetter   = 'z'
)

const classes = "" +
	".........snssn.................." + // control characters
	"soq...oq.....oo.yyyyyyyyyyo.oooo" + // space to ?
	".zzzzzzzzzzzzzzzzzzzzzzzzzzb...z" + // @ to _
	".zzzzzzzzzzzzzzzzzzzzzzzzzz.o.o." + // ` to DEL
	"zzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzz" +
	"zzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzz"

func isNameByte(c byte) bool { return classes[c] >= classDigit }
func isDigit(c byte) bool    { return c-'0' <= 9 }
func isNewline(c byte) bool  { return c == '\n' || c == '\r' }
