package convert

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestRejectLogIsExactAndSmall(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string { return "abaab"[random.IntN(3):][:random.IntN(4)] }
	var log rejectLog
	for _, advice := range []string{"", strings.Repeat("mend the row; ", 20)} {
		var want, got []RecordError
		log.reset()
		for i := range 2000 {
			want = append(want, RecordError{word(), random.Int64N(1000), word() + word() + advice})
			log.add(want[i], i)
		}
		for row, e := range log.all() {
			if got = append(got, e); row != len(got)-1 {
				t.Fatalf("reject %d follows row %d", len(got)-1, row)
			}
		}
		if !slices.Equal(got, want) || len(log.data) > 20*len(want) {
			t.Errorf("the rejects differ, or take %d bytes", len(log.data))
		}
	}
}
