// Package command builds Moontrace's luajit command for the tools that run it. It imports nothing from this module.
package command

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Build compiles the command into directory and returns its path. The working directory must be in the module.
// The command is for the CPU of this process. Under an emulator, the path is that of a script that emulates it too.
func Build(directory string, flags ...string) (string, error) {
	emulated, err := IsEmulated()
	if err != nil {
		return "", err
	}
	path := filepath.Join(directory, "luajit")
	binary := path
	if emulated {
		binary += "-" + runtime.GOARCH
		emulator := map[string]string{"amd64": "qemu-x86_64", "arm64": "qemu-aarch64"}[runtime.GOARCH]
		if emulator, err = exec.LookPath(emulator); err != nil {
			return "", err
		}
		script := fmt.Sprintf("#!/bin/sh\nexec '%s' -L '%s' -0 \"$0\" '%s' \"$@\"\n", emulator, cmp.Or(os.Getenv("QEMU_LD_PREFIX"), "/"), binary)
		if err := os.WriteFile(path, []byte(script), 0o755); err != nil {
			return "", err
		}
	}
	build := exec.Command("go", slices.Concat([]string{"build", "-o", binary}, flags, []string{"moontrace/cmd/luajit"})...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOARCH="+runtime.GOARCH)
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the luajit command: %w\n%s", err, output)
	}
	return path, nil
}

// IsEmulated reports whether this process is for another CPU than the go command.
func IsEmulated() (bool, error) {
	host, err := exec.Command("go", "env", "GOHOSTARCH").Output()
	if err != nil {
		return false, fmt.Errorf("running go: %w", err)
	}
	return strings.TrimSpace(string(host)) != runtime.GOARCH, nil
}
