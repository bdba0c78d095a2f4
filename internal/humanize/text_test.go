package humanize

import "testing"

func TestEscapes(t *testing.T) {
	const hostile = "α\x1b[2J\a\r\x7f\u009b\u202e\xff\t\n'\\"
	if got, want := Line(hostile), `α\x1b[2J\a\r\x7f\u009b\u202e\xff\t\n'\`; got != want {
		t.Errorf("Line gives %s; want %s", got, want)
	}
	if got, want := Text(hostile), `α\x1b[2J\a\r\x7f\u009b\u202e\xff`+"\t\n'\\"; got != want {
		t.Errorf("Text gives %s; want %s", got, want)
	}
}

func TestCount(t *testing.T) {
	for n, want := range map[int]string{
		0: "0 rows", 1: "1 row", 999: "999 rows", 1000: "1,000 rows", 123456789: "123,456,789 rows", -123: "-123 rows", -1234: "-1,234 rows",
	} {
		if got := Count(n, "row"); got != want {
			t.Errorf("got %q; want %q", got, want)
		}
	}
}

func TestLocation(t *testing.T) {
	for location, want := range map[string]string{
		"data/me@home?":                   "data/me@home?",
		"s3://bucket/a@b/what?#":          "s3://bucket/a@b/what?#",
		"s3://key:secret@bucket/a":        "s3://bucket/a",
		"https://me:p@ss@host/a@b?sig=1":  "https://host/a@b",
		"HTTP://host?token=a/b@c#section": "HTTP://host",
	} {
		if got := Location(location); got != want {
			t.Errorf("got %q; want %q", got, want)
		}
	}
}
