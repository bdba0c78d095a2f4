package catalog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/shard/catalog"
	"github.com/sheaf/sheaf/internal/testutil/stagetest"
)

// A tree gives the content of each file. Data files may be empty, since a catalog goes by their names.
type tree map[string]string

// with returns the tree with empty files of the given names, which spaces separate.
func (files tree) with(names string) tree {
	for name := range strings.FieldsSeq(names) {
		files[name] = ""
	}
	return files
}

// A lookup is one call of Find. It should give just the files, or an error that holds the text.
type lookup struct {
	folder, subset     string
	files, notice, err string
}

func expect(t *testing.T, root string, lookups ...lookup) {
	t.Helper()
	for _, want := range lookups {
		c, err := catalog.Find(t.Context(), filepath.Join(root, want.folder), nil, want.subset)
		if err != nil || want.err != "" {
			if want.err == "" || !strings.Contains(fmt.Sprint(err), want.err) {
				t.Errorf("%+v: the error is %v", want, err)
			}
			continue
		}
		var names []string
		for _, f := range c.Files {
			names = append(names, f.Name)
		}
		files, notices := strings.Join(names, " "), strings.Join(c.Notices, "\n")
		if files != want.files || !strings.Contains(notices, want.notice) || want.notice == "" && notices != "" {
			t.Errorf("%+v: the files are %q, and the notices %q", want, files, notices)
		}
	}
}

func plant(t *testing.T, files tree) string {
	t.Helper()
	dir := t.TempDir()
	stagetest.Put(t, dir, files)
	return dir
}

func state(names ...string) string {
	return `{"_data_files": [{"filename": "` + strings.Join(names, `"}, {"filename": "`) + `"}], "_split": null}`
}

func TestASavedFolderIsWhatItsStateLists(t *testing.T) {
	expect(t, plant(t, tree{
		"mapped/state.json":  state("b.arrow", "a.arrow"),
		"stale/state.json":   state("data-00000-of-00001.arrow"),
		"lacking/state.json": state("a.arrow", "b.arrow"),
		"broken/state.json":  "{", "other/state.json": `{"step": 3}`, "other/more/state.json": "not JSON",
		"old/state.json": `{"_data_files": [{"filename": "a.arrow"}], "_indices_data_files": [{"filename": "i.arrow"}]}`,
	}.with(`mapped/a.arrow mapped/b.arrow mapped/cache-1f.arrow lacking/a.arrow other/a.parquet old/a.arrow
		stale/data-00000-of-00001.arrow stale/data-00000-of-00002.arrow broken/a.arrow broken/dataset_info.json
		cached/dataset_info.json cached/x-train.arrow cached/cache-9.arrow own/cache-9.arrow`)),
		lookup{folder: "mapped", files: "b.arrow a.arrow"},
		lookup{folder: "mapped", subset: "train", err: "no named splits"},
		lookup{folder: "stale", files: "data-00000-of-00001.arrow", notice: "does not list: data-00000-of-00002.arrow"},
		lookup{folder: "lacking", err: "lists b.arrow, which is missing"},
		lookup{folder: "broken", err: "state.json: damaged"},
		lookup{folder: "other", files: "a.parquet"},
		lookup{folder: "old", err: "save it again"},
		lookup{folder: "cached", files: "x-train.arrow"},
		lookup{folder: "own", files: "cache-9.arrow"},
	)
}

func TestSplitsOfADatasetDict(t *testing.T) {
	const dict = `{"splits": ["fit", "held"]}`
	expect(t, plant(t, tree{
		"en/dataset_dict.json": dict, "en/fit/state.json": state("d.arrow"), "en/held/state.json": state("d.arrow"),
		"fr/dataset_dict.json": `{"splits": ["fit"]}`,
	}.with("en/fit/d.arrow en/fit/cache-1.arrow en/held/d.arrow fr/fit/d.arrow fr/dropped/d.txt")),
		lookup{folder: "en", err: "it has the splits fit, held; choose one"},
		lookup{folder: "en", subset: "fit", files: "fit/d.arrow"},
		lookup{folder: "en", subset: "all", files: "fit/d.arrow held/d.arrow"},
		lookup{folder: "en", subset: "helt", err: `no split "helt"`},
		lookup{folder: "en/held", files: "d.arrow"},
		lookup{folder: "en/held/d.arrow", subset: "held", err: "no named splits"},
		lookup{folder: "fr", files: "fit/d.arrow"},
		lookup{err: "en/fit, en/held, fr/fit"},
		lookup{subset: "fr/fit", files: "fr/fit/d.arrow"},
		lookup{subset: "fit", err: "may mean en/fit, fr/fit"},
	)
}

func TestSplitsThatACardDeclares(t *testing.T) {
	const card = "\ufeff---\r\nlicense: mit\r\nconfigs:\r\n" + `- config_name: long
  default: true
  data_files:
  - split: train
    path: [long/b*, "long/**/a*"]
  - {split: test, path: long/t.parquet}
- config_name: short
  data_files: short/*.parquet
- config_name: guessed
  data_dir: more
- config_name: absent
  data_files: elsewhere/*
---
# A dataset`
	const files = "long/x/a.parquet long/b.parquet long/t.parquet short/s.parquet more/dev.parquet more/train.parquet z.parquet"
	expect(t, plant(t, tree{"README.md": card}.with(files)),
		lookup{err: "long/train, long/test, short/train, guessed/validation, guessed/train;"},
		lookup{subset: "train", files: "long/b.parquet long/x/a.parquet"},
		lookup{subset: "short", files: "short/s.parquet"},
		lookup{subset: "long", err: "may mean long/train, long/test"},
		lookup{subset: "long/all", files: "long/b.parquet long/x/a.parquet long/t.parquet"},
		lookup{subset: "guessed/validation", files: "more/dev.parquet"},
		lookup{
			subset: "all", notice: "no split holds: z.parquet",
			files: "long/b.parquet long/t.parquet long/x/a.parquet more/dev.parquet more/train.parquet short/s.parquet",
		},
	)
	expect(t, plant(t, tree{"README.md": "---\nconfigs: [\n---\n"}.with("a.parquet")),
		lookup{files: "a.parquet", notice: "README.md cannot be read"})
}

func TestSplitsInNames(t *testing.T) {
	const first, only = "-00000-of-00002.parquet", "-00000-of-00001-9f3c.parquet"
	expect(t, plant(t, tree{}.with(`hub/data/chosen`+first+` hub/data/rejected`+only+` one/data/train`+first+`
		configs/en/train`+first+` configs/en/test`+only+` configs/fr/train`+first+`
		files/train.parquet files/my_dev2.parquet files/notes.parquet folders/test/a.parquet folders/train/a.parquet
		words/contest.parquet words/restrain.parquet beam/left`+first+` beam/right`+first)),
		lookup{folder: "hub", err: "it has the splits chosen, rejected"},
		lookup{folder: "hub", subset: "rejected", files: "data/rejected" + only},
		lookup{folder: "one", files: "data/train" + first},
		lookup{folder: "one", subset: "test", err: `no split "test"`},
		lookup{folder: "configs", err: "en/test, en/train, fr/train"},
		lookup{folder: "configs/en", err: "it has the splits test, train"},
		lookup{folder: "configs", subset: "fr/train", files: "fr/train" + first},

		lookup{folder: "files", files: "my_dev2.parquet notes.parquet train.parquet", notice: "splits validation, train"},
		lookup{folder: "files", subset: "all", files: "my_dev2.parquet notes.parquet train.parquet"},
		lookup{folder: "files", subset: "dev", files: "my_dev2.parquet", notice: "no split: notes.parquet"},
		lookup{folder: "folders", files: "test/a.parquet train/a.parquet", notice: "splits test, train"},
		lookup{folder: "folders", subset: "test", files: "test/a.parquet"},
		lookup{folder: "words", files: "contest.parquet restrain.parquet"},
		lookup{folder: "beam", files: "left" + first + " right" + first},
	)
}

func TestLinksToFolders(t *testing.T) {
	root := plant(t, tree{}.with("set/a.parquet set/own/c.parquet away/b.parquet far/d.parquet loop/a.parquet "+
		"table/_delta_log/0.json table/k=1/a.parquet linked/a.parquet"))
	for link, target := range map[string]string{
		"set/v1.2": "../away", "set/w": "../away", "set/latest.parquet": "own", "away/more": "../far",
		"far/back": "../away", "set/.hidden": "..", "loop/up": "..", "linked/k=1": "../table/k=1",
	} {
		if err := os.Symlink(filepath.FromSlash(target), filepath.Join(root, link)); err != nil {
			t.Skip(err)
		}
	}
	expect(t, root,
		lookup{folder: "set", files: "a.parquet own/c.parquet v1.2/b.parquet v1.2/more/d.parquet"},
		lookup{folder: "loop", err: "up is a link to a folder that holds this one"},
		lookup{folder: "linked", err: "Delta Lake"},
	)
}

func TestTablesThatKeepDeletedRows(t *testing.T) {
	expect(t, plant(t, tree{}.with(`lake/delta/_delta_log/0.json lake/delta/y=1/m=2/a.parquet lake/delta/export/a.parquet
		ice/t/metadata/v1.metadata.json ice/t/data/y=1/a.parquet hudi/t/.hoodie/hoodie.properties hudi/t/eu/a.parquet
		plain/metadata/notes.json plain/data/a.parquet plain/_old/_delta_log/0.json`)),
		lookup{folder: "lake/delta", err: "it is a Delta Lake table"},
		lookup{folder: "lake", err: "its folder delta is a Delta Lake table"},
		lookup{folder: "lake/delta/y=1/m=2", err: "delta, a Delta Lake table"},
		lookup{folder: "lake/delta/y=1/m=2/a.parquet", files: "a.parquet", notice: "a Delta Lake table"},
		lookup{folder: "lake/delta/export", files: "a.parquet", notice: "a Delta Lake table"},
		lookup{folder: "ice", err: "its folder t is an Iceberg table"},
		lookup{folder: "ice/t/data", err: "an Iceberg table"},
		lookup{folder: "ice/t/data/y=1", err: "an Iceberg table"},
		lookup{folder: "hudi", err: "a Hudi table"},
		lookup{folder: "hudi/t/eu", err: "a Hudi table"},
		lookup{folder: "plain", files: "data/a.parquet"},
		lookup{folder: "plain/data", files: "a.parquet"},
	)
}

func TestSparksStreamingOutput(t *testing.T) {
	batch := func(names ...string) string {
		text := "v1"
		for _, name := range names {
			text += "\n" + `{"path":"file:///moved/since/` + name + `","size":1,"action":"add"}`
		}
		return text
	}
	const left = "does not list as committed"
	expect(t, plant(t, tree{
		"jobs/out/_spark_metadata/8":         batch("k=1/expired.parquet"),
		"jobs/out/_spark_metadata/9.compact": batch("k=1/a.parquet", "k=x%253Ay/b.parquet"),
		"jobs/out/_spark_metadata/10":        batch("k=1/c.parquet"),
		"jobs/out/_spark_metadata/.11.tmp":   batch("k=1/failed.parquet"),
		"gap/_spark_metadata/1":              batch("a.parquet"),
		"lacking/_spark_metadata/0":          batch("a.parquet", "b.parquet"),
		"later/_spark_metadata/0":            "v2",
	}.with(`jobs/out/k=1/a.parquet jobs/out/k=1/c.parquet jobs/out/k=1/failed.parquet jobs/out/k=x%3Ay/b.parquet
		jobs/out/k=2/a.parquet jobs/plain.parquet gap/a.parquet lacking/a.parquet later/a.parquet`)),
		lookup{folder: "jobs/out", files: "k=1/a.parquet k=1/c.parquet k=x%3Ay/b.parquet", notice: "2 files that"},
		lookup{folder: "jobs/out/k=1", files: "a.parquet c.parquet", notice: left},
		lookup{folder: "jobs", files: "out/k=1/a.parquet out/k=1/c.parquet out/k=x%3Ay/b.parquet plain.parquet", notice: left},
		lookup{folder: "gap", err: "lacks batch 0"},
		lookup{folder: "lacking", files: "a.parquet", notice: "the folder lacks: b.parquet"},
		lookup{folder: "later", err: "version 1"},
	)
}

func TestAFolderOfOtherFilesSaysWhatTheyAre(t *testing.T) {
	expect(t, plant(t, tree{"a/x.h5": "\x89HDF\r\n\x1a\n", "b/x.csv": "a,b\n"}),
		lookup{folder: "a", err: "x.h5 is an HDF5 file: open it with h5py"},
		lookup{folder: "b", err: "make one with sheaf convert"},
	)
}
