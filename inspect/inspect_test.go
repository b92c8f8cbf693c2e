package inspect

import (
	"bytes"
	"context"
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	pprofile "github.com/google/pprof/profile"
	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/testscript"

	"moontrace/internal/command"
)

var update = flag.Bool("update", false, "rewrite the golden dumps")

// patience ends a run that hangs.
const patience = 2 * time.Minute

// thresholds keeps the tests' traces from changing with the defaults.
const thresholds = `jit.opt.start("hotloop=56", "hotexit=10")`

var binaryFolder string

func TestMain(m *testing.M) {
	var err error
	if binaryFolder, err = os.MkdirTemp("", "moontrace"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(binaryFolder)
	m.Run()
}

var build = sync.OnceValues(func() (string, error) { return command.Build(binaryFolder) })

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// emulated reports whether the tests run on another CPU than they were built for.
func emulated() bool {
	return strings.TrimSpace(string(must(exec.Command("go", "env", "GOHOSTARCH").Output()))) != runtime.GOARCH
}

// run returns what the command prints, run in testdata.
func run(t *testing.T, args ...string) []byte {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, must(build()), args...)
	cmd.Dir, cmd.Env = "testdata", []string{"LUA_INIT=" + thresholds}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, output)
	}
	return output
}

func TestScripts(t *testing.T) {
	folder := filepath.Dir(must(build()))
	condition := func(name string) (bool, error) { return name == "emulated" && emulated(), nil }
	testscript.Run(t, testscript.Params{Dir: "testdata", RequireExplicitExec: true, Condition: condition, Setup: func(env *testscript.Env) error {
		env.Setenv("LUA_INIT", thresholds)
		env.Setenv("PATH", folder+string(os.PathListSeparator)+env.Getenv("PATH"))
		for _, name := range []string{"loop.lua", "spin.lua"} {
			if err := os.WriteFile(filepath.Join(env.WorkDir, name), must(os.ReadFile(filepath.Join("testdata", name))), 0o600); err != nil {
				return err
			}
		}
		return nil
	}})
}

// steady hides what differs from run to run: addresses, on arm64 the instructions that build them, and
// the register numbers of parameters.
func steady(dump []byte) []byte {
	for _, rule := range [...][2]string{
		{`(?m)^[0-9a-f]{8,}  `, ""},
		{`(?m)^(mov [xw]\d+), #.*\n(movk .*\n)+`, "$1, #WIDE\n"},
		{`\b0x[1-9a-f][0-9a-f]{8,11}\b`, "ADDRESS"},
		{`PVAL   #\d+`, "PVAL   PLACE"},
		{`mcode \d+`, "mcode SIZE"},
	} {
		dump = regexp.MustCompile(rule[0]).ReplaceAll(dump, []byte(rule[1]))
	}
	return dump
}

func TestGoldenDumps(t *testing.T) {
	for name, option := range map[string]string{
		"verbose": "-jv", "ir": "-jdump=tbislx", "passes": "-jdump=t:record:loop", runtime.GOARCH: "-jdump=irm",
	} {
		t.Run(name, func(t *testing.T) {
			if name == "amd64" && !bytes.Contains(run(t, "-e", "print(jit.status())"), []byte("AVX\tBMI2")) {
				t.Skip("the golden machine code is for a CPU with AVX and BMI2")
			}
			got, path := steady(run(t, option, "loop.lua")), filepath.Join("testdata", name+".golden")
			if *update {
				if err := os.WriteFile(path, got, 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if want := must(os.ReadFile(path)); !bytes.Equal(got, want) {
				t.Errorf("%s\nIf this is intended, run the test with -update.", diff.Diff(path, want, "output", got))
			}
		})
	}
}

func TestPprofHasLuaStacks(t *testing.T) {
	if emulated() {
		t.Skip("an emulator delivers signals only between blocks of instructions")
	}
	path := filepath.Join(t.TempDir(), "profile")
	run(t, "-jpprof="+path, "spin.lua")
	profile := must(pprofile.ParseData(must(os.ReadFile(path))))
	var total, wanted int64
	for _, s := range profile.Sample {
		var frames []string
		for _, location := range s.Location {
			frames = append(frames, location.Line[0].Function.Name)
		}
		total += s.Value[1]
		if strings.Join(frames, " < ") == "inner (spin.lua:1) < outer (spin.lua:5) < pcall < main chunk (spin.lua) < main" &&
			s.Location[0].Line[0].Line == 2 && s.Location[1].Line[0].Line == 7 && s.Label["state"][0] == "machine code" {
			wanted += s.Value[1]
		}
	}
	if wanted <= total/2 {
		t.Errorf("the inlined line has %d of %d ns:\n%v", wanted, total, profile)
	}
}

func TestRangesReplaceWhatTheyOverlap(t *testing.T) {
	var r ranges[string]
	r.add(100, 3<<pageBits, "long")
	r.add(4<<pageBits, 10, "apart")
	if v, offset, ok := r.find(2 << pageBits); v != "long" || offset != 2<<pageBits-100 || !ok {
		t.Errorf("found %q at %d", v, offset)
	}
	r.add(90, 11, "new")
	for address, want := range map[uintptr]string{89: "", 100: "new", 101: "", 2 << pageBits: "", 4<<pageBits + 9: "apart", 4<<pageBits + 10: ""} {
		if got, _, _ := r.find(address); got != want {
			t.Errorf("%d has %q, want %q", address, got, want)
		}
	}
}
