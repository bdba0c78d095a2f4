"""Turning a pysaliency model into a folder of log densities."""

from __future__ import annotations

import hashlib
import os
import pathlib
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from sheaf.saliency import _hdf5
from sheaf.saliency._stimuli import Images


def predicted(model: Any, stimuli: Any) -> Iterator[NDArray[Any]]:
    """Yield a model's log density for each stimulus."""
    if not hasattr(model, "log_density"):
        raise TypeError(f"centerbias is a {type(model).__name__}, which has no log_density; give a Model")
    if isinstance(stimuli, (str, os.PathLike)):
        import pysaliency

        stimuli = pysaliency.read_hdf5(os.fspath(stimuli))
    for n in range(len(stimuli)):
        yield model.log_density(stimuli[n])


def stored(file: h5py.File, images: Images) -> Iterator[NDArray[Any]]:
    """Yield the map of each stimulus from a file that export_model_to_hdf5 wrote."""
    kind = _hdf5.text(file.attrs.get("type", "predictions"))
    if not kind.endswith("predictions"):
        raise ValueError(
            f"{file.filename} holds {kind}, not maps; pass a model, or what export_model_to_hdf5 wrote"
        )
    paths = [pathlib.PurePath(path).parts for path in images.paths]
    # The names lack some of the folders that all images share.
    found = (k for k in range(len(paths[0])) if isinstance(file.get("/".join(paths[0][k:])), h5py.Dataset))
    dropped = next(found, len(paths[0]) - 1)
    for path in paths:
        name = "/".join(path[dropped:])
        if name not in file:
            raise ValueError(f"{file.filename} has no map named {name}; export the model for these stimuli")
        values = file[name][()]
        shape = tuple(file[name].attrs.get("original_shape", values.shape))[:2]
        yield values if shape == values.shape else _enlarged(values, shape, file.filename)


def _enlarged(values: NDArray[Any], shape: tuple[int, ...], source: str) -> NDArray[np.float64]:
    warnings.warn(
        f"{source}: its maps were shrunk, so their cells are repeated and renormalised", stacklevel=1
    )
    rows, columns = (np.arange(to) * small // to for small, to in zip(values.shape, shape, strict=True))
    large = values[np.ix_(rows, columns)].astype(np.float64)
    return np.asarray(large - np.logaddexp.reduce(large, axis=None))


def write(folder: pathlib.Path, names: list[str], maps: Iterable[NDArray[Any]]) -> pathlib.Path:
    """Save the map of each image. Equal maps share a file."""
    saved: dict[tuple[tuple[int, ...], bytes], pathlib.Path] = {}
    for name, values in zip(names, maps, strict=True):
        path = folder / f"{name}.npy"
        path.parent.mkdir(parents=True, exist_ok=True)
        key = values.shape, hashlib.sha256(values.tobytes()).digest()
        try:
            os.link(saved[key], path)
        except (KeyError, OSError):  # A file can have only so many links.
            np.save(path, values)
            saved[key] = path
    return folder
