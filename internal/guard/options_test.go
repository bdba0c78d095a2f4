package guard

import (
	"cmp"
	"go/ast"
	"go/token"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

func isLibrary(dir string) bool {
	return below[top(dir)] != nil || top(dir) == "internal" && !strings.HasPrefix(dir, "internal/testutil")
}

// literals yields the string literals of a package's files, with their values.
func literals(p goPackage) iter.Seq2[*ast.BasicLit, string] {
	return func(yield func(*ast.BasicLit, string) bool) {
		for _, file := range p.files {
			for n := range ast.Preorder(file) {
				if lit, ok := n.(*ast.BasicLit); ok && lit.Kind == token.STRING {
					text, _ := strconv.Unquote(lit.Value) // The parser has checked it.
					if !yield(lit, text) {
						return
					}
				}
			}
		}
	}
}

var (
	flagWord    = regexp.MustCompile(`(?:^|[^-\w])--([a-z%][-a-z]*)`)
	commandLine = regexp.MustCompile("['`]sheaf [^'`]*")
)

// releasedCounts lists the keys of Summary.Counts that name a flag. They are output fields.
var releasedCounts = []string{
	"blank rows skipped (see --keep-blank-rows)",
	"images with an EXIF rotation that was not applied (--orient applies it)",
}

// A Go program has no flags. A whole command line may still be quoted as advice.
func TestLibrariesSpellNoFlag(t *testing.T) {
	for dir, p := range parse(t) {
		for lit, text := range literals(p) {
			if isLibrary(dir) && flagWord.MatchString(commandLine.ReplaceAllString(text, "")) &&
				!slices.Contains(releasedCounts, text) {
				t.Errorf("%s: %q spells a flag; name its field through package option", fileSet.Position(lit.Pos()), text)
			}
		}
	}
}

func TestMentionsNameRealOptions(t *testing.T) {
	packages := parse(t)
	fields, functions := exportedNames(packages)
	flags, mentions := commandFlags(t), 0
	for dir, p := range packages {
		if !isLibrary(dir) && top(dir) != "cmd" {
			continue
		}
		flow := newFormatFlow(p)
		for lit, text := range literals(p) {
			// A regular expression spells its classes as \p{L}.
			for _, m := range option.Mention.FindAllStringSubmatch(strings.ReplaceAll(text, `\p{`, ""), -1) {
				mentions++
				mention, field, ownFlag := m[0], m[1], m[3]
				flag, _, _ := strings.Cut(cmp.Or(ownFlag, option.Flag(field)), " ")
				// A choice of the command, such as --as fixations, may be a function in Go.
				switch where := fileSet.Position(lit.Pos()); {
				case !fields[field] && (ownFlag == "" || !functions[field]):
					t.Errorf("%s: %s names no exported field", where, mention)
				case !flags[flag]:
					t.Errorf("%s: %s would print as --%s, which no command has", where, mention, flag)
				case !flow.reaches(lit, map[ast.Node]bool{}):
					t.Errorf("%s: %s does not reach package option as a format, in a function", where, mention)
				}
			}
		}
	}
	if mentions == 0 {
		t.Error("no mention was found")
	}
}

// exportedNames returns the fields and the functions of the public packages.
func exportedNames(packages map[string]goPackage) (fields, functions map[string]bool) {
	fields, functions = map[string]bool{}, map[string]bool{}
	for dir, p := range packages {
		for _, file := range p.files {
			for n := range ast.Preorder(file) {
				switch n := n.(type) {
				case *ast.FuncDecl:
					functions[n.Name.Name] = functions[n.Name.Name] || isPublic(dir)
				case *ast.TypeSpec:
					if s, ok := n.Type.(*ast.StructType); ok && isPublic(dir) && n.Name.IsExported() {
						for _, name := range fieldNames(s.Fields) {
							fields[name] = true
						}
					}
				}
			}
		}
	}
	return fields, functions
}

func fieldNames(list *ast.FieldList) (names []string) {
	for _, field := range list.List {
		for _, name := range field.Names {
			names = append(names, name.Name)
		}
	}
	return names
}

var (
	helpMembers = regexp.MustCompile(`(?s)\n(?:Commands|Kinds):\n(.*?)\n\n`)
	helpMember  = regexp.MustCompile(`(?m)^  ([a-z]+) `)
	helpFlag    = regexp.MustCompile(`(?m)^  (?:-\w, )?--([-a-z]+)`)
)

// commandFlags returns the flags that the help of any command lists.
func commandFlags(t *testing.T) map[string]bool {
	t.Helper()
	flags, s := map[string]bool{}, session{binary: testenv.Binary(t)}
	for queue := []string{""}; len(queue) > 0; queue = queue[1:] {
		help := string(s.run(t, strings.Fields(queue[0]+" --help")))
		for _, m := range helpFlag.FindAllStringSubmatch(help, -1) {
			flags[m[1]] = true
		}
		for _, m := range helpMember.FindAllStringSubmatch(helpMembers.FindString(help), -1) {
			queue = append(queue, queue[0]+" "+m[1])
		}
	}
	return flags
}
