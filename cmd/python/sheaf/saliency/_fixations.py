"""Turning pysaliency's fixations and scanpaths into a fixation table, a piece at a time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sheaf.saliency import _hdf5
from sheaf.saliency._stimuli import Images

_CELLS = 1 << 20  # of each padded array that are read at once


@dataclass
class _Piece:
    """Rows of the table."""

    n: NDArray[Any]
    scanpath: NDArray[Any]
    history_only: NDArray[np.bool_]
    columns: dict[str, pa.Array]  # x, y and the others


def tables(file: h5py.File, images: Images, keep_outside: bool) -> Iterator[pa.Table]:
    """Yield at least one table. The scanpaths in them are in viewing order."""
    kind = _hdf5.kind(file, "Fixations", "FixationTrains", "ScanpathFixations", "Scanpaths")
    names = pa.array(images.names)
    for piece in _from_histories(file) if kind == "Fixations" else _from_scanpaths(file, kind):
        n = piece.n.astype(np.int64)
        if len(n) and not 0 <= n.min() <= n.max() < len(names):
            raise ValueError(
                f"{file.filename} has fixations on stimuli {n.min()} to {n.max()}, "
                f"but there are {len(names)}; give the stimuli that they were recorded on"
            )
        if keep_outside:
            for axis, size in zip("yx", images.shapes[n].T, strict=True):
                values = piece.columns[axis].to_numpy()
                piece.history_only |= (values <= -1) | (values >= size)
        own = {"image": names.take(n), "scanpath": piece.scanpath, "history_only": piece.history_only}
        for axis in "xy":  # Text would round a float32 to another float64.
            piece.columns[axis] = piece.columns[axis].cast(pa.float64())
        others = {
            f"fixation_{name}" if name in (*own, "index") else name: c for name, c in piece.columns.items()
        }
        yield pa.table(own | others)


def _slices(padded: h5py.Dataset) -> Iterator[slice]:
    rows = max(1, _CELLS // max(1, *padded.shape[1:], 1))
    return (slice(start, min(start + rows, len(padded))) for start in range(0, max(len(padded), 1), rows))


def _lengths(xs: NDArray[Any]) -> NDArray[np.int64]:
    """Return where the trailing NaNs of each row begin."""
    return np.asarray((~np.isnan(xs) * np.arange(1, xs.shape[1] + 1)).max(axis=1, initial=0))


def _from_scanpaths(file: h5py.File, kind: str) -> Iterator[_Piece]:
    if kind == "FixationTrains":
        n, lengths = file["train_ns"], file.get("train_lengths")
        each = {"x": file["train_xs"], "y": file["train_ys"], "t": file["train_ts"]}
        each |= _hdf5.attributes(file.get("scanpath_fixation_attributes"))
        whole = {"subject": file["train_subjects"]} | _hdf5.attributes(file.get("scanpath_attributes"))
        flat, mapping = _hdf5.attributes(file), _hdf5.parsed(file, "scanpath_attribute_mapping")
    else:
        group = file["scanpaths"] if kind == "ScanpathFixations" else file
        n, lengths = group["n"], group["length"]
        each = {"x": group["xs"], "y": group["ys"]} | _hdf5.attributes(group["fixation_attributes"])
        whole = _hdf5.attributes(group["scanpath_attributes"])
        flat, mapping = {}, {"ts": "t"} | _hdf5.parsed(group, "attribute_mapping")
    done = 0
    for part in _slices(each["x"]):
        counts = _lengths(each["x"][part]) if lengths is None else lengths[part]
        rows, places = np.nonzero(np.arange(each["x"].shape[1]) < counts[:, None])
        values = {mapping.get(name, name): data[part][rows, places] for name, data in each.items()}
        values |= {mapping.get(name, name): data[part][rows] for name, data in whole.items()}
        for name, data in flat.items():
            if name not in (*values, "subjects", "scanpath_index") and not name.endswith("_hist"):
                values[name] = data[done : done + len(rows)]
        done += len(rows)
        columns = {name: _hdf5.column(v) for name, v in values.items()}
        yield _Piece(n[part][rows], part.start + rows, np.zeros(len(rows), bool), columns)


def _from_histories(file: h5py.File) -> Iterator[_Piece]:
    """Rebuild scanpaths from fixations that each carry their history.

    A fixation goes on with the scanpath of the one before only if its history starts with all of that.
    What else the history holds becomes rows that are history only.
    """
    data = {name: file[name] for name in ("x", "y", "t", "x_hist", "y_hist", "t_hist")} | _hdf5.attributes(
        file
    )
    for name in ("subjects", "subject"):
        if name in file:
            data.pop(name, None)
            data["subject"] = file[name]
    timed = [name for name in data if name + "_hist" in data and data[name].dtype.kind in "biuf"]
    scanpaths = 0
    for part in _slices(data["x_hist"]):
        before = min(part.start, 1)  # The row before the piece shows whether its scanpath goes on.
        part = slice(part.start - before, part.stop)
        n, values = file["n"][part], {name: dataset[part] for name, dataset in data.items()}
        lengths = file["lengths"][part] if "lengths" in file else (~np.isnan(values["x_hist"])).sum(axis=1)
        lengths = lengths.astype(np.int64)
        places = np.arange(lengths.max(initial=0) + 1)
        goes_on = np.zeros(len(n), bool)
        goes_on[1:] = (n[1:] == n[:-1]) & (lengths[1:] > lengths[:-1])
        if "subject" in values:
            goes_on[1:] &= values["subject"][1:] == values["subject"][:-1]
        paths = {}
        for name in timed:
            history = values.pop(name + "_hist")[:, : len(places)]
            path = paths[name] = np.full((len(n), len(places)), np.nan)
            path[:, : history.shape[1]] = history
            path[np.arange(len(n)), lengths] = values[name]
            same = (path[1:] == path[:-1]) | (np.isnan(path[1:]) & np.isnan(path[:-1]))
            goes_on[1:] &= (same | (places > lengths[:-1, None])).all(axis=1)
        first = np.where(goes_on, np.roll(lengths, 1) + 1, 0)
        new = (places >= first[:, None]) & (places <= lengths[:, None])
        new[:before] = False
        rows, place = np.nonzero(new)
        history_only = place < lengths[rows]
        columns = {name: _hdf5.column(path[rows, place]) for name, path in paths.items()}
        for name, v in values.items():
            if name not in paths:  # Of an earlier fixation, only its subject is known.
                columns[name] = _hdf5.column(v[rows], None if name == "subject" else history_only)
        numbers = scanpaths - before + np.cumsum(~goes_on) - 1
        scanpaths += int((~goes_on).sum()) - before
        yield _Piece(n[rows], numbers[rows], history_only, columns)
