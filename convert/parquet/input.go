package parquet

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard/catalog"
	"github.com/sheaf/sheaf/internal/shard/foreign"
	"github.com/sheaf/sheaf/storage"
)

// input is a file or folder that the caller named.
type input struct{ *catalog.Catalog }

func findInput(ctx context.Context, req convert.Request, path, subset string) (input, error) {
	if strings.Contains(path, "://") {
		return input{}, errors.New("the inputs of a conversion must be local; copy it first, or read it where it is")
	}
	local := path
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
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
	for _, text := range found.Notices {
		where := path
		if found.IsFile { // A pattern may name many files of one table.
			where = filepath.Dir(path)
		}
		req.Notice(where + ": " + text)
	}
	in := input{found}
	for _, e := range in.Files {
		if e.Label = localPath(e); in.IsFile {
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
		e.Label = localPath(e)
		files = append(files, e)
	}
	return files
}

func localPath(e *foreign.Entry) string {
	return filepath.Join(string(e.Store.(storage.Dir)), filepath.FromSlash(e.Name))
}
