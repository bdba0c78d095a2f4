package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/shard/arrowmeta"
	"github.com/sheaf/sheaf/internal/shard/catalog"
	"github.com/sheaf/sheaf/storage"
)

var otherTools = []string{"pandas", "pyarrow", "Spark", "polars", "DuckDB", "datasets"}

// toolPaths tells other tools where the files of a dataset are.
type toolPaths struct {
	folder string   // or the one file
	names  []string // of the files in folder; nil if it is a file
	// glob, if set, matches just those files, and nothing else in folder would be read.
	glob     string
	isStream bool // they are Arrow streams, which the tools' readers of folders refuse
}

func findToolPaths(ctx context.Context, location string, m *format.Manifest) (p toolPaths, err error) {
	found, err := catalog.Locate(ctx, location, nil)
	if err != nil {
		return p, err
	}
	first := m.Shards[0]
	if m.Format == format.Arrow && first.Adopted {
		head, _ := catalog.ReadHead(ctx, found.Store, first.Name) // Reading the rows reports any fault.
		p.isStream = strings.HasPrefix(string(head), arrowmeta.Continuation)
	}
	p.folder = strings.TrimSuffix(filepath.ToSlash(humanize.Location(location)), "/")
	// The tools cannot list a web server, and open a stream only on a local disk.
	if u, err := url.Parse(p.folder); err == nil && u.Host != "" && (strings.HasPrefix(u.Scheme, "http") ||
		p.isStream) {
		p.folder = "COPY_OF_" + path.Base(u.Path)
	}
	if found.IsFile {
		return p, nil
	}
	// polars and DuckDB would read the names that begin with _ too.
	p.glob = strings.Repeat("*/", strings.Count(first.Name, "/")) + "*" + path.Ext(first.Name)
	isShard := map[string]bool{}
	for _, s := range m.Shards {
		p.names, isShard[s.Name] = append(p.names, s.Name), true
	}
	if !first.Adopted {
		return p, nil
	}
	listing, err := found.Store.List(ctx, ".")
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return p, err
	}
	matches := func(name string) bool { ok, _ := path.Match(p.glob, name); return ok }
	isStray := func(e storage.Entry) bool { return !isShard[e.Name] && (!catalog.IsHidden(e.Name) || matches(e.Name)) }
	allMatch := !slices.ContainsFunc(p.names, func(name string) bool { return !matches(name) })
	if p.isStream || !allMatch || slices.ContainsFunc(listing, isStray) || m.Options[catalog.SubsetOption] != "" {
		p.glob = ""
	}
	return p, nil
}

var firstNumbered = regexp.MustCompile(`^(.*-)00000(-of-\d{5}.*)$`)

// list returns a Python list of the files' paths, each passed through escape.
func (p toolPaths) list(escape func(string) string) string {
	quote := func(name string) string { return strconv.Quote(escape(p.folder + "/" + name)) }
	if p.names == nil {
		return fmt.Sprintf("[%q]", escape(p.folder))
	}
	parts := firstNumbered.FindStringSubmatch(p.names[0])
	inSeries := parts != nil && len(p.names) > 2
	var paths []string
	for i, name := range p.names {
		paths = append(paths, quote(name))
		inSeries = inSeries && name == fmt.Sprintf("%s%05d%s", parts[1], i, parts[2])
	}
	if inSeries {
		return fmt.Sprintf(`[%s + "%%05d" %% i + %q for i in range(%d)]`, quote(parts[1]), escape(parts[2]), len(paths))
	}
	return "[" + strings.Join(paths, ", ") + "]"
}

// whole returns the argument for a tool that takes a file, a folder or a list.
func (p toolPaths) whole(escape func(string) string) string {
	if p.names == nil || p.glob != "" {
		return strconv.Quote(escape(p.folder))
	}
	return p.list(escape)
}

// pattern returns the argument for a tool that takes a glob or a list of them.
func (p toolPaths) pattern() string {
	if p.glob == "" {
		return p.whole(escapeGlob)
	}
	return strconv.Quote(escapeGlob(p.folder) + "/" + p.glob)
}

// The characters that must be escaped where a tool takes a pattern.
var (
	globSigns       = regexp.MustCompile(`[*?[]`)
	hadoopGlobSigns = regexp.MustCompile(`[*?[\]{}]`)
)

func unescaped(name string) string { return name }

func escapeGlob(name string) string { return globSigns.ReplaceAllString(name, "[$0]") }

func escapeForSpark(name string) string {
	return strings.Replace(hadoopGlobSigns.ReplaceAllString(name, `\$0`), "s3://", "s3a://", 1)
}

// openingLines returns, by tool, a Python expression that opens the dataset.
func openingLines(ctx context.Context, location string, m *format.Manifest) (map[string]string, error) {
	if len(m.Shards) == 0 {
		return map[string]string{}, nil
	}
	p, err := findToolPaths(ctx, location, m)
	if err != nil {
		return nil, err
	}
	var hiveOption, arrowOption, sparkOption string
	sparkPaths := p.whole(escapeForSpark)
	if strings.Contains(path.Dir(m.Shards[0].Name), "=") {
		hiveOption, arrowOption = ", hive_partitioning=True", `, partitioning="hive"`
	}
	if p.names != nil && p.glob == "" {
		if sparkPaths = "*" + sparkPaths; hiveOption != "" {
			sparkOption = fmt.Sprintf(`.option("basePath", %q)`, strings.Replace(p.folder, "s3://", "s3a://", 1))
		}
	}
	lines := map[string]string{
		"pandas":   fmt.Sprintf("pandas.read_parquet(%s)", p.whole(unescaped)),
		"pyarrow":  fmt.Sprintf("pyarrow.parquet.read_table(%s)", p.whole(unescaped)),
		"spark":    fmt.Sprintf("spark.read%s.parquet(%s)", sparkOption, sparkPaths),
		"polars":   fmt.Sprintf("polars.read_parquet(%s%s)", p.pattern(), hiveOption),
		"duckdb":   fmt.Sprintf("duckdb.read_parquet(%s%s)", p.pattern(), hiveOption),
		"datasets": fmt.Sprintf(`datasets.load_dataset(%q, data_files=%s, split="train")`, m.Format, p.pattern()),
	}
	if m.Format != format.Arrow {
		return lines, nil
	}
	dataset := fmt.Sprintf(`pyarrow.dataset.dataset(%s, format="arrow"%s)`, p.whole(unescaped), arrowOption)
	table := dataset + ".to_table()"
	lines["polars"] = fmt.Sprintf("polars.scan_ipc(%s%s).collect()", p.pattern(), hiveOption)
	if p.isStream {
		table = fmt.Sprintf("pyarrow.concat_tables(pyarrow.ipc.open_stream(f).read_all() for f in %s)",
			p.list(unescaped))
		dataset, lines["polars"] = table, "polars.from_arrow("+table+")"
	}
	lines["pandas"], lines["pyarrow"] = table+".to_pandas()", table
	lines["spark"], lines["duckdb"] = "spark.createDataFrame("+table+")", "duckdb.from_arrow("+dataset+")"
	return lines, nil
}
