//go:build interop

package interop

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

// unittest runs a file of Python tests, which find sheaf on PATH and can import the package.
func unittest(t *testing.T, file string) {
	t.Setenv("PATH", filepath.Dir(testenv.Binary(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("PYTHONPATH", testenv.Path(t, "cmd/python"))
	t.Setenv("HF_HUB_OFFLINE", "1")
	t.Setenv("SPARK_LOCAL_IP", "127.0.0.1")
	t.Setenv("HF_HOME", t.TempDir())
	t.Setenv("TESTDATA", testenv.Path(t, "testdata"))
	testenv.Python(t, "-B", "-W", "error::ResourceWarning", testenv.Path(t, "interop/testdata/"+file))
}

func TestPythonLoader(t *testing.T) { unittest(t, "loader_tests.py") }

func TestPythonPackage(t *testing.T) { unittest(t, "package_tests.py") }

func TestNestedData(t *testing.T) { unittest(t, "nested_tests.py") }

func TestTokenizers(t *testing.T) { unittest(t, "tokenizer_tests.py") }

func TestImagesAndSounds(t *testing.T) { unittest(t, "media_tests.py") }

func TestSaliency(t *testing.T) { unittest(t, "saliency_tests.py") }

func TestOrderIsAsDocumented(t *testing.T) { unittest(t, "order_tests.py") }
