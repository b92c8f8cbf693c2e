package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// terminal is the user's side of a pseudo-terminal on which the command runs.
type terminal struct {
	t      *testing.T
	file   *os.File
	unseen string
}

func onTerminal(t *testing.T, history string, args ...string) *terminal {
	t.Helper()
	file := must(os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0))
	fd := int(file.Fd())
	if err := unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0); err != nil {
		t.Fatal(err)
	}
	if err := unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 200}); err != nil {
		t.Fatal(err)
	}
	device := must(os.OpenFile(fmt.Sprint("/dev/pts/", must(unix.IoctlGetInt(fd, unix.TIOCGPTN))), os.O_RDWR|unix.O_NOCTTY, 0))
	defer device.Close()
	cmd := luajit(t, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = device, device, device
	cmd.Env = append(os.Environ(), "TERM=xterm", "MOONTRACE_HISTORY="+history)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = file.Close() // This hangs up.
		_ = cmd.Wait()
	})
	return &terminal{t: t, file: file}
}

// exchange types some keys, and then waits for each text in turn.
func (term *terminal) exchange(keys string, texts ...string) {
	term.t.Helper()
	must(term.file.WriteString(keys))
	for _, text := range texts {
		for !strings.Contains(term.unseen, text) {
			buffer := make([]byte, 1024)
			n, err := term.file.Read(buffer)
			if err != nil {
				term.t.Fatalf("after %q: want %q, got %q", keys, text, term.unseen)
			}
			term.unseen += string(buffer[:n])
		}
		_, term.unseen, _ = strings.Cut(term.unseen, text)
	}
}

func TestPromptOnTerminal(t *testing.T) {
	const prompt, up, controlC = "\n> ", "\x1b[A", "\x03"
	history := filepath.Join(t.TempDir(), "history")
	term := onTerminal(t, history)
	term.exchange("", "LuaJIT 2.1.", "JIT: ", prompt)
	term.exchange("function twice(x)\r", "\n>> ")
	term.exchange("return x * 2 end\r", prompt)
	term.exchange("twi\t(math.flo\t(21.5))\r", "\n42\r", prompt)
	term.exchange("if dropped then\r", "\n>> ")
	term.exchange(controlC, prompt)
	term.exchange("print(twice(4)) while true do end\r", "\n8\r")
	term.exchange(controlC, "interrupted!", prompt)
	term.exchange("io.write(('name?'):upper()) = 1\r", "^", prompt)
	term.exchange("io.write(('name?'):upper()) print(io.read():reverse())\r", "NAME?")
	term.exchange("moon\r", "noom", prompt)
	term.exchange("6 * 111\r", "\n666\r", prompt)

	term = onTerminal(t, history)
	term.exchange("", prompt)
	term.exchange(up+"\r", "\n666\r")
}

func TestSyntaxErrorOnTerminalHasExcerpt(t *testing.T) {
	onTerminal(t, "", "-e", "x = = 1").exchange("", "unexpected symbol near '='", "x = = 1", "^")
}
