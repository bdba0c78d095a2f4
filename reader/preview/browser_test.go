//go:build interop && unix

package preview

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

// browser drives headless Chromium through the DevTools protocol, on a pipe.
type browser struct {
	requests *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
}

type object = map[string]any

func startBrowser(t *testing.T) *browser {
	t.Helper()
	cmd := exec.Command(testenv.Tool(t, "chromium"), "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--hide-scrollbars", "--remote-debugging-pipe", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // Chromium refuses to start as root without it.
	}
	theirInput, requests, err := os.Pipe()
	check(t, err)
	replies, theirOutput, err := os.Pipe()
	check(t, err)
	cmd.ExtraFiles = []*os.File{theirInput, theirOutput}
	cmd.Stderr = new(bytes.Buffer) // Wait then waits for the children too, which write to the profile.
	check(t, errors.Join(cmd.Start(), theirInput.Close(), theirOutput.Close(), replies.SetDeadline(time.Now().Add(3*time.Minute))))
	t.Cleanup(func() {
		requests.Close() // Chromium ends with its pipe.
		if err := cmd.Wait(); err != nil {
			t.Errorf("chromium: %v\n%s", err, cmd.Stderr)
		}
		replies.Close()
	})

	b := &browser{requests: requests, replies: bufio.NewReader(replies)}
	tab := b.call(t, "Target.createTarget", object{"url": "about:blank"})
	b.session = b.call(t, "Target.attachToTarget", object{"targetId": tab["targetId"], "flatten": true})["sessionId"].(string)
	return b
}

func (b *browser) call(t *testing.T, method string, params object) object {
	t.Helper()
	b.lastID++
	request := object{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	data, err := json.Marshal(request)
	check(t, err)
	_, err = b.requests.Write(append(data, 0))
	check(t, err)
	for {
		data, err := b.replies.ReadBytes(0)
		check(t, err)
		var reply struct {
			ID            int
			Result, Error object
		}
		check(t, json.Unmarshal(data[:len(data)-1], &reply))
		if reply.Error != nil || reply.Result["exceptionDetails"] != nil {
			t.Fatalf("%s: %s", method, data)
		}
		if reply.ID == b.lastID {
			return reply.Result
		}
	}
}

// eval returns the value of a JavaScript expression, in which all(selector) is a list of elements.
func (b *browser) eval(t *testing.T, expression string) string {
	t.Helper()
	expression = "(async all => String(await (" + expression + ")))(s => [...document.querySelectorAll(s)])"
	return fmt.Sprint(b.call(t, "Runtime.evaluate", object{"expression": expression, "awaitPromise": true})["result"].(object)["value"])
}

func (b *browser) resize(t *testing.T, width, height int) {
	t.Helper()
	b.call(t, "Emulation.setDeviceMetricsOverride", object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

func (b *browser) open(t *testing.T, page string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "page.html")
	check(t, os.WriteFile(path, []byte(page), 0o666))
	b.call(t, "Page.navigate", object{"url": "file://" + path})
	b.eval(t, `document.readyState == "complete" || new Promise(done => addEventListener("load", done))`)
}

func TestInChromium(t *testing.T) {
	const visible = `[".heat", ".paths"].map(s => all(s).filter(e => e.checkVisibility()).length)`
	b := startBrowser(t)
	for _, c := range []struct {
		name, page string
		steps      [][2]string // an expression and its value
	}{
		{"images", renderSaliency(t, Options{}), [][2]string{
			{`all("img").map(e => e.naturalWidth)`, "64,64,64,64,36,36,64,64,36,36"},
			{visible, "5,4"},
			// The first fixation is at (31.6, 28.2) on an image of 64 by 48, which fills its box.
			{`((dot, box) => [(dot.x + dot.width/2 - box.x) * 64/box.width, (dot.y + dot.height/2 - box.y) * 48/box.height].map(v => v.toFixed(1)))` +
				`(...["circle", "img"].map(s => all(s)[0].getBoundingClientRect()))`, "31.6,28.2"},
			{`all("#show-heat")[0].click() || ` + visible, "0,4"},
			{`all("#show-paths")[0].click() || ` + visible, "0,0"},
		}},
		{"sounds", renderFiles(t), [][2]string{
			{`Promise.all(all("audio").map(a => a.duration || new Promise(done => a.onloadedmetadata = a.onerror = () => done(a.duration))))`, "1,65.536"},
		}},
		{"piano roll", renderPiece(t), [][2]string{
			{`(([low, high]) => high.y < low.y && high.x > low.x)(all("rect").map(e => e.getBoundingClientRect()))`, "true"},
		}},
		{"markup in the data", renderHostile(t), [][2]string{
			{`document.title`, markup + " · Sheaf"},
			{`all("script, img, svg, b").length`, "0"},
			{`all("pre")[0].textContent`, "<svg onload=alert(1)></pre>"},
		}},
		{"table", renderStructs(t, Options{}, struct{ A, B, C, D string }{A: strings.Repeat("long", 100)}), [][2]string{
			{`all("th").map(e => e.innerText)`, "row,A,B,C,D,0"},
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			b.open(t, c.page)
			for _, width := range []int{360, 1280} {
				b.resize(t, width, 800)
				if got := b.eval(t, `document.documentElement.scrollWidth`); got != fmt.Sprint(width) {
					t.Errorf("in a window of %d pixels the page is %s wide", width, got)
				}
			}
			for _, step := range append(c.steps, [2]string{`all("[src], [href]").every(e => (e.src || e.href).startsWith("data:"))`, "true"}) {
				if got := b.eval(t, step[0]); got != step[1] {
					t.Errorf("%s is %s; want %s", step[0], got, step[1])
				}
			}
		})
	}
}
