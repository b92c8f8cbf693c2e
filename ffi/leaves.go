package ffi

import (
	"slices"
	"strings"

	"moontrace/libc"
)

// leafNames are the quick functions of the C library that never call back. Those for float add an f to a name.
const leafNames = `malloc calloc realloc free abs labs llabs div ldiv tolower toupper htons htonl ntohs ntohl
memchr memrchr memcmp memcpy memmem memmove memset strchr strrchr strcmp strncmp strcasecmp strncasecmp strcpy strncpy
strlen strnlen strstr strspn strcspn strpbrk strtod strtol strtoll strtoul strtoull atoi clock_gettime gettimeofday time
acos asin atan atan2 cbrt ceil copysign cos cosh erf exp exp2 expm1 fabs floor fma fmax fmin fmod frexp hypot ldexp
log log10 log1p log2 modf pow rint round sin sinh sqrt tan tanh trunc`

// noteIfLeaf records that a function is one of leafNames, and not another library's of the same name.
func (f *FFI) noteIfLeaf(name string, address uintptr) {
	for leaf := range strings.FieldsSeq(leafNames) {
		if leaf == name || leaf == strings.TrimSuffix(name, "f") {
			if own, _ := libc.Global.Symbol(name); own == address && !slices.Contains(f.leaves, address) {
				f.leaves = append(f.leaves, address)
			}
			return
		}
	}
}
