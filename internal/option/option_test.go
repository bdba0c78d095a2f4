package option

import (
	"errors"
	"io"
	"testing"

	"github.com/sheaf/sheaf/format"
)

func TestGoSeesFieldsAndTheCommandSeesFlags(t *testing.T) {
	defer func() { AsFlags = false }()
	for asFlags, want := range map[bool]string{
		false: "{Limit}.csv: EOF after SkipRows=3; see NoHeader or SkipErrors",
		true:  "{Limit}.csv: EOF after --skip-rows 3; see --no-header or --on-error skip",
	} {
		AsFlags = asFlags
		err := Errorf("%s: %w after {SkipRows %d}; see {NoHeader} or {SkipErrors|on-error skip}", "{Limit}.csv", io.EOF, 3)
		named, ok := errors.AsType[*format.OptionError](err)
		if err.Error() != want || !ok || named.Option != "SkipRows" || !errors.Is(err, io.EOF) {
			t.Errorf("got %#v, which says %q; want %q", err, err, want)
		}
	}
}
