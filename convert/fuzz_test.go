package convert_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/storage"
)

// FuzzJournal puts any bytes in place of a staged record: a journal entry, a
// part's result or a commit's intent. Left as they are they are damage, and a
// rerun must fail or give the right dataset. Given a valid checksum they must
// still cause no panic.
func FuzzJournal(f *testing.F) {
	source := wordsOf(f, sampleText(0, 13))
	convertAndCommit := func(store storage.Store) error {
		opts := part(0, 1)
		opts.Store = store
		_, runErr := convert.Run(context.Background(), source, "out", opts)
		_, commitErr := convert.Commit(context.Background(), "out", convert.CommitOptions{Store: store})
		return errors.Join(runErr, commitErr)
	}
	want := newBucket(nil)
	counter := storagetest.NewFaulty(want, storagetest.Fault{})
	if err := convertAndCommit(counter); err != nil {
		f.Fatal(err)
	}
	firstMove := slices.IndexFunc(counter.Steps(), func(step string) bool { return strings.HasPrefix(step, "move") })
	crashed := newBucket(nil)
	if convertAndCommit(storagetest.NewFaulty(crashed, storagetest.Fault{Step: firstMove + 1, Crash: true})) == nil {
		f.Fatal("the commit did not crash")
	}
	var names []string
	for _, name := range slices.Sorted(maps.Keys(crashed.files)) {
		var file struct{ Record json.RawMessage }
		if json.Unmarshal([]byte(crashed.files[name]), &file) == nil && file.Record != nil {
			f.Add(uint8(len(names)), string(file.Record), true)
			f.Add(uint8(len(names)), crashed.files[name][1:], false)
			names = append(names, name)
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, data string, sealed bool) {
		if sealed {
			data = fmt.Sprintf(`{"record":%s,"sha256":"%x"}`, data, sha256.Sum256([]byte(data)))
		}
		got := newBucket(crashed.files)
		got.files[names[int(which)%len(names)]] = data
		err := convertAndCommit(got)
		if strings.Contains(fmt.Sprint(err), "panic") || err == nil && !sealed && !maps.Equal(got.files, want.files) {
			t.Errorf("the rerun ended with %v and the files %q", err, slices.Sorted(maps.Keys(got.files)))
		}
	})
}
