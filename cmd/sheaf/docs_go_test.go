package main

import (
	"encoding/json"
	"fmt"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

const (
	modulePath = "github.com/sheaf/sheaf"
	// manualFolder holds the Go blocks, in the compiler's eyes only.
	manualFolder = "manualprograms"
)

// buildGoBlocks compiles each Go block as a package, and returns one program that
// runs the block named by its argument. Linking once keeps the test quick.
func buildGoBlocks(t *testing.T, pages []manualPage) string {
	t.Helper()
	dir, overlay := t.TempDir(), map[string]string{}
	add := func(name, source string) {
		file := filepath.Join(dir, fmt.Sprint(len(overlay), ".go"))
		overlay[testenv.Path(t, path.Join(manualFolder, name))] = file
		if err := os.WriteFile(file, []byte(source), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	var imports, cases strings.Builder
	for _, page := range pages {
		for _, b := range page.blocks {
			if b.language == "go" {
				name := fmt.Sprint("block", len(overlay))
				add(name+"/block.go", goSource(t, b)+"\nfunc Main() { main() }\n")
				fmt.Fprintf(&imports, "import %s %q\n", name, path.Join(modulePath, manualFolder, name))
				fmt.Fprintf(&cases, "case %q: os.Args = os.Args[:1]; %s.Main()\n", b.where, name)
			}
		}
	}
	add("main.go", fmt.Sprintf("package main\nimport \"os\"\n%sfunc main() {\nswitch os.Args[1] {\n%s}\n}\n", &imports, &cases))

	overlayFile, program := filepath.Join(dir, "overlay.json"), filepath.Join(dir, "manual.exe")
	data, err := json.Marshal(map[string]any{"Replace": overlay})
	if err == nil {
		err = os.WriteFile(overlayFile, data, 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-overlay", overlayFile, "-o", program, "./"+manualFolder)
	build.Dir = testenv.Path(t, ".")
	mustRun(t, "the manual's Go", build)
	return program
}

var packageClause = regexp.MustCompile(`(?m)^package main$`)

// goSource returns a block as a package with a function main.
func goSource(t *testing.T, b block) string {
	t.Helper()
	code := "//line " + b.where + "\n\n" + b.code // Errors then point into the page.
	if packageClause.MatchString(code) {
		return packageClause.ReplaceAllString(code, "package block")
	}
	body := "func main() { if err := run(context.Background()); err != nil { log.Fatal(err) } }\n" +
		"func run(ctx context.Context) error {\n" + code + "return nil\n}\n"
	file, err := parser.ParseFile(token.NewFileSet(), "", "package block\n"+body, 0)
	if err != nil {
		t.Fatal(err)
	}
	imports := map[string]bool{}
	for _, name := range file.Unresolved {
		if found := importFor(t, name.Name, b.code); found != "" {
			imports[fmt.Sprintf("import %q\n", found)] = true
		}
	}
	return "package block\n" + strings.Join(slices.Sorted(maps.Keys(imports)), "") + body
}

var standardPackages = strings.Fields("bytes context encoding/json errors fmt io log math math/rand/v2 os slices strings time")

// importFor returns the package that a name in some code stands for, or "". Of
// the module's packages of that name, it takes one that defines what the code uses.
func importFor(t *testing.T, name, code string) string {
	t.Helper()
	for _, standard := range standardPackages {
		if path.Base(strings.TrimSuffix(standard, "/v2")) == name {
			return standard
		}
	}
	use := regexp.MustCompile(`\b` + name + `\.([A-Z]\w*)`).FindStringSubmatch(code)
	if use == nil {
		return ""
	}
	definition := regexp.MustCompile(`(?m)^(func |type |var |const |\t)` + use[1] + `\b`)
	for _, parent := range []string{".", "reader", "format", "convert", "storage"} {
		files, _ := filepath.Glob(testenv.Path(t, path.Join(parent, name, "*.go"))) // The pattern is valid.
		for _, file := range files {
			if source, err := os.ReadFile(file); err == nil && definition.Match(source) {
				return path.Join(modulePath, parent, name)
			}
		}
	}
	return ""
}
