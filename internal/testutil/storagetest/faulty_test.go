package storagetest

import (
	"errors"
	"slices"
	"testing"

	"github.com/sheaf/sheaf/storage"
)

func TestFaultyWithoutFaultIsAStore(t *testing.T) {
	TestStore(t, func(t *testing.T) (a, b storage.Store) {
		dir := storage.Dir(t.TempDir())
		return NewFaulty(dir, Fault{}), NewFaulty(dir, Fault{})
	})
}

func TestFaultyLeavesWhatTheFaultWould(t *testing.T) {
	const size = 4 << 20 // A local upload keeps less than half of this in memory.
	for _, c := range []struct {
		fault   Fault
		sizes   []int64 // of the files left
		visible bool
	}{
		{Fault{Step: 1}, nil, false},
		{Fault{Step: 2}, nil, false},
		{Fault{Step: 2, Crash: true}, []int64{size / 2}, false},
		{Fault{Step: 3}, nil, false},
		{Fault{Step: 3, Late: true}, []int64{size}, true},
		{Fault{Step: 4}, []int64{size}, true},
	} {
		dir := storage.Dir(t.TempDir())
		s := NewFaulty(dir, c.fault)
		err := storage.WriteFile(t.Context(), s, "f", make([]byte, size))
		if fails := c.fault.Step <= 3; errors.Is(err, ErrInjected) != fails || s.Failed() != fails {
			t.Errorf("%+v: got %v after %v", c.fault, err, s.Steps())
		}
		files, err := dir.List(t.Context(), ".")
		must(t, err)
		var sizes []int64
		for _, f := range files {
			sizes = append(sizes, f.Size)
		}
		if !slices.Equal(sizes, c.sizes) || slices.Contains(files, entry("f", size)) != c.visible {
			t.Errorf("%+v left %v", c.fault, files)
		}
	}
}
