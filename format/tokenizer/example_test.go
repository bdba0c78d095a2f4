package tokenizer_test

import (
	"fmt"
	"log"
	"os"

	"github.com/sheaf/sheaf/format/tokenizer"
)

func ExampleParse() {
	file, err := os.ReadFile("../../testdata/tokenizer/tiny.json")
	if err != nil {
		log.Fatal(err)
	}
	t, err := tokenizer.Parse(file, tokenizer.Options{EndToken: "<|endoftext|>"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t.Encode(nil, "a"))
	// Output: [65 0]
}
