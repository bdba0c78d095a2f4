package export

import (
	"context"
	"fmt"

	"github.com/sheaf/sheaf/internal/exportdir"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/reader"
)

// Raw writes the files of a dataset that convert/raw made into the folder dir,
// byte for byte. It overwrites nothing and writes nothing outside dir.
func Raw(ctx context.Context, ds *reader.Dataset, dir string) error {
	ds, err := kinds.Select(ds, kinds.Raw, kinds.RawSchema)
	if err != nil {
		return err
	}
	out, err := exportdir.Open(dir)
	if err != nil {
		return err
	}
	w := joiner{dir: out}
	defer w.close()
	for rows, err := range ds.Scan(ctx) {
		if err != nil {
			return err
		}
		for i := range rows.Len() {
			if err := w.add(rows.Columns[0].Bytes(i), rows.Columns[1].Int(i), rows.Columns[2].Bytes(i)); err != nil {
				return err
			}
		}
	}
	return w.finish()
}

// joiner puts chunks together into files.
type joiner struct {
	dir  *exportdir.Dir
	file *exportdir.File
	name string
	size int64
}

func (j *joiner) add(name []byte, offset int64, data []byte) (err error) {
	if offset == 0 {
		if err := j.finish(); err != nil {
			return err
		}
		j.name, j.size = string(name), 0
		if j.file, err = j.dir.Create(j.name); err != nil {
			return err
		}
	}
	if string(name) != j.name || offset != j.size {
		return fmt.Errorf("%q at offset %d: %w", name, offset, kinds.ErrChunkOrder)
	}
	j.size += int64(len(data))
	_, err = j.file.Write(data)
	return err
}

func (j *joiner) finish() error {
	if j.file == nil {
		return nil
	}
	return j.file.Commit()
}

func (j *joiner) close() {
	if j.file != nil {
		j.file.Abort()
	}
	j.dir.Close()
}
