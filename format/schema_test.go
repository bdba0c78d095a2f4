package format_test

import (
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
)

func TestTypeNames(t *testing.T) {
	for _, want := range formattest.Types() {
		if got, err := format.ParseType(strings.ToUpper(want.String())); got != want {
			t.Errorf("%s: got %s, %v", want, got, err)
		}
	}
	for _, name := range []string{"", "uint8", "decimal", "decimal(39,0)", "decimal(2,3)", "decimal(9,2)x", "list<int8", "invalid"} {
		if got, err := format.ParseType(name); err == nil {
			t.Errorf("%q was read as %s", name, got)
		}
	}
}

func TestFind(t *testing.T) {
	s := format.Schema{{Name: "mass", Type: format.Float64}, {Name: "Mass", Type: format.Float64}, {Name: "Log P", Type: format.Float64}}
	for name, want := range map[string]int{"Mass": 1, "MASS": 0, "log p": 2} {
		if got, err := s.Find(name); got != want {
			t.Errorf("%s: got %d, %v", name, got, err)
		}
	}
	const want = `no column "logp" (did you mean "Log P"?); the columns are "mass", "Mass", "Log P"`
	if _, err := s.Find("logp"); err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestSchemaValidate(t *testing.T) {
	for want, s := range map[string]format.Schema{
		"no columns":         {},
		"has no name":        {{Type: format.Bool}},
		"no valid type":      {{Name: "d", Type: format.Decimal(40, 0)}},
		"letter case aside":  {{Name: "a", Type: format.Bool}, {Name: "A", Type: format.Bool}},
		"not UTF-8":          {{Name: "\xff", Type: format.Bool}},
		"the limit is 4096":  {{Name: strings.Repeat("x", format.MaxNameBytes+1), Type: format.Bool}},
		"the limit is 16384": make(format.Schema, format.MaxColumns+1),
	} {
		if err := s.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}
