// Package cast views memory as another type without copying it.
//
// Parquet and Arrow both store numbers little-endian, as do all the machines
// that Sheaf builds for, so a view is also a decode.
package cast

import "unsafe"

// Slice views s as a slice of To. Both types must be free of pointers.
// Bytes at the end of s that do not fill a To are left out.
func Slice[To, From any](s []From) []To {
	var (
		from From
		to   To
	)
	n := uintptr(len(s)) * unsafe.Sizeof(from) / unsafe.Sizeof(to)
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), n)
}

// String views b as a string, which is valid for as long as b is unchanged.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Bytes views s as bytes, which must not be changed.
func Bytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
