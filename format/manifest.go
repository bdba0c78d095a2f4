package format

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"strings"
)

// Version is the highest format version that this release reads and writes. A
// dataset gets the lowest version that it needs.
const Version = 2

// ManifestName is the name of the manifest in a dataset's folder.
const ManifestName = "_manifest.json"

// FileFormat is the format of a dataset's shards.
type FileFormat string

// The formats of shards.
const (
	Parquet FileFormat = "parquet"
	Arrow   FileFormat = "arrow" // Arrow IPC files
)

// Profile is a way of laying out a shard.
type Profile string

// The profiles.
const (
	Balanced Profile = "balanced" // small blocks, compressed where that pays: for shuffled reads
	Fast     Profile = "fast"     // small blocks, uncompressed: for reads at memory speed
	Compact  Profile = "compact"  // large compressed pages: for archives, scans and object stores
)

// Manifest describes a dataset. Publishing it is what commits the shards that
// it lists.
type Manifest struct {
	Version int        `json:"format_version"`
	Kind    string     `json:"kind"` // the converter that made the dataset, or "table"
	Format  FileFormat `json:"format"`
	Profile Profile    `json:"profile,omitempty"` // empty if another tool laid out the shards

	// SortKey names the column by which all rows are in the order of [Compare].
	SortKey string `json:"sort_key,omitempty"`
	// Options holds the converter's settings that decide what the rows mean.
	Options map[string]string `json:"options,omitempty"`
	// Features holds, by column, what Hugging Face's datasets says of it beyond its
	// type: that it is an Image, or a ClassLabel with these names. Shards repeat it.
	Features map[string]json.RawMessage `json:"huggingface_features,omitempty"`
	// Runs has an entry for the conversion and one for each append.
	Runs []Run `json:"runs,omitempty"`

	Table
	// Side holds side tables by name. Their first column is a content hash, by
	// which rows of the main table refer to their rows.
	Side map[string]Table `json:"side_tables,omitempty"`
}

// Table is a sequence of shards that have one schema.
type Table struct {
	Schema Schema  `json:"schema"`
	Shards []Shard `json:"shards"`
	// Unsupported lists the columns of adopted files that the schema leaves out.
	Unsupported []UnsupportedColumn `json:"unsupported_columns,omitempty"`
}

// UnsupportedColumn is a column that another tool wrote and Sheaf cannot read.
type UnsupportedColumn struct {
	Name   string `json:"name"`
	Reason string `json:"reason"` // continues the name, as in "is a struct"
}

// Shard is one file of a table.
type Shard struct {
	Name  string `json:"name"` // slash-separated, relative to the dataset's folder
	Rows  int64  `json:"rows"`
	Bytes int64  `json:"bytes"`
	// Checksum is the digest of the shard's table of block checksums.
	Checksum string `json:"checksum,omitempty"`
	// Version is the format version that the shard needs, or 0 if that is the first.
	Version int `json:"format_version,omitempty"`

	// Adopted marks a file that another tool wrote. Sheaf never removes it.
	Adopted bool `json:"adopted,omitempty"`
	// Sums is an adopted file's table of block checksums. For other shards the
	// table is a file in the folder _checksums.
	Sums []byte `json:"sums,omitempty"`
}

// Run records the inputs of one conversion, so that repeating it adds nothing.
type Run struct {
	Digest string `json:"digest"` // of the inputs' sizes and contents
	Rows   int64  `json:"rows"`
	// Limited says that a limit on the rows ended the run, so the inputs may hold more.
	Limited bool `json:"limited,omitempty"`
}

// Rows returns the number of rows in all shards.
func (t Table) Rows() (n int64) {
	for i := range t.Shards {
		n += t.Shards[i].Rows
	}
	return n
}

// Bytes returns the size of all shards.
func (t Table) Bytes() (n int64) {
	for i := range t.Shards {
		n += t.Shards[i].Bytes
	}
	return n
}

func (m *Manifest) validate() error {
	if m.Version < 1 {
		return fmt.Errorf("format version %d does not exist", m.Version)
	}
	if m.Format != Parquet && m.Format != Arrow {
		return fmt.Errorf("unknown file format %q", m.Format)
	}
	for name, side := range m.Side {
		if err := side.validate(); err != nil {
			return fmt.Errorf("side table %q: %w", name, err)
		}
	}
	return m.Table.validate()
}

func (t Table) validate() error {
	for _, f := range t.Schema {
		if !f.Type.Valid() {
			return fmt.Errorf("column %q has no valid type", f.Name)
		}
	}
	var rows int64
	for i := range t.Shards {
		s := &t.Shards[i]
		switch {
		case !fs.ValidPath(s.Name) || s.Name == "." || strings.ContainsAny(s.Name, "\\\x00"):
			return fmt.Errorf("shard %q is not inside the dataset's folder", s.Name)
		case s.Rows < 0 || s.Rows > math.MaxInt64-rows || s.Bytes < 0:
			return fmt.Errorf("shard %q cannot have %d rows in %d bytes", s.Name, s.Rows, s.Bytes)
		case s.Checksum == "":
			return fmt.Errorf("shard %q has no checksum", s.Name)
		}
		rows += s.Rows
	}
	return nil
}
