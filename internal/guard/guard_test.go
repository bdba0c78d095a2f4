package guard

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

const module = "github.com/sheaf/sheaf/"

// below lists, for each public folder, the others that its packages may use.
var below = map[string][]string{
	"format":  {},
	"storage": {"format"},
	"writer":  {"format", "storage"},
	"reader":  {"format", "storage"},
	"convert": {"format", "storage", "writer", "reader"},
}

// goPackage is the files of a package, for all systems and build tags.
type goPackage struct{ files, tests []*ast.File }

var fileSet = token.NewFileSet()

// parse returns the module's packages by folder.
func parse(t *testing.T) map[string]goPackage {
	t.Helper()
	root, packages := os.DirFS(testenv.Path(t, ".")), map[string]goPackage{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || name != "." && entry.Name()[0] == '.'):
			return fs.SkipDir
		case path.Ext(name) != ".go":
			return nil
		}
		text, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(fileSet, name, text, parser.SkipObjectResolution)
		p := packages[path.Dir(name)]
		if strings.HasSuffix(name, "_test.go") {
			p.tests = append(p.tests, file)
		} else {
			p.files = append(p.files, file)
		}
		packages[path.Dir(name)] = p
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for dir := range below {
		if len(packages[dir].files) == 0 {
			t.Fatalf("package %s was not found", dir)
		}
	}
	return packages
}

func top(dir string) string { return strings.Split(dir, "/")[0] }

func isInternal(dir string) bool { return slices.Contains(strings.Split(dir, "/"), "internal") }

func isPublic(dir string) bool { return below[top(dir)] != nil && !isInternal(dir) }

// imports returns the paths that a file imports, by the name that it uses for each.
func imports(file *ast.File) map[string]string {
	paths := map[string]string{}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		name := path.Base(imported)
		if spec.Name != nil && spec.Name.Name != "_" {
			name = spec.Name.Name
		}
		paths[name] = imported
	}
	return paths
}

// An internal package is no way round the rule, so imports are followed through them.
func TestImportsRunOneWay(t *testing.T) {
	packages := parse(t)
	for dir := range packages {
		if !isPublic(dir) {
			continue
		}
		seen := map[string]bool{}
		var follow func(from, chain string)
		follow = func(from, chain string) {
			for _, file := range packages[from].files {
				for _, imported := range imports(file) {
					to, ours := strings.CutPrefix(imported, module)
					if !ours || seen[to] {
						continue
					}
					seen[to] = true
					if isInternal(to) {
						follow(to, chain+" -> "+to)
					} else if top(to) != top(dir) && !slices.Contains(below[top(dir)], top(to)) {
						t.Errorf("%s -> %s: %s may use only %v", chain, to, top(dir), below[top(dir)])
					}
				}
			}
		}
		follow(dir, dir)
	}
}

// What several owners share lies below them all.
func TestSharedPackagesImportNoOwner(t *testing.T) {
	for dir, p := range parse(t) {
		if top(dir) != "internal" || !isLibrary(dir) {
			continue
		}
		for _, file := range p.files {
			for _, imported := range imports(file) {
				to, ours := strings.CutPrefix(imported, module)
				if ours && slices.Contains([]string{"reader", "writer", "convert"}, top(to)) {
					t.Errorf("%s imports %s", fileSet.Position(file.Pos()).Filename, to)
				}
			}
		}
	}
}

// Users cannot name an internal type, and the version of Arrow that Sheaf uses is
// frozen upstream, so only the adapter may tie them to it.
func TestSignaturesShowNoInternalOrArrowType(t *testing.T) {
	for dir, p := range parse(t) {
		if !isPublic(dir) {
			continue
		}
		for _, file := range p.files {
			paths := imports(file)
			ast.FileExports(file)
			for _, decl := range file.Decls {
				if f, ok := decl.(*ast.FuncDecl); ok && f.Recv != nil && !hasExportedName(f.Recv.List[0].Type) {
					continue
				}
				ast.Inspect(decl, func(n ast.Node) bool {
					if s, ok := n.(*ast.SelectorExpr); ok {
						if id, ok := s.X.(*ast.Ident); ok && isHidden(paths[id.Name], dir) {
							t.Errorf("the API of %s shows %s.%s", dir, id.Name, s.Sel.Name)
						}
					}
					_, isBody := n.(*ast.BlockStmt)
					return !isBody
				})
			}
		}
	}
}

func isHidden(imported, from string) bool {
	return isInternal(imported) || strings.HasPrefix(imported, "github.com/apache/arrow/") && from != "format/arrowconv"
}

// hasExportedName reports whether a method's receiver is of an exported type.
func hasExportedName(receiver ast.Expr) bool {
	for n := range ast.Preorder(receiver) {
		if id, ok := n.(*ast.Ident); ok {
			return id.IsExported()
		}
	}
	return false
}

func TestEachPublicPackageHasAnExample(t *testing.T) {
	isExample := func(decl ast.Decl) bool {
		f, ok := decl.(*ast.FuncDecl)
		return ok && strings.HasPrefix(f.Name.Name, "Example")
	}
	for dir, p := range parse(t) {
		hasExample := func(file *ast.File) bool { return slices.ContainsFunc(file.Decls, isExample) }
		if isPublic(dir) && !slices.ContainsFunc(p.tests, hasExample) {
			t.Errorf("%s has no Example", dir)
		}
	}
}
