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
	glob := globSigns.ReplaceAllString(folder, "[$0]")
	hadoopPath := strings.Replace(hadoopGlobSigns.ReplaceAllString(folder, `\$0`), "s3://", "s3a://", 1)
	if !isFile { // polars and DuckDB would read the underscore names too.
		glob += strings.Repeat("/*", 1+strings.Count(first, "/")) + path.Ext(first)
	}
	var hiveOption, arrowOption string
	if strings.Contains(path.Dir(first), "=") {
		hiveOption, arrowOption = ", hive_partitioning=True", `, partitioning="hive"`
	}

	if m.Format == format.Arrow {
		dataset := fmt.Sprintf(`pyarrow.dataset.dataset(%q, format="arrow"%s)`, folder, arrowOption)
		return map[string]string{
			"pandas":  dataset + ".to_table().to_pandas()",
			"pyarrow": dataset + ".to_table()",
			"spark":   "spark.createDataFrame(" + dataset + ".to_table())",
			"polars":  fmt.Sprintf("polars.scan_ipc(%q%s).collect()", glob, hiveOption),
			"duckdb":  "duckdb.from_arrow(" + dataset + ")",
		}
	}
	return map[string]string{
		"pandas":  fmt.Sprintf("pandas.read_parquet(%q)", folder),
		"pyarrow": fmt.Sprintf("pyarrow.parquet.read_table(%q)", folder),
		"spark":   fmt.Sprintf("spark.read.parquet(%q)", hadoopPath),
		"polars":  fmt.Sprintf("polars.read_parquet(%q%s)", glob, hiveOption),
		"duckdb":  fmt.Sprintf("duckdb.read_parquet(%q%s)", glob, hiveOption),
	}
}

// The characters that must be escaped where a tool takes a pattern.
var (
	globSigns       = regexp.MustCompile(`[*?[]`)
	hadoopGlobSigns = regexp.MustCompile(`[*?[\]{}]`)
)
