package images_test

import (
	"strings"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/images"
)

var withTable = images.Options{Fixations: "f.csv"}

func TestFormsOfATableGiveTheSameScanpaths(t *testing.T) {
	for name, table := range map[string]string{
		"tidy":        "image,subject,index,x,y\n007.png,2,0,1.5,2.25\n007.png,2,1,7.99,0\n007.png,10,0,-0.5,3\ncafé.png,2,0,4,5\n",
		"shuffled":    "y,x,index,subject,image\n5,4,1,2,café\n3,-0.5,1.0,10,007\n0,7.99,2.0,2.0,007.0\n2.25,1.5,1,2,007\n",
		"interleaved": "image,subject,x,y,duration\n007,10,-0.5,3,9\n007,2,1.5,2.25,9\ncafe\u0301,2,4,5,9\n007,2,7.99,0,9\n",
		"spreadsheet": "\ufeffImage;Subject; X ;Y\r\n007;2;1,5;2,25\r\n007 ;2 ;7,99;0\r\n;;;\r\n007;10;-0,5;3\r\n./café.png;2;4;5",
	} {
		t.Run(name, func(t *testing.T) {
			enter(t, files{"in/007.png": blank(6, 8), "in/7.png": blank(6, 8), "in/café.png": blank(6, 8), "f.csv": table})
			r := run(t, withTable, convert.Options{})
			r.expect(t, "x", "[[1.5 7.99 -0.5] [] [4]]")
			r.expect(t, "y", "[[2.25 0 3] [] [5]]")
			r.expect(t, "subject", "[[2 2 10] [] [2]]")
			r.expect(t, "scanpath_lengths", "[[2 1] [] [1]]")
			r.expect(t, "num_fixations", "[3 0 1]")
			if name == "interleaved" {
				r.expect(t, "duration", "[[9 9 9] [] [9]]")
			}
		})
	}
}

func TestBadFixationsAreNamedByLine(t *testing.T) {
	for row, want := range map[string]string{
		"photo,1,8,1":     "outside photo.png, which is 6 high and 8 wide",
		"photo,1,1,6":     "outside",
		"photo,1,-1,1":    "outside",
		"photo,1,1e300,1": "outside",
		"phot,1,1,1":      `no image is named "phot"`,
		"0,1,1,1":         "never an index",
		"twin,1,1,1":      "twin.bmp or twin.png",
		"photo,1,,1":      `column "x"`,
		"photo,1,1,NaN":   `column "y"`,
		"photo,1,left,1":  `column "x"`,
		"photo,1.5,1,1":   "whole numbers",
		"photo,0,1,1":     "also on line 2",
		"photo,1,1":       "field",
	} {
		t.Run(row, func(t *testing.T) {
			enter(t, files{
				"in/photo.png": blank(6, 8), "in/twin.png": blank(2, 2), "in/twin.bmp": blank(2, 2),
				"f.csv": "image,index,x,y\nphoto,0,2,3\n" + row + "\nphoto,2,4,5\n",
			})
			_, err := try(t, withTable, convert.Options{})
			contains(t, err, "f.csv:3: ", want)
			r := run(t, withTable, convert.Options{SkipErrors: true})
			r.expect(t, "x", "[[2 4] [] []]")
			r.expect(t, "scanpath_lengths", "[[2] [] []]")
			if contains(t, r.rejects, "f.csv:3: ", want); r.Rejects != 1 {
				t.Errorf("%d rejects", r.Rejects)
			}
			if strings.Contains(err.Error(), "--types") {
				t.Errorf("advises a flag that the command lacks: %v", err)
			}
			if strings.HasPrefix(want, "outside") {
				contains(t, r.Counts, "outside their image:1")
			}
		})
	}
}

func TestTableWithoutAColumnOrRows(t *testing.T) {
	enter(t, files{"in/a.png": blank(2, 2), "f.csv": "n,x,y\n0,1,1\n"})
	_, err := try(t, withTable, convert.Options{})
	contains(t, err, `f.csv: no column "image"`, "needs image, x and y")
	files{"f.csv": "image,x,y\n"}.write(t)
	contains(t, run(t, withTable, convert.Options{}).notices, "has no fixations")
}
