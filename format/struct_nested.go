package format

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// This file holds the codecs of nested types.

// listCodec pairs a slice or an array with a list, a tensor or the entries of a map.
func listCodec(goType reflect.Type, t Type) (codec, error) {
	// A tensor's sides are either a sequence each, or one for all.
	shape, elemType := t.parts().shape, goType
	for range shape {
		if !isSequence(elemType) {
			shape = []int{t.FixedLen()}
			break
		}
		elemType = elemType.Elem()
	}
	if len(shape) > 1 {
		if elem, err := codecFor(elemType, t.Elem()); err == nil {
			return sequence{elem, shape}.codec(), nil
		}
		shape = []int{t.FixedLen()}
	}
	elem, err := codecFor(goType.Elem(), t.Elem())
	return sequence{elem, shape}.codec(), err
}

// sequence moves the elements of one list. If it has a shape, they are in Go
// sequences of those lengths, one inside the other.
type sequence struct {
	elem  codec
	shape []int
}

func (s sequence) codec() codec {
	return codec{
		put: func(c *Column, v reflect.Value) error {
			err := s.put(c.elems(), v)
			if err == nil {
				c.EndRow()
			}
			return err
		},
		get: func(v reflect.Value, c *Column, i int) error { return s.get(v, c.Elems, c.Offsets[i], c.Offsets[i+1]) },
	}
}

func (s sequence) put(elems *Column, v reflect.Value) error {
	if len(s.shape) > 0 && v.Len() != s.shape[0] {
		return fmt.Errorf("it has %d elements where the tensor has %d", v.Len(), s.shape[0])
	}
	put := s.elem.put
	if len(s.shape) > 1 {
		put = sequence{s.elem, s.shape[1:]}.put
	}
	for j := range v.Len() {
		if err := put(elems, v.Index(j)); err != nil {
			return fmt.Errorf("element %d: %w", j, err)
		}
	}
	return nil
}

func (s sequence) get(v reflect.Value, elems *Column, from, to int) error {
	n := to - from
	if len(s.shape) > 0 {
		n = s.shape[0]
	}
	if err := resize(v, n); err != nil {
		return err
	}
	for j := range n {
		var err error
		if len(s.shape) > 1 {
			step := (to - from) / n
			err = sequence{s.elem, s.shape[1:]}.get(v.Index(j), elems, from+j*step, from+(j+1)*step)
		} else {
			err = s.elem.get(v.Index(j), elems, from+j)
		}
		if err != nil {
			return fmt.Errorf("element %d: %w", j, err)
		}
	}
	return nil
}

func structCodec(goType reflect.Type, t Type) (codec, error) {
	fields, err := structFields(goType)
	if err != nil {
		return codec{}, err
	}
	bound, err := bind(fields, t.fields())
	if err != nil {
		return codec{}, err
	}
	uncovered := checkCovered(goType, bound, t.fields()) // That is no harm to reading.
	return codec{
		put: func(c *Column, v reflect.Value) error {
			if uncovered != nil {
				return uncovered
			}
			for _, f := range bound {
				if err := f.put(&c.children()[f.column.Column], v.FieldByIndex(f.index)); err != nil {
					return fmt.Errorf("field %s: %w", f.path, err)
				}
			}
			c.EndRow()
			return nil
		},
		get: func(v reflect.Value, c *Column, i int) error {
			for _, f := range bound {
				if err := f.get(v.FieldByIndex(f.index), f.column.In(&Batch{c.Children}), i); err != nil {
					return fmt.Errorf("field %s: %w", f.path, err)
				}
			}
			return nil
		},
	}, nil
}

// mapping moves the entries of one map.
type mapping struct{ key, value codec }

func mapCodec(goType reflect.Type, t Type) (codec, error) {
	key, errKey := codecFor(goType.Key(), t.Elem().Field(0).Type)
	value, err := codecFor(goType.Elem(), t.Elem().Field(1).Type)
	if goType.Key().Kind() == reflect.Pointer || goType.Key() == int128Type {
		errKey = errOtherSort // Pointers are equal by address, and an Int128 has no scale to check.
	}
	m := mapping{key, value}
	return codec{m.put, m.get}, errors.Join(errKey, err)
}

// put appends the entries in the order of their keys, so that a map always gives
// the same bytes.
func (m mapping) put(c *Column, v reflect.Value) error {
	entries := c.elems().children()
	keys, values := NewColumn(entries[0].Field), reflect.MakeSlice(reflect.SliceOf(v.Type().Elem()), v.Len(), v.Len())
	key, order := reflect.New(v.Type().Key()).Elem(), make([]int, 0, v.Len())
	for entry := v.MapRange(); entry.Next(); order = append(order, len(order)) {
		key.SetIterKey(entry)
		values.Index(len(order)).SetIterValue(entry)
		if err := m.key.put(keys, key); err != nil {
			return fmt.Errorf("key %v: %w", key, err)
		}
	}
	slices.SortFunc(order, func(i, j int) int { return Compare(keys, i, keys, j) })
	entries[0].AppendRows(keys, order)
	for _, i := range order {
		if err := m.value.put(&entries[1], values.Index(i)); err != nil {
			return fmt.Errorf("key %v: %w", keys.Value(i), err)
		}
		c.Elems.EndRow()
	}
	c.EndRow()
	return nil
}

func (m mapping) get(v reflect.Value, c *Column, i int) error {
	from, to := c.Offsets[i], c.Offsets[i+1]
	keys, values := &c.Elems.Children[0], &c.Elems.Children[1]
	v.Set(reflect.MakeMapWithSize(v.Type(), to-from))
	for j := from; j < to; j++ {
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		if err := errors.Join(m.key.get(key, keys, j), m.value.get(value, values, j)); err != nil {
			return fmt.Errorf("key %v: %w", keys.Value(j), err)
		}
		if v.SetMapIndex(key, value); v.Len() <= j-from {
			return fmt.Errorf("the key %v comes twice; read the map into a slice of structs of Key and Value", key)
		}
	}
	return nil
}
