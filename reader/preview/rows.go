package preview

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/picture"
	"github.com/sheaf/sheaf/format/wav"
	"github.com/sheaf/sheaf/internal/emit"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/reader"
)

// gallery is the rows that the page draws: as cards if they have figures, and
// otherwise as a table.
type gallery struct {
	About string
	Rows  []row

	Cards, HasHeat, HasPaths bool
}

type row struct {
	Number  int64
	Figures []figure
	Cells   []cell
}

// figure is a value drawn as what it is. One of the first four fields is set.
type figure struct {
	Image   *imageFigure
	Sound   *soundFigure
	Roll    *pianoRoll
	Bytes   *bytesFigure
	Caption string
}

type bytesFigure struct {
	Text string
	Hex  bool
}

// cell is a value in words.
type cell struct {
	Name, Text    string
	Null, Numeric bool
}

// How much of a value is shown.
const (
	cellRunes    = 240
	listElements = 12
	textBytes    = 1200
	hexBytes     = 96
)

func drawRows(ctx context.Context, ds *reader.Dataset, count int) (g gallery, err error) {
	numbers := spaced(ds.Len(), count)
	g.About = fmt.Sprintf("%d of %s, evenly spaced.", len(numbers), humanize.Count(ds.Len(), "row"))
	if int64(len(numbers)) == ds.Len() {
		g.About = humanize.Count(ds.Len(), "row") + " in all."
	}
	if slices.Contains(ds.Schema(), imageset.Image) && slices.Contains(ds.Schema(), imageset.Pixels) {
		// The pixels only repeat the image.
		names := slices.DeleteFunc(ds.Schema().Names(), func(name string) bool { return name == imageset.Pixels.Name })
		if ds, err = ds.Select(names...); err != nil {
			return g, err
		}
	}
	overlays := &overlays{ds: ds}
	var b format.Batch
	for _, number := range numbers {
		if err := ds.Row(ctx, number, &b); err != nil {
			return g, err
		}
		r, err := drawRow(ctx, number, &b, overlays)
		if err != nil {
			return g, err
		}
		for _, f := range r.Figures {
			g.Cards = true
			if f.Image != nil {
				g.HasHeat, g.HasPaths = g.HasHeat || f.Image.Heat != "", g.HasPaths || len(f.Image.Scanpaths) > 0
			}
		}
		g.Rows = append(g.Rows, r)
	}
	return g, nil
}

// drawRow draws the one row of b.
func drawRow(ctx context.Context, number int64, b *format.Batch, overlays *overlays) (row, error) {
	r := row{Number: number}
	var drawn []string // the columns that a figure stands for
	if f, columns := drawPiece(b); f.Roll != nil {
		r.Figures, drawn = append(r.Figures, f), columns
	}
	for i := range b.Columns {
		c := &b.Columns[i]
		if c.Type != format.Binary || c.IsNull(0) || isIdentifier(c) {
			continue
		}
		isPhoto := c.Field == imageset.Image && overlays.ds.Manifest().Kind == imageset.Kind
		f := drawBytes(c.Bytes(0), isPhoto && imageset.Oriented(overlays.ds.Manifest()))
		if isPhoto && f.Image != nil {
			columns, err := overlays.add(ctx, &f, number, b)
			if err != nil {
				return r, err
			}
			drawn = append(drawn, columns...)
		}
		r.Figures, drawn = append(r.Figures, f), append(drawn, c.Name)
	}
	for i := range b.Columns {
		if c := &b.Columns[i]; !slices.Contains(drawn, c.Name) {
			isNumber := c.Type.IsInt() || c.Type.IsFloat() || c.Type.IsDecimal()
			r.Cells = append(r.Cells, cell{c.Name, cellText(c, 0), c.IsNull(0), isNumber})
		}
	}
	return r, nil
}

// isIdentifier reports whether a binary value reads best as a word in a table,
// as a hash does. The contents of a file never do.
func isIdentifier(c *format.Column) bool { return len(c.Bytes(0)) <= 32 && c.Name != "data" }

// column returns the column of b that is f, or nil if there is none or its row is null.
func column(b *format.Batch, f format.Field) *format.Column {
	if c := b.Column(f.Name); c != nil && c.Field == f && !c.IsNull(0) {
		return c
	}
	return nil
}

func cellText(c *format.Column, i int) string {
	switch {
	case c.IsNull(i):
		return "null"
	case c.Type == format.String || c.Type == format.Binary && isText(c.Bytes(i)):
		return excerpt(c.Bytes(i), cellRunes)
	case c.Type == format.Binary:
		data := c.Bytes(i)
		return excerpt(hex.AppendEncode([]byte("0x"), data[:min(len(data), cellRunes)]), cellRunes)
	case c.Type.IsStruct():
		var fields []string
		for j := range c.Children[:min(len(c.Children), listElements)] {
			fields = append(fields, excerpt([]byte(c.Children[j].Name), cellRunes)+": "+cellText(&c.Children[j], i))
		}
		return excerpt([]byte("{"+strings.Join(fields, ", ")+"}"), 2*cellRunes)
	case !c.Type.IsList():
		return string(emit.AppendText(nil, c, i))
	}
	from, to := c.Offsets[i], c.Offsets[i+1]
	var elements []string
	for j := from; j < min(to, from+listElements); j++ {
		elements = append(elements, cellText(c.Elems, j))
	}
	if more := to - from - listElements; more > 0 {
		elements = append(elements, "… "+humanize.Number(more)+" more")
	}
	return "[" + strings.Join(elements, ", ") + "]"
}

// excerpt returns the start of a text, with its control characters spelled out.
func excerpt(text []byte, runes int) string {
	end := 0
	for ; runes > 0 && end < len(text); runes-- {
		_, size := utf8.DecodeRune(text[end:])
		end += size
	}
	shown := humanize.Text(strings.ReplaceAll(string(text[:end]), "\r\n", "\n"))
	if end < len(text) {
		shown += "…"
	}
	return shown
}

// drawBytes goes by the content: an image, a sound, text or anything else.
func drawBytes(data []byte, turn bool) figure {
	var (
		f   figure
		err error
	)
	switch {
	case picture.Sniff(data) != "":
		f, err = drawImage(data, turn)
	case wav.IsFile(data):
		f, err = drawSound(data)
	}
	if f.Image != nil || f.Sound != nil {
		return f
	}
	f.Caption = humanize.Size(int64(len(data)))
	if err != nil {
		f.Caption += "; not drawn: " + err.Error()
	}
	text := data
	for i := 1; i < utf8.UTFMax && len(text) > 0 && !utf8.RuneStart(text[0]); i++ {
		text = text[1:] // A chunk of a file may start inside a character.
	}
	if isText(text) && (len(text) > 0 || len(data) == 0) {
		f.Bytes = &bytesFigure{Text: excerpt(text, textBytes)}
	} else {
		f.Bytes = &bytesFigure{Text: hexDump(data[:min(len(data), hexBytes)]), Hex: true}
	}
	return f
}

// isText reports whether data starts as UTF-8 text does. It allows for a stray
// byte, or a character cut at the end.
func isText(data []byte) bool {
	head := data[:min(len(data), textBytes)]
	odd := 0
	for _, r := range string(head) {
		if r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) {
			odd++
		}
	}
	return odd <= len(head)/20 && !bytes.Contains(head, []byte{0})
}

// hexDump has eight bytes a line, to fit a card.
func hexDump(data []byte) string {
	var lines []string
	for some := range slices.Chunk(data, 8) {
		letters := slices.Clone(some)
		for i, b := range letters {
			if b < ' ' || b > '~' {
				letters[i] = '.'
			}
		}
		lines = append(lines, fmt.Sprintf("%02x  %-23s  %s", 8*len(lines), fmt.Sprintf("% x", some), letters))
	}
	return strings.Join(lines, "\n")
}
