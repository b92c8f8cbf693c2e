package ctype

// token is a kind of token. A character that stands for itself is its own token.
type token uint16

const (
	tokenEnd token = 256 + iota
	tokenName
	tokenInteger
	tokenString
	tokenType // A type given for $.
	tokenOr
	tokenAnd
	tokenEqual
	tokenUnequal
	tokenAtMost
	tokenAtLeast
	tokenShiftLeft
	tokenShiftRight
	tokenArrow
	tokenEllipsis

	tokenSizeof
	tokenAlignof

	// Every keyword from here on can start a declaration.
	tokenVoid
	tokenBool
	tokenChar
	tokenInt
	tokenFloat
	tokenLong
	tokenShort
	tokenComplex
	tokenSigned
	tokenUnsigned
	tokenStruct
	tokenUnion
	tokenEnum
	tokenTypedef
	tokenExtern
	tokenStatic
	tokenAuto
	tokenRegister
	tokenConst
	tokenVolatile
	tokenIgnored
	tokenAttribute
	tokenDeclspec
	tokenAsm
	tokenPointerSize
)

var tokenTexts = [...]string{
	tokenEnd: "<eof>", tokenName: "<identifier>", tokenInteger: "<integer>",
	tokenOr: "||", tokenAnd: "&&", tokenEqual: "==", tokenUnequal: "!=", tokenAtMost: "<=", tokenAtLeast: ">=",
	tokenShiftLeft: "<<", tokenShiftRight: ">>", tokenArrow: "->", tokenEllipsis: "...",
}

func (t token) String() string {
	if t < tokenEnd {
		return string(rune(t))
	}
	return tokenTexts[t]
}

func (t token) isKeyword() bool { return t >= tokenSizeof }

// keyword returns the token of a word, and the size in bytes that the word implies, if any.
func keyword(word string) (token, int) {
	switch word {
	case "void":
		return tokenVoid, Unknown
	case "_Bool":
		return tokenBool, 0
	case "bool":
		return tokenBool, 1
	case "char":
		return tokenChar, 1
	case "__int8":
		return tokenInt, 1
	case "__int16":
		return tokenInt, 2
	case "int", "__int32":
		return tokenInt, 4
	case "__int64":
		return tokenInt, 8
	case "__int128":
		return tokenInt, 16
	case "float":
		return tokenFloat, 4
	case "double":
		return tokenFloat, 8
	case "long":
		return tokenLong, 0
	case "short":
		return tokenShort, 0
	case "_Complex", "complex", "__complex", "__complex__":
		return tokenComplex, 0
	case "signed", "__signed", "__signed__":
		return tokenSigned, 0
	case "unsigned":
		return tokenUnsigned, 0
	case "struct":
		return tokenStruct, 0
	case "union":
		return tokenUnion, 0
	case "enum":
		return tokenEnum, 0
	case "typedef":
		return tokenTypedef, 0
	case "extern":
		return tokenExtern, 0
	case "static":
		return tokenStatic, 0
	case "auto":
		return tokenAuto, 0
	case "register":
		return tokenRegister, 0
	case "const", "__const", "__const__":
		return tokenConst, 0
	case "volatile", "__volatile", "__volatile__":
		return tokenVolatile, 0
	case "restrict", "__restrict", "__restrict__", "inline", "__inline", "__inline__", "_Noreturn",
		"__extension__", "__cdecl", "__thiscall", "__fastcall", "__stdcall":
		return tokenIgnored, 0
	case "__attribute", "__attribute__":
		return tokenAttribute, 0
	case "__declspec":
		return tokenDeclspec, 0
	case "asm", "__asm", "__asm__":
		return tokenAsm, 0
	case "__ptr32":
		return tokenPointerSize, 4
	case "__ptr64":
		return tokenPointerSize, 8
	case "sizeof":
		return tokenSizeof, 0
	case "_Alignof", "__alignof", "__alignof__":
		return tokenAlignof, 0
	}
	return tokenName, 0
}
