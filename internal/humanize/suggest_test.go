package humanize

import "testing"

func TestHint(t *testing.T) {
	choices := []string{"cat", "convert", "commit", "Log P"}
	for word, want := range map[string]string{"convret": "convert", "cta": "cat", "logp": "Log P", "comit": "commit", "sample": "", "x": ""} {
		if want != "" {
			want = ` (did you mean "` + want + `"?)`
		}
		if got := Hint(word, choices); got != want {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}
