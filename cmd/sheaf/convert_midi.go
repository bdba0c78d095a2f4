package main

import (
	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/midi"
)

func init() {
	registerConverter(converter{
		kind:    "midi",
		summary: "Store MIDI text or .mid files as pieces, to sample windows of tokens",
		about: `An INPUT is MIDI text (one note a line, PPVVSSSSEEEE), a .mid file, a folder, or
- for standard input. A folder gives its .mid files, or else its .txt files.`,
		examples: `sheaf convert midi testdata/midi/tunes.txt -o tunes
sheaf convert midi testdata/midi/round.mid --long truncate -o round
sheaf sample tunes --as windows --context 16 --windows 2 --time-shift 0.5`,
		setup: setupConvertMIDI,
	})
}

func setupConvertMIDI(flags *pflag.FlagSet) func([]string) (convert.Source, error) {
	var long string
	choiceVar(flags, &long, "long", "split", "cut a .mid file into pieces of 3,072 ticks, or keep only the first", "split", "truncate")
	return func(inputs []string) (convert.Source, error) {
		return midi.New(inputs, midi.Options{Truncate: long == "truncate"}), nil
	}
}
