//go:build interop && torch

package interop

import "testing"

// PyTorch has a set of tools of its own, from scripts/install-tools torch, and so this test has a tag.
func TestPyTorch(t *testing.T) { unittest(t, "torch_tests.py") }
