package format_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/format"
)

func sampleManifest(t testing.TB) (*format.Manifest, []byte) {
	table := func(name string) format.Table {
		return format.Table{
			Schema: format.Schema{{Name: "id \"β\"", Type: format.String}, {Name: "x", Type: format.ListOf(format.Decimal(9, 2))}},
			Shards: []format.Shard{{Name: name, Rows: 3, Bytes: 100, Checksum: "00ff"}, {Name: name + "2", Checksum: "01", Adopted: true, Sums: []byte{1}}},
		}
	}
	m := &format.Manifest{
		Version: format.Version, Kind: "csv", Format: format.Parquet, Profile: format.Fast, SortKey: "x",
		Options: map[string]string{"b": "2", "a": "1"}, Runs: []format.Run{{Digest: "ab", Rows: 3}},
		Table: table("part-0.parquet"), Side: map[string]format.Table{"maps": table("_maps/part-0.parquet")},
	}
	data, err := m.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return m, data
}

// reseal gives an edited manifest a checksum that matches, as docs/format.md describes it.
func reseal(data []byte) []byte {
	body := data[:max(0, bytes.LastIndex(data, []byte(",\n  \"sha256\"")))]
	return fmt.Appendf(slices.Clone(body), ",\n  \"sha256\": \"%x\"\n}\n", sha256.Sum256(body))
}

func TestManifestRoundTrip(t *testing.T) {
	want, data := sampleManifest(t)
	got, err := format.DecodeManifest(reseal(data))
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
}

func TestAnyDamageToAManifestIsAnError(t *testing.T) {
	_, data := sampleManifest(t)
	for i := range data {
		for _, damaged := range [][]byte{data[:i], slices.Concat(data[:i], []byte{data[i] ^ 1<<(i%8)}, data[i+1:])} {
			if _, err := format.DecodeManifest(damaged); !errors.Is(err, format.ErrCorrupt) && !errors.Is(err, format.ErrVersion) {
				t.Fatalf("damage at byte %d: %v", i, err)
			}
		}
	}
}

func TestANewerManifestIsNotCalledDamaged(t *testing.T) {
	for _, data := range []string{`{"format_version": 99}`, `{"schema": [{"type": "tensor"}], "shards": 7, "format_version": 99}`} {
		if _, err := format.DecodeManifest([]byte(data)); !errors.Is(err, format.ErrVersion) || errors.Is(err, format.ErrCorrupt) {
			t.Errorf("%s: %v", data, err)
		}
	}
}

func TestAManifestCannotPointOutsideItsFolder(t *testing.T) {
	_, data := sampleManifest(t)
	for _, old := range []string{`"part-0.parquet"`, `"_maps/part-0.parquet"`} {
		for _, name := range []string{`"../x"`, `"/x"`, `"a/../../x"`, `"..\\x"`, `""`, `"."`} {
			_, err := format.DecodeManifest(reseal(bytes.Replace(data, []byte(old), []byte(name), 1)))
			if !errors.Is(err, format.ErrCorrupt) || !strings.Contains(err.Error(), "not inside") {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func FuzzDecodeManifest(f *testing.F) {
	_, data := sampleManifest(f)
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := format.DecodeManifest(reseal(data))
		if err != nil {
			return
		}
		if _, err := m.Encode(); err != nil || m.Rows() < 0 {
			t.Fatalf("accepted a manifest of %d rows that encodes with the error %v", m.Rows(), err)
		}
	})
}
