package fileset

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/convert"
)

// This file serves the sources whose files each hold many rows, and are read from start to end.

// HasPackedExtension is like [HasExtension], but also accepts the extension of a compressor after it.
func HasPackedExtension(extensions ...string) func(name string) bool {
	var all []string
	for _, packed := range []string{"", ".gz", ".zst", ".zstd", ".bz2", ".xz", ".zip"} {
		for _, ext := range extensions {
			all = append(all, ext+packed)
		}
	}
	return HasExtension(all...)
}

// ListStreams is like [List], but expands braces as a shell does, and fails if a file cannot be read.
func ListStreams(req convert.Request, patterns []string, filter Filter) (files []File, err error) {
	var inputs []string
	for _, pattern := range patterns {
		if _, missing := os.Stat(pattern); missing == nil {
			inputs = append(inputs, pattern)
		} else if inputs, err = expandBraces(inputs, pattern); err != nil {
			return nil, fmt.Errorf("%s: %w", pattern, err)
		}
	}
	if files, err = List(req, inputs, filter); err != nil {
		return nil, err
	}
	for _, f := range files {
		if f.Err != nil {
			return nil, fmt.Errorf("%s: %w", f.Shown, f.Err)
		}
	}
	return files, nil
}

// braces matches a range such as {000..099}, or a list such as {train,val}.
var braces = regexp.MustCompile(`\{(?:(\d{1,9})\.\.(\d{1,9})|([^{}]*,[^{}]*))\}`)

const maxExpanded = 1_000_000

// expandBraces appends the names that a pattern stands for.
func expandBraces(names []string, pattern string) (_ []string, err error) {
	at := braces.FindStringSubmatchIndex(pattern)
	switch {
	case len(names) >= maxExpanded:
		return nil, fmt.Errorf("the braces stand for more than %d names", maxExpanded)
	case at == nil:
		return append(names, pattern), nil
	}
	add := func(choice string) {
		if err == nil {
			names, err = expandBraces(names, pattern[:at[0]]+choice+pattern[at[1]:])
		}
	}
	if at[2] < 0 {
		for choice := range strings.SplitSeq(pattern[at[6]:at[7]], ",") {
			add(choice)
		}
		return names, err
	}
	first, last := pattern[at[2]:at[3]], pattern[at[4]:at[5]]
	from, _ := strconv.Atoi(first) // They are digits.
	to, _ := strconv.Atoi(last)
	width, step := 0, 1
	if len(first) > 1 && first[0] == '0' || len(last) > 1 && last[0] == '0' {
		width = max(len(first), len(last))
	}
	if to < from {
		step = -1
	}
	for n := from; n != to+step && err == nil; n += step {
		add(fmt.Sprintf("%0*d", width, n))
	}
	return names, err
}

// StreamJob returns a job that has the files for its inputs, and for its Span the part's
// share of their bytes. The caller adds the tasks of that share.
func StreamJob(files []File, part convert.Part) *convert.Job {
	job := &convert.Job{Span: new(convert.Span)}
	for _, f := range files {
		job.Inputs, job.Span.Total = append(job.Inputs, convert.Input{Path: f.Path}), job.Span.Total+f.Size
	}
	job.Span.From, job.Span.To = part.Share(job.Span.Total)
	job.Bytes = job.Span.To - job.Span.From
	return job
}
