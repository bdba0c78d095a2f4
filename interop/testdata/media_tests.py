"""Scaled images against Pillow, and decoded sound against libsndfile."""

import io
import itertools
import os
import unittest
from pathlib import Path

import numpy as np
import soundfile
from loader_tests import Case
from PIL import Image, ImageFilter, ImageOps, PngImagePlugin

from sheaf import Loader

REAL = Path(os.environ.get("SHEAF_REAL_DATA", os.devnull))
RANDOM = np.random.default_rng(1)


def picture(height, width):
    """Returns coloured patches with sharp edges, under grain."""
    patches = Image.fromarray(RANDOM.integers(0, 256, (9, 13, 3), np.uint8)).resize((width, height), 0)
    grain = RANDOM.normal(0, 12, (height, width, 1))
    return Image.fromarray((np.asarray(patches.filter(ImageFilter.SMOOTH)) + grain).clip(0, 255).astype("u1"))


def saved(image, kind="JPEG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def orientation(code):
    exif = Image.Exif()
    exif[274] = code
    return exif


class Images(Case):
    def check(self, files, height, width):
        folder = self.store(image=[{"bytes": file, "path": None} for file in files], label=range(len(files)))
        (batch,) = Loader(folder, as_="images", size=f"{height}x{width}", orient=True, batch_size=999)
        for pixels, label in zip(batch["pixels"], batch["label"], strict=True):
            image = ImageOps.exif_transpose(Image.open(io.BytesIO(files[label]))).convert("RGB")
            scale = max(height / image.height, width / image.width)
            w, h = int(image.width * scale + 0.5), int(image.height * scale + 0.5)
            top, left = (h - height) // 2, (w - width) // 2
            want = np.asarray(image.resize((w, h), Image.BILINEAR))[top : top + height, left : left + width]
            error = np.abs(pixels.transpose(1, 2, 0).astype(int) - want).mean()
            self.assertLess(error, 2, (label, image.size, height, width))

    def test_scaling_is_pillows(self):
        files = [
            saved(picture(3, 5), "PNG"),
            saved(picture(375, 500)),
            saved(picture(901, 1203).convert("L")),
        ]
        for size, subsampling in itertools.product([(1001, 763), (768, 1024)], range(3)):
            image, exif = picture(*size), orientation(int(RANDOM.integers(1, 9)))
            files += [saved(image, subsampling=subsampling, exif=exif, progressive=subsampling == 1)]
        for height, width in (224, 224), (160, 100), (80, 90), (40, 33), (5, 7):
            self.check(files, height, width)

    @unittest.skipUnless(REAL.is_dir(), "needs SHEAF_REAL_DATA")
    def test_photographs(self):
        files = [p.read_bytes() for d in ("photos", "exif") for p in (REAL / "images" / d).glob("*.jpg")]
        for side in 224, 64:
            self.check(files, side, side)

    def test_xmp_counts_where_exif_says_nothing(self):
        image, xmp, text = picture(20, 30), b'<x tiff:Orientation="6"/>', PngImagePlugin.PngInfo()
        text.add_itxt("XML:com.adobe.xmp", "<tiff:Orientation>8</tiff:Orientation>")
        files = [saved(image, xmp=xmp), saved(image, xmp=xmp, exif=orientation(3))]
        self.check([*files, saved(image, "WEBP", xmp=xmp), saved(image, "PNG", pnginfo=text)], 20, 20)


class Sounds(Case):
    def check(self, files):
        folder, seen = self.store(audio=[{"bytes": file} for file in files]), 0
        for batch in Loader(folder, as_="audio", max_tokens=5_000_000, bucket_by="sample_rate,channels"):
            for i, row in enumerate(batch["_row"]):
                want, rate = soundfile.read(io.BytesIO(files[row]), dtype="float32")
                samples, seen = batch["samples"][i], seen + 1
                self.assertEqual((batch["length"][i], batch["sample_rate"][i]), (len(want), rate))
                np.testing.assert_array_equal(samples[: len(want)], want, str(row))
                self.assertFalse(samples[len(want) :].any())
        self.assertEqual(seen, len(files))

    def test_each_encoding(self):
        plain = "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "PCM_U8", "ULAW", "ALAW"
        kinds = [(name, sub, "FILE") for name in ("WAV", "WAVEX", "RF64") for sub in plain]
        kinds += [("WAV", sub, "BIG") for sub in plain]
        kinds += [("FLAC", sub, "FILE") for sub in ("PCM_S8", "PCM_16", "PCM_24")] * 6
        files = []
        for (name, subtype, endian), channels in itertools.product(kinds, (1, 2, 3)):
            time = np.arange(RANDOM.integers(1, 12000))[:, None]
            noise = RANDOM.choice([0, 0.001, 1]) * RANDOM.uniform(-1, 1, (len(time), channels))
            sound = np.sin(time * RANDOM.choice([0, 0.01, 0.3])) + noise * RANDOM.choice([0, 1], channels)
            sound = np.round(sound * 32) / 32 if RANDOM.random() < 0.2 else sound  # FLAC drops unused bits.
            file, rate = io.BytesIO(), RANDOM.choice([16000, 24000, 11111])
            soundfile.write(file, sound.clip(-1, 1), rate, subtype, endian, name)
            files.append(file.getvalue())
        self.check(files)

    @unittest.skipUnless(REAL.is_dir(), "needs SHEAF_REAL_DATA")
    def test_recordings(self):
        self.check([p.read_bytes() for p in [*REAL.glob("audio/*.flac"), *REAL.glob("speech/**/*.wav")]])


if __name__ == "__main__":
    unittest.main()
