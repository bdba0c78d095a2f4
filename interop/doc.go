// Package interop holds the tests that need other tools: Python with pandas,
// pyarrow, polars, DuckDB and PySpark. They run under the build tag interop.
package interop
