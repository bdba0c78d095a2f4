package guard

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

// The files in a folder of testdata/release that these tests read.
const (
	filesName      = "files.zip"      // the inputs, and the datasets and checkpoints that the release made
	transcriptName = "transcript.txt" // the commands of cases.txt, each with a summary of its output
	loaderName     = "loader.txt"     // the public names of the Python loader
)

// eachRelease runs test on the folder of each frozen release.
func eachRelease(t *testing.T, test func(t *testing.T, dir string)) {
	t.Helper()
	found, err := filepath.Glob(testenv.Path(t, "testdata/release/*/"+transcriptName))
	if err != nil || len(found) == 0 {
		t.Fatalf("testdata/release has no frozen release (%v)", err)
	}
	for _, transcript := range found {
		dir := filepath.Dir(transcript)
		t.Run(filepath.Base(dir), func(t *testing.T) { test(t, dir) })
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readText(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

// replay calls check with each command of a release's transcript that is, or is
// not, a conversion, and with the lines below it. The commands run on a copy of the release's files.
func replay(t *testing.T, conversions bool, check func(t *testing.T, s session, args, lines []string)) {
	t.Helper()
	eachRelease(t, func(t *testing.T, dir string) {
		s := session{binary: testenv.Binary(t), dir: t.TempDir()}
		files, err := zip.OpenReader(filepath.Join(dir, filesName))
		must(t, err)
		defer files.Close()
		must(t, os.CopyFS(s.dir, files))
		for _, entry := range strings.Split("\n"+readText(t, dir, transcriptName), "\n$ sheaf ")[1:] {
			lines := strings.Split(strings.TrimSpace(entry), "\n")
			if args := splitWords(t, lines[0]); (args[0] == "convert") == conversions {
				t.Run(lines[0], func(t *testing.T) { check(t, s, args, lines[1:]) })
			}
		}
	})
}

// Orders, checkpoints, values and JSON fields are all in what the commands print.
func TestCommandsPrintWhatTheReleaseDid(t *testing.T) {
	t.Parallel()
	replay(t, false, func(t *testing.T, s session, args, released []string) {
		now := summarize(s.output(t, args))
		for _, want := range released {
			if !slices.Contains(now, want) {
				field, _, _ := strings.Cut(want, ": ")
				got := slices.DeleteFunc(slices.Clone(now), func(l string) bool { return !strings.HasPrefix(l, field+": ") })
				t.Errorf("\nreleased %s\nnow      %s", want, strings.Join(got, ""))
			}
		}
	})
}

// A run is known by a digest of its inputs and options, so that digest must not change.
func TestReleasedConversionsAreNotRepeated(t *testing.T) {
	t.Parallel()
	replay(t, true, func(t *testing.T, s session, args, _ []string) { s.checkRerun(t, args) })
}

// session runs a binary of sheaf in a folder.
type session struct{ binary, dir string }

func (s session) run(t *testing.T, args []string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), s.binary, args...)
	cmd.Dir, cmd.Stderr = s.dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("sheaf %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return out
}

// output returns what a command prints, or for "file NAME COMMAND...", what it writes to that file.
func (s session) output(t *testing.T, args []string) []byte {
	t.Helper()
	if args[0] != "file" {
		return s.run(t, args)
	}
	s.run(t, args[2:])
	written := readText(t, s.dir, args[1])
	must(t, os.RemoveAll(filepath.Join(s.dir, top(args[1]))))
	return []byte(written)
}

// checkRerun checks that a finished conversion succeeds and changes nothing when it
// runs again, as it is and with --append.
func (s session) checkRerun(t *testing.T, args []string) {
	t.Helper()
	dataset := os.DirFS(filepath.Join(s.dir, args[slices.Index(args, "-o")+1]))
	before := fileDigests(t, dataset)
	reruns := [][]string{args}
	if !slices.Contains(args, "fit") { // A fitted centerbias refuses every append.
		reruns = append(reruns, append(slices.Clone(args), "--append"))
	}
	for _, again := range reruns {
		if s.run(t, again); !maps.Equal(fileDigests(t, dataset), before) {
			t.Fatalf("sheaf %s changed the dataset", strings.Join(again, " "))
		}
	}
}

func fileDigests(t *testing.T, dir fs.FS) map[string][sha256.Size]byte {
	t.Helper()
	digests := map[string][sha256.Size]byte{}
	must(t, fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(dir, name)
		digests[name] = sha256.Sum256(data)
		return err
	}))
	return digests
}

// splitWords splits a command line at the spaces outside double quotes.
func splitWords(t *testing.T, line string) []string {
	t.Helper()
	r := csv.NewReader(strings.NewReader(line))
	r.Comma = ' '
	words, err := r.Read()
	must(t, err)
	return words
}

// summarize returns a line for each field of JSON output, with its values in all
// the objects. Other output has one line. A long line ends in a digest of the whole.
func summarize(output []byte) []string {
	values := map[string][]string{}
	decoder := json.NewDecoder(bytes.NewReader(output))
	decoder.UseNumber()
	for decoder.More() {
		var object map[string]any
		if decoder.Decode(&object) != nil {
			values = map[string][]string{"output": {fmt.Sprintf("%+q", output)}}
			break
		}
		flatten(values, "", object)
	}
	const shown = 48
	var lines []string
	for _, field := range slices.Sorted(maps.Keys(values)) {
		text := strings.Join(values[field], " ")
		if len(text) > shown {
			text = fmt.Sprintf("%.*s... %.8x", shown, text, sha256.Sum256([]byte(text)))
		}
		lines = append(lines, strings.TrimPrefix(field, ".")+": "+text)
	}
	return lines
}

// advice lists the fields that hold words for people, which may be reworded.
var advice = []string{".open_with.", ".slow_reads", ".error", ".reason", ".unsupported_columns[].reason"}

// flatten adds each value in v to the values of its field, which is named by its path.
func flatten(values map[string][]string, path string, v any) {
	switch v := v.(type) {
	case map[string]any:
		for name, member := range v {
			flatten(values, path+"."+name, member)
		}
		return
	case []any:
		if slices.ContainsFunc(v, func(elem any) bool { _, isObject := elem.(map[string]any); return isObject }) {
			for _, elem := range v {
				flatten(values, path+"[]", elem)
			}
			return
		}
	}
	if slices.ContainsFunc(advice, func(prefix string) bool { return strings.HasPrefix(path, prefix) }) {
		v = fmt.Sprintf("any %T", v)
	}
	text, _ := json.Marshal(v) // It was read from JSON.
	values[path] = append(values[path], string(text))
}
