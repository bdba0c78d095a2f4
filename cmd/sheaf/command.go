package main

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/internal/humanize"
)

// command is one thing that sheaf does. Each registers itself from its own file.
type command struct {
	// name is one word, or two for a member of a group, as in "convert csv".
	name string
	// args shows the arguments, and the flags that must be given, as in
	// "DIR ROW..." or "INPUT... -o DIR". The command line is checked against it.
	args string
	// summary is one line for the list of commands, with no full stop.
	summary string
	// about follows the summary in the help. It is wrapped by hand, at 80 columns.
	about string
	// topics, if set, adds a titled list to the help.
	topics func() (title string, topics []topic)
	// examples holds shell lines and # comments. A test runs them in a new
	// folder that holds only testdata/.
	examples string
	// setup defines the flags and returns the action that uses them. It does
	// nothing else, since help and completion call it too. A group has none.
	setup func(flags *pflag.FlagSet) action
}

// topic is an entry of a list in the help.
type topic struct{ term, text string }

// action runs a command on the arguments that are not flags.
type action func(ctx context.Context, args []string) error

var commands = map[string]*command{}

func register(c command) { commands[c.name] = &c }

// helpOrder lists the commands in the order in which people meet them.
var helpOrder = strings.Fields(`convert csv jsonl tar raw files images midi parquet commit index
	info get cat sample merge export verify preview completion`)

// members returns the commands of a group. The top level is the group "".
func (c *command) members() []*command {
	var members []*command
	for _, m := range commands {
		hidden := m.name == "" || strings.HasPrefix(m.name, "__")
		if !hidden && strings.TrimSpace(strings.TrimSuffix(m.name, m.word())) == c.name {
			members = append(members, m)
		}
	}
	slices.SortFunc(members, func(a, b *command) int {
		byOrder := cmp.Compare(slices.Index(helpOrder, a.word()), slices.Index(helpOrder, b.word()))
		return cmp.Or(byOrder, cmp.Compare(a.name, b.name))
	})
	return members
}

// word returns the last word of the command's name.
func (c *command) word() string { return c.name[strings.LastIndex(c.name, " ")+1:] }

func fullName(name string) string { return strings.TrimSpace("sheaf " + name) }

// find returns the command that the first words name, and the rest.
func find(args []string) (*command, []string) {
	c := commands[""]
	for len(args) > 0 && args[0] != "" {
		next := commands[strings.TrimSpace(c.name+" "+args[0])]
		if next == nil {
			break
		}
		c, args = next, args[1:]
	}
	return c, args
}

// flags returns the command's flags and the action that reads them.
func (c *command) flags() (*pflag.FlagSet, action) {
	flags := newFlagSet()
	if c.setup == nil {
		return flags, nil
	}
	act := c.setup(flags)
	if slices.Contains(datasetReaders, c.name) {
		act = withReadFlags(flags, act)
	}
	return flags, act
}

func dispatch(ctx context.Context, args []string) error {
	if len(args) > 0 {
		switch args[0] {
		case "--version", "-v", "-V", "version":
			return show(versionLine())
		case "__complete":
			return complete(ctx, args[1:])
		case "help":
			args = append(slices.Clone(args[1:]), "--help")
		}
	}
	c, args := find(args)
	err := c.run(ctx, args)
	if usage := new(usageError); errors.As(err, &usage) {
		usage.command = c.name
	}
	return err
}

func (c *command) run(ctx context.Context, args []string) error {
	if c.setup == nil {
		return c.refuseMember(args)
	}
	flags, act := c.flags()
	args, err := c.parse(flags, args)
	if errors.Is(err, pflag.ErrHelp) {
		return show(c.help())
	}
	if err != nil {
		return err
	}
	return act(ctx, args)
}

// refuseMember answers a command line that names a group but none of its members.
func (c *command) refuseMember(args []string) error {
	var words []string
	for _, m := range c.members() {
		words = append(words, m.word())
	}
	noun := c.memberNoun()
	switch {
	case len(args) > 0 && (args[0] == "--help" || args[0] == "-h"):
		return show(c.help())
	case len(args) == 0 || strings.HasPrefix(args[0], "-"):
		return usagef("a %s must follow '%s': one of %s", noun, fullName(c.name), strings.Join(words, ", "))
	}
	return usagef("unknown %s %q%s; the %ss are %s",
		noun, args[0], humanize.Hint(args[0], words), noun, strings.Join(words, ", "))
}

// memberNoun returns what a group calls its members: "command" or "kind".
func (c *command) memberNoun() string {
	noun, _, _ := strings.Cut(c.args, " ")
	return strings.ToLower(noun)
}

// parse sets the flags and returns the other arguments, checked against c.args.
func (c *command) parse(flags *pflag.FlagSet, args []string) ([]string, error) {
	options, args := splitArgs(flags, args)
	set := func(f *pflag.Flag, value string) error { return setFlag(flags, f, value) }
	if err := flags.ParseAll(options, set); err != nil {
		return nil, explainFlagError(flags, err)
	}
	wrong := func(what string) error {
		return usagef("%s; the form is '%s %s'", what, fullName(c.name), c.args)
	}
	rest := args
	for words := strings.Fields(c.args); len(words) > 0; words = words[1:] {
		switch word := words[0]; {
		case strings.HasPrefix(word, "-"):
			if f := lookupFlag(flags, word); !f.Changed || f.Value.String() == "" {
				return nil, wrong(word + " " + words[1] + " is missing")
			}
			words = words[1:]
		case len(rest) == 0 && !strings.HasPrefix(word, "["):
			return nil, wrong(strings.TrimSuffix(word, "...") + " is missing")
		case strings.Contains(word, "..."):
			rest = nil
		case len(rest) > 0:
			rest = rest[1:]
		}
	}
	if len(rest) > 0 {
		return nil, wrong("there is one argument too many, '" + rest[0] + "'")
	}
	if slices.Contains(args, "") {
		return nil, wrong("an argument is empty")
	}
	return args, nil
}

var negativeNumber = regexp.MustCompile(`^-\d+$`)

// splitArgs separates the flags and their values from the other arguments. Unlike
// pflag, it does not take a negative number for a flag.
func splitArgs(flags *pflag.FlagSet, all []string) (options, args []string) {
	for i := 0; i < len(all); i++ {
		switch arg := all[i]; {
		case arg == "--":
			return options, append(args, all[i+1:]...)
		case arg == "-" || !strings.HasPrefix(arg, "-") || negativeNumber.MatchString(arg):
			args = append(args, arg)
		case takesValue(lookupFlag(flags, arg)) && i+1 < len(all):
			options = append(options, arg, all[i+1])
			i++
		default:
			options = append(options, arg)
		}
	}
	return options, args
}
