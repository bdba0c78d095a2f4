"""Turning pysaliency's stimuli into image files and a list of them."""

from __future__ import annotations

import collections
import os
import pathlib
import struct
import zlib
from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sheaf.saliency import _hdf5


@dataclass
class Images:
    """The stimuli, in their order."""

    root: pathlib.Path
    names: list[str]  # below root
    paths: list[str]  # as pysaliency knows them, which is how a model file names its maps
    shapes: NDArray[np.int64]  # the height and width of each
    table: pa.Table  # the names and the attributes


def read(file: h5py.File, folder: pathlib.Path) -> Images:
    """Find the stimuli's files, or write their pixels as PNG files into a new folder."""
    attributes = {name: _hdf5.column(data[()]) for name, data in _hdf5.attributes(file).items()}
    if _hdf5.kind(file, "FileStimuli", "Stimuli") == "FileStimuli":
        relative = _hdf5.text(file.attrs["version"]) >= "2"
        base = os.path.dirname(file.filename) if relative else ""
        paths = [os.path.abspath(os.path.join(base, _hdf5.text(name))) for name in file["filenames"]]
        folder, names = _below_shared_folder(paths)
        shapes = [shape[:2] for shape in file["shapes"]]
    else:
        count = int(file.attrs["size"])
        given = attributes.pop("filenames", None)
        paths = given.to_pylist() if given else [f"{n:0{len(str(count))}}.png" for n in range(count)]
        _, names = _below_shared_folder([os.path.abspath(path) for path in paths])
        shapes = [file[str(n)].shape[:2] for n in range(count)]
        for n, name in enumerate(names):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(_png(file[str(n)][()], n))
    name, times = collections.Counter(names).most_common(1)[0]
    if times > 1:
        raise ValueError(f"{times} stimuli are named {name}; keep one, with pysaliency's create_subset")
    table = pa.Table.from_arrays([pa.array(names), *attributes.values()], ["image path", *attributes])
    return Images(folder, names, paths, np.array(shapes, np.int64), table)


def _below_shared_folder(paths: list[str]) -> tuple[pathlib.Path, list[str]]:
    if not paths:
        raise ValueError("there are no stimuli")
    root = pathlib.Path(os.path.commonpath([os.path.dirname(path) for path in paths]))
    return root, [pathlib.Path(path).relative_to(root).as_posix() for path in paths]


def _png(pixels: NDArray[Any], n: int) -> bytes:
    """Encode pixels without loss. Pillow would be one more package to install."""
    levels = np.atleast_3d(pixels).astype(np.uint8)
    if levels.ndim != 3 or levels.shape[2] > 4 or not np.array_equal(levels, np.atleast_3d(pixels)):
        raise ValueError(f"stimulus {n} is not an image of whole levels from 0 to 255; scale and round it")
    height, width, channels = levels.shape
    header = struct.pack(">IIBBBBB", width, height, 8, (0, 4, 2, 6)[channels - 1], 0, 0, 0)
    rows = np.pad(levels.reshape(height, -1), ((0, 0), (1, 0)))  # Each starts with its filter, none.
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes()), b"IEND"]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
