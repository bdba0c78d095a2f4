//go:build libjpeg

#include <stddef.h>

enum { SHEAF_JPEG_OK, SHEAF_JPEG_CUT, SHEAF_JPEG_UNSUPPORTED, SHEAF_JPEG_DAMAGED };

typedef struct {
	int status;
	unsigned height, width;
	char message[256];
} sheaf_jpeg_result;

// sheaf_jpeg_read reads the header of a JPEG file and, unless planes is NULL,
// decodes it into three planes of planes_size bytes in all. *result starts zeroed.
void sheaf_jpeg_read(const unsigned char *data, size_t size, unsigned char *planes, size_t planes_size,
                     sheaf_jpeg_result *result);
