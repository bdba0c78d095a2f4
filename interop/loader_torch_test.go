//go:build interop && torch

package interop

import "testing"

// PyTorch is too large for the usual set of tools, so this test has a tag of its own.
func TestPythonLoaderInPyTorch(t *testing.T) { unittest(t, "loader_torch_tests.py") }
