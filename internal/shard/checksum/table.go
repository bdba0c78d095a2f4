// Package checksum guards every byte of a file, whatever its format, with one
// CRC-32C for each block.
//
// A table of checksums is the block size and then each block's CRC, all as
// little-endian uint32. The manifest holds a digest of the table.
package checksum

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"io"
)

// BlockSize is the block size of the shards that Sheaf writes. It is one page
// of memory, so checking a value reads nothing more from disk than using it.
const BlockSize = 4096

// Folder holds the tables of a dataset's shards.
const Folder = "_checksums"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Name returns the name of the file that holds a shard's table.
func Name(shard string) string { return Folder + "/" + shard + ".crc32c" }

// Digest returns the first half of a table's SHA-256, in hexadecimal.
func Digest(table []byte) string {
	sum := sha256.Sum256(table)
	return hex.EncodeToString(sum[:sha256.Size/2])
}

// Writer builds the table of all that is written through it.
type Writer struct {
	w         io.Writer
	blockSize int64
	size      int64
	table     []byte
	crc       uint32 // of the unfinished block
}

// NewWriter returns a Writer to w. The block size must be a power of two.
func NewWriter(w io.Writer, blockSize int) *Writer {
	return &Writer{w: w, blockSize: int64(blockSize), table: binary.LittleEndian.AppendUint32(nil, uint32(blockSize))}
}

func (w *Writer) Write(p []byte) (int, error) {
	n, err := w.w.Write(p)
	for p = p[:n]; len(p) > 0; {
		take := min(int64(len(p)), w.blockSize-w.size%w.blockSize)
		w.crc = crc32.Update(w.crc, castagnoli, p[:take])
		p, w.size = p[take:], w.size+take
		if w.size%w.blockSize == 0 {
			w.table, w.crc = binary.LittleEndian.AppendUint32(w.table, w.crc), 0
		}
	}
	return n, err
}

// Size returns the number of bytes written.
func (w *Writer) Size() int64 { return w.size }

// Table returns the table of the bytes written so far.
func (w *Writer) Table() []byte {
	table := w.table[:len(w.table):len(w.table)]
	if w.size%w.blockSize != 0 {
		table = binary.LittleEndian.AppendUint32(table, w.crc)
	}
	return table
}
