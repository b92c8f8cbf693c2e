package main

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"moontrace/jit"
)

// file is an entry of a package.
type file struct {
	path       string
	data       []byte
	executable bool
	link       string // The target of a symbolic link.
}

func within(folder string, files []file) []file {
	files = slices.Clone(files)
	for i := range files {
		files[i].path = path.Join(folder, files[i].path)
	}
	return files
}

// prefixFiles are laid out as LuaJIT installs itself, which is what LuaRocks looks for.
func (p *parts) prefixFiles(prefix string) []file {
	return append(within("include/luajit-2.1", p.headers),
		file{path: "bin/luajit", data: p.command, executable: true},
		file{path: "lib/pkgconfig/luajit.pc", data: pkgConfig(prefix)},
	)
}

func pkgConfig(prefix string) []byte {
	return fmt.Appendf(nil, `prefix=%s
abiver=5.1
includedir=${prefix}/include/luajit-2.1
INSTALL_LMOD=/usr/local/share/lua/${abiver}
INSTALL_CMOD=/usr/local/lib/lua/${abiver}

Name: Moontrace
Description: Headers for C modules of Moontrace, which link with no library
Version: %s
Cflags: -I${includedir}
Libs:
`, prefix, strings.TrimPrefix(jit.Version, "LuaJIT "))
}

// archiveFiles work wherever they are unpacked.
func (p *parts) archiveFiles(name string) []file {
	return within(name, slices.Concat(p.prefixFiles("${pcfiledir}/../.."), within("share/doc/moontrace", p.docs),
		[]file{{path: "share/man/man1/luajit.1", data: p.manual}}))
}

// debianFiles share no path with Debian's LuaJIT.
func (p *parts) debianFiles(cpu string) []file {
	const prefix = "/usr/lib/moontrace"
	return slices.Concat(within(prefix[1:], p.prefixFiles(prefix)), within("usr/share/doc/moontrace", p.docs), []file{
		{path: "usr/bin/moontrace", link: "../lib/moontrace/bin/luajit"},
		{path: "usr/lib/" + triplets[cpu] + "/pkgconfig/moontrace.pc", data: pkgConfig(prefix)},
		{path: "usr/share/man/man1/moontrace.1.gz", data: compress(p.manual)},
	})
}
