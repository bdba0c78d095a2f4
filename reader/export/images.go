package export

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/npy"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/exportdir"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/internal/imagerow"
)

// ImagesOptions configures [Images]. The zero value works.
type ImagesOptions struct {
	// Centerbias writes each image's map whatever its source. By default maps are
	// written only if they came from a folder.
	Centerbias bool
}

// What Images writes beside the images.
const (
	fixationsFile = "fixations.csv"
	mapsFolder    = "centerbias"
)

// mapCacheSize bounds the maps that Images keeps for later images.
const mapCacheSize = 64 << 20

// Images writes a dataset that convert/images made into the folder dir, as the
// files that it could be converted from: the images under their names, byte for
// byte, fixations.csv, samples.csv if a list named them, and centerbias/STEM.npy
// in float32. It overwrites nothing and writes nothing outside dir.
func Images(ctx context.Context, ds *reader.Dataset, dir string, opts ImagesOptions) error {
	columns := format.Schema{imageset.Name, imageset.Image, imageset.Height, imageset.Width}
	if opts.Centerbias && !imageset.Stores(ds.Manifest(), imageset.Centerbias) {
		return option.Errorf("%s has no centerbias to export; leave out {Centerbias}", ds.Location())
	}
	withMaps := opts.Centerbias || ds.Manifest().Options[imageset.OptionCenterbias] == imageset.FromFolder
	if withMaps {
		columns = append(columns, imageset.Centerbias)
	}
	if err := imagerow.Require(ds, columns...); err != nil {
		return err
	}
	files, err := ds.Select(columns.Names()...)
	if err != nil {
		return err
	}
	e := &imageWriter{ds: files, stems: map[string]bool{}}
	if withMaps {
		if e.maps, err = imagerow.OpenMaps(ctx, ds, cache.NewBudget(mapCacheSize)); err != nil {
			return err
		}
	}
	if e.out, err = exportdir.Open(dir); err != nil {
		return err
	}
	defer e.out.Close()
	m := ds.Manifest()
	pathColumn, hasFixations := m.Options[kinds.PathColumnOption], imageset.Stores(m, imageset.Scanpaths)
	if pathColumn != "" {
		e.written = map[string]bool{}
	}
	if err = e.writeImages(ctx); err == nil && pathColumn != "" {
		own := imageset.Reserved(hasFixations)
		own.Names = append(own.Names, imageset.Attributes(m).Names()...)
		err = writeList(ctx, ds, pathColumn, own, e.out)
	}
	if err != nil || !hasFixations {
		return err
	}
	return e.writeFixations(ctx)
}

type imageWriter struct {
	ds      *reader.Dataset
	out     *exportdir.Dir
	maps    *imagerow.Maps // nil if they are not written
	stems   map[string]bool
	written map[string]bool // the names, if they are from a list, which may repeat them
	npy     []byte
}

func (e *imageWriter) writeImages(ctx context.Context) error {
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
			r, err := imagerow.ReadRecord(b, i, 0, false)
			if err == nil {
				err = e.writeImage(ctx, r)
			}
			if err != nil {
				return imagerow.RowError(e.ds, row, r.Name, err)
			}
			row++
		}
	}
	return nil
}

// findSharedStems notes for each stem whether several images have it, as a.jpg and a.png do.
func (e *imageWriter) findSharedStems(ctx context.Context) error {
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

func (e *imageWriter) writeImage(ctx context.Context, r *imagerow.Record) error {
	if e.written != nil {
		if r.Name = confined(r.Name); e.written[r.Name] {
			return nil
		}
		e.written[r.Name] = true
	}
	if err := e.out.WriteFile(r.Name, r.File); err != nil || e.maps == nil {
		return err
	}
	values, err := e.maps.Of(ctx, r)
	if err != nil {
		return err
	}
	stem := imageset.Stem(r.Name)
	if e.stems[stem] {
		stem = r.Name
	}
	e.npy = npy.Append(e.npy[:0], values, r.Height, r.Width)
	return e.out.WriteFile(path.Join(mapsFolder, stem+".npy"), e.npy)
}

func (e *imageWriter) writeFixations(ctx context.Context) error {
	columns, header := format.Schema{imageset.Name}, format.Schema{{Name: "image", Type: format.String}}
	first := format.Schema{imageset.Subject, imageset.Index, imageset.X, imageset.Y, imageset.HistoryOnly}
	for _, f := range slices.Concat(first, imageset.Attributes(e.ds.Manifest())) {
		if imageset.Stores(e.ds.Manifest(), f) && !slices.Contains(columns, f) {
			columns, header = append(columns, f), append(header, format.Field{Name: f.Name, Type: f.Type.Elem()})
		}
	}
	if err := imagerow.Require(e.ds, imageset.X, imageset.Y); err != nil {
		return err
	}
	lists, err := e.ds.Select(columns.Names()...)
	if err != nil {
		return err
	}
	return writeTable(ctx, lists, e.out, fixationsFile, header, func(rows, images *format.Batch) error {
		if !flatten(rows, images) {
			err := imagerow.Mismatch("an image's lists of fixations differ in length")
			return fmt.Errorf("%s: %w", e.ds.Location(), err)
		}
		return nil
	})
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
