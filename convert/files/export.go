package files

import (
	"context"
	"path"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/emit"
	"github.com/sheaf/sheaf/internal/exportdir"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/reader"
)

// ListName is the name of the sample list that [Export] writes.
const ListName = "samples.csv"

// Export writes the files of ds into the folder dir, byte for byte. If they came
// from a sample list, it also writes that, as [ListName].
//
// It overwrites nothing and writes nothing outside dir: like tar, it takes a
// drive, a leading slash and leading ".." off a name.
func Export(ctx context.Context, ds *reader.Dataset, dir string) error {
	files, err := kinds.Select(ds, kinds.Files, kinds.FilesSchema)
	if err != nil {
		return err
	}
	out, err := exportdir.Open(dir)
	if err != nil {
		return err
	}
	defer out.Close()

	pathColumn, listed := ds.Manifest().Options[pathOption]
	written := map[string]xxh3.Uint128{} // A list may name a file more than once.
	for rows, err := range files.Scan(ctx) {
		if err != nil {
			return err
		}
		for i := range rows.Len() {
			name, data := confined(rows.Columns[0].Text(i)), rows.Columns[2].Bytes(i)
			if listed {
				sum := xxh3.Hash128(data)
				if written[name] == sum {
					continue
				}
				written[name] = sum
			}
			if err := out.WriteFile(name, data); err != nil {
				return err
			}
		}
	}
	if !listed {
		return nil
	}
	return exportList(ctx, ds, pathColumn, out)
}

// confined returns name as a path inside any folder.
func confined(name string) string {
	if len(name) > 2 && name[1] == ':' && (name[2] == '/' || name[2] == '\\') {
		name = strings.ReplaceAll(name[2:], `\`, "/")
	}
	return path.Clean("/" + name)[1:]
}

func exportList(ctx context.Context, ds *reader.Dataset, pathColumn string, out *exportdir.Dir) error {
	columns, schema := []string{"name"}, format.Schema{{Name: pathColumn, Type: format.String}}
	for _, field := range ds.Manifest().Schema {
		if storedName(field.Name) != field.Name { // one of ours
			continue
		}
		columns = append(columns, field.Name)
		if name := strings.TrimPrefix(field.Name, renamed); storedName(name) == field.Name {
			field.Name = name
		}
		schema = append(schema, field)
	}
	ds, err := ds.Select(columns...)
	if err != nil {
		return err
	}
	file, err := out.Create(ListName)
	if err != nil {
		return err
	}
	defer file.Abort()
	w, err := emit.NewWriter(file, schema, emit.Options{Format: emit.CSV})
	if err != nil {
		return err
	}
	list := new(format.Batch)
	for rows, err := range ds.Scan(ctx) {
		if err != nil {
			return err
		}
		list.Reset(schema)
		for i := range rows.Len() {
			list.Columns[0].AppendText(confined(rows.Columns[0].Text(i)))
		}
		for c := 1; c < len(schema); c++ {
			list.Columns[c].AppendRange(&rows.Columns[c], 0, rows.Len())
		}
		if err := w.Write(list); err != nil {
			return err
		}
	}
	if err := w.Close(); err != nil {
		return err
	}
	return file.Commit()
}
