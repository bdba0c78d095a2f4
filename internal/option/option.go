// Package option formats messages that name options. A Go program is told of
// the fields that it sets, and a user of the command is told of flags.
//
// A format string names an option by its field, in braces:
//
//	In the format                In Go         In the command
//	{SkipRows}                   SkipRows      --skip-rows
//	{SkipRows %d}                SkipRows=3    --skip-rows 3
//	{SkipErrors|on-error skip}   SkipErrors    --on-error skip
//
// Only the format is rewritten, so a user's text among the arguments never is.
package option

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/sheaf/sheaf/format"
)

// AsFlags makes messages name flags. The command sets it when it starts, so a
// message must not be formatted in a package's variables.
var AsFlags bool

// Mention matches an option in a format. Its groups are the field, the value
// and the flag, of which the last two may be empty.
var Mention = regexp.MustCompile(`\{([A-Z][A-Za-z]*)(?: ([^{}|]+))?(?:\|([^{}]+))?\}`)

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// Flag returns the usual flag of a field, as "skip-rows" for SkipRows.
func Flag(field string) string { return strings.ToLower(wordStart.ReplaceAllString(field, "$1-$2")) }

// Spell returns text with its options named for the user.
func Spell(text string) string {
	return Mention.ReplaceAllStringFunc(text, func(mention string) string {
		parts := Mention.FindStringSubmatch(mention)
		field, value, flag := parts[1], parts[2], parts[3]
		switch {
		case !AsFlags:
			return strings.TrimSuffix(field+"="+value, "=")
		case flag != "":
			return "--" + flag
		}
		return strings.TrimSuffix("--"+Flag(field)+" "+value, " ")
	})
}

// Sprintf is [fmt.Sprintf] for a format that names options.
func Sprintf(text string, args ...any) string {
	if false {
		_ = fmt.Sprintf(text, args...) // This makes go vet check the callers.
	}
	return fmt.Sprintf(Spell(text), args...)
}

// Errorf is [fmt.Errorf] for a format that names options. If it names any, the
// result is a [*format.OptionError] for the first.
func Errorf(text string, args ...any) error {
	if false {
		_ = fmt.Errorf(text, args...) // This makes go vet check the callers.
	}
	err := fmt.Errorf(Spell(text), args...)
	if first := Mention.FindStringSubmatch(text); first != nil {
		return &format.OptionError{Option: first[1], Err: err}
	}
	return err
}
