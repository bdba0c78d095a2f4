package foreign

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/sheaf/sheaf/format"
)

func TestValuesAreConvertedExactlyOrRefused(t *testing.T) {
	julian := func(day int32, nanos int64) []byte {
		return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, uint64(nanos)), uint32(day))
	}
	var (
		nanos   = timestamp(format.Int64, instant, 9, true)
		millis  = timestamp(format.Int64, instant, 3, false)
		impala  = timestamp(format.Binary, int96, 9, false)
		long    = plain(format.Int64, format.Int64)
		cents   = stored{raw: format.Binary, meaning: decimalBig, scale: 2}
		halves  = stored{raw: format.Binary, meaning: half}
		dateMs  = stored{raw: format.Int64, meaning: dateMillis}
		daytime = stored{raw: format.Int64, meaning: timeOfDay, scale: 6}
	)
	for _, c := range []struct {
		from stored
		raw  any
		to   format.Type
		want string // the value, or after "!" part of the error
	}{
		{nanos, -1000, format.TimestampUTC, "1969-12-31T23:59:59.999999Z"},
		{nanos, -1, format.TimestampUTC, "!1969-12-31T23:59:59.999999999Z has digits past microseconds"},
		{nanos, math.MinInt64, format.String, "1677-09-21T00:12:43.145224192Z"},
		{millis, 1500, format.String, "1970-01-01T00:00:01.500000000"},
		{millis, math.MaxInt64 / 999, format.Timestamp, "!past the range"},
		{impala, julian(2440587, 1), format.String, "1969-12-31T00:00:00.000000001"},
		{impala, julian(2440587, 86399_999_999_999), format.String, "1969-12-31T23:59:59.999999999"},
		{impala, julian(5373484, 3600e9), format.Timestamp, "9999-12-31T01:00:00Z"},
		{impala, julian(math.MaxInt32, 0), format.Timestamp, "!past the range"},
		{long, 1 << 53, format.Float64, "9.007199254740992e+15"},
		{long, 1<<53 + 1, format.Float64, "!would lose digits"},
		{long, math.MaxInt64, format.Float64, "!would lose digits"},
		{long, 128, format.Int8, "!past the range"},
		{long, -7, format.Decimal(21, 2), "-7.00"},
		{stored{raw: format.Int64, meaning: unsigned}, -1, format.Decimal(20, 0), "18446744073709551615"},
		{cents, []byte{0xff, 0x85}, format.Decimal(3, 2), "-1.23"},
		{cents, []byte{0xfc, 0x18}, format.Decimal(3, 2), "!too many digits"},
		{cents, []byte{0xff, 0x85}, format.Decimal(9, 4), "-1.2300"},
		{cents, append([]byte{0xff}, make([]byte, 16)...), format.String, "-3402823669209384634633746074317682114.56"},
		{cents, append([]byte{1}, make([]byte, 16)...), format.Decimal(38, 2), "!too many digits"},
		{stored{raw: format.Int64, meaning: decimalInt, scale: -3}, 12, format.String, "12000"},
		{halves, []byte{0xff, 0x7b}, format.Float32, "65504"},
		{halves, []byte{0x01, 0x80}, format.Float32, "-5.9604645e-08"},
		{halves, []byte{0x00, 0xfc}, format.Float32, "-Inf"},
		{dateMs, -86400_000, format.Date, "1969-12-31T00:00:00Z"},
		{dateMs, 1, format.Date, "!not a date"},
		{daytime, 3723_000_050, format.String, "01:02:03.000050"},
		{daytime, -1, format.String, "!not a time of day"},
		{stored{raw: format.Binary, meaning: uuid}, []byte("0123456789abcdef"), format.String, "30313233-3435-3637-3839-616263646566"},
	} {
		raw, dst := format.NewColumn(format.Field{Type: c.from.raw}), format.NewColumn(format.Field{Type: c.to})
		if b, ok := c.raw.([]byte); ok {
			raw.AppendBytes(b)
		} else {
			format.Append(raw, int64(c.raw.(int)))
		}
		err := c.from.convert(dst, raw, 0, 1)
		if text, fails := strings.CutPrefix(c.want, "!"); fails || err != nil {
			if !fails || err == nil || !strings.Contains(err.Error(), text) {
				t.Errorf("%v as %s: want %s, got the error %v", c.raw, c.to, c.want, err)
			}
			continue
		}
		got := fmt.Sprint(dst.Value(0))
		if moment, ok := dst.Value(0).(time.Time); ok {
			got = moment.Format(time.RFC3339Nano)
		}
		if got != c.want {
			t.Errorf("%v as %s: want %s, got %s", c.raw, c.to, c.want, got)
		}
	}
}

func TestColumnsWithoutANameOfTheirOwn(t *testing.T) {
	columns := []*node{{name: "a"}, {name: ""}, {name: "a"}, {name: "a_3"}, {name: "A"}}
	nameFields(columns)
	for i, want := range []string{"a", "column_2", "a_3_", "a_3", "A"} {
		if columns[i].name != want {
			t.Errorf("column %d: want %q, got %q", i, want, columns[i].name)
		}
	}
}
