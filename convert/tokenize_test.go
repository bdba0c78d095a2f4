package convert_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/files"
	"github.com/sheaf/sheaf/format"
	ct "github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/reader"
)

func TestAnySourceCanBeTokenized(t *testing.T) {
	dir := t.TempDir()
	add := func(name, column string) error {
		source := files.New([]string{ct.Folder(t, map[string]string{name: "content"})}, files.Options{})
		source = convert.Tokenize(source, convert.TokenizeOptions{Column: column, Tokenizer: scaled(2), TokenizerName: "twice"})
		_, err := convert.Run(t.Context(), source, dir, convert.Options{Append: true})
		return err
	}
	if named, ok := errors.AsType[*format.OptionError](add("a", "size")); !ok || named.Option != "Column" {
		t.Errorf("tokenizing numbers gave %v", named)
	}
	if err := errors.Join(add("one", "name"), add("three", "Name")); err != nil {
		t.Fatal(err)
	}
	ds := ct.Must(reader.Open(t.Context(), dir, reader.Options{}))
	defer ds.Close()
	if got := fmt.Sprint(ct.Values(t, ds, "input_ids"), ct.Values(t, ds, "num_tokens")); got != "[[6] [10]] [1 1]" {
		t.Errorf("got %s", got)
	}
}
