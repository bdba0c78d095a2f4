package filekind

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"
)

func zipOf(t *testing.T, name string) string {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	if _, err := w.Create(name); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return buf.String()
}

func TestKnownKinds(t *testing.T) {
	for head, want := range map[string]string{
		zipOf(t, "x.npy"):               ".npz",
		zipOf(t, "model/data.pkl"):      "PyTorch",
		zipOf(t, "[Content_Types].xml"): ".xlsx",
		zipOf(t, "mimetype"):            ".ods",
		zipOf(t, "table.csv"):           "zip archive",

		"\x93NUMPY\x01\x00v\x00{'descr'":               ".npy",
		"\x89HDF\r\n\x1a\n\x00":                        "HDF5",
		"\x80\x05\x95#\x03\x00":                        "pickle",
		"\x80\x02\x8a\nl\xfc\x9cF\xf9 j\xa8P\x19.":     "PyTorch",
		"Obj\x01\x02\x16avro.schema":                   "Avro",
		"ORC\n\x06\x12\x04\x08\x03P\x00":               "ORC",
		"\x18\x00\x00\x00\x00\x00\x00\x00\xa3\x7fK\"":  "TFRecord",
		"\x48\x00\x00\x00\x00\x00\x00\x00{\"weight\":": "safetensors",
		"\xff\xff\xff\xffx\x00\x00\x00\x10":            "Arrow",
		strings.Repeat("\x00", 257) + "ustar\x0000":    "tar",
		"version https://git-lfs.github.com/spec/v1\n": "Git LFS",
		"{\"a\":1}\r\n{\"a\":2}\r\n":                   "JSON Lines",
	} {
		if k := Of([]byte(head)); k == nil || !strings.Contains(k.Name, want) {
			t.Errorf("%.40q is %+v, want %s", head, k, want)
		}
	}
}

func TestTextIsOfNoKind(t *testing.T) {
	for _, head := range []string{
		"", "ORCID,name\n", "ORC\n1\n", "PAR1,PAR2\n", "ID3,x\n", "X\n1\n", "BZh,b\n", "\x80,\xa3\n", "[id],name\n",
		"a\x00,\x00b\x00\n\x001\x00,\x002\x00",
	} {
		if k := Of([]byte(head)); k != nil {
			t.Errorf("%q is taken for %s", head, k.Name)
		}
	}
}

func FuzzOf(f *testing.F) {
	f.Add([]byte("PK\x03\x04" + strings.Repeat("\xff", 30)))
	f.Fuzz(func(t *testing.T, head []byte) {
		if k := Of(head); k != nil && (k.Name == "" || k.Advice == "") {
			t.Errorf("%q gives %+v", head, k)
		}
	})
}
