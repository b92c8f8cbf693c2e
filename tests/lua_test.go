// Package tests runs the built command on whole Lua programs and on command lines.
//
// lua/NAME.lua must print lua/NAME.out in every mode of the JIT. command/NAME.txtar is a testscript.
package tests

import (
	"bytes"
	"context"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"moontrace/internal/command"
)

// patience ends a run that hangs.
const patience = time.Minute

var binaryFolder string

func TestMain(m *testing.M) {
	var err error
	if binaryFolder, err = os.MkdirTemp("", "moontrace"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(binaryFolder)
	for _, name := range []string{"LUA_INIT", "LUA_PATH", "LUA_CPATH"} {
		if err := os.Unsetenv(name); err != nil {
			log.Print(err)
		}
	}
	m.Run()
}

var build = sync.OnceValue(func() error {
	// The test cache knows only of the files that this process looks at.
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.Name() == ".git":
			err = fs.SkipDir
		default:
			_, _ = os.Stat(path)
		}
		return err
	})
	if err != nil {
		return err
	}
	_, err = command.Build(binaryFolder, "-tags=verify")
	return err
})

// binary returns the path of the command, built with the IR verifier on.
func binary(t *testing.T) string {
	t.Helper()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(binaryFolder, "luajit")
}

func luajit(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	path := binary(t)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	return exec.CommandContext(ctx, path, args...)
}

var modes = map[string][]string{
	"default":     nil,
	"interpreted": {"-joff"},
	"eager":       {"-Ohotloop=1", "-Ohotexit=1"},
}

func TestLua(t *testing.T) {
	binary(t)
	programs, _ := filepath.Glob("lua/*.lua")
	if len(programs) == 0 {
		t.Fatal("no programs in lua/")
	}
	for _, program := range programs {
		name := strings.TrimSuffix(filepath.Base(program), ".lua")
		want, err := os.ReadFile(filepath.Join("lua", name+".out"))
		if err != nil {
			t.Error(err)
			continue
		}
		for mode, options := range modes {
			t.Run(name+"/"+mode, func(t *testing.T) {
				t.Parallel()
				cmd := luajit(t, options...)
				var stderr bytes.Buffer
				cmd.Args, cmd.Dir, cmd.Stderr = append(cmd.Args, name+".lua"), "lua", &stderr
				got, err := cmd.Output()
				if err != nil {
					t.Errorf("%v\n%s", err, &stderr)
				}
				if !bytes.Equal(got, want) {
					t.Errorf("%s", diff.Diff(name+".out", want, "output", got))
				}
			})
		}
	}
}
