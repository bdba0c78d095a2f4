//go:build interop

package s3

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
	"github.com/sheaf/sheaf/storage"
)

func TestSeaweedFS(t *testing.T) {
	testenv.Binary(t)
	useSeaweed(t)
	t.Run("conforms", func(t *testing.T) {
		storagetest.TestStore(t, func(t *testing.T) (a, b storage.Store) { return open(t, place(t)), open(t, place(t)) })
	})
	t.Run("large file", testLargeFile)
	t.Run("convert", testConvert)
	t.Run("parts", testParts)
	t.Run("kill", testKill)
	t.Run("wrong key", func(t *testing.T) {
		t.Setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
		_, err := open(t, place(t)).List(t.Context(), ".")
		expectError(t, err, "check the AWS credentials")
	})
}

// place returns a folder for the test in the bucket.
func place(t *testing.T) string { return "s3://" + testBucket + "/" + t.Name() + " +x" }

func sheaf(t *testing.T, args ...string) string {
	t.Helper()
	return testenv.Run(t, testenv.Binary(t), args...)
}

// table writes a CSV file in the form in which sheaf prints one.
func table(t *testing.T, first, rows int) (path, text string) {
	var b strings.Builder
	b.WriteString("id,name\n")
	for id := first; id < first+rows; id++ {
		fmt.Fprintf(&b, "%d,n%x\n", id, storagetest.Noise(uint64(id), 40))
	}
	path = filepath.Join(t.TempDir(), "table.csv")
	must(t, os.WriteFile(path, []byte(b.String()), 0o666))
	return path, b.String()
}

func expectRows(t *testing.T, text string) {
	t.Helper()
	sheaf(t, "verify", place(t))
	if got := sheaf(t, "cat", place(t), "--emit", "csv"); got != text {
		t.Errorf("cat gives %d bytes that are not the source's %d", len(got), len(text))
	}
	got, want := strings.Fields(sheaf(t, "sample", place(t), "--shard-window", "2", "--emit", "csv"))[1:], strings.Fields(text)[1:]
	for i, line := range got {
		got[i] = strings.Join(strings.Split(line, ",")[:2], ",")
	}
	if slices.Equal(got, want) || !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Error("sample does not give each row once, shuffled")
	}
}

// expectFiles checks that the bucket holds what a local conversion gives.
func expectFiles(t *testing.T, convert ...string) {
	t.Helper()
	local, remote := storage.Dir(t.TempDir()), open(t, place(t))
	sheaf(t, append(convert, "-o", string(local))...)
	want, err := local.List(t.Context(), ".")
	must(t, err)
	if got, err := remote.List(t.Context(), "."); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %v, %v; want %v", got, err, want)
	}
	for _, file := range want {
		data, err := storage.ReadFile(t.Context(), local, file.Name, file.Size)
		must(t, err)
		storagetest.Expect(t, remote, file.Name, data)
	}
}

func testLargeFile(t *testing.T) {
	s, data := open(t, place(t)), storagetest.Noise(1, 17<<20)
	s.copySize = 6 << 20
	storagetest.Put(t, s, "a", data)
	must(t, s.Move(t.Context(), storage.Move{From: "a", To: "b"}))
	storagetest.Expect(t, s, "b", data)
}

func testConvert(t *testing.T) {
	path, text := table(t, 0, 20_000)
	convert := []string{"convert", "csv", path, "--shard-size", "256k"}
	sheaf(t, append(convert, "-o", place(t))...)
	expectRows(t, text)
	expectFiles(t, convert...)

	more, moreText := table(t, 20_000, 100)
	sheaf(t, "convert", "csv", more, "-o", place(t), "--append")
	expectRows(t, text+strings.TrimPrefix(moreText, "id,name\n"))
	sheaf(t, "convert", "csv", more, "-o", place(t), "--overwrite", "--format", "arrow")
	expectRows(t, moreText)
}

func testParts(t *testing.T) {
	path, text := table(t, 0, 30_000)
	convert := []string{"convert", "csv", path, "-o", place(t), "--shard-size", "256k", "--part"}
	t.Run("at once", func(t *testing.T) {
		for _, part := range []string{"0/3", "1/3", "2/3"} {
			t.Run(part, func(t *testing.T) {
				t.Parallel()
				sheaf(t, append(convert, part)...)
			})
		}
	})
	sheaf(t, append(convert, "1/3")...)
	sheaf(t, "commit", place(t))
	expectRows(t, text)
}

// testKill kills a conversion while it stages shards, and its rerun while it
// moves them into place.
func testKill(t *testing.T) {
	path, _ := table(t, 0, 100_000)
	convert, s := []string{"convert", "csv", path, "--shard-size", "128k"}, open(t, place(t))
	for _, prefix := range []string{"_staging/", "part-"} {
		cmd := exec.CommandContext(t.Context(), testenv.Binary(t), append(convert, "-o", place(t))...)
		must(t, cmd.Start())
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
			files, err := s.List(t.Context(), ".")
			if err != nil || time.Now().After(deadline) {
				t.Fatalf("no shard appeared in %s: %v", prefix, err)
			}
			if slices.ContainsFunc(files, func(e storage.Entry) bool {
				return strings.HasPrefix(e.Name, prefix) && strings.HasSuffix(e.Name, ".parquet")
			}) {
				break
			}
		}
		must(t, cmd.Process.Kill())
		t.Logf("with a shard in %s: %v", prefix, cmd.Wait())
	}
	sheaf(t, append(convert, "-o", place(t))...)
	expectFiles(t, convert...)
}
