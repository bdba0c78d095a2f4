package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/reader/tokens"
)

func init() { suites["tokens"] = languageData }

// documents returns JSON Lines of texts. Each is a run of lines of prose from a random place.
func (s *session) documents() (string, error) {
	name, lines, err := s.prose()
	if err != nil {
		return "", err
	}
	return s.cached(fmt.Sprintf("documents-%s-%d.jsonl", name, s.rows), func(path string) error {
		var file bytes.Buffer
		for random := rand.New(rand.NewPCG(1, 4)); file.Len() < 10*s.rows; {
			text := lines[random.IntN(len(lines)):]
			text = text[:min(len(text), 1+int(40*random.ExpFloat64()))]
			if err := json.NewEncoder(&file).Encode(map[string]string{"text": string(bytes.Join(text,
				nil))}); err != nil {
				return err
			}
		}
		return os.WriteFile(path, file.Bytes(), 0o666)
	})
}

// languageData tokenizes prose with GPT-2's tokenizer, and then packs it.
func languageData(s *session) error {
	if os.Getenv("SHEAF_REAL_DATA") == "" {
		report("Tokenize and pack prose", "needs SHEAF_REAL_DATA", "", "")
		return nil
	}
	model := filepath.Join(os.Getenv("SHEAF_REAL_DATA"), "tokenizers/gpt2.tokenizer.json.gz")
	texts, err := s.documents()
	if err != nil {
		return err
	}
	dir, flags := filepath.Join(s.scratch, "tokens"), []string{"--tokenize=text", "--tokenizer", model}
	peer := func(name string, args ...string) side {
		return side{name, func() (result, error) { return s.python(toolsEnv, "tokens.py", args...) }}
	}
	r, err := s.race(side{"Sheaf", func() (result, error) {
		r, err := s.convertTable(texts, dir, flags...)
		if err == nil {
			r.Digest, err = s.digestOfIDs(dir)
		}
		return r, err
	}}, peer("tokenizers", "tokenizers", texts, model), peer("tiktoken", "tiktoken", texts, model))
	if err != nil {
		return err
	}
	reportSpeed("`convert jsonl --tokenize`; the peer only encodes", r[0], r[1])
	reportSpeed("The same", r[0], r[2])
	for _, l := range []layout{fast, balanced} {
		if _, err := s.convertTable(texts, dir, append(flags, string(l))...); err != nil {
			return err
		}
		windows := peer("NumPy memmap", "windows", dir, filepath.Join(s.scratch, "tokens.bin"),
			strconv.Itoa(packedContext))
		if err := s.compare("A packed sequence of 2,048 tokens, "+l.String(), s.packed(dir), windows); err != nil {
			return err
		}
	}
	_, err = s.withDataset(dir, reader.Options{}, s.reportPadding)
	return err
}

const packedContext = 2048

func (s *session) digestOfIDs(dir string) (string, error) {
	r, err := s.withDataset(dir, reader.Options{Columns: []string{"input_ids"}}, func(ds *reader.Dataset) (result,
		error) {
		var crc uint32
		for b, err := range ds.Scan(s.ctx) {
			if err != nil {
				return result{}, err
			}
			crc = crc32.Update(crc, crc32.IEEETable, b.Columns[0].Elems.Data)
		}
		return result{Digest: fmt.Sprint(crc)}, nil
	})
	return r.Digest, err
}

// packed times some epochs, planning included, after one that warms the caches.
func (s *session) packed(dir string) side {
	const epochs = 5
	load := func(ds *reader.Dataset) (result, error) {
		start, sequences := time.Now(), 0
		for epoch := range 1 + epochs {
			if epoch == 1 {
				start, sequences = time.Now(), 0
			}
			plan, err := tokens.NewPacked(s.ctx, []*reader.Dataset{ds}, sample.Options{Epoch: epoch},
				tokens.PackedOptions{Context: packedContext})
			if err != nil {
				return result{}, err
			}
			for b, err := range plan.Load(s.ctx) {
				if err != nil {
					return result{}, err
				}
				sequences += b.Len()
			}
		}
		return result{Seconds: each(start, sequences)}, nil
	}
	return side{"Sheaf", func() (result, error) { return s.withDataset(dir, reader.Options{}, load) }}
}

func (s *session) reportPadding(ds *reader.Dataset) (result, error) {
	for _, context := range []int{512, packedContext} {
		plan, err := tokens.NewPacked(s.ctx, []*reader.Dataset{ds}, sample.Options{},
			tokens.PackedOptions{Context: context, Pack: tokens.Fit})
		if err != nil {
			return result{}, err
		}
		var room, used int
		for step := range plan.Steps() {
			room += context * len(step.Rows)
			for _, p := range step.Pieces {
				used += p.To - p.From
			}
		}
		report(fmt.Sprint("Padding under `--pack fit --context ", context, "`"),
			threeDigits(100-100*float64(used)/float64(room))+"%", "", "")
	}
	return result{}, nil
}
