"""Writes the BMP and JPEG files in this folder, and pillow.json: the SHA-256 of Pillow's pixels for each.

It needs Pillow, NumPy, and libjpeg-turbo's cjpeg on PATH.
"""

import hashlib
import io
import itertools
import json
import struct
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

here = Path(__file__).parent
rng = np.random.default_rng(2)
HEIGHT, WIDTH = 5, 7


def bmp(
    name: str,
    header: int,
    depth: int,
    compression: int = 0,
    *,
    masks: tuple[int, ...] = (),
    colors: int = 0,
    pixels: bytes = b"",
    top_down: bool = False,
    gap: int = 0,
) -> None:
    if header == 12:
        info = struct.pack("<IHHHH", header, WIDTH, HEIGHT, 1, depth)
    else:
        height = -HEIGHT if top_down else HEIGHT
        info = struct.pack("<IiiHHI12xI4x", header, WIDTH, height, 1, depth, compression, colors)
        info = (info + struct.pack(f"<{len(masks)}I", *masks)).ljust(header, b"\0")
    if depth <= 8:
        info += rng.bytes((colors or 1 << depth) * (3 if header == 12 else 4))
    info += bytes(gap)
    pixels = pixels or rng.bytes((WIDTH * depth + 31) // 32 * 4 * HEIGHT)
    start = 14 + len(info)
    (here / f"{name}.bmp").write_bytes(
        b"BM" + struct.pack("<I4xI", start + len(pixels), start) + info + pixels
    )


for header, depth in [(12, 1), (12, 24), (40, 16), (52, 4), (56, 32), (64, 24), (108, 16), (124, 24)]:
    bmp(f"plain{depth}-header{header}", header, depth)
bmp("short-palette", 40, 4, colors=11)
bmp("gap-top-down", 40, 24, gap=6, top_down=True)
bmp("fields565", 40, 16, 3, masks=(0xF800, 0x7E0, 0x1F))
bmp("fields555", 56, 16, 3, masks=(0x7C00, 0x3E0, 0x1F, 0x8000), top_down=True)
bmp("fields-xbgr", 52, 32, 3, masks=(0xFF000000, 0xFF0000, 0xFF00))
bmp("fields-rgba", 124, 32, 3, masks=(0xFF, 0xFF00, 0xFF0000, 0xFF000000))
# Row by row: a run and plain indexes; a short row; a move to the next row; a run that is too long.
bmp(
    "rle8",
    40,
    8,
    1,
    colors=9,
    pixels=bytes.fromhex("0401 000302030400 0000 0205 0000 0106 00020201 0407 0000 0908 0001"),
)
bmp(
    "rle4",
    108,
    4,
    2,
    pixels=bytes.fromhex("0112 000634567800 0000 039a 0000 01b0 00020201 04cd 0000 08ef 0001"),
)

# Wide enough for vector code, with flat, smooth and noisy parts.
y, x = np.mgrid[:35, :83]
noise = rng.integers(-128, 128, (35, 83, 3)) * ((x > 66) & (y < 20))[..., None]
samples = np.clip(np.dstack([x * 3, y * 7, 250 - x * 2 - y]) * (x > 30)[..., None] + noise, 0, 255)
ppm = io.BytesIO()
Image.fromarray(samples.astype("uint8")).save(ppm, "PPM")


def cjpeg(name: str, flags: str) -> None:
    subprocess.run(
        ["cjpeg", *flags.split(), "-outfile", f"{name}.jpg"], input=ppm.getvalue(), cwd=here, check=True
    )


for sampling, kind in itertools.product(["1x1", "2x1", "1x2", "2x2"], ["baseline", "progressive"]):
    cjpeg(f"{kind}-{sampling}", f"-sample {sampling} -{kind}")
cjpeg("baseline-restarts", "-quality 100 -restart 4B")
cjpeg("progressive-restarts", "-quality 100 -progressive -restart 4B")
cjpeg("progressive-grey", "-grayscale -progressive")
script = here / "scans.txt"
script.write_text(
    "0: 0 0 0 2; 1 2: 0 0 0 0; 0: 1 8 0 3; 0: 9 63 0 2; 0: 1 8 3 2; 1: 1 63 0 0; 2: 1 63 0 0;"
    "0: 0 0 2 1; 0: 1 63 2 1; 0: 1 20 1 0; 0: 21 63 1 0; 0: 0 0 1 0;"
)
cjpeg("progressive-bands", "-quality 95 -scans scans.txt")
script.unlink()

digests = {}
for path in sorted([*here.glob("*.bmp"), *here.glob("*.jpg")]):
    with Image.open(path) as image:
        planes = np.asarray(image.convert("RGB")).transpose(2, 0, 1)
    digests[path.name] = hashlib.sha256(planes.tobytes()).hexdigest()
(here / "pillow.json").write_text(json.dumps(digests, indent=1) + "\n")
