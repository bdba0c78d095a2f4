//go:build interop

package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

// TestCompletionInShells types each line and a tab into a real shell on a terminal.
func TestCompletionInShells(t *testing.T) {
	cases := [][2]string{
		{"sheaf ver", "<sheaf><verify>"},
		{"sheaf convert im", "<sheaf><convert><images>"},
		{"sheaf info mole", "<sheaf><info><molecules>"},
		{"sheaf cat molecules --lim", "<sheaf><cat><molecules><--limit>"},
		{"sheaf cat molecules --emit ar", "<sheaf><cat><molecules><--emit><arrow>"},
		{"sheaf cat molecules --emit=c", "<sheaf><cat><molecules><--emit=csv>"},
		{"sheaf cat molecules --columns id,Lo", "<sheaf><cat><molecules><--columns><id,Log P>"},
		{`sheaf cat molecules --columns Log\ P,i`, "<sheaf><cat><molecules><--columns><Log P,id>"},
		{"sheaf completion z", "<sheaf><completion><zsh>"},
	}
	dir := t.TempDir()
	mustRun(t, "converting", shell(t, dir, `printf 'id,Log P\n1,2.5\n' | sheaf convert csv - -o molecules`))
	script := testenv.Path(t, "cmd/sheaf/testdata/press_tab.zsh")
	t.Chdir(dir)
	for name, start := range map[string][]string{
		"bash": {"bash --norc --noprofile -i", `eval "$(sheaf completion bash)"`},
		"zsh":  {"zsh -f -i", `bindkey -e; autoload compinit; compinit -D -u; eval "$(sheaf completion zsh)"`},
		"zsh from fpath": {"zsh -f -i",
			`mkdir fn; sheaf completion zsh >fn/_sheaf; fpath=($PWD/fn $fpath); bindkey -e; autoload compinit; compinit -D -u`},
	} {
		t.Run(name, func(t *testing.T) {
			args := append([]string{"-f", script}, start...)
			var want []string
			for _, c := range cases {
				args, want = append(args, c[0]), append(want, c[1])
			}
			got := strings.ReplaceAll(testenv.Run(t, "zsh", args...), "/>", ">") // Only bash keeps a folder's slash.
			if diff := cmp.Diff(want, strings.Split(strings.TrimSpace(got), "\n")); diff != "" {
				t.Error(diff)
			}
		})
	}
}
