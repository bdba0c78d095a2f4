package parquet

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/convert/internal/inputfile"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/shard/catalog"
	"github.com/sheaf/sheaf/internal/shard/foreign"
	"github.com/sheaf/sheaf/storage"
)

// input is a file or folder that the caller named.
type input struct {
	*catalog.Catalog
	shown string
}

func findInput(ctx context.Context, req convert.Request, path, subset string) (input, error) {
	local := path
	if info, err := os.Stat(path); !strings.Contains(path, "://") && (err != nil || !info.IsDir()) {
		if local, err = req.Local(path); err == nil {
			_, err = os.Stat(local)
		}
		if err != nil {
			return input{}, fileset.WithoutPath(err)
		}
	}
	found, err := catalog.Find(ctx, local, nil, subset)
	if err != nil {
		return input{}, err
	}
	path = humanize.Location(path)
	for _, text := range found.Notices {
		where := path
		if found.IsFile { // A pattern may name many files of one table.
			where = filepath.Dir(path)
		}
		req.Notice(where + ": " + text)
	}
	in := input{found, path}
	for _, e := range in.Files {
		if e.Label = in.label(e); in.IsFile {
			e.Label = path
		}
	}
	if in.Manifest != nil {
		if catalog.IsIndex(in.Manifest) { // An append need not repeat an input's subset.
			delete(in.Manifest.Options, catalog.SubsetOption)
		}
		in.Files = in.entries(in.Manifest.Table)
	}
	return in, nil
}

// entries returns the files of a table in the input's manifest.
func (in input) entries(t format.Table) (files []*foreign.Entry) {
	for _, shard := range t.Shards {
		e := &foreign.Entry{Store: in.Store, Shard: shard}
		e.Label = in.label(e)
		files = append(files, e)
	}
	return files
}

// label returns what messages call a file in the input's folder.
func (in input) label(e *foreign.Entry) string {
	if dir, ok := e.Store.(storage.Dir); ok {
		return filepath.Join(string(dir), filepath.FromSlash(e.Name))
	}
	return strings.TrimSuffix(in.shown, "/") + "/" + e.Name
}

// identify returns a file as the input of a job. A remote one is not read for that.
func identify(ctx context.Context, e *foreign.Entry) (convert.Input, error) {
	if _, ok := e.Store.(storage.Dir); ok {
		return convert.Input{Path: input{}.label(e)}, nil
	}
	in := convert.Input{Path: e.Label, Size: e.Bytes, Stamp: e.Checksum}
	if in.Stamp != "" {
		return in, nil
	}
	f, err := e.Store.Open(ctx, e.Name)
	if err != nil {
		return in, err
	}
	in.Stamp, err = inputfile.Stamp(ctx, f)
	return in, errors.Join(err, f.Close())
}
