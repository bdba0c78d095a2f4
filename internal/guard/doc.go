// Package guard holds the tests that span the module: that it keeps what each release
// in testdata/release promised, which way imports run, what the public packages may
// show, and how messages name options.
package guard
