package foreign

import (
	"errors"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

var compact thrift.CompactProtocol

// unmarshal decodes the Thrift struct at the start of data into v, whose strings
// then share data's memory, and returns its length.
func unmarshal(data []byte, v any) (int, error) {
	r := compact.NewReaderFromBytes(data)
	if err := checkDepth(r, thrift.STRUCT, 0); err != nil {
		return 0, err
	}
	n := r.BytesRead()
	r.ResetBytes(data[:n])
	return n, thrift.NewDecoder(r).Decode(v)
}

// checkDepth steps over a value. The decoder does that too, for fields that it
// does not know, but to any depth, and a stack overflow cannot be recovered from.
func checkDepth(r thrift.Reader, t thrift.Type, depth int) (err error) {
	const deepest = 32
	if depth > deepest {
		return errors.New("values are nested too deeply")
	}
	switch t {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		_, err = r.ReadInt8()
	case thrift.I16, thrift.I32, thrift.I64:
		_, err = r.ReadInt64()
	case thrift.DOUBLE:
		_, err = r.ReadFloat64()
	case thrift.BINARY:
		_, err = r.ReadBytes()
	case thrift.LIST:
		var list thrift.List
		for list, err = r.ReadList(); err == nil && list.Size > 0; list.Size-- {
			err = checkDepth(r, list.Type, depth+1)
		}
	case thrift.STRUCT:
		for err == nil {
			var field thrift.Field
			if field, err = r.ReadField(); err != nil || field.Type == thrift.STOP {
				break
			}
			if field.Type != thrift.TRUE && field.Type != thrift.FALSE { // A field's type is its value.
				err = checkDepth(r, field.Type, depth+1)
			}
		}
	default:
		err = errors.New("a value has a type that Parquet does not use")
	}
	return err
}
