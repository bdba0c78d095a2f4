package delimited

import (
	"bytes"

	"github.com/sheaf/sheaf/convert/internal/textfile"
	"github.com/sheaf/sheaf/format"
)

// likeHeader tells whether the cells are the names of the columns, in their
// order or in another. Joined files leave such rows.
func (s *scanner) likeHeader(cells []span) eventKind {
	if s.headerKeys == nil {
		return 0
	}
	key := func(i int) []byte {
		s.key = appendHeaderKey(s.key[:0], s.text[cells[i].from:cells[i].to])
		return s.key
	}
	inOrder := true
	for i, name := range s.headerKeys {
		if key := key(i); string(key) != name {
			if inOrder = false; !s.isHeaderKey[string(key)] {
				return 0
			}
		}
	}
	if inOrder {
		return repeatedHeader
	}
	seen := map[string]bool{}
	for i := range s.headerKeys {
		seen[string(key(i))] = true
	}
	if len(seen) < len(s.isHeaderKey) {
		return 0 // Some name is missing, so these are values that happen to be names.
	}
	return reorderedHeader
}

// appendHeaderKey appends a cell without what may differ among the headers of
// joined files: a byte order mark, spaces and the case of ASCII letters.
func appendHeaderKey(dst, cell []byte) []byte {
	if rest, ok := bytes.CutPrefix(cell, []byte(textfile.ByteOrderMark)); ok {
		cell = bytes.Trim(rest, `"`)
	}
	for _, b := range trim(cell[:min(len(cell), 2*format.MaxNameBytes)]) {
		if b >= 'A' && b <= 'Z' {
			b += 'a' - 'A'
		}
		dst = append(dst, b)
	}
	return dst
}
