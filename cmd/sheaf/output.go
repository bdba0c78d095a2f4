package main

import (
	"io"
	"iter"
	"os"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/emit"
	"github.com/sheaf/sheaf/internal/humanize"
)

// rowOutput holds the flags of the commands that print rows.
type rowOutput struct {
	columns []string // all if empty
	emit.Options
}

// outputFlags defines --columns, --emit and --escape-formulas. A command that
// passes more formats for --emit writes those itself.
func outputFlags(flags *pflag.FlagSet, more ...emit.Format) *rowOutput {
	o := new(rowOutput)
	flags.StringSliceVar(&o.columns, "columns", nil, "read only the columns `A,B`, in that order")
	choiceVar(flags, &o.Format, "emit", emit.JSON, "form of the output; json is one object a line, arrow an IPC stream",
		append([]emit.Format{emit.JSON, emit.CSV, emit.Arrow}, more...)...)
	escapeFormulasVar(flags, &o.EscapeFormulas)
	return o
}

func escapeFormulasVar(flags *pflag.FlagSet, p *bool) {
	flags.BoolVar(p, "escape-formulas", false, "in CSV, put ' before text that a spreadsheet would run as a formula")
}

// open returns a writer of rows to standard output.
func (o *rowOutput) open(schema format.Schema) (emit.Writer, error) {
	if o.EscapeFormulas && o.Format != emit.CSV {
		return nil, usagef("--escape-formulas needs --emit csv")
	}
	if o.Format == emit.Arrow && isTerminal(os.Stdout) {
		return nil, usagef("--emit arrow writes binary data; send it to a file or a pipe")
	}
	return emit.NewWriter(textOutput(), schema, o.Options)
}

// print writes batches to standard output.
func (o *rowOutput) print(schema format.Schema, batches iter.Seq2[*format.Batch, error]) error {
	w, err := o.open(schema)
	if err != nil {
		return err
	}
	return emit.All(w, batches)
}

// textOutput returns standard output, on which control characters are escaped
// if it is a terminal.
func textOutput() io.Writer {
	if isTerminal(os.Stdout) {
		return terminalOutput{}
	}
	return stdout
}

// terminalOutput must be given whole characters.
type terminalOutput struct{}

func (terminalOutput) Write(p []byte) (int, error) {
	if err := show(humanize.Text(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
