package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

const (
	referencePage = "commands.md"
	// referenceMark ends the part of the page that is written by hand.
	referenceMark = "<!-- The rest is made from the help: SHEAF_UPDATE=1 go test ./cmd/sheaf -run TestReference -->\n"
)

func TestReference(t *testing.T) {
	path := testenv.Path(t, "docs/"+referencePage)
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	got := strings.ReplaceAll(string(data), "\r\n", "\n")
	introduction, _, _ := strings.Cut(got, referenceMark)
	want := introduction + referenceMark + reference()
	if os.Getenv("SHEAF_UPDATE") != "" {
		if err := os.WriteFile(path, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(strings.Split(got, "\n"), strings.Split(want, "\n")); diff != "" {
		t.Errorf("docs/%s differs from the help; run this test with SHEAF_UPDATE=1\n%s", referencePage, diff)
	}
}

// reference returns the help of all commands as Markdown.
func reference() string {
	var all []*command
	for _, c := range commands[""].members() {
		all = append(append(all, c), c.members()...)
	}
	var b strings.Builder
	b.WriteString("\n## Commands\n\n| Command | What it does |\n|---|---|\n")
	for _, c := range all {
		fmt.Fprintf(&b, "| [%s](#sheaf-%s) | %s |\n", c.name, strings.ReplaceAll(c.name, " ", "-"), c.summary)
	}
	shown := map[string]*command{} // the first command that has each table of flags
	for _, c := range all {
		fmt.Fprintf(&b, "\n## sheaf %s\n\n`sheaf %s %s [FLAGS]`\n\n%s.\n", c.name, c.name, c.args, c.summary)
		if c.about != "" {
			fmt.Fprintf(&b, "\n```text\n%s\n```\n", strings.TrimSpace(c.about))
		}
		if c.topics != nil {
			title, topics := c.topics()
			fmt.Fprintf(&b, "\n%s", markdownTable(title, topics))
		}
		flags, _ := c.flags()
		for _, s := range sections(flags) {
			table := markdownTable(s.title, s.topics())
			if first := shown[table]; first != nil && s.title != "Flags" {
				fmt.Fprintf(&b, "\n%s: as for [%s](#sheaf-%s).\n", s.title, first.name, strings.ReplaceAll(first.name, " ", "-"))
				continue
			}
			shown[table] = c
			fmt.Fprintf(&b, "\n%s", table)
		}
		fmt.Fprintf(&b, "\n```sh\n%s\n```\n", strings.TrimSpace(c.examples))
	}
	return b.String()
}

func markdownTable(title string, topics []topic) string {
	escape := strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`).Replace
	table := fmt.Sprintf("| %s | |\n|---|---|\n", title)
	for _, t := range topics {
		table += fmt.Sprintf("| `%s` | %s |\n", strings.ReplaceAll(t.term, "|", `\|`), escape(t.text))
	}
	return table
}
