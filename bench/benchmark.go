package main

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed lua
var luaFiles embed.FS

//go:embed features.txt
var featuresText string

// The groups of benchmarks. A benchmark's name starts with its group and a slash.
const (
	groupPrograms = "programs"
	groupFFI      = "ffi"
	groupFeatures = "features"
	groupFiles    = "files"
)

// benchmark is a Lua program to time.
type benchmark struct {
	name   string
	path   string // of a whole program
	source string // of a feature, which times itself
}

func (b benchmark) group() string {
	group, _, _ := strings.Cut(b.name, "/")
	return group
}

// matches reports whether pattern is one or more whole, adjacent parts of the name.
func (b benchmark) matches(pattern string) bool {
	return strings.Contains("/"+b.name+"/", "/"+strings.Trim(pattern, "/")+"/")
}

// install writes the Lua files into directory, and returns all the built-in benchmarks.
func install(directory string) ([]benchmark, error) {
	if err := os.CopyFS(directory, luaFiles); err != nil {
		return nil, err
	}
	files, err := fs.Glob(luaFiles, "lua/*/*.lua")
	var all []benchmark
	for _, file := range files {
		name := strings.TrimSuffix(strings.TrimPrefix(file, "lua/"), ".lua")
		all = append(all, benchmark{name: name, path: filepath.Join(directory, file)})
	}
	return append(all, features()...), err
}

// features turns features.txt, which explains its notation, into programs.
func features() []benchmark {
	const (
		small, large = 8, 10_000
		frame        = `local size, measure, w, x = %d, require "measure", require "common".words, {}
for k = 1, 8 do x[k] = k * 4.7 end
%smeasure(function(count, results)
  for i = 1, count do
    local k, r = i %% 8 + 1
    do %s end
    results[k] = r
  end
end)
`
	)
	var all []benchmark
	var group, setup string
	for line := range strings.SplitSeq(featuresText, "\n") {
		name, body, _ := strings.Cut(line, ": ")
		add := func(name string, size int) {
			all = append(all, benchmark{name: path.Join(groupFeatures, group, name), source: fmt.Sprintf(frame, size, setup, body)})
		}
		switch stem, isSized := strings.CutSuffix(name, "*"); {
		case line == "" || line[0] == '#':
		case strings.HasPrefix(line, "== "):
			group, setup = line[len("== "):], ""
		case strings.HasPrefix(line, "| "):
			setup += line[len("| "):] + "\n"
		case isSized:
			add(stem+"/small", small)
			add(stem+"/large", large)
		default:
			add(name, small)
		}
	}
	return all
}

// choose returns the benchmarks that arguments name, by a part of their name or as a Lua file.
func choose(all []benchmark, arguments []string) ([]benchmark, error) {
	var chosen []benchmark
	for _, argument := range arguments {
		found := slices.DeleteFunc(slices.Clone(all), func(b benchmark) bool { return !b.matches(argument) })
		if len(found) == 0 {
			if info, err := os.Stat(argument); err != nil || info.IsDir() {
				return nil, fmt.Errorf("%q is neither a benchmark nor a file; -list shows the names", argument)
			}
			found = []benchmark{{name: groupFiles + "/" + argument, path: argument}}
		}
		for _, b := range found {
			if !slices.Contains(chosen, b) {
				chosen = append(chosen, b)
			}
		}
	}
	return chosen, nil
}
