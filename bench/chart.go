package main

import (
	"fmt"
	"html"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// headlines are the rows of the tables that the README's chart shows: losses beside wins.
var headlines = []string{
	"Shuffled batches, `balanced`",
	"`convert jsonl --tokenize`; the peer only encodes",
	"Shuffled batches as NumPy arrays, through `Loader`",
	"A JPEG of about 500×375 to a random crop of 224×224",
	"Shuffled batches, `fast`",
	"Chats in JSON Lines to `compact`",
	"CSV to `balanced`",
	"Shuffled batches, Arrow shards",
	"`ds[i]`",
}

// speedRow matches what reportSpeed prints.
var speedRow = regexp.MustCompile(`(?m)^\| (.+?) \| [^|]+ \| (.+?) [\d.]+ [µm]?s \| ([\d.]+)× as fast \|$`)

// drawChart prints an SVG picture of the headline rows in a file of the benchmark's tables.
func drawChart(path string) error {
	tables, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	const width, rowHeight, top, level, perDecade = 860, 38, 44, 500, 190
	rows, height := speedRow.FindAllStringSubmatch(string(tables), -1), top+rowHeight*len(headlines)+8
	svg := fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif">
<rect width="%[1]d" height="%[2]d" fill="white"/>
<text x="%[3]d" y="24" text-anchor="middle" font-size="13">as fast as the peer (logarithmic scale)</text>
<path d="M%[3]d 32V%[2]d" stroke="#444"/>
`, width, height, level)
	for i, work := range headlines {
		at := slices.IndexFunc(rows, func(row []string) bool { return row[1] == work })
		if at < 0 {
			return fmt.Errorf("%s has no row %q", path, work)
		}
		times, err := strconv.ParseFloat(rows[at][3], 64)
		if err != nil {
			return err
		}
		y, length, colour := top+rowHeight*i, perDecade*math.Log10(times), "#2b6cb0"
		if times < 1 {
			colour = "#c05621"
		}
		svg += fmt.Sprintf(`<text x="10" y="%d" font-size="14">%s</text>
<text x="10" y="%d" font-size="12" fill="#666">beside %s</text>
<rect x="%.1f" y="%d" width="%.1f" height="22" fill="%s"/><text x="%.1f" y="%d" font-size="14">%s×</text>
`, y+11, html.EscapeString(strings.ReplaceAll(work, "`", "")), y+26, html.EscapeString(rows[at][2]),
			level+min(length, 0), y+2, math.Abs(length), colour, level+max(length, 0)+6, y+18, rows[at][3])
	}
	_, err = fmt.Println(svg + "</svg>")
	return err
}
