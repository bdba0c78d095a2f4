package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

// The manual is run as a reader would run it: each page from top to bottom, in a
// new folder that holds only testdata/. What happens to a block depends on its
// language:
//
//	sh       runs in bash and must succeed
//	console  runs each "$ " line and compares its output, in which ... is any text
//	go       is compiled and run; it is a program, or statements that may use ctx
//	python   runs under the build tag interop; the blocks of a page share variables
//
// The line "<!-- not run: REASON -->" before a block keeps it from running. Its
// sheaf flags are still checked, and its Go is still compiled.

// block is a fenced block of code.
type block struct {
	where    string // file and line
	language string
	code     string
	notRun   bool
}

type manualPage struct {
	name   string
	blocks []block
}

var fence = regexp.MustCompile("(?ms)^(?: *(<!-- not run: [^\n]*-->)\n+)?( *)```(\\w*)\n(.*?)^ *```$")

func readManual(t *testing.T) []manualPage {
	t.Helper()
	checkout := os.DirFS(testenv.Path(t, "."))
	readme, _ := fs.Glob(checkout, "README.md") // The patterns are valid.
	docs, _ := fs.Glob(checkout, "docs/*.md")
	var pages []manualPage
	for _, path := range append(readme, docs...) {
		data, err := fs.ReadFile(checkout, path)
		if err != nil {
			t.Fatal(err)
		}
		text, page := strings.ReplaceAll(string(data), "\r\n", "\n"), manualPage{name: filepath.Base(path)}
		for _, at := range fence.FindAllStringSubmatchIndex(text, -1) {
			indent, code := text[at[4]:at[5]], text[at[8]:at[9]]
			page.blocks = append(page.blocks, block{
				where:    fmt.Sprintf("%s:%d", page.name, strings.Count(text[:at[8]], "\n")),
				language: text[at[6]:at[7]],
				code:     strings.ReplaceAll("\n"+code, "\n"+indent, "\n")[1:],
				notRun:   at[2] >= 0,
			})
		}
		if page.name != referencePage { // Its examples are those of the help.
			pages = append(pages, page)
		}
	}
	return pages
}

func TestManual(t *testing.T) { runManual(t, nil) }

// runManual runs the pages. With startPython it runs those that have Python.
func runManual(t *testing.T, startPython func(t *testing.T, dir string) func(block)) {
	pages := readManual(t)
	programs := buildGoBlocks(t, pages)
	for _, page := range pages {
		if startPython != nil && !slices.ContainsFunc(page.blocks, func(b block) bool { return b.language == "python" }) {
			continue
		}
		t.Run(page.name, func(t *testing.T) {
			dir := newWorkFolder(t)
			var python func(block)
			if startPython != nil {
				python = startPython(t, dir)
			}
			for _, b := range page.blocks {
				switch {
				case b.notRun:
					checkFlags(t, b)
				case b.language == "sh":
					mustRun(t, b.where, shell(t, dir, b.code))
				case b.language == "console":
					runTranscript(t, dir, b)
				case b.language == "go":
					cmd := exec.CommandContext(t.Context(), programs, b.where)
					cmd.Dir = dir
					mustRun(t, b.where, cmd)
				case b.language == "python" && python != nil:
					python(b)
				}
			}
		})
	}
}

func TestHelpExamples(t *testing.T) {
	for name, c := range commands {
		t.Run(fullName(name), func(t *testing.T) {
			t.Parallel()
			if !strings.Contains(c.examples, fullName(name)+" ") {
				t.Errorf("no example shows %s", fullName(name))
			}
			mustRun(t, "the examples", shell(t, newWorkFolder(t), c.examples))
		})
	}
}

func newWorkFolder(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "testdata"), os.DirFS(testenv.Path(t, "testdata"))); err != nil {
		t.Fatal(err)
	}
	return dir
}

// shell returns a command that runs a script in dir.
func shell(t *testing.T, dir, script string) *exec.Cmd {
	t.Helper()
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs bash")
	}
	cmd := exec.CommandContext(t.Context(), "bash", "-e", "-o", "pipefail", "-c", strings.ReplaceAll(script, "go run ./cmd/sheaf", "sheaf"))
	cmd.Dir = dir
	return cmd
}

func mustRun(t *testing.T, where string, cmd *exec.Cmd) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", where, err, out[max(0, len(out)-2000):])
	}
}

var prompt = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n`)

func runTranscript(t *testing.T, dir string, b block) {
	t.Helper()
	outputs := prompt.Split(b.code, -1)
	if outputs[0] != "" {
		t.Errorf("%s: a console block starts with a $ line", b.where)
	}
	for i, match := range prompt.FindAllStringSubmatch(b.code, -1) {
		got, _ := shell(t, dir, match[1]).CombinedOutput() // A failure shows in the output.
		want := strings.TrimSpace(outputs[i+1])
		pattern := strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, ".*")
		if !regexp.MustCompile(`(?s)^` + pattern + `$`).MatchString(strings.TrimSpace(string(got))) {
			t.Errorf("%s: %s\nprints\n%.3000s\nbut the page shows\n%s", b.where, match[1], got, want)
		}
	}
}

var sheafCall = regexp.MustCompile(`(?m)(?:^|\s)sheaf ((?:[^|#;&\n]*\\\n)*[^|#;&\n]*)`)

// checkFlags checks that the commands and flags in a block exist.
func checkFlags(t *testing.T, b block) {
	t.Helper()
	if b.language != "sh" && b.language != "console" {
		return
	}
	for _, call := range sheafCall.FindAllStringSubmatch(b.code, -1) {
		c, words := find(strings.Fields(call[1]))
		if c.setup == nil {
			if len(words) > 0 && !strings.HasPrefix(words[0], "-") {
				t.Errorf("%s: %s has no member %s", b.where, fullName(c.name), words[0])
			}
			continue
		}
		flags, _ := c.flags()
		for _, word := range words {
			if name, _, _ := strings.Cut(word, "="); strings.HasPrefix(name, "--") && !slices.Contains(flagNames(flags), name) {
				t.Errorf("%s: %s has no flag %s", b.where, fullName(c.name), name)
			}
		}
	}
}
