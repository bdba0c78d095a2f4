"""Writes the images in this folder, and pillow.json: what Pillow decodes them to.

It needs Pillow, NumPy, and libtiff's tiffcp and libjpeg-turbo's cjpeg on PATH.
"""

import base64
import io
import json
import struct
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

here = Path(__file__).parent
y, x = np.mgrid[:11, :19]
noise = np.random.default_rng(1).integers(0, 24, (11, 19, 4))
samples = (np.dstack([x * 12, y * 23, 230 - x * 6 - y * 11, (x * 40 + y * 9) % 230]) + noise).astype("uint8")
samples[0, :3, 3] = 0
rgba = Image.fromarray(samples)
rgb, cmyk = rgba.convert("RGB"), Image.frombytes("CMYK", rgba.size, samples.tobytes())
palette = rgb.quantize(32)


def exif(orientation):
    block = Image.Exif()
    block[274] = orientation
    return block


def tiffcp(source, name, *flags):
    subprocess.run(["tiffcp", *flags, here / source, here / name], check=True)


def cjpeg(name, *flags):
    ppm = io.BytesIO()
    rgb.save(ppm, "PPM")
    subprocess.run(["cjpeg", *flags, "-outfile", here / name], input=ppm.getvalue(), check=True)


rgba.save(here / "alpha.png", exif=exif(8))
rgba.convert("LA").save(here / "grey-alpha.png")
rgb.convert("1").save(here / "bilevel.png")
palette.save(here / "palette.png", transparency=bytes(range(0, 256, 8)))
palette.save(here / "transparent.gif", transparency=3, comment="a comment")
gif = (here / "transparent.gif").read_bytes()
(here / "small-frame.gif").write_bytes(gif[:6] + struct.pack("<HH", 23, 14) + gif[10:])
rgb.save(here / "rgb.bmp")
palette.save(here / "palette.bmp")
rgba.save(here / "lossless.webp", lossless=True, exact=True, exif=exif(5))
rgb.save(here / "lossy.webp")
rgba.resize((20, 12)).save(here / "lossy-alpha.webp")
rgb.save(here / "rgb.tif", compression="tiff_lzw")
cmyk.save(here / "cmyk.tif", compression="tiff_adobe_deflate", tiffinfo={317: 2})
rgba.convert("LA").save(here / "grey-alpha.tif")
rgb.convert("RGBX").save(here / "spare.tif")
rgba.save(here / "multiplied.tif")
tif, alpha = (here / "multiplied.tif").read_bytes(), struct.pack("<HHI", 338, 3, 1)
(here / "multiplied.tif").write_bytes(tif.replace(alpha + b"\2", alpha + b"\1"))
tiffcp("rgb.tif", "planar.tif", "-B", "-p", "separate", "-r", "4", "-c", "lzw:2")
tiffcp("cmyk.tif", "tiled.tif", "-t", "-w", "16", "-l", "16", "-c", "zip:2")
rgb.save(here / "420.jpg", exif=exif(6))
rgb.resize((20, 12)).save(here / "progressive.jpg", progressive=True)
rgb.convert("L").save(here / "grey.jpg")
cmyk.save(here / "cmyk.jpg")
for name, sampling in [("444", "1x1"), ("422", "2x1"), ("440", "1x2"), ("411", "4x1")]:
    cjpeg(name + ".jpg", "-sample", sampling)
cjpeg("restarts.jpg", "-sample", "1x1", "-restart", "1B", "-optimize", "-quality", "100")
cjpeg("rgb.jpg", "-rgb")
cjpeg("only-libjpeg.jpg", "-sample", "3x1")


def planes(image):
    return base64.b64encode(np.asarray(image.convert("RGB")).transpose(2, 0, 1).tobytes()).decode()


expected = {}
for path in sorted(here.iterdir()):
    if path.suffix not in (".py", ".json") and path.is_file():
        with Image.open(path) as image:
            expected[path.name] = {
                "Format": image.format.lower(),
                "Height": image.height,
                "Width": image.width,
                "Orientation": image.getexif().get(274, 1),
                "Pixels": planes(image),
            }
turned = []
for orientation in range(1, 9):
    image = Image.open(here / "rgb.bmp")
    image.getexif()[274] = orientation
    turned.append(planes(ImageOps.exif_transpose(image)))
(here / "pillow.json").write_text(json.dumps({"Files": expected, "Turned": turned}, indent=1) + "\n")
