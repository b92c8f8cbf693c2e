package inspect

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"testing"
)

// browser drives headless Chromium through its DevTools protocol, on a pair of pipes.
type browser struct {
	t       *testing.T
	to      *os.File
	from    *bufio.Reader
	session string
	last    int
	loaded  bool
}

type object = map[string]any

func newBrowser(t *testing.T) *browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not installed, so the report's page is not tested")
	}
	if emulated() {
		t.Skip("the page is the same on all CPUs, and slow to make under an emulator")
	}
	theirInput, to, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	from, theirOutput, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	folder := must(os.MkdirTemp("", "chromium")) //nolint:usetesting // Its helper processes may still write here when the test ends.
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	cmd := exec.CommandContext(ctx, path, "--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--window-size=1400,900", "--user-data-dir="+folder)
	if os.Geteuid() == 0 { // Root gets no sandbox.
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	cmd.ExtraFiles = []*os.File{theirInput, theirOutput}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = theirInput.Close(), theirOutput.Close()
	t.Cleanup(func() {
		_ = to.Close() // That ends it.
		_, _, _ = cmd.Wait(), from.Close(), os.RemoveAll(folder)
		cancel()
	})
	b := &browser{t: t, to: to, from: bufio.NewReader(from)}
	target := b.call("Target.createTarget", object{"url": "about:blank"})["targetId"]
	b.session = b.call("Target.attachToTarget", object{"targetId": target, "flatten": true})["sessionId"].(string)
	b.call("Page.enable", nil)
	b.call("Runtime.enable", nil)
	return b
}

// receive returns the next message. An exception in the page fails the test.
func (b *browser) receive() (id int, result object) {
	data := must(b.from.ReadBytes(0))
	var message struct {
		ID     int
		Method string
		Result object
		Error  object
	}
	if err := json.Unmarshal(data[:len(data)-1], &message); err != nil || message.Error != nil || message.Method == "Runtime.exceptionThrown" {
		b.t.Fatalf("%v: %s", err, data)
	}
	b.loaded = b.loaded || message.Method == "Page.loadEventFired"
	return message.ID, message.Result
}

func (b *browser) call(method string, params object) object {
	b.last++
	request := object{"id": b.last, "method": method}
	if params != nil {
		request["params"] = params
	}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	must(b.to.Write(append(must(json.Marshal(request)), 0)))
	for {
		if id, result := b.receive(); id == b.last {
			return result
		}
	}
}

func (b *browser) open(path string) {
	b.loaded = false
	for b.call("Page.navigate", object{"url": "file://" + path}); !b.loaded; {
		b.receive()
	}
}

// want fails the test unless an expression is true in the page.
func (b *browser) want(expression string) {
	b.t.Helper()
	const prelude = `$ = s => document.querySelector(s); $$ = s => [...document.querySelectorAll(s)]; `
	reply := b.call("Runtime.evaluate", object{"expression": prelude + "Promise.resolve(" + expression + ")", "awaitPromise": true})
	if reply["result"].(object)["value"] != true {
		b.t.Errorf("%s gives %v", expression, reply)
	}
}

func (b *browser) focus(selector string) {
	b.t.Helper()
	b.want("($('" + selector + "').focus(), document.activeElement === $('" + selector + "'))")
}

func (b *browser) press(keys ...string) {
	for _, key := range keys {
		event := object{"type": "keyDown", "key": key, "windowsVirtualKeyCode": map[string]int{"Tab": 9, "Enter": 13}[key]}
		if key == "Enter" {
			event["text"] = "\r"
		}
		b.call("Input.dispatchKeyEvent", event)
		b.call("Input.dispatchKeyEvent", object{"type": "keyUp", "key": key})
	}
}
