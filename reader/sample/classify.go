package sample

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/reader/sample/internal/order"
)

// lengthBits is how many leading bits the lengths in a bucket share. They then
// differ by under 1 in 32, which wastes little and lets batches change each epoch
// even if no two lengths are equal.
const lengthBits = 6

// readBuckets finds the bucket of each chosen row.
func (s *population) readBuckets(ctx context.Context, sets []order.Set, v viewItems) (*buckets, error) {
	if s.rowSpans.Total() > maxBucketed {
		return nil, fmt.Errorf("there are %d rows and the limit with buckets is %d", s.rowSpans.Total(), maxBucketed)
	}
	o := &s.opts
	columns := slices.Clone(o.BucketBy)
	if o.Length != "" {
		columns = append(columns, o.Length)
	}
	f := newBucketFinder(s.rowSpans.Total())
	f.maxUnits = o.maxUnits()
	visit := func(d int, first, rows int64, b *format.Batch) (err error) {
		f.shapeColumns = f.shapeColumns[:0]
		for _, name := range o.BucketBy {
			f.shapeColumns = append(f.shapeColumns, b.Column(name))
		}
		lengths := b.Column(o.Length)
		if v.lengths != nil {
			lengths = &format.Column{Field: format.Field{Name: "length", Type: format.Int64},
				Data: cast.Slice[byte](v.lengths[d][first:])}
		}
		for i := range int(rows) {
			row := first + int64(i)
			if sets != nil && !sets[d].Has(row) {
				continue
			}
			var length int64
			if o.MaxTokens > 0 {
				if length, err = checkedLength(lengths, i, o, v.maxLength, f.maxUnits); err != nil {
					return kinds.AtRow(s.datasets[d], row, err)
				}
			}
			if f.key = f.key[:0]; v.shapes != nil {
				f.key = binary.LittleEndian.AppendUint32(f.key, v.shapes[d][row])
			}
			f.of[s.rowSpans[d]+row] = f.find(i, length)
		}
		return nil
	}
	var err error
	if len(columns) > 0 {
		err = s.scan(ctx, columns, func(d int, first int64, b *format.Batch) error {
			return visit(d, first, int64(b.Len()), b)
		})
	}
	for d := 0; len(columns) == 0 && err == nil && d < len(s.datasets); d++ {
		err = visit(d, 0, s.datasets[d].Len(), new(format.Batch))
	}
	if err != nil {
		return nil, err
	}
	return f.sorted(), nil
}

// checkedLength returns the length of a row in units of LengthUnit, from 1 to maxUnits.
// It first cuts the length to maxLength, if that is positive.
func checkedLength(c *format.Column, i int, o *Options, maxLength, maxUnits int64) (int64, error) {
	var length int64
	switch t := c.Type; {
	case t.Width() == 0:
		length = int64(c.Offsets[i+1] - c.Offsets[i])
	case t.IsInt() && c.Int(i) >= 0:
		length = c.Int(i)
	case t.IsFloat() && c.Float(i) >= 0 && c.Float(i) < order.MaxLen:
		length = int64(math.Ceil(c.Float(i)))
	case t.IsInt() || t.IsFloat():
		return 0, option.Errorf("column %q holds %v, which is not a length; leave such rows out with {Where}",
			c.Name, c.Value(i))
	default:
		return 0, option.Errorf("column %q is %s; {Length} needs integers, floats, strings, binaries or lists",
			c.Name, t)
	}
	if maxLength > 0 {
		length = min(length, maxLength)
	}
	units, value := length, float64(length)
	if o.LengthUnit != 1 {
		// In binary, 0.07/0.01 is just above 7. So what is within the rounding error of a
		// multiple counts as that multiple.
		slack := 0x1p-50
		if c.Type.IsFloat() {
			value = min(value, c.Float(i))
		}
		if c.Type == format.Float32 {
			slack = 0x1p-23
		}
		units = int64(min(math.Ceil(value/o.LengthUnit*(1-slack)), 1.5*order.MaxLen))
	}
	if units = max(units, 1); units > maxUnits {
		return 0, option.Errorf("its length by column %q is %s, more than {MaxTokens %d}; "+
			"raise that, or leave long rows out with {Where}", c.Name, roundedLength(units, o.LengthUnit), o.MaxTokens)
	}
	return units, nil
}

// roundedLength writes out the length that a number of units stands for.
func roundedLength(units int64, unit float64) string {
	length := new(big.Rat).Mul(exact(unit), big.NewRat(units, 1))
	digits, _ := length.FloatPrec()
	return length.FloatString(digits)
}

// bucketFinder numbers buckets as they appear.
type bucketFinder struct {
	buckets
	shapeColumns []*format.Column
	key          []byte
	shapes       map[string]uint32
	byClass      map[uint64]uint32 // by shape and class of length
}

func newBucketFinder(rows int64) *bucketFinder {
	return &bucketFinder{
		buckets: buckets{of: make([]uint32, rows)}, shapes: map[string]uint32{}, byClass: map[uint64]uint32{},
	}
}

// find returns the bucket of a row of shapeColumns, given the view's shape for it in key.
// Its length is 0 if lengths do not matter.
func (f *bucketFinder) find(row int, length int64) uint32 {
	for _, c := range f.shapeColumns {
		f.key = appendKey(f.key, c, row)
	}
	shape, known := f.shapes[string(f.key)]
	if !known {
		shape = uint32(len(f.shapes))
		f.shapes[string(f.key)] = shape
	}
	b := shape
	if length > 0 {
		shift := max(0, bits.Len64(uint64(length))-lengthBits)
		class := uint64(shape)<<32 | uint64(shift)<<lengthBits | uint64(length>>shift)
		if b, known = f.byClass[class]; !known {
			b = uint32(len(f.list))
			f.byClass[class] = b
		}
	}
	if !known {
		f.list = append(f.list, bucket{shape: shape})
	}
	f.list[b].longest = max(f.list[b].longest, length)
	return b
}

// appendKey adds bytes that are the same for values that [format.Compare] calls equal.
func appendKey(key []byte, c *format.Column, i int) []byte {
	if c.IsNull(i) {
		return append(key, 0)
	}
	switch width := c.Type.Width(); {
	case width == 0:
		return append(binary.AppendUvarint(key, uint64(len(c.Bytes(i)))+1), c.Bytes(i)...)
	case c.Type.IsFloat() && math.IsNaN(c.Float(i)):
		return append(key, 2)
	case c.Type.IsFloat() && c.Float(i) == 0:
		return append(key, 3)
	default:
		return append(append(key, 1), c.Data[i*width:(i+1)*width]...)
	}
}

// sorted renumbers the buckets in their final order.
func (f *bucketFinder) sorted() *buckets {
	byOrder := func(a, b bucket) int { return cmp.Or(cmp.Compare(a.shape, b.shape), cmp.Compare(a.longest, b.longest)) }
	b := &buckets{of: f.of, list: f.list, maxUnits: f.maxUnits}
	if slices.IsSortedFunc(f.list, byOrder) {
		return b
	}
	b.list = slices.SortedFunc(slices.Values(f.list), byOrder)
	renumbered := make([]uint32, len(f.list))
	for old, bucket := range f.list {
		i, _ := slices.BinarySearchFunc(b.list, bucket, byOrder)
		renumbered[old] = uint32(i)
	}
	for row, old := range b.of {
		b.of[row] = renumbered[old]
	}
	return b
}
