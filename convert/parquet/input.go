package parquet

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard/foreign"
	"github.com/sheaf/sheaf/storage"
)

// input is a file or folder that the caller named.
type input struct {
	folder   storage.Dir
	manifest *format.Manifest // if it has one
	files    []*foreign.Entry
}

func findInput(ctx context.Context, req convert.Request, path string) (*input, error) {
	if strings.Contains(path, "://") {
		return nil, errors.New("the inputs of a conversion must be local; copy it first, or read it where it is")
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return findFile(req, path)
	}
	in := &input{folder: storage.Dir(path)}
	data, err := os.ReadFile(filepath.Join(path, format.ManifestName))
	if err == nil {
		if in.manifest, err = format.DecodeManifest(data); err != nil {
			return nil, err
		}
		in.files = in.entries(in.manifest.Table)
		return in, nil
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listing, err := in.folder.List(ctx, ".")
	if err != nil {
		return nil, err
	}
	if in.files, err = foreign.Find(ctx, in.folder, listing); err != nil {
		return nil, err
	}
	if len(in.files) == 0 {
		return nil, errors.New("the folder has no Parquet or Arrow files")
	}
	for _, e := range in.files {
		e.Label = localPath(e)
	}
	return in, nil
}

func findFile(req convert.Request, path string) (*input, error) {
	local, err := req.Local(path)
	if err != nil {
		return nil, fileset.WithoutPath(err)
	}
	info, err := os.Stat(local)
	if err != nil {
		return nil, fileset.WithoutPath(err)
	}
	e := foreign.NewEntry(storage.Dir(filepath.Dir(local)), storage.Entry{Name: filepath.Base(local), Size: info.Size()})
	e.Label = path
	return &input{files: []*foreign.Entry{e}}, nil
}

// entries returns the files of a table in the input's manifest.
func (in *input) entries(t format.Table) (files []*foreign.Entry) {
	for _, shard := range t.Shards {
		e := &foreign.Entry{Store: in.folder, Shard: shard}
		e.Label = localPath(e)
		files = append(files, e)
	}
	return files
}

func localPath(e *foreign.Entry) string {
	return filepath.Join(string(e.Store.(storage.Dir)), filepath.FromSlash(e.Name))
}
