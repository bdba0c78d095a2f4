package fileset

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Entry is one input file.
type Entry struct {
	Path string // where to open it
	Name string // what a dataset calls it: slash-separated, relative and unique
	Size int64
	// Stream marks an input that can be read only once: a pipe, or "-", which is
	// standard input and has the name "stdin".
	Stream bool
}

// ByName orders files bytewise by name.
func ByName(a, b Entry) int { return strings.Compare(a.Name, b.Name) }

// Options narrows a walk. It applies to what folders hold: a file that the user
// named is always taken.
type Options struct {
	// Keep says whether to take the file with this base name. Nil takes all.
	Keep func(name string) bool
	// Exclude is a folder to leave out, such as the one being written.
	Exclude string
}

// Listing is the result of a walk.
type Listing struct {
	Files  []Entry
	Litter []string // paths left out by [IsLitter], or because they are no regular files
	Others []string // paths that Options.Keep refused
}

// Files lists the inputs in the order given, and the files at any depth of each
// folder in bytewise order of their names. It follows symbolic links; a broken
// one in a folder is listed, so that reading it fails as for any other file.
//
// A file's name is its base name, or its path inside the folder that was given.
// If two names would be the same, all names start from the deepest folder that
// holds every input instead.
func Files(inputs []string, opts Options) (*Listing, error) {
	w := walker{keep: opts.Keep}
	if info, err := os.Stat(opts.Exclude); err == nil {
		w.closed = append(w.closed, info)
	}
	for _, input := range inputs {
		if input == "-" {
			w.Files = append(w.Files, Entry{Path: input, Name: "stdin", Stream: true})
			continue
		}
		info, err := os.Stat(input)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			w.Files = append(w.Files, Entry{Path: input, Name: filepath.Base(input), Size: info.Size(), Stream: !info.Mode().IsRegular()})
			continue
		}
		first := len(w.Files)
		if err := w.folder(input, "", info); err != nil {
			return nil, err
		}
		slices.SortFunc(w.Files[first:], ByName)
	}
	if len(inputs) > 1 && repeated(w.Files) != nil {
		if err := lengthenNames(w.Files); err != nil {
			return nil, err
		}
	}
	return &w.Listing, nil
}

// Notices returns a line for the litter and one for the other files left out,
// if there are any. kept describes what Options.Keep takes, as in "images".
func (l *Listing) Notices(kept string) []string {
	var lines []string
	if len(l.Litter) > 0 {
		lines = append(lines, "skipped system litter: "+summary(l.Litter))
	}
	if len(l.Others) > 0 {
		lines = append(lines, "skipped files that are not "+kept+": "+summary(l.Others))
	}
	return lines
}

func summary(paths []string) string {
	if len(paths) == 1 {
		return paths[0]
	}
	return fmt.Sprintf("%s and %d more", paths[0], len(paths)-1)
}

// IsLitter reports whether a file or folder with this base name is one that
// operating systems and tools leave beside people's data.
func IsLitter(name string) bool {
	switch strings.ToLower(name) {
	case ".ds_store", "__macosx", ".appledouble", ".localized", "icon\r", ".spotlight-v100", ".fseventsd", ".trashes",
		"thumbs.db", "ehthumbs.db", "desktop.ini", "$recycle.bin", "system volume information",
		".directory", "lost+found", "@eadir", ".git", ".hg", ".svn", ".ipynb_checkpoints":
		return true
	}
	return strings.HasPrefix(name, "._") || strings.HasPrefix(name, ".Trash-") || strings.HasPrefix(name, ".~lock.") ||
		strings.HasSuffix(name, ":Zone.Identifier")
}

type walker struct {
	Listing
	keep   func(string) bool
	closed []fs.FileInfo // folders not to enter: the excluded one, and those above, which a link may lead back to
}

func (w *walker) folder(dir, prefix string, self fs.FileInfo) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	w.closed = append(w.closed, self)
	defer func() { w.closed = w.closed[:len(w.closed)-1] }()

	for _, entry := range entries {
		file := Entry{Path: filepath.Join(dir, entry.Name()), Name: path.Join(prefix, entry.Name())}
		info, err := os.Stat(file.Path)
		switch {
		case IsLitter(entry.Name()), err == nil && !info.IsDir() && !info.Mode().IsRegular():
			w.Litter = append(w.Litter, file.Path)
		case err == nil && info.IsDir():
			if slices.ContainsFunc(w.closed, func(c fs.FileInfo) bool { return os.SameFile(c, info) }) {
				continue
			}
			if err := w.folder(file.Path, file.Name, info); err != nil {
				return err
			}
		case w.keep != nil && !w.keep(entry.Name()):
			w.Others = append(w.Others, file.Path)
		default:
			if err == nil {
				file.Size = info.Size()
			}
			w.Files = append(w.Files, file)
		}
	}
	return nil
}

// repeated returns a file whose name an earlier one has, or nil.
func repeated(files []Entry) *Entry {
	seen := make(map[string]bool, len(files))
	for i, f := range files {
		if seen[f.Name] {
			return &files[i]
		}
		seen[f.Name] = true
	}
	return nil
}

// lengthenNames names each file from the deepest folder that holds them all.
func lengthenNames(files []Entry) error {
	var shared string // ends in a slash, or is empty
	for i := range files {
		abs, err := filepath.Abs(files[i].Path)
		if err != nil {
			return err
		}
		files[i].Name = filepath.ToSlash(abs)
		if i == 0 {
			shared, _ = path.Split(files[i].Name)
		}
		for !strings.HasPrefix(files[i].Name, shared) {
			shared, _ = path.Split(shared[:len(shared)-1])
		}
	}
	for i := range files {
		files[i].Name = files[i].Name[len(shared):]
	}
	if f := repeated(files); f != nil {
		return fmt.Errorf("%s is among the inputs twice; name it once", f.Path)
	}
	return nil
}
