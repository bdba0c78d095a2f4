package main

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/pflag"
)

func init() {
	register(command{
		args:    "COMMAND [ARGUMENTS]",
		summary: "Convert training data into Parquet or Arrow shards, and read them for training",
		about: `DIR is a dataset: a folder, or an s3:// or http(s):// address. Data goes to
standard output; progress, notices and errors go to standard error. The exit
code is 0 on success, 1 on failure and 2 on wrong usage. Downloads are cached
in $SHEAF_CACHE_DIR, up to $SHEAF_CACHE_SIZE (10GiB by default; 0 for none).`,
		examples: `sheaf convert csv testdata/molecules.csv -o molecules
sheaf info molecules
sheaf get molecules 0 7
sheaf --version`,
	})
}

const (
	helpWidth   = 80
	topicColumn = 14 // where the text of a topic starts
	usageColumn = 28 // where the description of a flag starts
)

// help returns the text that --help prints.
func (c *command) help() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s.\n\nUsage:\n  %s %s [FLAGS]\n", c.summary, fullName(c.name), c.args)
	if c.about != "" {
		fmt.Fprintf(&b, "\n%s\n", strings.TrimSpace(c.about))
	}
	if title, topics := c.list(); len(topics) > 0 {
		fmt.Fprintf(&b, "\n%s:\n", title)
		for _, t := range topics {
			writeEntry(&b, t, topicColumn)
		}
	}
	flags, _ := c.flags()
	for _, s := range sections(flags) {
		fmt.Fprintf(&b, "\n%s:\n", s.title)
		for _, t := range s.topics() {
			writeEntry(&b, t, usageColumn)
		}
	}
	b.WriteString("\nExamples:\n")
	for line := range strings.SplitSeq(strings.TrimSpace(c.examples), "\n") {
		fmt.Fprintln(&b, strings.TrimRight("  "+line, " "))
	}
	if c.setup == nil {
		fmt.Fprintf(&b, "\nRun '%s %s --help' for the flags and examples of each.\n",
			fullName(c.name), strings.ToUpper(c.memberNoun()))
	}
	return b.String()
}

// list returns the members of a group, or a command's own topics.
func (c *command) list() (title string, topics []topic) {
	if c.topics != nil {
		return c.topics()
	}
	for _, m := range c.members() {
		topics = append(topics, topic{m.word(), m.summary})
	}
	noun := c.memberNoun()
	return strings.ToUpper(noun[:1]) + noun[1:] + "s", topics
}

// section is the flags under one heading.
type section struct {
	title string
	flags []*pflag.Flag
}

func (s section) topics() []topic {
	topics := make([]topic, len(s.flags))
	for i, f := range s.flags {
		topics[i].term, topics[i].text = describeFlag(f)
	}
	return topics
}

func sections(flags *pflag.FlagSet) []section {
	heading(flags, "Flags")
	var all []section
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		title := f.Annotations[headingKey][0]
		i := slices.IndexFunc(all, func(s section) bool { return s.title == title })
		if i < 0 {
			i, all = len(all), append(all, section{title: title})
		}
		all[i].flags = append(all[i].flags, f)
	})
	return all
}

// describeFlag returns how a flag is written and what it does. A word in
// backquotes in the flag's usage stands for its value.
func describeFlag(f *pflag.Flag) (form, usage string) {
	value, usage := pflag.UnquoteUsage(f)
	if !strings.Contains(f.Usage, "`") && isInteger(f) {
		value = "N"
	}
	form = "--" + f.Name
	if f.Shorthand != "" {
		form = "-" + f.Shorthand + ", " + form
	}
	if takesValue(f) {
		form += " " + value
	}
	shown := strings.Trim(f.DefValue, "[]")
	if shown != "" && shown != "0" && shown != "false" && !strings.Contains(usage, "default") {
		usage += " (default " + shown + ")"
	}
	return form, usage
}

// writeEntry writes a term and beside it, from the given column, its wrapped text.
func writeEntry(b *strings.Builder, t topic, column int) {
	line := "  " + t.term
	if len(line) > column-2 {
		fmt.Fprintln(b, line)
		line = ""
	}
	line = fmt.Sprintf("%-*s", column-1, line)
	for i, word := range strings.Fields(t.text) {
		if i > 0 && utf8.RuneCountInString(line+" "+word) > helpWidth {
			fmt.Fprintln(b, line)
			line = strings.Repeat(" ", column-1)
		}
		line += " " + word
	}
	fmt.Fprintln(b, line)
}
