package main

import (
	"fmt"
	"strconv"
)

// outputFormat wraps a dump for -b.
type outputFormat func(o *saveOptions, dump []byte) ([]byte, error)

// findFormat returns the format with a name or file extension, or nil.
func findFormat(name string) outputFormat {
	switch name {
	case "raw":
		return rawFormat
	case "c", "cc":
		return sourceFormat
	case "h":
		return headerFormat
	case "o", "obj":
		return objectFormat
	}
	return nil
}

func rawFormat(_ *saveOptions, dump []byte) ([]byte, error) { return dump, nil }

// exported makes the next declaration visible outside of its shared library, from C and C++ alike.
const exported = `#ifdef __cplusplus
extern "C"
#endif
#ifdef _WIN32
__declspec(dllexport)
#elif defined(__GNUC__)
__attribute__((visibility("default")))
#endif
`

func sourceFormat(o *saveOptions, dump []byte) ([]byte, error) {
	symbol, err := o.symbol()
	return appendArray([]byte(exported), symbol, dump), err
}

func headerFormat(o *saveOptions, dump []byte) ([]byte, error) {
	symbol, err := o.symbol()
	return appendArray(fmt.Appendf(nil, "#define %s_SIZE %d\nstatic ", symbol, len(dump)), symbol, dump), err
}

func appendArray(text []byte, symbol string, data []byte) []byte {
	const width = 78
	text = fmt.Appendf(text, "const unsigned char %s[] = {\n", symbol)
	lineStart := len(text)
	for _, b := range data {
		item := strconv.Itoa(int(b))
		if len(text)-lineStart+len(item) >= width {
			text = append(text, '\n')
			lineStart = len(text)
		}
		text = append(append(text, item...), ',')
	}
	return append(text[:len(text)-1], "\n};\n"...)
}
