package main

// scripts/freeze-release lays this file over a release's tree to list its flags, so
// it uses nothing of the module but the table of commands.

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

// listFlags returns a line for each command, and one for each flag with its short
// form, type, default and the value that it has when given bare. A flag that takes one
// of some words has a line for each word, so that it may gain others.
func listFlags() (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		command := strings.TrimSpace("sheaf " + name)
		lines = append(lines, command)
		flags, _ := commands[name].flags()
		flags.VisitAll(func(f *pflag.Flag) {
			for kind := range strings.SplitSeq(f.Value.Type(), "|") {
				line := fmt.Sprintf("%s --%s %s default=%q", command, f.Name, kind, f.DefValue)
				if f.NoOptDefVal != "" {
					line += " bare=" + f.NoOptDefVal
				}
				if lines = append(lines, line); f.Shorthand != "" {
					lines = append(lines, fmt.Sprintf("%s --%s is -%s", command, f.Name, f.Shorthand))
				}
			}
		})
	}
	return lines
}

func TestReleasedFlags(t *testing.T) {
	now := listFlags()
	if path := os.Getenv("SHEAF_FREEZE_FLAGS"); path != "" {
		if err := os.WriteFile(path, []byte(strings.Join(now, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		return
	}
	lists, err := filepath.Glob("../../testdata/release/*/flags.txt")
	if err != nil || len(lists) == 0 {
		t.Fatalf("testdata/release has no frozen release (%v)", err)
	}
	for _, list := range lists {
		released, err := os.ReadFile(list)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(released)) {
			if line = strings.TrimSpace(line); !slices.Contains(now, line) {
				t.Errorf("%s has what is gone or changed now: %s", list, line)
			}
		}
	}
}
