package fileset

import (
	"errors"
	"io/fs"
)

// WithoutPath drops the path from an error that the caller will put a name before.
func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
