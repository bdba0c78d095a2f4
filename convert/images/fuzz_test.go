package images

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/fileset"
)

// FuzzFixations checks that whatever is kept of a table is finite and in scanpath order.
func FuzzFixations(f *testing.F) {
	f.Add("image,subject,index,x,y\na,s,1,1.5,2\na.png,s,0,7,5\nb,s,0,1,1\na,t,0,9,9\nc,1.0,0,1,1\n")
	f.Add("Y;X;Image\n1,5;NA;a\n")
	c := &conversion{
		Options: Options{Fixations: filepath.Join(f.TempDir(), "f.csv")},
		files:   []fileset.File{{Name: "a.png"}, {Name: "x/b.png"}, {Name: "y/b.png"}},
		request: convert.Request{SkipErrors: true, Workers: 1, Notice: func(string) {}, Local: filepath.Abs},
	}
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(c.Fixations, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		c.request.Scratch = func() (string, error) { return t.TempDir(), nil }
		defer c.close()
		if err := c.readFixations(t.Context()); err != nil {
			if strings.Contains(err.Error(), "runtime error") {
				t.Fatal(err)
			}
			return
		}
		for image := range c.files {
			v, err := c.table.of(t.Context(), image)
			if err != nil {
				t.Fatal(err)
			}
			list, begun := v.list, map[*scanpath]bool{}
			for i, p := range list {
				continues := i > 0 && list[i-1].path == p.path
				if !(max(math.Abs(p.x), math.Abs(p.y)) <= math.MaxFloat64) || begun[p.path] != continues ||
					continues && c.table.index > 0 && p.index <= list[i-1].index {
					t.Fatalf("fixation %d of %+v", i, list)
				}
				begun[p.path] = true
			}
		}
	})
}
