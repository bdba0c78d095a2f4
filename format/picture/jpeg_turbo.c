//go:build libjpeg

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>
#include <jerror.h>

#include "jpeg_turbo.h"

// Each scan of a progressive file is a pass over the whole image. Encoders
// write about ten, and a small file could otherwise ask for millions.
enum { MAX_SCANS = 500 };

typedef struct {
	struct jpeg_decompress_struct info; // first, so that callbacks can cast back
	struct jpeg_error_mgr errors;
	struct jpeg_progress_mgr progress;
	jmp_buf escape;
	sheaf_jpeg_result *result;
} decoder;

static void fail(j_common_ptr info) {
	decoder *d = (decoder *)info;
	switch (info->err->msg_code) {
	case JWRN_JPEG_EOF:
		d->result->status = SHEAF_JPEG_CUT;
		break;
	case JERR_BAD_PRECISION:
	case JERR_CONVERSION_NOTIMPL:
	case JERR_FRACT_SAMPLE_NOTIMPL:
	case JERR_IMAGE_TOO_BIG:
	case JERR_SOF_UNSUPPORTED:
		d->result->status = SHEAF_JPEG_UNSUPPORTED;
		break;
	default:
		d->result->status = SHEAF_JPEG_DAMAGED;
	}
	info->err->format_message(info, d->result->message);
	longjmp(d->escape, 1);
}

// warn fails on the warnings after which libjpeg would make pixels up.
static void warn(j_common_ptr info, int level) {
	if (level >= 0) {
		return;
	}
	switch (info->err->msg_code) {
	case JWRN_ADOBE_XFORM:
	case JWRN_EXTRANEOUS_DATA:
	case JWRN_JFIF_MAJOR:
	case JWRN_NOT_SEQUENTIAL:
		return;
	}
	fail(info);
}

static void limit_scans(j_common_ptr info) {
	decoder *d = (decoder *)info;
	if (d->info.input_scan_number > MAX_SCANS) {
		d->result->status = SHEAF_JPEG_UNSUPPORTED;
		snprintf(d->result->message, sizeof d->result->message, "a JPEG of more than %d scans", MAX_SCANS);
		longjmp(d->escape, 1);
	}
}

static void split_rgbx(const unsigned char *restrict src, size_t width, unsigned char *restrict r,
                       unsigned char *restrict g, unsigned char *restrict b) {
	for (size_t x = 0; x < width; x++) {
		r[x] = src[4 * x];
		g[x] = src[4 * x + 1];
		b[x] = src[4 * x + 2];
	}
}

// split_cmyk takes inks as Adobe's programs store them: 255 is none.
static void split_cmyk(const unsigned char *src, size_t width, unsigned char *out, size_t plane_size) {
	for (size_t x = 0; x < width; x++) {
		unsigned light = src[4 * x + 3];
		for (size_t c = 0; c < 3; c++) {
			out[c * plane_size + x] = light - ((255 - src[4 * x + c]) * light + 127) / 255;
		}
	}
}

static void read_pixels(j_decompress_ptr info, unsigned char *planes, size_t planes_size) {
	int cmyk = info->out_color_space == JCS_CMYK;
	if (!cmyk) {
		info->out_color_space = JCS_EXT_RGBX;
	}
	jpeg_start_decompress(info);
	size_t width = info->output_width, size = width * info->output_height;
	if (3 * size != planes_size) {
		ERREXIT(info, JERR_BUFFER_SIZE);
	}
	JDIMENSION most = info->max_v_samp_factor;
	JSAMPARRAY rows = info->mem->alloc_sarray((j_common_ptr)info, JPOOL_IMAGE, 4 * width, most);
	while (info->output_scanline < info->output_height) {
		unsigned char *out = planes + info->output_scanline * width;
		JDIMENSION n = jpeg_read_scanlines(info, rows, most);
		for (JDIMENSION i = 0; i < n; i++, out += width) {
			if (cmyk) {
				split_cmyk(rows[i], width, out, size);
			} else {
				split_rgbx(rows[i], width, out, out + size, out + 2 * size);
			}
		}
	}
	jpeg_finish_decompress(info);
}

// run is apart from its caller so that longjmp leaves *d intact.
static __attribute__((noinline)) void run(decoder *d, const unsigned char *data, size_t size, unsigned char *planes,
                                          size_t planes_size) {
	if (setjmp(d->escape)) {
		return;
	}
	jpeg_create_decompress(&d->info);
	d->info.progress = &d->progress;
	jpeg_mem_src(&d->info, data, size);
	jpeg_read_header(&d->info, TRUE);
	d->result->height = d->info.image_height;
	d->result->width = d->info.image_width;
	if (planes) {
		read_pixels(&d->info, planes, planes_size);
	}
}

void sheaf_jpeg_read(const unsigned char *data, size_t size, unsigned char *planes, size_t planes_size,
                     sheaf_jpeg_result *result) {
	decoder d = {.result = result, .progress.progress_monitor = limit_scans};
	d.info.err = jpeg_std_error(&d.errors);
	d.errors.error_exit = fail;
	d.errors.emit_message = warn;
	run(&d, data, size, planes, planes_size);
	jpeg_destroy_decompress(&d.info);
}
