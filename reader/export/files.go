package export

import (
	"context"
	"path"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/exportdir"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/reader"
)

// Files writes the files of a dataset that convert/files made into the folder
// dir, byte for byte. If they came from a sample list, it also writes that, as
// samples.csv.
//
// It overwrites nothing and writes nothing outside dir: like tar, it takes a
// drive, a leading slash and leading ".." off a name.
func Files(ctx context.Context, ds *reader.Dataset, dir string) error {
	files, err := kinds.Select(ds, kinds.Files, kinds.FilesSchema)
	if err != nil {
		return err
	}
	out, err := exportdir.Open(dir)
	if err != nil {
		return err
	}
	defer out.Close()

	pathColumn, listed := ds.Manifest().Options[kinds.PathColumnOption]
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
	return writeList(ctx, ds, pathColumn, kinds.FilesReserved, out)
}

// confined returns name as a path inside any folder.
func confined(name string) string {
	if len(name) > 2 && name[1] == ':' && (name[2] == '/' || name[2] == '\\') {
		name = strings.ReplaceAll(name[2:], `\`, "/")
	}
	return path.Clean("/" + name)[1:]
}

func writeList(
	ctx context.Context, ds *reader.Dataset, pathColumn string, own kinds.Reserved, out *exportdir.Dir,
) error {
	columns, schema := []string{"name"}, format.Schema{{Name: pathColumn, Type: format.String}}
	for _, field := range ds.Manifest().Schema {
		if own.Has(field.Name) {
			continue
		}
		columns = append(columns, field.Name)
		schema = append(schema, format.Field{Name: own.Given(field.Name), Type: field.Type})
	}
	ds, err := ds.Select(columns...)
	if err != nil {
		return err
	}
	return writeTable(ctx, ds, out, kinds.ListName, schema, func(list, rows *format.Batch) error {
		for i := range rows.Len() {
			list.Columns[0].AppendText(confined(rows.Columns[0].Text(i)))
		}
		for c := 1; c < len(schema); c++ {
			list.Columns[c].AppendRange(&rows.Columns[c], 0, rows.Len())
		}
		return nil
	})
}
