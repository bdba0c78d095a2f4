package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/storage"
)

// This file reads the files in which Hugging Face's datasets describes a folder.

// readSmall returns a file of the listing, or nil if there is none or it is too large to describe a folder.
func (f *folder) readSmall(ctx context.Context, name string) ([]byte, error) {
	const mostBytes = 32 << 20
	if file, ok := f.find(name); !ok || file.Size > mostBytes {
		return nil, nil
	}
	data, err := storage.ReadFile(ctx, f.Store, name, mostBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// foldersWith returns the folders that have a file of the given name, outermost first.
func (f *folder) foldersWith(base string) (folders []string) {
	for _, file := range f.listing {
		if path.Base(file.Name) == base && !IsHidden(file.Name) {
			folders = append(folders, path.Dir(file.Name))
		}
	}
	slices.SortStableFunc(folders, func(a, b string) int { return cmp.Compare(depth(a), depth(b)) })
	return folders
}

func depth(folder string) int { return strings.Count(path.Join(folder, "x"), "/") }

// isIn reports whether a name lies in a folder, at any depth.
func isIn(name, folder string) bool { return folder == "." || strings.HasPrefix(name, folder+"/") }

// cacheFile matches the results that map, filter and shuffle leave beside a dataset's files.
var cacheFile = regexp.MustCompile(`^cache-.*\.arrow$`)

// keepSaved reduces each folder from save_to_disk to the files that its state.json lists, in that order.
func (f *folder) keepSaved(ctx context.Context) error {
	isDescribed := func(folder string) bool {
		_, ok := f.find(path.Join(folder, "dataset_info.json"))
		return ok
	}
	f.files = slices.DeleteFunc(f.files, func(name string) bool {
		return cacheFile.MatchString(path.Base(name)) && isDescribed(path.Dir(name))
	})
	var done []string
	for _, folder := range f.foldersWith("state.json") {
		if slices.ContainsFunc(done, func(outer string) bool { return isIn(folder, outer) }) {
			continue
		}
		name := path.Join(folder, "state.json")
		data, err := f.readSmall(ctx, name)
		if err != nil {
			return err
		}
		listed, err := parseState(data)
		if listed == nil && (err == nil || !isDescribed(folder)) { // Another program wrote it.
			continue
		} else if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		isListed := map[string]bool{}
		for i := range listed {
			listed[i] = path.Join(folder, listed[i])
			if _, ok := f.find(listed[i]); !ok {
				return fmt.Errorf("%w: %s lists %s, which is missing; copy the whole folder",
					format.ErrCorrupt, name, listed[i])
			}
			isListed[listed[i]] = true
		}
		isInside := func(name string) bool { return isIn(name, folder) }
		at := max(0, slices.IndexFunc(f.files, isInside))
		f.files = slices.DeleteFunc(f.files, func(name string) bool {
			return isListed[name] || isInside(name) && cacheFile.MatchString(path.Base(name))
		})
		f.drop(name+" does not list", isInside)
		f.files, done = slices.Insert(f.files, at, listed...), append(done, folder)
	}
	return nil
}

// parseState returns the files that a state.json lists, or nil if it has no such list.
func parseState(data []byte) ([]string, error) {
	var state struct {
		Files   []struct{ Filename string } `json:"_data_files"`
		Indices []any                       `json:"_indices_data_files"`
	}
	if err := json.Unmarshal(data, &state); err != nil {
		return nil, fmt.Errorf("%w: %w; restore it from a copy", format.ErrCorrupt, err)
	}
	if state.Files == nil {
		return nil, nil
	}
	names := []string{}
	for _, file := range state.Files {
		names = append(names, file.Filename)
	}
	if len(state.Indices) > 0 {
		return names, unsupported("an old release of datasets kept a selection of the rows apart from them; " +
			"load the folder and save it again")
	}
	return names, nil
}

// dictSplits returns the splits of the DatasetDict that the folder is, or of those
// that make it up, each of which is then a configuration.
func (f *folder) dictSplits(ctx context.Context) (all splits, err error) {
	for _, folder := range f.foldersWith("dataset_dict.json") {
		name := path.Join(folder, "dataset_dict.json")
		data, err := f.readSmall(ctx, name)
		if err != nil || data == nil {
			return nil, err
		}
		var dict struct{ Splits []string }
		if err := json.Unmarshal(data, &dict); err != nil {
			return nil, fmt.Errorf("%s: %w: %w; restore it from a copy", name, format.ErrCorrupt, err)
		}
		for _, split := range dict.Splits {
			all = all.add(folder, split, f.matching(func(name string) bool {
				return isIn(name, path.Join(folder, split))
			}))
		}
		if folder == "." {
			return all, nil
		}
	}
	if len(all.others(f.files)) > 0 {
		return nil, nil
	}
	return all, nil
}

func (f *folder) matching(matches func(name string) bool) []string {
	return slices.DeleteFunc(slices.Clone(f.files), func(name string) bool { return !matches(name) })
}

// A config is an entry of configs in the YAML header of a dataset's README.md.
type config struct {
	Name    string `yaml:"config_name"`
	Default bool   `yaml:"default"`
	Dir     string `yaml:"data_dir"`
	Files   any    `yaml:"data_files"`
}

// cardSplits returns the splits that README.md declares and that have files here.
func (f *folder) cardSplits(ctx context.Context) (all splits, err error) {
	card, err := f.readSmall(ctx, "README.md")
	if err != nil {
		return nil, err
	}
	configs, err := parseCard(card)
	if err != nil {
		f.notice(fmt.Sprintf("the configs in README.md cannot be read, and are ignored: %v", err))
	}
	for _, c := range configs {
		name, dir, first := cmp.Or(c.Name, "default"), path.Clean(c.Dir), len(all)
		if c.Files == nil {
			inside := f.matching(func(name string) bool { return isIn(name, dir) })
			guessed, _ := splitsByName(inside)
			if guessed == nil {
				guessed = guessed.add("", "train", inside)
			}
			for _, s := range guessed {
				all = all.add(name, s.name, s.files)
			}
		}
		for _, p := range patternsOf(c.Files, "train") {
			all = all.add(name, p.split, f.matching(func(name string) bool {
				return doublestar.MatchUnvalidated(path.Join(dir, p.glob), name)
			}))
		}
		for i := first; i < len(all); i++ {
			all[i].isDefault = c.Default || name == "default"
		}
	}
	return all, nil
}

var cardHeader = regexp.MustCompile("(?s)^\ufeff?" + `\s*---[ \t]*\r?\n(.*?)\n---`)

func parseCard(card []byte) (configs []config, err error) {
	header := cardHeader.FindSubmatch(card)
	if header == nil || !bytes.Contains(header[1], []byte("configs")) {
		return nil, nil
	}
	var fields struct{ Configs []yaml.Node }
	if err := yaml.Unmarshal(header[1], &fields); err != nil {
		return nil, err
	}
	for _, node := range fields.Configs {
		if node.Kind == yaml.ScalarNode { // Old cards only name their configurations.
			continue
		}
		var c config
		if err := node.Decode(&c); err != nil {
			return nil, err
		}
		configs = append(configs, c)
	}
	return configs, nil
}

type pattern struct{ split, glob string }

// patternsOf flattens data_files, which is a glob, a split with its path, or a list of either.
func patternsOf(files any, split string) (patterns []pattern) {
	switch files := files.(type) {
	case string:
		return []pattern{{split, files}}
	case map[string]any:
		return patternsOf(files["path"], fmt.Sprint(files["split"]))
	case []any:
		for _, entry := range files {
			patterns = append(patterns, patternsOf(entry, split)...)
		}
	}
	return patterns
}
