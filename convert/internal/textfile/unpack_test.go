package textfile

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/ulikunitz/xz"
)

const table = "id,name\n1,ox\n2,yak\n"

// tableBzip2 is table as the bzip2 command packs it. Go has no writer.
const tableBzip2 = "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x81\xfd\x7b\xcf\x00\x00\x06\x59\x80\x00\x10\x00\x04\x30" +
	"\x00\x26\x2b\x80\x60\x20\x00\x21\xa9\xa3\x4f\x50\x3f\x52\x10\x00\x01\x9c\xdb\xd3\x54\x78\x91\x0a" +
	"\xa3\xe2\xee\x48\xa7\x0a\x12\x10\x3f\xaf\x79\xe0"

func packed(t *testing.T, newWriter func(io.Writer) (io.WriteCloser, error)) string {
	var buf bytes.Buffer
	w, err := newWriter(&buf)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := io.WriteString(w, table); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot pack", err)
	}
	return buf.String()
}

func gzipped(t *testing.T) string {
	return packed(t, func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil })
}

func xzipped(t *testing.T) string {
	return packed(t, func(w io.Writer) (io.WriteCloser, error) { return xz.WriterConfig{DictCap: 4096}.NewWriter(w) })
}

func zipped(t *testing.T, names ...string) string {
	var buf bytes.Buffer
	archive := zip.NewWriter(&buf)
	for _, name := range names {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err == nil && !strings.HasSuffix(name, "/") {
			_, err = io.WriteString(w, table)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return buf.String()
}

func TestUnpacking(t *testing.T) {
	zeros := strings.Repeat("\x00", 5000)
	for name, c := range map[string]struct{ data, want string }{
		"padded gzip":    {gzipped(t) + zeros, table},
		"padded members": {gzipped(t) + zeros + gzipped(t) + "\x00", table + table},
		"bzip2":          {tableBzip2 + tableBzip2, table + table},
		"xz":             {xzipped(t) + zeros + xzipped(t), table + table},
		"zip":            {zipped(t, "a.csv"), table},
		"zip from macOS": {zipped(t, "d/", "d/.DS_Store", "d/a.csv", "__MACOSX/d/._a.csv"), table},
	} {
		if got, err := read(t, c.data, Options{}); err != nil || got != c.want {
			t.Errorf("%s gives %q, %v", name, got, err)
		}
	}
}

func TestDamageIsAnError(t *testing.T) {
	for data, want := range map[string]string{
		gzipped(t) + "\x00more than zeros":                     "invalid header",
		zipped(t, "a.csv", "b.csv"):                            "a zip archive of 2 files",
		strings.Replace(zipped(t, "a.csv"), "1,ox", "1,oy", 1): "checksum",
	} {
		if _, err := read(t, data, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
	const magicBytes = 10
	for _, data := range []string{gzipped(t), tableBzip2, xzipped(t), zipped(t, "a.csv")} {
		for n := magicBytes; n < len(data); n++ {
			if got, err := read(t, data[:n], Options{}); err == nil {
				t.Errorf("%d bytes of %.4q give %q and no error", n, data, got)
			}
		}
	}
}
