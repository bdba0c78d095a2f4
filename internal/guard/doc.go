// Package guard holds the tests of the module's shape: which way imports run,
// and what the public packages may show.
package guard
