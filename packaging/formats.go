package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/md5"
	"fmt"
	"path"
)

// Everything here writes to memory, which cannot fail.

func compress(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

// tarball returns a compressed archive of some files and their folders, which all belong to root.
func (r *release) tarball(files []file) []byte {
	var out bytes.Buffer
	w, written := tar.NewWriter(&out), map[string]bool{".": true}
	var add func(header tar.Header)
	add = func(header tar.Header) {
		if folder := path.Dir(path.Clean(header.Name)); !written[folder] {
			written[folder] = true
			add(tar.Header{Typeflag: tar.TypeDir, Name: folder + "/", Mode: 0o755})
		}
		header.Name, header.Uname, header.Gname, header.ModTime, header.Format = "./"+header.Name, "root", "root", r.date, tar.FormatGNU
		_ = w.WriteHeader(&header)
	}
	for _, f := range files {
		switch {
		case f.link != "":
			add(tar.Header{Typeflag: tar.TypeSymlink, Name: f.path, Linkname: f.link, Mode: 0o777})
		case f.executable:
			add(tar.Header{Name: f.path, Size: int64(len(f.data)), Mode: 0o755})
		default:
			add(tar.Header{Name: f.path, Size: int64(len(f.data)), Mode: 0o644})
		}
		_, _ = w.Write(f.data)
	}
	_ = w.Close()
	return compress(out.Bytes())
}

// debianPackage follows deb(5): an ar archive of the format's version, the control files, and the data.
func (r *release) debianPackage(cpu string, files []file) []byte {
	var sums []byte
	kilobytes := 0
	for _, f := range files {
		if kilobytes += len(f.data)/1024 + 1; f.link == "" {
			sums = fmt.Appendf(sums, "%x  %s\n", md5.Sum(f.data), f.path)
		}
	}
	control := fmt.Appendf(nil, `Package: moontrace
Version: %s
Architecture: %s
Maintainer: %s
Installed-Size: %d
Depends: libc6
Section: interpreters
Priority: optional
Description: tracing JIT compiler for Lua that stands in for LuaJIT 2.1
 Moontrace runs Lua 5.1 programs with LuaJIT's extensions, FFI and C modules.
 The command is moontrace. It can be installed beside the package luajit.
`, r.version, cpu, r.maintainer, kilobytes)
	out := []byte("!<arch>\n")
	for _, member := range []file{
		{path: "debian-binary", data: []byte("2.0\n")},
		{path: "control.tar.gz", data: r.tarball([]file{{path: "control", data: control}, {path: "md5sums", data: sums}})},
		{path: "data.tar.gz", data: r.tarball(files)},
	} {
		out = fmt.Appendf(out, "%-16s%-12d0     0     100644  %-10d`\n%s", member.path, r.date.Unix(), len(member.data), member.data)
		if len(out)%2 != 0 {
			out = append(out, '\n')
		}
	}
	return out
}
