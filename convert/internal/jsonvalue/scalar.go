package jsonvalue

import (
	"encoding/base64"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
)

// scalar appends a value that is neither null nor nested, and reports whether it fits.
func (p *Parser) scalar(c *format.Column, n *Plan) bool {
	switch first := p.peek(); {
	case first == '{' && n.form == onlyEmpty:
		c.AppendText("{}")
		return !p.open('}')
	case first == '"':
		p.text = p.appendString(p.text[:0])
		return !n.guessed && appendText(c, p.text)
	case first == '{' || first == '[':
		return false
	case first == 't' && p.word("true"), first == 'f' && p.word("false"):
		if c.Type == format.Bool {
			format.Append(c, first == 't')
		}
		return c.Type == format.Bool
	}
	var v number
	p.number(&v)
	// A guess of integers must give way to a float, even if that is whole.
	return p.err == nil && (v.whole || !n.guessed || c.Type.IsFloat()) && appendNumber(c, &v)
}

func appendNumber(c *format.Column, n *number) bool {
	switch t := c.Type; {
	case t == format.Int64 && n.isInt64():
		format.Append(c, n.signed())
		return true
	case t == format.Float64:
		v, exact := n.float()
		format.Append(c, v)
		return exact
	case t == format.Float32:
		v, err := strconv.ParseFloat(cast.String(n.text), 32)
		format.Append(c, float32(v))
		return err == nil
	case t.IsInt() && n.isInt64():
		return appendUnscaled(c, format.Int128Of(n.signed()))
	case !t.IsInt() && !t.IsDecimal() || n.digits > 4*format.MaxPrecision:
		return false
	}
	v, _ := new(big.Rat).SetString(string(n.text))
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(c.Type.Scale())), nil)
	unscaled, ok := format.Int128OfBig(v.Mul(v, new(big.Rat).SetInt(unit)).Num())
	return ok && v.IsInt() && appendUnscaled(c, unscaled)
}

// appendUnscaled appends to a column of integers or decimals.
func appendUnscaled(c *format.Column, v format.Int128) bool {
	switch low := int64(v.Lo); {
	case v.Fits(c.Type):
		format.Append(c, v)
	case v != format.Int128Of(low):
		return false
	case c.Type == format.Int64:
		format.Append(c, low)
	case c.Type == format.Int32 && low == int64(int32(low)):
		format.Append(c, int32(low))
	case c.Type == format.Int16 && low == int64(int16(low)):
		format.Append(c, int16(low))
	case c.Type == format.Int8 && low == int64(int8(low)):
		format.Append(c, int8(low))
	default:
		return false
	}
	return true
}

// appendText appends a value that JSON holds in a string, as Sheaf prints those.
func appendText(c *format.Column, text []byte) bool {
	switch t := c.Type; {
	case t == format.String:
		c.AppendBytes(text)
		return true
	case t == format.Binary:
		var err error
		c.Data, err = base64.StdEncoding.AppendDecode(c.Data, text)
		c.EndRow()
		return err == nil
	case t.IsTime():
		return appendTime(c, string(text))
	}
	var n number
	s := scanner{data: text}
	s.number(&n)
	return s.finish() == nil && appendNumber(c, &n)
}

var timeLayouts = map[format.Type][]string{
	format.Date:         {time.DateOnly},
	format.Timestamp:    {"2006-01-02T15:04:05", time.DateTime, time.DateOnly},
	format.TimestampUTC: {time.RFC3339, "2006-01-02 15:04:05Z07:00"},
}

func appendTime(c *format.Column, text string) bool {
	for _, layout := range timeLayouts[c.Type] {
		t, err := time.Parse(layout, text)
		switch {
		case err != nil:
			continue
		case c.Type == format.Date:
			format.Append(c, int32(math.Floor(float64(t.Unix())/(24*60*60))))
		default:
			format.Append(c, t.UnixMicro())
		}
		return t.Nanosecond()%1000 == 0
	}
	return false
}
