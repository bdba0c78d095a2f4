package humanize

import (
	"math"
	"testing"
)

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"0": 0, "4096": 4096, "010": 10, "12b": 12, "64k": 65536, "64KB": 65536, "1MiB": 1048576, "1mib": 1048576,
		"1.5GB": 1610612736, " 2 T ": 2199023255552, ".5k": 512, "0.1k": 102, "9223372036854775807": math.MaxInt64,
	} {
		if got, err := ParseSize(text); got != want || err != nil {
			t.Errorf("ParseSize(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "k", ".", "-1", "1e3", "1,5G", "1iB", "1Ki", "1X", "NaN", "8E", "9223372036854775808"} {
		if got, err := ParseSize(text); err == nil {
			t.Errorf("ParseSize(%q) = %d; want an error", text, got)
		}
	}
}

func TestSize(t *testing.T) {
	for n, want := range map[int64]string{
		0: "0 B", 1023: "1023 B", 1024: "1 KiB", 1536: "1.5 KiB", 1<<20 - 1: "1 MiB", 256 << 20: "256 MiB", math.MaxInt64: "8 EiB",
	} {
		if got := Size(n); got != want {
			t.Errorf("Size(%d) = %q; want %q", n, got, want)
		}
	}
}

func FuzzParseSize(f *testing.F) {
	for _, seed := range []string{"64k", "1.5GB", "7E", ".1", "1."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, err := ParseSize(text)
		if err != nil || n > 7<<60 {
			return
		}
		if back, err := ParseSize(Size(n)); n < 0 || err != nil || math.Abs(float64(back-n)) > 0.05*float64(n) {
			t.Errorf("%q is %d, which prints as %q and reads back as %d, %v", text, n, Size(n), back, err)
		}
	})
}
