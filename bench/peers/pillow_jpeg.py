"""Pillow's JPEG decoder, which is libjpeg-turbo, on one core.

    pillow_jpeg.py progressive COPIES PHOTO...
    pillow_jpeg.py decode ROUNDS PHOTO...

Only the decode is timed. Pillow's pixels stay interleaved, where Sheaf's go into planes.
"""

import io
import json
import sys
import time
import zlib
from pathlib import Path

import PIL
from PIL import Image


def progressive(photos: list[Path], copies: Path) -> None:
    """Saves each photograph as a progressive file with the same quantization and subsampling."""
    copies.mkdir(parents=True)
    for path in photos:
        with Image.open(path) as image:
            image.save(copies / path.name, quality="keep", progressive=True)
    print("{}")


def decode(photos: list[Path], rounds: int) -> None:
    files = [path.read_bytes() for path in photos]
    digest = 0
    for data in files:
        for plane in Image.open(io.BytesIO(data)).convert("RGB").split():
            digest = zlib.crc32(plane.tobytes(), digest)
    start = time.perf_counter()
    for data in files * rounds:
        Image.open(io.BytesIO(data)).load()
    seconds = (time.perf_counter() - start) / (rounds * len(files))
    print(json.dumps({"seconds": seconds, "digest": str(digest), "version": PIL.__version__}))


if __name__ == "__main__":
    paths = [Path(arg) for arg in sys.argv[3:]]
    if sys.argv[1] == "progressive":
        progressive(paths, Path(sys.argv[2]))
    else:
        decode(paths, int(sys.argv[2]))
