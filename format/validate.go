package format

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	simd "github.com/segmentio/asm/utf8"
)

// Validate checks that the columns are equally long, that each keeps the layout
// that [Column] describes, and that each value belongs to its type.
func (b *Batch) Validate() error {
	for i := range b.Columns {
		c := &b.Columns[i]
		if err := c.validate(); err != nil {
			return fmt.Errorf("column %q: %w", c.Name, err)
		}
		if c.Len() != b.Len() {
			return fmt.Errorf("column %q has %d rows but column %q has %d", c.Name, c.Len(), b.Columns[0].Name, b.Len())
		}
	}
	return nil
}

func (c *Column) validate() error {
	width := c.Type.Width()
	switch {
	case !c.Type.Valid():
		return errors.New("the type is not valid")
	case len(c.Children) > 0 && !slices.Equal((&Batch{c.Children}).Schema(), c.Type.fields()):
		return fmt.Errorf("its Children must be the fields of %s", c.Type)
	case len(c.Nulls) > 0 && len(c.Nulls) != c.Len():
		return fmt.Errorf("it has %d rows but %d entries in Nulls", c.Len(), len(c.Nulls))
	case width > 0 && len(c.Data)%width != 0:
		return fmt.Errorf("%d bytes are not a whole number of %s values; append values of that Go type", len(c.Data),
			c.Type)
	case width > 0:
		return c.validateFixed()
	case c.Type.IsStruct():
		return c.validateStruct()
	case len(c.Offsets) == 0 && len(c.Data) == 0:
		return nil
	}
	end := len(c.Data)
	if c.Type.IsList() {
		if c.Elems == nil || c.Elems.Type != c.Type.Elem() {
			return fmt.Errorf("its Elems must be a column of %s", c.Type.Elem())
		}
		if err := c.Elems.validate(); err != nil {
			return fmt.Errorf("elements: %w", err)
		}
		end = c.Elems.Len()
	}
	if len(c.Offsets) == 0 || c.Offsets[0] != 0 || c.Offsets[c.Len()] != end || !slices.IsSorted(c.Offsets) {
		return fmt.Errorf("its Offsets must ascend from 0 to %d", end)
	}
	if c.Type.IsTensor() {
		return c.validateTensor()
	}
	for i, null := range c.Nulls {
		if null && c.Offsets[i] != c.Offsets[i+1] {
			return fmt.Errorf("row %d is null but not empty", i)
		}
	}
	if c.Type == String {
		return c.validateText()
	}
	if c.Type.IsMap() && end > 0 {
		if entry := slices.Index(c.Elems.Children[0].Nulls, true); entry >= 0 {
			after, _ := slices.BinarySearch(c.Offsets, entry+1)
			return fmt.Errorf("row %d has a null key, which a map cannot have; use a list of structs", after-1)
		}
	}
	return nil
}

func (c *Column) validateStruct() error {
	if err := (&Batch{c.Children}).Validate(); err != nil {
		return err
	}
	for i, null := range c.Nulls {
		for j := 0; null && j < len(c.Children); j++ {
			if !c.Children[j].IsNull(i) {
				return fmt.Errorf("row %d is null but its field %q is not; use AppendNull", i, c.Children[j].Name)
			}
		}
	}
	return nil
}

func (c *Column) validateTensor() error {
	n := c.Type.FixedLen()
	for i := range c.Len() {
		from, to := c.Offsets[i], c.Offsets[i+1]
		if to-from != n {
			return fmt.Errorf("row %d has %d elements but %s has %d; use a list", i, to-from, c.Type, n)
		}
		if c.IsNull(i) && (len(c.Elems.Nulls) == 0 || slices.Contains(c.Elems.Nulls[from:to], false)) {
			return fmt.Errorf("row %d is null but its elements are not; use AppendNull", i)
		}
	}
	return nil
}

func (c *Column) validateFixed() error {
	switch {
	case c.Type == Bool:
		if i := slices.IndexFunc(c.Data, func(b byte) bool { return b > 1 }); i >= 0 {
			return fmt.Errorf("row %d holds the byte %d, which is no bool", i, c.Data[i])
		}
	case c.Type.IsDecimal():
		for i, v := range Values[Int128](c) {
			if !v.Fits(c.Type) {
				return fmt.Errorf("row %d: %s has too many digits for %s", i, v.Text(c.Type.Scale()), c.Type)
			}
		}
	}
	return nil
}

// validateText checks all rows in one pass: if the whole is UTF-8 and no row
// starts inside a character, each row is UTF-8.
func (c *Column) validateText() error {
	splitsRune := func(offset int) bool { return offset < len(c.Data) && !utf8.RuneStart(c.Data[offset]) }
	if simd.Valid(c.Data) && !slices.ContainsFunc(c.Offsets, splitsRune) {
		return nil
	}
	row := 0
	for simd.Valid(c.Bytes(row)) {
		row++
	}
	return fmt.Errorf("row %d is not UTF-8; store such bytes in a binary column", row)
}
