package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

func TestInfoAdvisesARepackThatWorks(t *testing.T) {
	t.Setenv("SHEAF_CACHE_DIR", t.TempDir())
	dir := t.TempDir()
	table := testenv.Path(t, "testdata/molecules.csv")
	testenv.Run(t, "sheaf", "convert", "csv", table, "-o", dir, "--profile", "compact")
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	for location, want := range map[string]string{
		dir:        "Repack it with: sheaf convert parquet ",
		server.URL: "Repack it with: sheaf convert parquet " + server.URL + " -o NEW",
	} {
		if got := testenv.Run(t, "sheaf", "info", location); !strings.Contains(got, want) {
			t.Errorf("%s: want %s in\n%s", location, want, got)
		}
	}
}
