package shard

import "runtime/debug"

// ErrFault is the error of [Guard]. It wraps [format.ErrCorrupt].
var ErrFault = Corruptf("the file was cut or became unreadable while it was open")

// Guard calls use, which may read a mapped file. If the file has shrunk or its
// disk has failed, the memory fault becomes an error. Any other panic is a bug in
// Sheaf and not damage, so it goes on.
func Guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch p := recover(); p.(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = ErrFault
		default:
			panic(p)
		}
	}()
	return use()
}
