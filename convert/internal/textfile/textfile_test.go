package textfile

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// read returns the text of a file that holds data.
func read(t *testing.T, data string, opts Options) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
		t.Fatal(err)
	}
	r, err := Open(path, opts)
	if err != nil {
		return "", err
	}
	defer r.Close()
	text, err := io.ReadAll(r)
	return string(text), err
}

func TestDecoding(t *testing.T) {
	const bad = "?" // stands for a run of invalid UTF-8
	for _, c := range []struct {
		data string
		opts Options
		want string
	}{
		{"\ufeffé\ufffd", Options{}, "é\ufffd"},
		{"caf\xe9", Options{}, "caf" + bad},
		{"a\x00b\x00", Options{}, "a\x00b\x00"},
		{"a\x00b\x00", Options{GuessUTF16: true}, "ab"},
		{"\x00a\x00b", Options{GuessUTF16: true}, "ab"},
		{"a\x00", Options{Encoding: "UTF-16"}, "a"},
		{"\xfe\xff\x00a", Options{Encoding: "utf-16"}, "a"},
		{"\xff\xfe\xfd\xff\x00\xd8a\x00\xfd\xff\x3d\xd8\x00\xdeb", Options{}, "\ufffd" + bad + "a\ufffd😀" + bad},
		{"\xff\xfe" + strings.Repeat("\xfd\xff\x00\xdca\x00", 3000), Options{}, strings.Repeat("\ufffd"+bad+"a", 3000)},
		{"\xcc\xee\x98", Options{Encoding: "cp1251"}, "Мо" + bad},
		{"\x80\x81a\x9d", Options{Encoding: "latin1"}, "€" + bad + "a" + bad},
		{"\x95\x5c\x95", Options{Encoding: "sjis"}, "表" + bad},
		{"\x84\x31\xa4\x37\xff", Options{Encoding: "gb18030"}, "\ufffd" + bad},
	} {
		got, err := read(t, c.data, c.opts)
		if got = strings.ToValidUTF8(got, bad); err != nil || got != c.want {
			t.Errorf("%.40q with %+v gives %.40q, %v, want %.40q", c.data, c.opts, got, err, c.want)
		}
	}
	if _, err := read(t, "a", Options{Encoding: "klingon"}); err == nil {
		t.Error("an unknown encoding is accepted")
	}
}
