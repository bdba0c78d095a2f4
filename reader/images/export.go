package images

import (
	"context"
	"fmt"
	"path"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/npy"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/emit"
	"github.com/sheaf/sheaf/internal/exportdir"
	"github.com/sheaf/sheaf/internal/imageset"
	"github.com/sheaf/sheaf/reader"
)

// ExportOptions configures [Export].
type ExportOptions struct {
	// Centerbias writes each image's map whatever its source. By default maps are
	// written only if they came from a folder.
	Centerbias bool
}

// What Export writes beside the images.
const (
	fixationsFile = "fixations.csv"
	mapsFolder    = "centerbias"
)

// exportCacheSize bounds the maps that Export keeps for later images.
const exportCacheSize = 64 << 20

// Export writes a dataset back to the files that it could be converted from: the
// images under their names, byte for byte, fixations.csv, and centerbias/STEM.npy
// in float32. It replaces no file and writes nothing outside dir.
func Export(ctx context.Context, ds *reader.Dataset, dir string, opts ExportOptions) error {
	columns := format.Schema{imageset.Name, imageset.Image, imageset.Height, imageset.Width}
	if opts.Centerbias && !stores(ds, imageset.Centerbias) {
		return fmt.Errorf("%s has no centerbias to export; leave out --centerbias", ds.Location())
	}
	withMaps := opts.Centerbias || ds.Manifest().Options[imageset.OptionCenterbias] == imageset.FromFolder
	if withMaps {
		columns = append(columns, imageset.Centerbias)
	}
	if err := require(ds, columns...); err != nil {
		return err
	}
	files, err := ds.Select(columns.Names()...)
	if err != nil {
		return err
	}
	e := &exporter{ds: files, stems: map[string]bool{}}
	if withMaps {
		if e.maps, err = openMaps(ctx, ds, cache.NewBudget(exportCacheSize)); err != nil {
			return err
		}
	}
	if e.out, err = exportdir.Open(dir); err != nil {
		return err
	}
	defer e.out.Close()
	if err := e.writeImages(ctx); err != nil || !stores(ds, imageset.Scanpaths) {
		return err
	}
	return e.writeFixations(ctx)
}

type exporter struct {
	ds    *reader.Dataset
	out   *exportdir.Dir
	maps  *mapTable // nil if they are not written
	stems map[string]bool
	npy   []byte
}

func (e *exporter) writeImages(ctx context.Context) error {
	if e.maps != nil {
		if err := e.findSharedStems(ctx); err != nil {
			return err
		}
	}
	var row int64
	for b, err := range e.ds.Scan(ctx) {
		if err != nil {
			return err
		}
		for i := range b.Len() {
			r, err := readRecord(b, i)
			if err == nil {
				err = e.writeImage(ctx, r)
			}
			if err != nil {
				return rowError(e.ds, row, r.name, err)
			}
			row++
		}
	}
	return nil
}

// findSharedStems notes for each stem whether several images have it, as a.jpg and a.png do.
func (e *exporter) findSharedStems(ctx context.Context) error {
	names, err := e.ds.Select(imageset.Name.Name)
	if err != nil {
		return err
	}
	for b, err := range names.Scan(ctx) {
		if err != nil {
			return err
		}
		for i := range b.Len() {
			stem := imageset.Stem(b.Columns[0].Text(i))
			_, seen := e.stems[stem]
			e.stems[stem] = seen
		}
	}
	return nil
}

func (e *exporter) writeImage(ctx context.Context, r *record) error {
	if err := e.out.WriteFile(r.name, r.file); err != nil || e.maps == nil {
		return err
	}
	values, err := e.maps.of(ctx, r)
	if err != nil {
		return err
	}
	stem := imageset.Stem(r.name)
	if e.stems[stem] {
		stem = r.name
	}
	e.npy = npy.Append(e.npy[:0], values, r.height, r.width)
	return e.out.WriteFile(path.Join(mapsFolder, stem+".npy"), e.npy)
}

func (e *exporter) writeFixations(ctx context.Context) error {
	columns, header := format.Schema{imageset.Name}, format.Schema{{Name: "image", Type: format.String}}
	for _, f := range []format.Field{imageset.Subject, imageset.Index, imageset.X, imageset.Y} {
		if stores(e.ds, f) {
			columns, header = append(columns, f), append(header, format.Field{Name: f.Name, Type: f.Type.Elem()})
		}
	}
	if err := require(e.ds, imageset.X, imageset.Y); err != nil {
		return err
	}
	lists, err := e.ds.Select(columns.Names()...)
	if err != nil {
		return err
	}
	file, err := e.out.Create(fixationsFile)
	if err != nil {
		return err
	}
	defer file.Abort()
	w, err := emit.NewWriter(file, header, emit.Options{Format: emit.CSV})
	if err != nil {
		return err
	}
	var rows format.Batch
	for b, err := range lists.Scan(ctx) {
		if err != nil {
			return err
		}
		if rows.Reset(header); !flatten(&rows, b) {
			return fmt.Errorf("%s: %w", e.ds.Location(), mismatch("an image's lists of fixations differ in length"))
		}
		if err := w.Write(&rows); err != nil {
			return err
		}
	}
	if err := w.Close(); err != nil {
		return err
	}
	return file.Commit()
}

// flatten adds a row for each fixation of images, which has a name and then
// lists. It reports whether the lists of each image are equally long.
func flatten(rows, images *format.Batch) bool {
	for i := range images.Len() {
		from, to := images.Columns[1].Offsets[i], images.Columns[1].Offsets[i+1]
		for range to - from {
			rows.Columns[0].AppendBytes(images.Columns[0].Bytes(i))
		}
		for c := 1; c < len(images.Columns); c++ {
			if images.Columns[c].Offsets[i+1] != to {
				return false
			}
			rows.Columns[c].AppendRange(images.Columns[c].Elems, from, to)
		}
	}
	return true
}
