package images

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/npy"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/internal/option"
)

// Values of [Options.Centerbias] that are not paths.
const (
	Uniform = "uniform" // the same density everywhere
	Fit     = "fit"     // a Gaussian kernel density of all fixations, or with folds of the other folds'
	FitLOO  = "fit-loo" // the same, leaving out the image's own fixations
)

const (
	// mapCacheBytes bounds the maps that wait to be stored.
	mapCacheBytes = 64 << 20
	// densityTolerance is how far from 0 the logsumexp of a given map may be.
	// It allows for maps that were saved as float16.
	densityTolerance = 0.01
)

var mapSchema = format.Schema{imageset.MapID, imageset.Height, imageset.Width, imageset.MapValues}

// mapKey identifies a map: equal keys give equal maps.
type mapKey struct {
	shape
	image int // or noImage, if all images of the shape and the fold have the same map
	fold  int // that a fit leaves out, or noFold
}

const noImage, noFold = -1, -1

type storedMap struct {
	id     string
	values []byte
}

// centerbias makes each image's map.
type centerbias struct {
	kind    string
	inputs  []convert.Input
	own     func(image int) bool // whether the image has a map to itself; nil if none has
	fold    func(image int) int  // nil unless maps leave out a fold
	density func(context.Context, mapKey) (grid, error)

	shared byKey[mapKey, sharedMap]
	budget *cache.Budget
}

// sharedMap is the map of all images of a shape. The cache may drop its values, but the id is kept.
type sharedMap struct {
	id   atomic.Pointer[string]
	slot cache.Slot[storedMap]
}

// byKey holds a T for each key, which starts as zero.
type byKey[K comparable, T any] struct{ values sync.Map }

func (b *byKey[K, T]) at(key K) *T {
	v, _ := b.values.LoadOrStore(key, new(T))
	return v.(*T)
}

func fitted(source string) bool { return source == Fit || source == FitLOO }

func openCenterbias(ctx context.Context, c *conversion) (*centerbias, error) {
	b := &centerbias{kind: c.Centerbias, budget: cache.NewBudget(mapCacheBytes)}
	if c.Centerbias == Uniform {
		b.density = func(_ context.Context, key mapKey) (grid, error) { return newGrid(key.shape), nil }
		return b, nil
	}
	if fitted(c.Centerbias) {
		f, err := newFit(ctx, c)
		if err != nil {
			return nil, err
		}
		if b.density = f.density; c.Centerbias == FitLOO {
			b.own = c.table.byImage.Has
		} else if c.request.Folds > 0 {
			b.fold = func(image int) int { return c.request.Fold(c.files[image].Name) }
		}
		return b, nil
	}
	info, err := os.Stat(c.Centerbias)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, option.Errorf("{Centerbias %s}: no such file or folder%s; "+
			"give uniform, fit, fit-loo, a .npy file or a folder of them",
			c.Centerbias, humanize.Hint(c.Centerbias, []string{Uniform, Fit, FitLOO}))
	case err != nil:
		return nil, err
	case info.IsDir():
		return b, b.useFolder(c)
	}
	local, err := c.request.Local(c.Centerbias)
	if err != nil {
		return nil, err
	}
	return b, b.useTemplate(c, local)
}

func (b *centerbias) useTemplate(c *conversion, file string) error {
	template, err := readMap(file, c.CenterbiasScale)
	if err == nil && c.CenterbiasScale == "" {
		err = checkTemplateScale(template, func(text string) { c.request.Notice(c.Centerbias + ": " + text) })
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.Centerbias, err)
	}
	b.kind, b.inputs = "template", []convert.Input{{Path: file}}
	b.density = func(_ context.Context, key mapKey) (grid, error) { return template.zoom(key.shape), nil }
	return nil
}

func (b *centerbias) useFolder(c *conversion) error {
	dir, images := c.Centerbias, c.files
	filter := fileset.Filter{What: ".npy maps", Wanted: wantedMap, Name: fileset.HasExtension(".npy")}
	maps, err := fileset.List(c.request, []string{dir}, filter)
	if errors.Is(err, fileset.ErrNone) {
		return option.Errorf("{Centerbias %s}: the folder holds no .npy files", dir)
	} else if err != nil {
		return err
	}
	byStem := make(map[string]string, len(maps))
	for _, f := range maps {
		byStem[canonical(imageset.Stem(f.Name))] = f.Path
	}
	files := make([]string, len(images))
	for i, img := range images {
		name := canonical(img.Name)
		// a.jpg.npy is for when a.jpg and a.png need different maps.
		if files[i] = cmp.Or(byStem[name], byStem[imageset.Stem(name)]); files[i] != "" {
			b.inputs = append(b.inputs, convert.Input{Path: files[i], Name: img.Name})
		}
	}
	b.kind, b.own = imageset.FromFolder, func(int) bool { return true }
	b.density = func(_ context.Context, key mapKey) (grid, error) {
		file := files[key.image]
		if file == "" {
			return grid{}, fmt.Errorf("it has no centerbias: %s holds no %s.npy",
				dir, imageset.Stem(images[key.image].Name))
		}
		g, err := readMap(file, c.CenterbiasScale)
		if err == nil {
			err = checkDensity(g, key.shape, c.CenterbiasScale)
		}
		if err != nil {
			return grid{}, fmt.Errorf("its centerbias %s: %w", file, err)
		}
		return g, nil
	}
	return nil
}

// readMap reads a .npy file of two dimensions as logs. They may include -inf, the log of 0.
func readMap(file, scale string) (grid, error) {
	data, err := fileset.Stat(file, "").Read(nil, fileLimit)
	if err != nil {
		return grid{}, err
	}
	a, err := npy.ParseNumbers(data)
	if err != nil && !bytes.HasPrefix(data, []byte("\x93NUMPY")) {
		return grid{}, cmp.Or(wantedMap.Mismatch(data), err)
	} else if err != nil {
		return grid{}, err
	}
	if len(a.Shape) != 2 || len(a.Values) == 0 {
		return grid{}, fmt.Errorf("the array has shape %v; a map has two dimensions, height and width", a.Shape)
	}
	g := grid{shape{a.Shape[0], a.Shape[1]}, a.Values}
	if i := slices.IndexFunc(g.values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 1) }); i >= 0 {
		return grid{}, fmt.Errorf("the map holds %v in row %d, column %d (from 0), which no log density does",
			g.values[i], i/g.width, i%g.width)
	}
	if scale == linearScale {
		return g, g.takeLogs()
	}
	return g, nil
}

// checkDensity checks the map of one image. Weights may have any sum, but logs must be normalized.
func checkDensity(g grid, want shape, scale string) error {
	if g.shape != want {
		hint := "resize the map, or pass one file as a template"
		if g.shape == (shape{want.width, want.height}) {
			hint = option.Spell("transpose the map, or if the image has an EXIF rotation see {Orient}")
		}
		return fmt.Errorf("the map is %v, but the image is %v; %s", g.shape, want, hint)
	}
	total := g.logSumExp()
	if math.Abs(total) <= densityTolerance || scale == linearScale {
		return nil
	}
	hint := "if it is in natural logs, subtract scipy.special.logsumexp of it"
	if slices.Min(g.values) >= 0 {
		hint = option.Spell("it looks like probabilities or counts, so pass {CenterbiasScale linear}")
	}
	return fmt.Errorf("the map is not a log density: its logsumexp is %.4g, not 0; %s", total, hint)
}

// find returns an image's map. Its values are nil if the side table has them.
func (b *centerbias) find(ctx context.Context, out *convert.Output, image int, s shape) (*storedMap, error) {
	if b.own != nil && b.own(image) {
		return b.compute(ctx, mapKey{s, image, noFold})
	}
	key := mapKey{s, noImage, noFold}
	if b.fold != nil {
		key.fold = b.fold(image)
	}
	shared := b.shared.at(key)
	if id := shared.id.Load(); id != nil && out.HasSide(imageset.MapTable, []byte(*id)) {
		return &storedMap{id: *id}, nil
	}
	return shared.slot.Load(b.budget, func() (*storedMap, int, error) {
		m, err := b.compute(ctx, key)
		if err != nil {
			return nil, 0, err
		}
		shared.id.Store(new(m.id))
		return m, len(m.values), nil
	})
}

// add puts an image's map in the side table, unless it is there, and returns its id.
func (b *centerbias) add(ctx context.Context, out *convert.Output, image int, s shape) (string, error) {
	m, err := b.find(ctx, out, image, s)
	if err != nil {
		return "", err
	}
	if m.values == nil {
		return m.id, nil
	}
	row := out.Side(imageset.MapTable).Columns
	row[0].AppendText(m.id)
	format.Append(&row[1], int32(s.height))
	format.Append(&row[2], int32(s.width))
	row[3].AppendBytes(m.values)
	return m.id, nil
}

// compute makes a map and names it by its shape and the hash of its values.
func (b *centerbias) compute(ctx context.Context, key mapKey) (*storedMap, error) {
	if key.cells() >= format.MaxRowBytes/4 {
		return nil, fmt.Errorf("its centerbias does not fit in a row of %d bytes; scale the image down",
			format.MaxRowBytes)
	}
	g, err := b.density(ctx, key)
	if err != nil {
		return nil, err
	}
	values, err := g.normalized()
	if err != nil {
		return nil, err
	}
	data := cast.Slice[byte](values)
	return &storedMap{fmt.Sprintf("%dx%d-%.16x", key.height, key.width, sha256.Sum256(data)), data}, nil
}
