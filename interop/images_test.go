//go:build interop

package interop

import (
	"path/filepath"
	"testing"

	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

// checkImages runs one check of testdata/images.py in a new folder.
func checkImages(t *testing.T, sheaf, check string, args ...string) {
	t.Helper()
	t.Log(testenv.Python(t, append([]string{testenv.Path(t, "interop/testdata/images.py"), sheaf, t.TempDir(), check}, args...)...))
}

func TestImagesEqualScipyAndPandas(t *testing.T) {
	for _, check := range []string{"centerbias", "views", "export"} {
		t.Run(check, func(t *testing.T) { checkImages(t, testenv.Binary(t), check, testenv.Path(t, "testdata/saliency")) })
		t.Run(check+"/OSIE", func(t *testing.T) { checkImages(t, testenv.Binary(t), check, testenv.RealData(t, "saliency")) })
	}
	t.Run("sizes", func(t *testing.T) { checkImages(t, testenv.Binary(t), "sizes") })
	t.Run("manual", func(t *testing.T) { checkImages(t, testenv.Binary(t), "manual", testenv.Path(t, ".")) })
	t.Run("npy", func(t *testing.T) { checkImages(t, testenv.Binary(t), "npy") })
	t.Run("bytes/OSIE", func(t *testing.T) {
		checkImages(t, testenv.Binary(t), "dataset_bytes", testenv.RealData(t, "saliency"))
	})
}

func TestImagesEqualPillow(t *testing.T) {
	turbo := filepath.Join(t.TempDir(), "sheaf")
	testenv.Run(t, "go", "build", "-buildvcs=false", "-tags", "libjpeg", "-o", turbo, testenv.Path(t, "cmd/sheaf"))
	for build, sheaf := range map[string]string{"default": testenv.Binary(t), "libjpeg": turbo} {
		t.Run(build, func(t *testing.T) { checkImages(t, sheaf, "pixels", build, testenv.Path(t, "testdata/saliency")) })
		for _, folder := range []string{"images", "saliency"} {
			t.Run(build+"/"+folder, func(t *testing.T) { checkImages(t, sheaf, "pixels", build, testenv.RealData(t, folder)) })
		}
	}
}
