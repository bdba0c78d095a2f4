// Package filekind recognises well-known kinds of file by their first bytes, so
// that an error about the wrong kind of input can say what it is and what to do.
package filekind

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/bits"
	"regexp"
	"strings"
)

// HeadBytes is how much of the start of a file [Of] looks at.
const HeadBytes = 512

// Kind is a kind of file.
type Kind struct {
	Name   string // with its article, as in "an HDF5 file"
	Advice string // how to get such data into a dataset
	Load   string // the part of Advice that says how to open a file of arrays, or ""
	Text   bool   // JSON or markup, whose first bytes could also start other text

	match func(head string) bool
}

// Mismatch returns the error for a file of this kind that was given in place of
// wanted, such as "delimited text". It does not name the file.
func (k *Kind) Mismatch(wanted string) error {
	return fmt.Errorf("this is %s, not %s; %s", k.Name, wanted, k.Advice)
}

// Packed reports whether files of this kind are compressed or hold other files.
func (k *Kind) Packed() bool { return k == Zip || k == Tar || k.Advice == unpack }

// Of returns the kind of the file that starts with head, or nil if it is unknown.
func Of(head []byte) *Kind {
	text := string(head[:min(len(head), HeadBytes)])
	for _, k := range known {
		if k.match(text) {
			return k
		}
	}
	return nil
}

const (
	useParquet = "use 'sheaf convert parquet'"
	useImages  = "use 'sheaf convert images'"
	useJSON    = "use 'sheaf convert jsonl'"
	saveAsCSV  = "save it as CSV first"
	unpack     = "unpack it first"
)

func viaPandas(function string) string {
	return "load it with pandas." + function + " and save it with to_parquet for 'sheaf convert parquet'"
}

// Kinds that callers single out. Compare the result of [Of] with them.
var (
	LFSPointer = binaryKind("a Git LFS pointer", "fetch the file itself with git lfs pull",
		at(0, "version https://git-lfs"))

	Parquet = binaryKind("a Parquet file", useParquet, at(0, "PAR1\x15"))
	Arrow   = binaryKind("an Arrow file", useParquet, isArrow)

	Gzip  = binaryKind("a gzip file", unpack, at(0, "\x1f\x8b"))
	Zstd  = binaryKind("a zstd file", unpack, at(0, "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"))
	Bzip2 = binaryKind("a bzip2 file", unpack, at(4, "1AY&SY", "\x17\x72\x45\x38\x50\x90"))
	XZ    = binaryKind("an xz file", unpack, at(0, "\xfd7zXZ\x00"))
	Zip   = binaryKind("a zip archive", "unpack it first, or if it is a spreadsheet, save it as CSV",
		at(0, "PK\x03\x04", "PK\x05\x06"))
	Tar = binaryKind("a tar archive", unpack+", or if it is in WebDataset's layout, use 'sheaf convert tar'",
		at(257, "ustar\x00", "ustar  \x00"))
)

// known is searched in order, so formats that are built on zip come before it.
var known = []*Kind{
	binaryKind("a TFRecord file", "read it with TensorFlow and save its records as Parquet for 'sheaf convert parquet'",
		isTFRecord),
	arrayKind("a NumPy archive (.npz)", "load it with numpy.load", firstInZip(`\.npy$`)),
	arrayKind("a PyTorch file", "load it with torch.load", firstInZip(`(^|/)data\.pkl$`)),
	binaryKind("a spreadsheet or other office document (.xlsx, .ods)", saveAsCSV,
		firstInZip(`^(\[Content_Types\]\.xml$|_rels/|docProps/|xl/|mimetype$)`)),
	LFSPointer, Parquet, Arrow, Gzip, Zstd, Bzip2, XZ, Zip,
	binaryKind("an LZ4 file", unpack, at(0, "\x04\x22\x4d\x18")),
	binaryKind("a 7z archive", unpack, at(0, "7z\xbc\xaf")),
	binaryKind("a RAR archive", unpack, at(0, "Rar!\x1a\x07")),
	Tar,

	binaryKind("a NumPy array (.npy)", "load it with numpy.load and save it as CSV or Parquet", at(0, "\x93NUMPY")),
	arrayKind("an HDF5 file", "open it with h5py", at(0, "\x89HDF\r\n\x1a\n")),
	arrayKind("a MATLAB file", "load it with scipy.io.loadmat, or h5py from version 7.3 on,",
		at(0, "MATLAB 5.0 MAT-file", "MATLAB 7.3 MAT-file")),
	arrayKind("a NetCDF file", "open it with xarray", at(0, "CDF\x01", "CDF\x02", "CDF\x05")),
	arrayKind("a PyTorch file", "load it with torch.load", at(2, "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20")),
	arrayKind("a safetensors file", "load it with safetensors", at(4, "\x00\x00\x00\x00{\"")),
	binaryKind("a Python pickle", "if you trust it, load it in Python and save it as CSV or Parquet",
		at(0, "\x80\x02", "\x80\x03", "\x80\x04\x95", "\x80\x05\x95")),
	binaryKind("an R data file", "load it in R and save it with write.csv",
		at(0, "X\n\x00\x00\x00", "RDX2\nX", "RDX3\nX")),
	binaryKind("a Stata file", viaPandas("read_stata"), at(0, "<stata_dta>")),
	binaryKind("an SPSS file", viaPandas("read_spss"), at(0, "$FL2@(#)", "$FL3@(#)")),
	binaryKind("a Feather file of version 1", viaPandas("read_feather"), at(0, "FEA1\x00")),
	binaryKind("an ORC file", viaPandas("read_orc"), isORC),
	binaryKind("an Avro file", "save it as Parquet, with Spark or polars, for 'sheaf convert parquet'",
		at(0, "Obj\x01")),
	binaryKind("a SQLite database", "save a table of it as CSV first", at(0, "SQLite format 3\x00")),
	binaryKind("an Excel spreadsheet (.xls)", saveAsCSV, at(0, "\xd0\xcf\x11\xe0")),
	binaryKind("a PDF document", saveAsCSV, at(0, "%PDF-")),

	binaryKind("a PNG image", useImages, at(0, "\x89PNG")),
	binaryKind("a JPEG image", useImages, at(0, "\xff\xd8\xff")),
	binaryKind("a WebP image", useImages, at(8, "WEBPVP8")),
	binaryKind("a MIDI file", "use 'sheaf convert midi'", at(0, "MThd\x00")),
	binaryKind("a WAV file", "use 'sheaf convert files'", at(8, "WAVEfmt ")),
	binaryKind("an audio file", "use 'sheaf convert files'", at(0, "fLaC\x00", "OggS\x00", "ID3\x03", "ID3\x04")),

	textKind("a web page", saveAsCSV, at(0, "<!DOCTYPE ", "<!doctype ", "<html")),
	textKind("XML", saveAsCSV, at(0, "<?xml ")),
	textKind("JSON Lines", useJSON, regexp.MustCompile(`^\{".*\}\r?\n\{`).MatchString),
	textKind("JSON", useJSON, at(0, `{"`, `[{"`, "{\n ", "[\n ")),
}

func binaryKind(name, advice string, match func(string) bool) *Kind {
	return &Kind{Name: name, Advice: advice, match: match}
}

func arrayKind(name, load string, match func(string) bool) *Kind {
	advice := load + " and save its arrays as columns of a Parquet file for 'sheaf convert parquet'"
	return &Kind{Name: name, Advice: advice, Load: load, match: match}
}

func textKind(name, advice string, match func(string) bool) *Kind {
	return &Kind{Name: name, Advice: advice, Text: true, match: match}
}

// at matches a file that has one of the magic strings at the offset.
func at(offset int, magics ...string) func(string) bool {
	return func(head string) bool {
		for _, magic := range magics {
			if strings.HasPrefix(head[min(offset, len(head)):], magic) {
				return true
			}
		}
		return false
	}
}

// firstInZip matches a zip archive by the name of its first entry.
func firstInZip(pattern string) func(string) bool {
	const lengthAt, nameAt = 26, 30
	name := regexp.MustCompile(pattern)
	return func(head string) bool {
		if len(head) < nameAt || !strings.HasPrefix(head, "PK\x03\x04") {
			return false
		}
		end := nameAt + int(binary.LittleEndian.Uint16([]byte(head[lengthAt:nameAt])))
		return name.MatchString(head[nameAt:min(end, len(head))])
	}
}

// isArrow matches the file format, and a stream: a marker, then the length of the schema.
func isArrow(head string) bool {
	return at(0, "ARROW1\x00")(head) || at(0, "\xff\xff\xff\xff")(head) && at(7, "\x00")(head)
}

// isORC asks for a zero byte too, since a table may well start with "ORCID".
func isORC(head string) bool { return strings.HasPrefix(head, "ORC") && strings.Contains(head, "\x00") }

// isTFRecord checks the masked CRC-32C that follows the length of the first record.
func isTFRecord(head string) bool {
	if len(head) < 12 {
		return false
	}
	crc := crc32.Checksum([]byte(head[:8]), crc32.MakeTable(crc32.Castagnoli))
	return binary.LittleEndian.Uint32([]byte(head[8:12])) == bits.RotateLeft32(crc, -15)+0xa282ead8
}
