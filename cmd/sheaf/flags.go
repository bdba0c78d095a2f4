package main

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/internal/humanize"
)

func newFlagSet() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	return flags
}

// sizeVar defines a flag that takes a number of bytes, such as 64k or 1.5GB.
func sizeVar[T int | int64](flags *pflag.FlagSet, p *T, name string, value T, usage string) {
	*p = value
	flags.Var(sizeValue[T]{p}, name, usage)
}

type sizeValue[T int | int64] struct{ p *T }

func (sizeValue[T]) Type() string { return "SIZE" }

func (v sizeValue[T]) String() string {
	if *v.p == 0 {
		return ""
	}
	return strings.ReplaceAll(humanize.Size(int64(*v.p)), " ", "")
}

func (v sizeValue[T]) Set(s string) error {
	n, err := humanize.ParseSize(s)
	*v.p = T(n)
	return err
}

// cacheVar defines a flag for a CacheSize, in which none is spelled -1 because 0
// stands for the default.
func cacheVar(flags *pflag.FlagSet, p *int64, name string, value int64, usage string) {
	*p = value
	flags.Var(cacheValue{sizeValue[int64]{p}}, name, usage)
}

type cacheValue struct{ sizeValue[int64] }

func (v cacheValue) Set(s string) error {
	err := v.sizeValue.Set(s)
	if *v.p == 0 {
		*v.p = -1
	}
	return err
}

// choiceVar defines a flag that takes one of a few words, in any letter case.
func choiceVar[T ~string](flags *pflag.FlagSet, p *T, name string, value T, usage string, choices ...T) {
	*p = value
	v := choiceValue[T]{p: p}
	for _, choice := range choices {
		v.choices = append(v.choices, string(choice))
	}
	flags.Var(v, name, usage)
}

type choiceValue[T ~string] struct {
	p       *T
	choices []string
}

func (v choiceValue[T]) Type() string   { return strings.Join(v.choices, "|") }
func (v choiceValue[T]) String() string { return string(*v.p) }

func (v choiceValue[T]) Set(s string) error {
	for _, choice := range v.choices {
		if strings.EqualFold(s, choice) {
			*v.p = T(choice)
			return nil
		}
	}
	return fmt.Errorf("%q is not one of %s%s", s, strings.Join(v.choices, ", "), humanize.Hint(s, v.choices))
}

const headingKey = "heading"

// heading gives a heading in the help to the flags defined since the last call.
func heading(flags *pflag.FlagSet, title string) {
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Annotations[headingKey] == nil {
			_ = flags.SetAnnotation(f.Name, headingKey, []string{title}) // fails only for an unknown flag
		}
	})
}

// lookupFlag returns the flag that a word such as "--output" or "-o" names, or nil.
func lookupFlag(flags *pflag.FlagSet, word string) *pflag.Flag {
	if name, ok := strings.CutPrefix(word, "--"); ok {
		return flags.Lookup(name)
	}
	if len(word) == 2 && word[0] == '-' {
		return flags.ShorthandLookup(word[1:])
	}
	return nil
}

func takesValue(f *pflag.Flag) bool { return f != nil && f.NoOptDefVal == "" }

func flagNames(flags *pflag.FlagSet) []string {
	var names []string
	flags.VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			names = append(names, "--"+f.Name)
		}
	})
	return append(names, "--help")
}

var leadingZeros = regexp.MustCompile(`(^|,|-)0+(\d)`)

// setFlag reads integers as decimal. pflag would take a padded job number such
// as 010 for octal.
func setFlag(flags *pflag.FlagSet, f *pflag.Flag, value string) error {
	if isInteger(f) {
		value = leadingZeros.ReplaceAllString(value, "$1$2")
	}
	return flags.Set(f.Name, value)
}

func isInteger(f *pflag.Flag) bool {
	return strings.HasPrefix(strings.TrimPrefix(f.Value.Type(), "u"), "int")
}

// explainFlagError rewords pflag's errors, and suggests a flag for a mistyped one.
func explainFlagError(flags *pflag.FlagSet, err error) error {
	var (
		unknown *pflag.NotExistError
		bare    *pflag.ValueRequiredError
		invalid *pflag.InvalidValueError
	)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return err
	case errors.As(err, &unknown):
		typed := "--" + unknown.GetSpecifiedName()
		if letters := unknown.GetSpecifiedShortnames(); letters != "" {
			typed = "-" + letters
		}
		return usagef("unknown flag %s%s", typed, humanize.Hint(typed, flagNames(flags)))
	case errors.As(err, &bare):
		return usagef("--%s needs a value", bare.GetFlag().Name)
	case errors.As(err, &invalid) && strings.HasPrefix(invalid.Unwrap().Error(), "must be"):
		return usagef("--%s %w, not %q", invalid.GetFlag().Name, invalid.Unwrap(), invalid.GetValue())
	case errors.As(err, &invalid):
		return usagef("--%s: %w", invalid.GetFlag().Name, invalid.Unwrap())
	}
	return usagef("%w", err)
}
