package workload

import (
	"bufio"
	"encoding/json"
	"io"
	"math/rand/v2"
)

// Chats writes JSON Lines of about a kilobyte: an id, a struct, and two to eight
// messages whose text is one to four of the given lines.
func Chats(w io.Writer, lines [][]byte, rows int, seed uint64) error {
	type (
		message struct {
			Role    string `json:"role"`
			Content string `json:"content"`
		}
		meta struct {
			Lang  string  `json:"lang"`
			Score float64 `json:"score"`
		}
	)
	rng, out := rand.New(rand.NewPCG(seed, 3)), bufio.NewWriterSize(w, 1<<20)
	encoder := json.NewEncoder(out)
	for id := range rows {
		messages := make([]message, 2+2*rng.IntN(4))
		for i := range messages {
			messages[i].Role = []string{"user", "assistant"}[i%2]
			for range 1 + rng.IntN(4) {
				messages[i].Content += string(lines[rng.IntN(len(lines))])
			}
		}
		err := encoder.Encode(struct {
			ID       int       `json:"id"`
			Meta     meta      `json:"meta"`
			Messages []message `json:"messages"`
		}{id, meta{[]string{"en", "de", "fr"}[rng.IntN(3)], float64(rng.IntN(1000)) / 1000}, messages})
		if err != nil {
			return err
		}
	}
	return out.Flush()
}
