package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/humanize/filekind"
	"github.com/sheaf/sheaf/internal/shard/arrowmeta"
	"github.com/sheaf/sheaf/internal/shard/checksum"
	"github.com/sheaf/sheaf/internal/shard/foreign"
	"github.com/sheaf/sheaf/storage"
)

// ErrNoFiles is the error for a folder that holds no data.
var ErrNoFiles = fmt.Errorf("%w: it has no %s and no Parquet or Arrow files", format.ErrNotDataset, format.ManifestName)

// folder is the state of one [Catalog.List]. Its steps narrow files down to the
// dataset, as the tool that wrote the folder would.
type folder struct {
	*Catalog
	listing []storage.Entry // all that is there, in name order
	files   []string        // the names of the data files, in the order of their rows
}

// List sets c.Files to the data files that are in the folder now, whatever its
// manifest says. If the folder has splits, subset chooses among them.
func (c *Catalog) List(ctx context.Context, subset string) error {
	listing, err := c.Store.List(ctx, ".")
	if errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("%w: it has no %s and cannot be listed; "+
			"name one file, or run sheaf index where the files are", format.ErrNotDataset, format.ManifestName)
	} else if err != nil {
		return err
	}
	if dir, local := c.Store.(storage.Dir); local && len(listing) == 0 {
		if _, err := os.Stat(string(dir)); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%w: there is no such folder or file; check the path, or make it with sheaf convert",
				format.ErrNotDataset)
		}
	}
	f := &folder{Catalog: c, listing: listing}
	for _, step := range []func(context.Context) error{
		f.followLinks, f.refuseTables, f.findData, f.keepCommitted, f.keepSaved,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if len(f.files) == 0 {
		return f.explainNoFiles(ctx)
	}
	if err := f.chooseSubset(ctx, subset); err != nil {
		return err
	}
	c.Files = nil
	for _, name := range f.files {
		file, _ := f.find(name)
		c.Files = append(c.Files, foreign.NewEntry(c.Store, file))
	}
	return nil
}

// find looks for a name in the listing.
func (f *folder) find(name string) (storage.Entry, bool) {
	i, ok := slices.BinarySearchFunc(f.listing, storage.Entry{Name: name}, byName)
	if !ok {
		return storage.Entry{}, false
	}
	return f.listing[i], true
}

func byName(a, b storage.Entry) int { return strings.Compare(a.Name, b.Name) }

// followLinks replaces each link to a folder with the files in it, which a local
// store does not list. A file that several links lead to is listed once.
func (f *folder) followLinks(ctx context.Context) error {
	dir, local := f.Store.(storage.Dir)
	if !local {
		return nil
	}
	root := realPath(string(dir))
	seen := map[string]bool{}
	for _, e := range f.listing {
		seen[filepath.Join(root, e.Name)] = !IsHidden(e.Name)
	}
	queue := f.listing
	for f.listing = nil; len(queue) > 0; queue = queue[1:] {
		link := queue[0].Name
		if info, err := os.Stat(filepath.Join(root, link)); err != nil || !info.IsDir() || IsHidden(link) {
			f.listing = append(f.listing, queue[0])
			continue
		}
		target := realPath(filepath.Join(root, link))
		if up, err := filepath.Rel(target, root); err == nil && up != "." && filepath.IsLocal(up) {
			return unsupported("%s is a link to a folder that holds this one; remove the link", link)
		}
		if err := f.refuseEnclosingTable(ctx, target); err != nil {
			return fmt.Errorf("the link %s: %w", link, err)
		}
		inside, err := dir.List(ctx, link)
		if err != nil {
			return err
		}
		for _, e := range inside {
			if file := filepath.Join(target, strings.TrimPrefix(e.Name, link)); !seen[file] {
				seen[file], queue = true, append(queue, e)
			}
		}
	}
	slices.SortFunc(f.listing, byName)
	return nil
}

// realPath returns a local path as an absolute one without links, as far as it can.
func realPath(local string) string {
	if absolute, err := filepath.Abs(local); err == nil {
		local = absolute
	}
	if resolved, err := filepath.EvalSymlinks(local); err == nil {
		return resolved
	}
	return local
}

// findData picks the files that have a known extension, or have none and begin as such files do.
func (f *folder) findData(ctx context.Context) error {
	for _, file := range f.listing {
		name, isData := file.Name, hasExtension(file.Name)
		switch {
		case strings.HasPrefix(name, "_staging/") && name != "_staging/lock":
			return fmt.Errorf("%w: a conversion into it has not finished; "+
				"run it again, or sheaf commit if it was made in parts", format.ErrNotDataset)
		case path.Base(name) == format.ManifestName && name != format.ManifestName && !IsHidden(path.Dir(name)):
			return fmt.Errorf("%w: but its folder %s is one; name that instead", format.ErrNotDataset, path.Dir(name))
		case strings.HasPrefix(name, checksum.Folder+"/"):
			f.lostManifest = true
		case strings.HasPrefix(name, ".cache/huggingface/") && path.Ext(name) == ".incomplete":
			f.notice("the download from Hugging Face has not finished, so files may be missing; run it again")
		case IsHidden(name):
		case path.Ext(name) == "" && file.Size > 0:
			head, err := ReadHead(ctx, f.Store, file.Name)
			if err != nil {
				return err
			}
			if filekind.Of(head) == filekind.LFSPointer {
				f.notice(fmt.Sprintf("%s is a Git LFS pointer and is left out; if it is data, run git lfs pull", name))
			}
			isData = strings.HasPrefix(string(head), arrowmeta.Magic) ||
				strings.HasPrefix(string(head), foreign.ParquetMagic)
		}
		if isData && !IsHidden(name) {
			if !utf8.ValidString(name) {
				return unsupported("the name %q is not UTF-8; rename the file", name)
			}
			f.files = append(f.files, name)
		}
	}
	return nil
}

// explainNoFiles returns [ErrNoFiles], with what the folder holds instead if that is a known kind of file.
func (f *folder) explainNoFiles(ctx context.Context) error {
	const mostLooks = 8
	others := slices.DeleteFunc(slices.Clone(f.listing), func(e storage.Entry) bool {
		return IsHidden(e.Name) || path.Ext(e.Name) == ".json" || path.Ext(e.Name) == ".md" || hasExtension(e.Name)
	})
	for _, file := range others[:min(len(others), mostLooks)] {
		head, _ := ReadHead(ctx, f.Store, file.Name) // What cannot be read gives no hint.
		if kind := filekind.Of(head); kind != nil {
			return fmt.Errorf("%w; %s is %s: %s", ErrNoFiles, file.Name, kind.Name, kind.Advice)
		}
	}
	return fmt.Errorf("%w; make one with sheaf convert", ErrNoFiles)
}

// drop leaves out the files for which isOut is true, with a notice that gives the reason.
func (f *folder) drop(reason string, isOut func(name string) bool) {
	var out []string
	f.files = slices.DeleteFunc(f.files, func(name string) bool {
		if isOut(name) {
			out = append(out, name)
		}
		return isOut(name)
	})
	if len(out) > 0 {
		f.notice(fmt.Sprintf("left out %s that %s: %s", humanize.Count(len(out), "file"), reason, some(out, 3)))
	}
}

// some lists up to n names.
func some(names []string, n int) string {
	if len(names) > n {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:n], ", "), len(names)-n)
	}
	return strings.Join(names, ", ")
}

// hasExtension reports whether a name ends as those of Parquet and Arrow files do.
func hasExtension(name string) bool {
	extensions := []string{".parquet", ".parq", ".pqt", ".pq", ".arrow", ".arrows", ".feather", ".ipc"}
	name = strings.ToLower(name)
	// Some name the codec within the file last, as in df.parquet.gzip.
	codecs := []string{".gzip", ".gz", ".snappy", ".zstd", ".zst", ".brotli", ".br", ".lz4"}
	if codec := path.Ext(name); slices.Contains(codecs, codec) {
		name = strings.TrimSuffix(name, codec)
	}
	return slices.Contains(extensions, path.Ext(name))
}

// IsHidden reports whether Spark would ignore a file, because of its name or a folder's.
func IsHidden(name string) bool {
	return name != "." && slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return strings.HasPrefix(part, ".") || strings.HasPrefix(part, "_") && !strings.Contains(part, "=")
	})
}

// ReadHead returns the first bytes of a file, enough to tell its kind.
func ReadHead(ctx context.Context, store storage.Store, name string) ([]byte, error) {
	f, err := store.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	head := make([]byte, min(f.Size(), filekind.HeadBytes))
	return head, f.ReadAt(ctx, head, 0)
}

func unsupported(why string, args ...any) error {
	return fmt.Errorf("%w: %s", format.ErrUnsupported, fmt.Sprintf(why, args...))
}
