package csv_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/csv"
)

// wordLengths is a tokenizer whose ids are the lengths of the words.
type wordLengths struct{}

func (wordLengths) Encode(dst []int32, text string) []int32 {
	for word := range strings.FieldsSeq(text) {
		dst = append(dst, int32(len(word)))
	}
	return dst
}

func ExampleNew() {
	dir, err := os.MkdirTemp("", "molecules")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	source := csv.New([]string{"../../testdata/molecules.csv"}, csv.Options{
		Columns:  []string{"name", "Log P"},
		Fill:     map[string]string{"Log P": "3.16"},
		Tokenize: "name", Tokenizer: wordLengths{}, TokenizerName: "word lengths",
	})
	summary, err := convert.Run(context.Background(), source, dir, convert.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Rows, "rows of", summary.Manifest.Schema)
	// Output: 50 rows of name string, Log P float64, input_ids list<int32>, num_tokens int32
}
