//go:build libjpeg

package picture

/*
#cgo CFLAGS: -O3
#cgo LDFLAGS: -ljpeg
#include "jpeg_turbo.h"
*/
import "C"

import (
	"errors"
	"image"
	"io"
)

// LibJPEG reports whether this build decodes JPEG through libjpeg-turbo.
const LibJPEG = true

func jpegConfig(data []byte) (image.Config, error) {
	var result C.sheaf_jpeg_result
	C.sheaf_jpeg_read((*C.uchar)(&data[0]), C.size_t(len(data)), nil, 0, &result)
	return image.Config{Height: int(result.height), Width: int(result.width)}, jpegError(&result)
}

func decodeWholeJPEG(dst planes, data []byte) error {
	var result C.sheaf_jpeg_result
	C.sheaf_jpeg_read((*C.uchar)(&data[0]), C.size_t(len(data)),
		(*C.uchar)(&dst.pix[0]), C.size_t(len(dst.pix)), &result)
	return jpegError(&result)
}

func decodeSmallerJPEG([]byte, []byte, Header, int) bool { return false }

func jpegError(result *C.sheaf_jpeg_result) error {
	switch result.status {
	case C.SHEAF_JPEG_OK:
		return nil
	case C.SHEAF_JPEG_CUT:
		return io.ErrUnexpectedEOF
	case C.SHEAF_JPEG_UNSUPPORTED:
		return unsupported(C.GoString(&result.message[0]))
	}
	return errors.New(C.GoString(&result.message[0]))
}
