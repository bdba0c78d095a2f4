//go:build mips || mips64 || ppc64 || s390x

package cast

// A view would misread every number on these machines, so the build stops here.
var _ int = "Sheaf needs a little-endian machine"
