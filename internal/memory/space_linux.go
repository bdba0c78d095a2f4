package memory

import "syscall"

// addressSpace returns what 'ulimit -v' leaves for the heap.
func addressSpace() (uint64, error) {
	const reserved = 5 << 28 // about what the runtime maps and never touches
	var r syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_AS, &r)
	return max(r.Cur-min(r.Cur, reserved), r.Cur/4), err
}
