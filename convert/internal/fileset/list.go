package fileset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/humanize/filekind"
	"github.com/sheaf/sheaf/internal/shard/catalog"
	"github.com/sheaf/sheaf/storage"
)

// Filter chooses among the files in folders. A file that the user named is
// always taken. The zero value takes all.
type Filter struct {
	What string // names the files taken, as in "images"; the default is "files"
	// Wanted explains a file of another kind when a folder holds nothing to take.
	Wanted Wanted
	// Name says whether to take the file with this base name.
	Name func(name string) bool
	// Fallback, if set, replaces Name when that takes no file of any folder.
	Fallback func(name string) bool
	// Content may look into a file. It is asked once the files have their
	// names, so one that it refuses can still make the others' names longer.
	Content func(f File) bool
}

// HasExtension returns a test for names that end in one of the lower-case extensions, in any letter case.
func HasExtension(extensions ...string) func(name string) bool {
	return func(name string) bool {
		name = strings.ToLower(name)
		return slices.ContainsFunc(extensions, func(ext string) bool { return strings.HasSuffix(name, ext) })
	}
}

// ByName orders files bytewise by name.
func ByName(a, b File) int { return strings.Compare(a.Name, b.Name) }

// ErrNone starts the error for inputs that hold no file to take.
var ErrNone = errors.New("found no")

// List returns the inputs in the order given, with each folder replaced by its
// files at any depth, in bytewise order of their names. It leaves out the
// dataset being written, and tells the user what else it left out. It follows
// symbolic links. An input may also be a URL, a pipe, or "-" for standard input.
//
// A file's name is its base name, or its path inside the folder that was given,
// or "stdin". If two names would be the same, all names start from the deepest
// folder that holds every input instead.
func List(req convert.Request, inputs []string, filter Filter) ([]File, error) {
	w := walker{keep: filter.Name}
	if info, err := os.Stat(req.Location); err == nil {
		w.closed = append(w.closed, info)
	}
	for _, input := range inputs {
		walk := w.input
		if isURL(input) {
			walk = func(url string) error { return w.remote(req, url) }
		}
		if err := walk(input); err != nil {
			return nil, err
		}
	}
	if filter.Fallback != nil && !slices.ContainsFunc(w.files, func(f File) bool { return !f.named }) {
		filter.Name, filter.Fallback = filter.Fallback, nil
		return List(req, inputs, filter)
	}
	if len(inputs) > 1 && repeated(w.files) != nil {
		if err := lengthenNames(w.files); err != nil {
			return nil, err
		}
	}
	files := w.files[:0]
	for _, found := range w.files {
		f, err := describe(req, found)
		if err != nil {
			return nil, err
		}
		if found.named || filter.Content == nil || filter.Content(f) {
			files = append(files, f)
		} else {
			w.others = append(w.others, f.Path)
		}
	}
	what := cmp.Or(filter.What, "files")
	noticeSkipped(req, "system litter", w.litter)
	noticeSkipped(req, "files that are not "+what, w.others)
	if len(files) == 0 && len(w.others) > 0 {
		if err := filter.Wanted.Mismatch(Stat(w.others[0], "").Head(filekind.HeadBytes)); err != nil {
			req.Notice(w.others[0] + ": " + err.Error())
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%w %s in %s", ErrNone, what, strings.Join(inputs, ", "))
	}
	return files, nil
}

// describe completes a file that has only its path and name. A pipe is first copied to disk.
func describe(req convert.Request, f File) (File, error) {
	if !f.named && !isURL(f.Path) {
		return Stat(f.Path, f.Name), nil
	}
	local, err := req.Local(f.Path)
	if err != nil {
		return f, err
	}
	described := Stat(local, f.Name)
	if isURL(f.Path) {
		described.Shown = humanize.Location(f.Path)
	} else if local != f.Path {
		described.Shown = f.Name
	}
	return described, nil
}

func noticeSkipped(req convert.Request, what string, paths []string) {
	if len(paths) == 1 {
		req.Notice(fmt.Sprintf("skipped %s: %s", what, paths[0]))
	} else if len(paths) > 1 {
		req.Notice(fmt.Sprintf("skipped %s: %s and %d more", what, paths[0], len(paths)-1))
	}
}

// isLitter reports whether a file or folder at this path inside an input is one
// that operating systems and tools leave beside people's data.
func isLitter(inside string) bool {
	folder, name := path.Split(inside)
	if name == "huggingface" && path.Base(folder) == ".cache" {
		return true // the records of a download from the Hugging Face Hub
	}
	switch strings.ToLower(name) {
	case ".ds_store", "__macosx", ".appledouble", ".localized", "icon\r", ".spotlight-v100", ".fseventsd", ".trashes",
		"thumbs.db", "ehthumbs.db", "desktop.ini", "$recycle.bin", "system volume information",
		".directory", "lost+found", "@eadir", ".git", ".hg", ".svn", ".ipynb_checkpoints", ".huggingface":
		return true
	}
	return strings.HasPrefix(name, "._") || strings.HasPrefix(name, ".Trash-") || strings.HasPrefix(name, ".~lock.") ||
		strings.HasSuffix(name, ":Zone.Identifier")
}

// walker finds the paths and names of files.
type walker struct {
	keep   func(name string) bool
	closed []fs.FileInfo // folders not to enter: the dataset's, and those above, which a link may lead back to

	files  []File
	litter []string // paths of litter, and of what is neither a file nor a folder
	others []string // paths that the filter refused
}

func (w *walker) input(input string) error {
	if input == "-" {
		w.files = append(w.files, File{Path: input, Name: "stdin", named: true})
		return nil
	}
	info, err := os.Stat(input)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		w.files = append(w.files, File{Path: input, Name: filepath.Base(input), named: true})
		return nil
	}
	first := len(w.files)
	err = w.folder(input, "", info)
	slices.SortFunc(w.files[first:], ByName)
	return err
}

func isURL(input string) bool { return strings.Contains(input, "://") }

// remote adds the file at a URL or, if there is none, those below it.
func (w *walker) remote(req convert.Request, url string) error {
	_, name := catalog.SplitURL(url)
	missing := fmt.Errorf("%s: %w", humanize.Location(url), fs.ErrNotExist)
	if name != "" && strings.Count(url, "/") > 2 {
		if _, missing = req.Local(url); missing == nil {
			w.files = append(w.files, File{Path: url, Name: name, named: true})
		}
		if !errors.Is(missing, fs.ErrNotExist) {
			return missing
		}
	}
	store, err := storage.Open(context.Background(), url)
	if err != nil {
		return err
	}
	entries, err := store.List(context.Background(), ".")
	if errors.Is(err, errors.ErrUnsupported) || err == nil && len(entries) == 0 {
		return missing
	}
	for _, entry := range entries {
		switch file := (File{Path: strings.TrimSuffix(url, "/") + "/" + entry.Name, Name: entry.Name}); {
		case isLitter(file.Name):
			w.litter = append(w.litter, file.Path)
		case w.keep != nil && !w.keep(path.Base(file.Name)):
			w.others = append(w.others, file.Path)
		default:
			w.files = append(w.files, file)
		}
	}
	return err
}

func (w *walker) folder(dir, prefix string, self fs.FileInfo) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	w.closed = append(w.closed, self)
	defer func() { w.closed = w.closed[:len(w.closed)-1] }()

	for _, entry := range entries {
		file := File{Path: filepath.Join(dir, entry.Name()), Name: path.Join(prefix, entry.Name())}
		info, err := os.Stat(file.Path)
		switch {
		case isLitter(file.Name), err == nil && !info.IsDir() && !info.Mode().IsRegular():
			w.litter = append(w.litter, file.Path)
		case err == nil && info.IsDir():
			if slices.ContainsFunc(w.closed, func(c fs.FileInfo) bool { return os.SameFile(c, info) }) {
				continue
			}
			if err := w.folder(file.Path, file.Name, info); err != nil {
				return err
			}
		case w.keep != nil && !w.keep(entry.Name()):
			w.others = append(w.others, file.Path)
		default: // A broken link is listed too, and is rejected like any file that cannot be read.
			w.files = append(w.files, file)
		}
	}
	return nil
}

// repeated returns a file whose name an earlier one has, or nil.
func repeated(files []File) *File {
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
func lengthenNames(files []File) error {
	var shared string // ends in a slash, or is empty
	for i := range files {
		abs, err := filepath.Abs(humanize.Location(files[i].Path))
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
