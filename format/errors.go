package format

import "errors"

// Errors from every Sheaf package wrap these where they apply. Test for them
// with [errors.Is].
var (
	// ErrNotDataset means that a location holds no dataset.
	ErrNotDataset = errors.New("not a dataset")
	// ErrVersion means that a newer release of Sheaf wrote the dataset.
	ErrVersion = errors.New("format version too new")
	// ErrCorrupt means that stored bytes are damaged, cut or missing.
	ErrCorrupt = errors.New("damaged data")
	// ErrUnsupported means that a file is valid but holds something that Sheaf
	// cannot represent exactly.
	ErrUnsupported = errors.New("not supported")
)

// OptionError is an error that an option causes or can mend. Find it with
// [errors.As].
type OptionError struct {
	// Option is the name of the field in the call's options, as in "BatchSize".
	// If the message names several, it is the first.
	Option string
	Err    error
}

// Error returns the message of Err, which names the option.
func (e *OptionError) Error() string { return e.Err.Error() }

// Unwrap returns Err.
func (e *OptionError) Unwrap() error { return e.Err }
