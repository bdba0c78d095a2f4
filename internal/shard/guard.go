package shard

import "runtime/debug"

// Guard calls use, which may read a mapped file. If the file has shrunk or its
// disk has failed, the memory fault becomes an error. Any other panic is a bug in
// Sheaf and not damage, so it goes on.
func Guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch p := recover(); p.(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = Corruptf("the file was cut or became unreadable while it was open")
		default:
			panic(p)
		}
	}()
	return use()
}
