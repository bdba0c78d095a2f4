package images_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/images"
	"github.com/sheaf/sheaf/internal/cast"
	ct "github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/export"
)

func wantColumns(t *testing.T, ds *reader.Dataset, want map[string]string) {
	t.Helper()
	for column, values := range want {
		if got := fmt.Sprint(ct.Values(t, ds, column)); got != values {
			t.Errorf("%s is %s, want %s", column, got, values)
		}
	}
}

func TestLabelsKeepTheirNumbersUnderAppend(t *testing.T) {
	img := blank(2, 2)
	enter(t, files{"in/dog/x/1.png": img, "in/cat/1.png": img, "more/dog/2.png": img, "new/ant/1.png": img, "flat/1.png": img})
	opts, adding := images.Options{Labels: images.Folders}, convert.Options{Append: true}
	ct.RunIn(t, "out", images.New([]string{"in"}, opts), adding)
	wantColumns(t, ct.RunIn(t, "out", images.New([]string{"more"}, opts), adding).Dataset, map[string]string{"class": "[cat dog dog]", "label": "[0 1 1]"})
	for input, want := range map[string]string{"new": `no class "ant"`, "flat": "no subfolder"} {
		if _, err := convert.Run(t.Context(), images.New([]string{input}, opts), "out", adding); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", input, err)
		}
	}
}

func TestListGivesOrderAndColumns(t *testing.T) {
	enter(t, files{"in/a.png": blank(2, 3), "in/b.png": blank(4, 5), "in/bad.png": "no image",
		"in/list.csv": "file,caption,width\nb.png,\"one, two\",7\nbad.png,x,0\na,three,8\ngone.png,y,0\nb.png,again,9\n"})
	ds := ct.Run(t, images.New(nil, images.Options{List: "in/list.csv"}), convert.Options{SkipErrors: true}).Dataset
	want := map[string]string{"name": "[b.png a.png b.png]", "caption": "[one, two three again]", "width": "[5 3 5]", "list_width": "[7 8 9]"}
	wantColumns(t, ds, want)
	if rejects := ct.Rejects(ds); len(rejects) != 2 || rejects[0].Position != 3 || rejects[1].Position != 5 {
		t.Errorf("the rejects are %v", rejects)
	}
	must(t, export.Images(t.Context(), ds, "back", export.ImagesOptions{}))
	wantColumns(t, ct.Run(t, images.New(nil, images.Options{List: "back/samples.csv"}), convert.Options{}).Dataset, want)
}

func TestScanpathsHistoryAndOtherColumns(t *testing.T) {
	enter(t, files{"in/a.png": blank(9, 9), "f.csv": "image,subject,scanpath,history_only,x,y,duration,weight\n" +
		"a,s,10,0,5,5,0.5,u\na,s,9,True,-40,1,,v\na,s,10,,6,6,0.25,w\na,s,9,false,2,2,1.5,x\n"})
	want := map[string]string{"num_fixations": "[3]", "scanpath_lengths": "[[2 2]]", "x": "[[-40 2 5 6]]", "scanpath": "[[9 9 10 10]]",
		"history_only": "[[true false false false]]", "duration": "[[<nil> 1.5 0.5 0.25]]", "fixation_weight": "[[v x u w]]"}
	ds := ct.Run(t, images.New([]string{"in"}, images.Options{Fixations: "f.csv"}), convert.Options{}).Dataset
	if wantColumns(t, ds, want); ds.Manifest().Version != 2 {
		t.Error("the first release would take the history for items")
	}
	must(t, export.Images(t.Context(), ds, "back", export.ImagesOptions{}))
	wantColumns(t, ct.Run(t, images.New([]string{"back"}, images.Options{Fixations: "back/fixations.csv"}), convert.Options{}).Dataset, want)
}

func TestFixationsBeyondMemoryGiveTheSameDataset(t *testing.T) {
	var table strings.Builder
	table.WriteString("image,subject,x,y\n")
	for i := range 120_000 {
		fmt.Fprintf(&table, "%c,%d,%d,%d\n", "abz"[i%7%3], i%5, i%9, i%8)
	}
	enter(t, files{"in/a.png": blank(9, 9), "in/b.png": blank(9, 9), "f.csv": table.String()})
	source := images.New([]string{"in"}, images.Options{Fixations: "f.csv", Centerbias: images.Fit})
	small, large := ct.Run(t, source, convert.Options{SkipErrors: true, Memory: 1}), ct.Run(t, source, convert.Options{SkipErrors: true})
	if small.ID() != large.ID() || !slices.Equal(ct.Rejects(small.Dataset), ct.Rejects(large.Dataset)) {
		t.Error("the memory changes the dataset")
	}
	wantColumns(t, small.Dataset, map[string]string{"num_fixations": "[51428 34286]"})
}

func TestFitLeavesOutTheOwnFold(t *testing.T) {
	all, table := files{}, "image,x,y\n"
	for i := range 12 { // Each image has one fixation, on a pixel of its own.
		all[fmt.Sprintf("in/%02d.png", i)], table = blank(1, 12), table+fmt.Sprintf("%02d,%d.5,0\n", i, i)
	}
	all["f.csv"] = table
	enter(t, all)
	ds := ct.Run(t, images.New([]string{"in"}, images.Options{Fixations: "f.csv", Centerbias: images.Fit, Bandwidth: 0.001}), convert.Options{Folds: 3}).Dataset
	side, folds := ct.Must(ds.Side("centerbias")), ct.Values(t, ds, "fold")
	for i, id := range ct.Values(t, ds, "centerbias") {
		values := cast.Slice[float32](ct.Values(t, side, "map")[slices.Index(ct.Values(t, side, "id"), id)].([]byte))
		for pixel, logDensity := range values {
			if counted := math.Exp(float64(logDensity)) > 0.01; counted == (folds[pixel] == folds[i]) {
				t.Errorf("image %d of fold %v has the log density %v for a fixation of fold %v", i, folds[i], logDensity, folds[pixel])
			}
		}
	}
}
