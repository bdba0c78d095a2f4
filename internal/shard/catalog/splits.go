package catalog

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/option"
)

// All is the subset that holds every split.
const All = "all"

// A split is a named part of a folder, such as its test set. A Hugging Face folder
// may have several configurations, each with splits of its own.
type split struct {
	config, name string
	isDefault    bool // its configuration is the one meant when none is named
	files        []string
}

type splits []split

// add returns the splits with some more files in one of them, which may be new.
func (all splits) add(config, name string, files []string) splits {
	i := slices.IndexFunc(all, func(s split) bool { return s.config == config && s.name == name })
	if i >= 0 {
		all[i].files = append(all[i].files, files...)
	} else if len(files) > 0 {
		all = append(all, split{config: config, name: name, files: files})
	}
	return all
}

// where returns the splits for which keep is true.
func (all splits) where(keep func(split) bool) splits {
	return slices.DeleteFunc(slices.Clone(all), func(s split) bool { return !keep(s) })
}

// fileSet returns the files of all the splits.
func (all splits) fileSet() map[string]bool {
	set := map[string]bool{}
	for _, s := range all {
		for _, name := range s.files {
			set[name] = true
		}
	}
	return set
}

// others returns those of the files that are in no split.
func (all splits) others(files []string) []string {
	set := all.fileSet()
	return slices.DeleteFunc(slices.Clone(files), func(name string) bool { return set[name] })
}

// names returns what a user calls each split.
func (all splits) names() (names []string) {
	oneConfig := !slices.ContainsFunc(all, func(s split) bool { return s.config != all[0].config })
	for _, s := range all {
		if oneConfig {
			names = append(names, s.name)
		} else {
			names = append(names, s.config+"/"+s.name)
		}
	}
	return names
}

func (all splits) String() string { return some(all.names(), 40) }

// named returns the splits that a subset may mean, by the first rule that gives any.
func (all splits) named(subset string) splits {
	for _, rule := range []func(split) bool{
		func(s split) bool { return s.config+"/"+s.name == subset || s.config+"/"+All == subset },
		func(s split) bool { return s.name == subset && s.isDefault },
		func(s split) bool { return s.config == subset },
		func(s split) bool { return s.name == subset },
	} {
		if found := all.where(rule); len(found) > 0 {
			return found
		}
	}
	return nil
}

// chooseSubset narrows the files down to those of a subset. Without one, a folder
// that surely has several splits is an error, and one that seems to have gets a notice.
func (f *folder) chooseSubset(ctx context.Context, subset string) error {
	all, err := f.dictSplits(ctx)
	if all == nil && err == nil {
		all, err = f.cardSplits(ctx)
	}
	if err != nil {
		return err
	}
	sure := all != nil
	if !sure {
		all, sure = splitsByName(f.files)
	}
	switch {
	case subset == "" && len(all) > 1 && sure:
		return option.Errorf("it has the splits %v; choose one, as in {Subset %s}, or read them together "+
			"with {Subset %s}",
			all, humanize.ShellWord(all.names()[all.likeliest()]), All)
	case (subset == "" || subset == All) && sure:
		set := all.fileSet()
		f.drop("no split holds", func(name string) bool { return !set[name] })
	case subset == "":
		f.noticeSplits(all)
	case subset != All:
		return f.keepSplit(all, subset, sure)
	}
	return nil
}

// likeliest returns the position of the split that a user most likely wants.
func (all splits) likeliest() int {
	return max(0, slices.IndexFunc(all, func(s split) bool { return strings.HasPrefix(s.name, "train") }))
}

func (f *folder) keepSplit(all splits, subset string, sure bool) error {
	if len(all) == 0 {
		return errNoSplits(subset)
	}
	chosen := all.named(subset)
	if usual := splitKeywords[subset]; chosen == nil && !sure && usual != "" {
		chosen = all.named(usual)
	}
	switch {
	case chosen == nil:
		return option.Errorf("{Subset}: it has no split %q%s; it has %v", subset, humanize.Hint(subset, all.names()),
			all)
	case len(chosen) > 1 && !strings.HasSuffix(subset, "/"+All):
		var names []string
		for _, s := range chosen {
			names = append(names, s.config+"/"+s.name)
		}
		return option.Errorf("{Subset %s} may mean %s; name one in full", subset, some(names, 40))
	}
	if others := all.others(f.files); len(others) > 0 && !sure {
		f.notice(fmt.Sprintf("left out %s whose name shows no split: %s",
			humanize.Count(len(others), "file"), some(others, 3)))
	}
	left := chosen.fileSet() // Two patterns may match one file.
	f.files = nil
	for _, s := range chosen {
		for _, name := range s.files {
			if left[name] {
				f.files, left[name] = append(f.files, name), false
			}
		}
	}
	return nil
}

func errNoSplits(subset string) error {
	return option.Errorf("{Subset %s}: it has no named splits, as a Hugging Face folder does; leave that out", subset)
}

func (c *Catalog) noticeSplits(all splits) {
	if len(all) > 1 {
		c.notice(option.Sprintf("the names of its files suggest the splits %v, which are all read as one table; "+
			"choose one with {Subset NAME}, or pass {Subset %s}", all, All))
	}
}

// noticeIndex warns if an index lists files that seem to be of several splits, or
// Hugging Face's cached results, which the first release took for data.
func (c *Catalog) noticeIndex(m *format.Manifest) {
	var names, cached []string
	for _, s := range m.Shards {
		if names = append(names, s.Name); cacheFile.MatchString(path.Base(s.Name)) {
			cached = append(cached, s.Name)
		}
	}
	if len(cached) > 0 {
		c.notice(fmt.Sprintf("its index lists %s; if Hugging Face cached that, run sheaf index again", some(cached, 1)))
	}
	all, _ := splitsByName(names)
	c.noticeSplits(all)
}

// hubShard matches a file of the Hub's layout, and captures its split.
var hubShard = regexp.MustCompile(`^(\w+(?:\.\w+)*)-\d{5}-of-\d{5}`)

// splitsByName finds splits from the files' names alone. It is sure of those in the
// Hub's layout: data/SPLIT-00000-of-00001, or such names elsewhere if they hold keywords.
func splitsByName(files []string) (all splits, sure bool) {
	var sharded splits
	for _, name := range files {
		if m := hubShard.FindStringSubmatch(path.Base(name)); m != nil && !strings.Contains(name, "=") {
			sharded = sharded.add(path.Dir(name), m[1], []string{name})
		}
	}
	inData := sharded.where(func(s split) bool { return s.config == "data" })
	keywords := splitsByKeyword(files, path.Base)
	switch covered := len(sharded.others(files)) == 0; {
	case len(inData) > 1 && !covered:
		return inData, true
	case covered && len(inData) == len(sharded):
		return sharded, true
	case covered && len(keywords) > 1, covered && len(keywords) == 1 && !sharded.hasOneName():
		return sharded, true
	}
	if byFolder := splitsByKeyword(files, path.Dir); len(byFolder) > 1 || len(keywords) == 0 {
		return byFolder, false
	}
	return keywords, false
}

func (all splits) hasOneName() bool {
	return !slices.ContainsFunc(all, func(s split) bool { return s.name != all[0].name })
}

// splitKeywords gives the split that each word stands for, as Hugging Face has them.
var splitKeywords = map[string]string{
	"train": "train", "training": "train",
	"validation": "validation", "valid": "validation", "val": "validation", "dev": "validation",
	"test": "test", "testing": "test", "eval": "test", "evaluation": "test",
}

// splitsByKeyword groups files by the last keyword in a part of their names.
func splitsByKeyword(files []string, part func(name string) string) (all splits) {
	isSeparator := func(r rune) bool { return strings.ContainsRune("/-._ 0123456789", r) }
	for _, name := range files {
		for _, word := range slices.Backward(strings.FieldsFunc(strings.ToLower(part(name)), isSeparator)) {
			if split := splitKeywords[word]; split != "" {
				all = all.add("", split, []string{name})
				break
			}
		}
	}
	return all
}
