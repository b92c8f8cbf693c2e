package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"
)

// need returns the path of a program, or skips the test.
func need(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		t.Skipf("%s is not installed", program)
	}
	return path
}

// expect runs a command that must succeed, and print something that matches a pattern.
func expect(t *testing.T, pattern string, words ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), need(t, words[0]), words[1:]...).CombinedOutput()
	if err != nil || !regexp.MustCompile(pattern).Match(output) {
		t.Fatalf("%s: %v; want %q in\n%.3000s", words, err, pattern, output)
	}
	return string(output)
}

const hotLoop = "local n = 0 for i = 1, 1e6 do n = n + i end print(n)"

func TestPackages(t *testing.T) {
	work := t.TempDir()
	r := release{folder: work, version: "1.2~rc3", maintainer: "Someone <someone@localhost>", date: time.Unix(1e9, 0)}
	archive, deb, err := r.build(runtime.GOARCH)
	if err == nil {
		err = os.CopyFS(work, os.DirFS("testdata/rock"))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(work)
	expect(t, "^$", "tar", "xzf", archive)
	prefix := strings.TrimSuffix(archive, ".tar.gz")
	luajit := filepath.Join(prefix, "bin/luajit")

	t.Run("Debian", func(t *testing.T) {
		expect(t, "Version: 1.2~rc3\nArchitecture: "+runtime.GOARCH, "dpkg-deb", "--field", deb)
		if listing := expect(t, "man1/moontrace.1.gz", "dpkg-deb", "--contents", deb); strings.Contains(listing, "./usr/bin/luajit") {
			t.Error("the package would overwrite Debian's luajit")
		}
		expect(t, "^$", "dpkg-deb", "--extract", deb, "root")
		expect(t, "(?s)TRACE 1 .*500000500000", "root/usr/bin/moontrace", "-jdump", "-e", hotLoop)
	})
	t.Run("manual", func(t *testing.T) {
		manual, _ := os.ReadFile(filepath.Join(prefix, "share/man/man1/luajit.1"))
		for _, option := range regexp.MustCompile(`(?m)^  (-[-\w]*)`).FindAllStringSubmatch(expect(t, "--check", luajit, "--help"), -1) {
			if !regexp.MustCompile(`\.TP\n\.B[IR]? ` + strings.ReplaceAll(option[1], "-", `\\-`) + `[ =\n]`).Match(manual) {
				t.Errorf("the man page lacks %s", option[1])
			}
		}
	})
	t.Run("pkg-config", func(t *testing.T) {
		t.Setenv("PKG_CONFIG_PATH", filepath.Join(prefix, "lib/pkgconfig"))
		flags := strings.TrimSpace(expect(t, regexp.QuoteMeta(prefix), "pkg-config", "--cflags", "--libs", "luajit >= 2.1"))
		expect(t, "^$", "gcc", "-std=c89", "-pedantic", "-Wall", "-shared", "-fPIC", flags, "twice.c", "-o", "direct-twice.so")
		expect(t, "^8\n$", luajit, "-e", "print(require 'direct-twice'(4))")
	})
	t.Run("tools", func(t *testing.T) {
		need(t, "gcc")
		t.Setenv("HOME", work)
		expect(t, "twice 1.0-1 is now installed", luajit, need(t, "luarocks"), "--lua-dir", prefix, "--lua-version", "5.1", "--tree", "tree", "make")
		t.Setenv("LUA_CPATH", "tree/lib/lua/5.1/?.so;;")
		expect(t, "2 successes / 0 failures / 0 errors", luajit, need(t, "busted"), "twice_spec.lua")
		expect(t, "0 warnings / 0 errors", luajit, need(t, "luacheck"), "--no-color", "--std", "luajit+busted", "twice_spec.lua")
		expect(t, "", luajit, need(t, "ldoc"), "twice_spec.lua")
		expect(t, "Tests of twice", "cat", "doc/index.html")
	})
}

func TestBadSettings(t *testing.T) {
	for _, c := range []struct{ version, cpu, want string }{{"1", "mips", `unknown CPU "mips"`}, {"v1", "amd64", `bad version "v1"`}} {
		r := release{folder: t.TempDir(), version: c.version}
		if _, _, err := r.build(c.cpu); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
