package guard

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

// The Python code is read as text, so that the test needs no Python. ruff fixes its layout.
var (
	pythonAll        = regexp.MustCompile(`(?s)\n__all__ = \[(.*?)\]`)
	pythonDefinition = regexp.MustCompile(
		`(?m)^class (\w+)(.*):$|^(    @property\n)?(    )?def (\w+)\(((?s).*?)\)(?: -> .*)?:$|^([A-Z]\w*) = `)
	pythonTopName    = regexp.MustCompile(`^\w+ (\w+)`)
	pythonBrackets   = regexp.MustCompile(`\[[^\[\]]*\]`)
	pythonAnnotation = regexp.MustCompile(`:[^=,]*|\s`)
)

// loaderNames returns a line for each public name of a Python module: with its
// bases if it is a class, and with its parameters and defaults if it is a function.
func loaderNames(source string) (names []string) {
	if all := pythonAll.FindStringSubmatch(source); all != nil {
		for _, name := range strings.FieldsFunc(all[1], isListPunctuation) {
			names = append(names, "exports "+name)
		}
	}
	var class string
	for _, m := range pythonDefinition.FindAllStringSubmatch(source, -1) {
		bases, property, indent, function, params, variable := m[2], m[3], m[4], m[5], m[6], m[7]
		if indent == "" {
			class = m[1]
		}
		for pythonBrackets.MatchString(params) {
			params = pythonBrackets.ReplaceAllString(params, "")
		}
		params = strings.TrimSuffix(pythonAnnotation.ReplaceAllString(params, ""), ",")
		switch name := strings.TrimPrefix(class+"."+function, "."); {
		case strings.HasPrefix(class, "_"), strings.HasPrefix(function, "_") && !strings.HasSuffix(function, "__"):
		case variable != "":
			names = append(names, "variable "+variable)
		case function == "" && strings.HasPrefix(bases, "(_"):
			names = append(names, "class "+class)
		case function == "":
			names = append(names, "class "+class+bases)
		case property != "":
			names = append(names, "property "+name)
		default:
			names = append(names, "def "+name+"("+params+")")
		}
	}
	return names
}

func isListPunctuation(r rune) bool { return strings.ContainsRune("\", \n", r) }

// acceptsReleasedCalls reports whether a function is the released one, or has only gained
// parameters that have defaults and move no positional one.
func acceptsReleasedCalls(now, released string) bool {
	name, params, _ := strings.Cut(strings.TrimSuffix(now, ")"), "(")
	wantName, wantParams, _ := strings.Cut(strings.TrimSuffix(released, ")"), "(")
	want, positional := strings.Split(wantParams, ","), true
	for param := range strings.SplitSeq(params, ",") {
		switch {
		case len(want) > 0 && param == want[0]:
			want = want[1:]
		case param != "*" && !strings.Contains(param, "="), positional && len(want) > 0:
			return false
		}
		positional = positional && !strings.HasPrefix(param, "*")
	}
	return name == wantName && len(want) == 0
}

// pythonNames returns the [loaderNames] of all that a tree's Python modules export.
func pythonNames(t *testing.T, tree string) (names []string) {
	modules, _ := filepath.Glob(filepath.Join(tree, "cmd/python/sheaf/*.py")) // The pattern is valid.
	for _, path := range append(modules, filepath.Join(tree, "cmd/python/sheaf_loader.py")) {
		names = append(names, loaderNames(readText(t, path))...)
	}
	all := slices.Clone(names)
	return slices.DeleteFunc(names, func(line string) bool {
		return !slices.Contains(all, "exports "+pythonTopName.FindStringSubmatch(line)[1])
	})
}

func TestLoaderKeepsItsReleasedNames(t *testing.T) {
	now := pythonNames(t, testenv.Path(t, "."))
	eachRelease(t, func(t *testing.T, dir string) {
		for released := range strings.SplitSeq(strings.TrimSpace(readText(t, dir, loaderName)), "\n") {
			if !slices.ContainsFunc(now, func(line string) bool { return acceptsReleasedCalls(line, released) }) {
				t.Errorf("cmd/python no longer has: %s", released)
			}
		}
	})
}

func TestWhichChangesKeepReleasedCalls(t *testing.T) {
	const released = "def f(a,b=1,*rest,c=2,**options)"
	for now, want := range map[string]bool{
		released:                               true,
		"def f(a,b=1,*rest,d=0,c=2,**options)": true,
		"def f(a,b=1,*rest,d,c=2,**options)":   false,
		"def f(a,d=0,b=1,*rest,c=2,**options)": false,
		"def f(a,b=3,*rest,c=2,**options)":     false,
		"def f(a,b=1,*rest,c=2)":               false,
		"def g(a,b=1,*rest,c=2,**options)":     false,
	} {
		if got := acceptsReleasedCalls(now, released); got != want {
			t.Errorf("%s: got %t", now, got)
		}
	}
}
