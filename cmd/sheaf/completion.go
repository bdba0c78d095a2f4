package main

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/internal/humanize"
)

var (
	//go:embed completion.bash
	bashCompletion string
	//go:embed completion.zsh
	zshCompletion string

	completionScripts = map[string]string{"bash": bashCompletion, "zsh": zshCompletion}
)

func init() {
	register(command{
		name:    "completion",
		args:    "bash|zsh",
		summary: "Print the script that makes a shell complete sheaf's words",
		about: `It completes commands, flags, the choices of a flag, and the columns of a local
dataset. To turn it on, add a line to ~/.bashrc, or to ~/.zshrc after compinit:

  eval "$(sheaf completion bash)"
  eval "$(sheaf completion zsh)"`,
		examples: `# Files for bash-completion's folder, and for a folder in zsh's $fpath.
sheaf completion bash > sheaf.bash
sheaf completion zsh > _sheaf`,
		setup: func(*pflag.FlagSet) action { return printCompletion },
	})
}

func printCompletion(_ context.Context, args []string) error {
	script, ok := completionScripts[args[0]]
	if !ok {
		shells := slices.Sorted(maps.Keys(completionScripts))
		return usagef("no completion for %q%s; the shells are %s",
			args[0], humanize.Hint(args[0], shells), strings.Join(shells, ", "))
	}
	return show(script)
}

// complete answers the completion scripts. The last of the words is the one
// being typed. It prints a line for each word that could stand there, with a tab
// and a description. If it prints none, the shell completes file names.
func complete(ctx context.Context, words []string) error {
	if len(words) == 0 {
		return nil
	}
	before, typed := words[:len(words)-1], words[len(words)-1]
	if len(before) > 0 && before[0] == "help" {
		before = before[1:]
	}
	var lines strings.Builder
	for _, t := range candidates(ctx, before, typed) {
		if strings.HasPrefix(strings.ToLower(t.term), strings.ToLower(typed)) && humanize.Line(t.term) == t.term {
			fmt.Fprintf(&lines, "%s\t%s\n", t.term, t.text)
		}
	}
	return show(lines.String())
}

func candidates(ctx context.Context, before []string, typed string) []topic {
	c, before := find(before)
	flags, _ := c.flags()
	_, args := splitArgs(flags, before)
	if n := len(before); n > 0 && takesValue(lookupFlag(flags, before[n-1])) {
		return flagValues(ctx, lookupFlag(flags, before[n-1]), "", typed, args)
	}
	if name, value, ok := strings.Cut(typed, "="); ok && lookupFlag(flags, name) != nil {
		return flagValues(ctx, lookupFlag(flags, name), name+"=", value, args)
	}
	switch {
	case strings.HasPrefix(typed, "-"):
		topics := []topic{{"--help", "show the flags and examples"}}
		for _, s := range sections(flags) {
			for _, f := range s.flags {
				_, usage := describeFlag(f)
				topics = append(topics, topic{"--" + f.Name, usage})
			}
		}
		return topics
	case c.setup == nil && len(args) == 0:
		_, members := c.list()
		return members
	case len(args) == 0:
		return choicesIn(c.args, "")
	}
	return nil
}

// choicesIn returns the words of a form such as "json|csv", each after a prefix.
func choicesIn(form, prefix string) []topic {
	if !strings.Contains(form, "|") {
		return nil
	}
	var topics []topic
	for choice := range strings.SplitSeq(form, "|") {
		if choice == strings.ToLower(choice) { // Capitals stand for a value of the user's own.
			topics = append(topics, topic{term: prefix + choice})
		}
	}
	return topics
}

// flagValues returns the choices of a flag, or the columns of the dataset if the help
// shows its value as COL.
func flagValues(ctx context.Context, f *pflag.Flag, prefix, typed string, args []string) []topic {
	form, _ := pflag.UnquoteUsage(f)
	if f.Name != "columns" && !strings.HasPrefix(form, "COL") {
		return choicesIn(form, prefix)
	}
	if len(args) == 0 || strings.Contains(args[0], "://") {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	ds, err := openReadable(ctx, args[0], nil)
	if err != nil {
		return nil // The argument is no dataset, and this is not the time to say so.
	}
	defer ds.Close()
	prefix += typed[:strings.LastIndex(typed, ",")+1]
	var topics []topic
	for _, column := range ds.Schema() {
		topics = append(topics, topic{prefix + column.Name, column.Type.String()})
	}
	return topics
}
