package inspect

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// The packages encoding/json and html do work at start-up, which every script would pay for.

// escapeHTML is for text, not for attributes.
func escapeHTML(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ReplaceAll(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;")
}

// appendJSON encodes structs, slices, pointers, strings, booleans and signed numbers. The result has no "<", so
// no text in it can end a script element.
func appendJSON(out []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Pointer:
		return appendJSON(out, v.Elem())
	case reflect.Struct:
		out = append(out, '{')
		for i := range v.NumField() {
			out = appendJSON(append(appendJSONString(separate(out, i), v.Type().Field(i).Name), ':'), v.Field(i))
		}
		return append(out, '}')
	case reflect.Slice:
		out = append(out, '[')
		for i := range v.Len() {
			out = appendJSON(separate(out, i), v.Index(i))
		}
		return append(out, ']')
	case reflect.String:
		return appendJSONString(out, v.String())
	case reflect.Int, reflect.Int64:
		return strconv.AppendInt(out, v.Int(), 10)
	default:
		return fmt.Append(out, v)
	}
}

func separate(out []byte, index int) []byte {
	if index > 0 {
		return append(out, ',')
	}
	return out
}

func appendJSONString(out []byte, text string) []byte {
	out = append(out, '"')
	for _, c := range []byte(strings.ToValidUTF8(text, "\uFFFD")) {
		if c < ' ' || c == '"' || c == '\\' || c == '<' {
			out = fmt.Appendf(out, `\u%04x`, c)
		} else {
			out = append(out, c)
		}
	}
	return append(out, '"')
}
