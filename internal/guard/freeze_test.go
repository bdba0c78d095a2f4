package guard

import (
	"archive/zip"
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

var (
	freezeInto     = flag.String("freeze", "", "the new folder of testdata/release that TestFreeze fills")
	releasedBinary = flag.String("binary", "", "the release's sheaf")
	releasedTree   = flag.String("tree", "", "the release's source")
)

// inputs lists what the commands of cases.txt read from testdata.
var inputs = strings.Fields(`midi molecules.csv orders saliency/fixations.csv saliency/stimuli saliency/template.npy
	speech text tokenizer/tiny.model types.csv chats.jsonl nested.jsonl samples.tar tokenizer/tiny.json`)

// TestFreeze is the part of scripts/freeze-release that records a release's behaviour.
func TestFreeze(t *testing.T) {
	if *freezeInto == "" {
		t.Skip("scripts/freeze-release runs it")
	}
	s := session{binary: *releasedBinary, dir: t.TempDir()}
	for _, name := range inputs {
		copyPath(t, filepath.Join(*releasedTree, "testdata", name), filepath.Join(s.dir, name))
	}
	copyPath(t, testenv.Path(t, "testdata/release/union.arrow"), filepath.Join(s.dir, "union", "union.arrow"))

	var transcript bytes.Buffer
	for line := range strings.Lines(readText(t, testenv.Path(t, "testdata/release/cases.txt"))) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		switch args := splitWords(t, line); args[0] {
		case "make":
			s.run(t, args[1:])
		case "convert":
			s.run(t, args)
			s.checkRerun(t, args) // Only what the release does is promised.
			fmt.Fprintf(&transcript, "$ sheaf %s\n", line)
		default:
			summary := summarize(s.output(t, args))
			if len(summary) == 0 {
				t.Fatalf("sheaf %s prints nothing, so it would check nothing", line)
			}
			fmt.Fprintf(&transcript, "\n$ sheaf %s\n%s\n", line, strings.Join(summary, "\n"))
		}
	}
	loader := pythonNames(t, *releasedTree)
	for name, data := range map[string][]byte{
		transcriptName: transcript.Bytes(),
		filesName:      zipFolder(t, s.dir),
		loaderName:     []byte(strings.Join(loader, "\n") + "\n"),
	} {
		must(t, os.WriteFile(filepath.Join(*freezeInto, name), data, 0o666))
	}
}

// copyPath copies a file or a folder.
func copyPath(t *testing.T, from, to string) {
	t.Helper()
	if filepath.Ext(from) == "" {
		must(t, os.CopyFS(to, os.DirFS(from)))
		return
	}
	must(t, os.MkdirAll(filepath.Dir(to), 0o777))
	must(t, os.WriteFile(to, []byte(readText(t, from)), 0o666))
}

// zipFolder packs the files of a folder without their times, so that equal files give equal bytes.
func zipFolder(t *testing.T, dir string) []byte {
	t.Helper()
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(fileDigests(t, os.DirFS(dir)))) {
		file, err := w.Create(name)
		must(t, err)
		_, err = file.Write([]byte(readText(t, dir, name)))
		must(t, err)
	}
	must(t, w.Close())
	return packed.Bytes()
}
