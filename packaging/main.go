// Command packaging builds Moontrace's archives and Debian packages. docs/install.md describes them.
//
//	go run ./packaging [-o folder] [-version text] [-cpus amd64,arm64]
//
// It needs only Go. With SOURCE_DATE_EPOCH set, the same source gives the same bytes.
package main

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

func main() {
	r := release{date: time.Now().Truncate(time.Second), buildFlags: []string{"-trimpath", "-buildvcs=false"}}
	flag.StringVar(&r.folder, "o", "dist", "the `folder` for the results")
	flag.StringVar(&r.version, "version", "0.1.0", "the version of the packages")
	flag.StringVar(&r.maintainer, "maintainer", "The Moontrace authors <moontrace@localhost>", "the maintainer of the Debian packages")
	cpus := flag.String("cpus", "amd64,arm64", "the CPUs to build for")
	flag.Parse()
	if seconds, err := strconv.ParseInt(os.Getenv("SOURCE_DATE_EPOCH"), 10, 64); err == nil {
		r.date = time.Unix(seconds, 0)
	}
	for cpu := range strings.SplitSeq(*cpus, ",") {
		archive, deb, err := r.build(cpu)
		if err != nil {
			fmt.Fprintln(os.Stderr, "packaging:", err)
			os.Exit(1)
		}
		fmt.Printf("%s\n%s\n", archive, deb)
	}
}

// release is what all packages of a run share.
type release struct {
	folder, version, maintainer string
	date                        time.Time
	buildFlags                  []string
}

// triplets has Debian's name for each CPU's libraries.
var triplets = map[string]string{"amd64": "x86_64-linux-gnu", "arm64": "aarch64-linux-gnu"}

// build writes the two packages for a CPU, and returns their paths.
func (r *release) build(cpu string) (archive, deb string, err error) {
	if triplets[cpu] == "" {
		return "", "", fmt.Errorf("unknown CPU %q: there are amd64 and arm64", cpu)
	}
	if !regexp.MustCompile(`^[0-9][A-Za-z0-9.+~-]*$`).MatchString(r.version) {
		return "", "", fmt.Errorf("bad version %q: it must start with a digit, and have only letters, digits and .+~-", r.version)
	}
	p, err := r.collect(cpu)
	if err != nil {
		return "", "", err
	}
	name := fmt.Sprintf("moontrace-%s-linux-%s", r.version, cpu)
	archive, deb = filepath.Join(r.folder, name+".tar.gz"), filepath.Join(r.folder, fmt.Sprintf("moontrace_%s_%s.deb", r.version, cpu))
	if err = os.MkdirAll(r.folder, 0o755); err == nil {
		err = os.WriteFile(archive, r.tarball(p.archiveFiles(name)), 0o644)
	}
	if err == nil {
		err = os.WriteFile(deb, r.debianPackage(cpu, p.debianFiles(cpu)), 0o644)
	}
	return archive, deb, err
}

// parts are the contents of the packages for one CPU.
type parts struct {
	command, manual []byte
	headers, docs   []file
}

func (r *release) collect(cpu string) (*parts, error) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "moontrace").Output()
	if err != nil {
		return nil, fmt.Errorf("finding Moontrace's source, which must hold the working directory: %w", err)
	}
	scratch, err := os.MkdirTemp("", "moontrace-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	root, command := strings.TrimSpace(string(module)), filepath.Join(scratch, "luajit")
	build := exec.Command("go", slices.Concat([]string{"build", "-o", command}, r.buildFlags, []string{"moontrace/cmd/luajit"})...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+cpu)
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building for %s: %w\n%s", cpu, err, output)
	}
	p := new(parts)
	if p.command, err = os.ReadFile(command); err != nil {
		return nil, err
	}
	if p.manual, err = os.ReadFile(filepath.Join(root, "packaging/luajit.1")); err != nil {
		return nil, err
	}
	if p.headers, err = readFiles(root, "capi/include/*"); err != nil {
		return nil, err
	}
	p.docs, err = readFiles(root, "README.md", "LICENSE*", "docs/*.md")
	for i := range p.headers {
		p.headers[i].path = filepath.Base(p.headers[i].path)
	}
	return p, err
}

func readFiles(root string, patterns ...string) (files []file, err error) {
	for _, pattern := range patterns {
		paths, _ := fs.Glob(os.DirFS(root), pattern) // The patterns are well formed.
		for _, path := range paths {
			data, err := os.ReadFile(filepath.Join(root, path))
			if err != nil {
				return nil, err
			}
			files = append(files, file{path: path, data: data})
		}
	}
	return files, nil
}
