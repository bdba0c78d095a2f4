package jsonvalue

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/emit"
	"github.com/sheaf/sheaf/internal/kinds"
)

// decode returns what encoding/json makes of a document, without the members that are
// null. An integer keeps its digits, and any other number is the nearest float64.
func decode(t *testing.T, doc string) any {
	d := json.NewDecoder(strings.NewReader(doc))
	d.UseNumber()
	var v any
	if err := d.Decode(&v); err != nil {
		t.Fatalf("%q: %v", doc, err)
	}
	return normal(v)
}

func normal(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for key, member := range v {
			if v[key] = normal(member); member == nil {
				delete(v, key)
			}
		}
	case []any:
		for i := range v {
			v[i] = normal(v[i])
		}
	case json.Number:
		if n, ok := new(big.Int).SetString(string(v), 10); ok {
			return json.Number(n.String())
		}
		if f, err := v.Float64(); err == nil {
			return json.Number(new(big.Rat).SetFloat64(f).RatString())
		}
	}
	return v
}

// notInEncodingJSON matches what only one of the two parsers takes.
var notInEncodingJSON = regexp.MustCompile(`NaN|Infinity|(?i:\\ud[89a-f])|[\[{]{999}`)

// roundTrip puts the documents through a column, as far as encoding/json takes them.
func roundTrip(t *testing.T, lines string) {
	if notInEncodingJSON.MatchString(lines) {
		return
	}
	var (
		shape, first Shape
		observer     Observer
		docs         []string
	)
	for doc := range strings.Lines(lines) {
		var one Shape
		err := observer.Value(&one, []byte(doc))
		if (err == nil) != (json.Valid([]byte(doc)) && utf8.ValidString(doc)) {
			t.Fatalf("%q: got %v", doc, err)
		}
		if shape.Add(&one); err == nil {
			if docs = append(docs, doc); len(docs) == 1 {
				first = one
			}
		}
	}
	// A guess from the first document either fails as a guess or gives the same values.
	for _, s := range []*Shape{&shape, &first} {
		var planner Planner
		var parser Parser
		plan := planner.Column("v", s)
		b := format.NewBatch(format.Schema{plan.Field})
		for _, doc := range docs {
			err := parser.Value(&b.Columns[0], plan, []byte(doc))
			if s == &first && errors.Is(err, ErrGuess) || err != nil && strings.Contains(err.Error(), "twice") {
				return
			} else if err != nil {
				t.Fatalf("%q as %s: %v", doc, plan.Type, err)
			}
		}
		var out bytes.Buffer
		paths := kinds.JSONPaths(&format.Manifest{Options: planner.Options(b.Schema(), plan)})
		w, err := emit.NewWriter(&out, b.Schema(), emit.Options{AsSource: true, JSONText: paths})
		if err = errors.Join(err, b.Validate(), w.Write(b)); err != nil {
			t.Fatal(err)
		}
		for _, doc := range docs {
			line, _ := out.ReadString('\n')
			if diff := cmp.Diff(decode(t, `{"v":`+doc+"}"), decode(t, line)); diff != "" {
				t.Fatalf("%q as %s: %s", doc, plan.Type, diff)
			}
		}
	}
}

var atoms = strings.Fields(`null true false 0 -0 7 -12 2.5 1e3 1E-400 1e999 0.1 123456789.123456789123 9007199254740993
	-9223372036854775808 9223372036854775808 123456789012345678901234567890 1234567890123456789012345678901234567890
	"" "a" "1" "tab\tand\u00e9\\" "麦,long_enough_for_a_word\"" {} [] 01 1. - tru "\x" {"a"} [1,]`)

func randomValue(rng *rand.Rand, kind uint64, depth int) string {
	if rng.IntN(12) == 0 {
		return atoms[rng.IntN(len(atoms))]
	}
	var parts []string
	switch kind % 3 * uint64(min(depth, 1)) {
	case 0:
		return atoms[(kind/3+rng.Uint64N(2))%23]
	case 1:
		for range rng.IntN(3) {
			parts = append(parts, randomValue(rng, kind/3, depth-1))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	for range rng.IntN(4) {
		key := rng.Uint64N(4)
		parts = append(parts, fmt.Sprintf(`"k%d" :%s`, key, randomValue(rng, kind/3+key, depth-1)))
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func TestRandomDocumentsKeepTheirValues(t *testing.T) {
	for seed := range uint64(3000) {
		rng := rand.New(rand.NewPCG(seed, 0))
		kind, lines := rng.Uint64(), ""
		for range 1 + rng.IntN(6) {
			lines += randomValue(rng, kind, 3) + "\n"
		}
		roundTrip(t, lines)
	}
}

func FuzzDocuments(f *testing.F) {
	f.Add(strings.Join(atoms, "\n"))
	f.Add(`{"a":[1,{"b":null}],"c":{"d":2.5}}` + "\n" + `{"c":{"e":"x"},"a":[]}`)
	f.Fuzz(roundTrip)
}

func TestFloatsAreRoundedAsStrconvDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 100_000 {
		text := fmt.Sprintf("%d.%de%d", rng.Int64N(1e9)>>rng.IntN(30), rng.Int64N(1e9)>>rng.IntN(30), rng.IntN(70)-35)
		var n number
		(&scanner{data: []byte(text)}).number(&n)
		want, _ := strconv.ParseFloat(text, 64)
		if got, ok := n.float(); got != want || !ok {
			t.Fatalf("%s: got %v", text, got)
		}
	}
}
