package main

import (
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/sheaf/sheaf/format"
)

var otherTools = []string{"pandas", "pyarrow", "Spark", "polars", "DuckDB"}

// openingLines returns, by tool, a Python expression that opens the dataset.
func openingLines(location string, m *format.Manifest) map[string]string {
	if len(m.Shards) == 0 {
		return map[string]string{}
	}
	first := m.Shards[0].Name
	folder := strings.TrimSuffix(filepath.ToSlash(location), "/")
	isFile := m.Shards[0].Adopted && path.Base(folder) == first && len(m.Shards) == 1
	if u, err := url.Parse(folder); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
		// These tools list a folder, which a web server cannot do.
		folder = "COPY_OF_" + path.Base(u.Path)
	}
	glob := escapeGlob(folder)
	if !isFile { // polars and DuckDB would read the underscore names too.
		glob += strings.Repeat("/*", 1+strings.Count(first, "/")) + path.Ext(first)
	}
	var polarsOptions, arrowOptions string
	if strings.Contains(path.Dir(first), "=") {
		polarsOptions, arrowOptions = ", hive_partitioning=True", `, partitioning="hive"`
	}

	if m.Format == format.Arrow {
		dataset := fmt.Sprintf(`pyarrow.dataset.dataset(%q, format="arrow"%s)`, folder, arrowOptions)
		return map[string]string{
			"pandas":  dataset + ".to_table().to_pandas()",
			"pyarrow": dataset + ".to_table()",
			"spark":   "spark.createDataFrame(" + dataset + ".to_table())",
			"polars":  fmt.Sprintf("polars.scan_ipc(%q%s).collect()", glob, polarsOptions),
			"duckdb":  "duckdb.from_arrow(" + dataset + ")",
		}
	}
	return map[string]string{
		"pandas":  fmt.Sprintf("pandas.read_parquet(%q)", folder),
		"pyarrow": fmt.Sprintf("pyarrow.parquet.read_table(%q)", folder),
		"spark":   fmt.Sprintf("spark.read.parquet(%q)", strings.Replace(escapeGlob(folder), "s3://", "s3a://", 1)),
		"polars":  fmt.Sprintf("polars.read_parquet(%q%s)", glob, polarsOptions),
		"duckdb":  fmt.Sprintf("duckdb.read_parquet(%q)", glob),
	}
}

var globSigns = regexp.MustCompile(`[*?[]`)

func escapeGlob(name string) string { return globSigns.ReplaceAllString(name, "[$0]") }
