package humanize

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

const sizePrefixes = "KMGTPE"

var sizeSyntax = regexp.MustCompile(`^(\d+(?:\.\d*)?|\.\d+) *(?:([KMGTPE])(?:I?B)?|B)?$`)

// ParseSize reads a size such as "4096", "64k", "1.5GB" or "1MiB", in any letter
// case. All units are powers of 1024. A fraction of a byte is dropped.
func ParseSize(s string) (int64, error) {
	match := sizeSyntax.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(s)))
	if match == nil {
		return 0, fmt.Errorf("%q is not a size; write one such as 4096, 64k, 256MiB or 1.5GB", s)
	}
	whole, fraction, _ := strings.Cut(match[1], ".")
	size, _ := new(big.Int).SetString(whole+fraction, 10)
	if unit := match[2]; unit != "" {
		size.Lsh(size, uint(10*(1+strings.Index(sizePrefixes, unit))))
	}
	size.Quo(size, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(len(fraction))), nil))
	if !size.IsInt64() {
		return 0, fmt.Errorf("%q is too large a size", s)
	}
	return size.Int64(), nil
}

// Size returns n for people to read, as in "512 B", "1.5 GiB" or "256 MiB".
func Size(n int64) string {
	if n < 1024 {
		return fmt.Sprintf("%d B", n)
	}
	value, unit := float64(n)/1024, 0
	for value >= 1023.95 { // what would print as 1024
		value /= 1024
		unit++
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0") + " " + sizePrefixes[unit:unit+1] + "iB"
}
