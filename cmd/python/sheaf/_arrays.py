"""Turning the Arrow batches of ``sheaf sample`` into NumPy arrays."""

from __future__ import annotations

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Batch = dict[str, NDArray[Any]]

# The columns of each view that have one length within a batch, and so become one array.
_DENSE = {
    "blocks": {"data"},
    "windows": {"x", "y"},
    "tokens": {"input_ids", "labels", "attention_mask"},
    "packed": {"input_ids", "position_ids", "labels"},
    "audio": {"samples"},
    "images": {"pixels", "centerbias", "mask"},
    "fixations": {"pixels", "centerbias", "mask"},  # and the histories
}
# Of those, the ones that are images, with the axes that come before height and width.
_PLANES: dict[str, tuple[int, ...]] = {"pixels": (3,), "centerbias": (), "mask": ()}
# The views whose dense columns are token ids, which PyTorch's losses want as int64.
_TOKEN_VIEWS = ("windows", "tokens", "packed")
_IDS = pa.list_(pa.int32())


@dataclass(frozen=True)
class Arrays:
    """How the columns of one view become arrays."""

    view: str
    stored_types: bool  # keeps int32 ids, and integers under a mask

    def needed(self, columns: str | Iterable[str]) -> str | Iterable[str]:
        """Add height and width to columns that need them to become images, and channels to samples."""
        if self.view == "audio":
            shaped, axes = ["samples"], ["channels"]
        elif "pixels" in _DENSE.get(self.view, ()):
            shaped, axes = list(_PLANES), ["height", "width"]
        else:
            return columns
        names = next(csv.reader([columns])) if isinstance(columns, str) else list(columns)
        chosen = {name.lower() for name in names}
        if chosen.isdisjoint(shaped):
            return names
        return names + [name for name in axes if name not in chosen]

    def of(self, record: pa.RecordBatch) -> Batch:
        """Return a writable array for each column."""
        dense = _DENSE.get(self.view, set())
        if "labels" in dense.intersection(record.schema.names) and record["labels"].type != _IDS:
            dense = dense - {"labels"}  # They are the dataset's own, and not one for each token.
        if self.view == "fixations":
            lists = (field.name for field in record.schema if field.type == pa.list_(pa.float64()))
            dense = dense | {name for name in lists if name.endswith("_hist")}
        batch = {
            name: self._matrix(column) if name in dense else self._array(column)
            for name, column in zip(record.schema.names, record.columns, strict=True)
        }
        for name in dense.intersection(batch, _PLANES) if {"height", "width"} <= batch.keys() else ():
            plane = batch["height"][0], batch["width"][0]
            batch[name] = batch[name].reshape(len(record), *_PLANES[name], *plane)
        if self.view == "audio" and {"samples", "channels"} <= batch.keys() and batch["channels"][0] > 1:
            batch["samples"] = batch["samples"].reshape(len(record), -1, batch["channels"][0])
        return batch

    def _array(self, column: pa.Array) -> NDArray[Any]:
        """Return an array with one element a row, or for tensors one block."""
        if isinstance(column.type, pa.FixedShapeTensorType):
            return self._array(column.storage).reshape(len(column), *column.type.shape)
        if pa.types.is_fixed_size_list(column.type):
            width = column.type.list_size  # A null tensor has as many null elements.
            values = self._array(column.values[column.offset * width : (column.offset + len(column)) * width])
            return values.reshape(len(column), width, *values.shape[1:])
        if pa.types.is_struct(column.type) or pa.types.is_map(column.type):
            return np.fromiter(column.to_pylist(), dtype=object, count=len(column))
        if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
            offsets = column.offsets.to_pylist()
            whole = None if column.values.null_count and not self.stored_types else self._array(column.values)
            rows = np.empty(len(column), dtype=object)
            for i, valid in enumerate(column.is_valid().to_pylist()):
                if valid:  # A null element changes the type of its own row alone.
                    start, end = offsets[i : i + 2]
                    rows[i] = self._array(column.values[start:end]) if whole is None else whole[start:end]
            return rows
        if column.null_count and (pa.types.is_integer(column.type) or pa.types.is_boolean(column.type)):
            # PyArrow would make floats of these, which cannot hold every int64. PyTorch ignores a mask
            # and would take a null for 0, but it refuses objects.
            if self.stored_types:
                values = self._array(column.fill_null(pa.scalar(0).cast(column.type)))
            else:
                values = np.array(column.to_pylist(), dtype=object)
            return np.ma.MaskedArray(values, mask=self._array(column.is_null()))
        return np.asarray(column.to_numpy(zero_copy_only=False, writable=True))

    def _matrix(self, column: pa.Array) -> NDArray[Any]:
        """Return lists or binaries of one length as the rows of a matrix."""
        if pa.types.is_binary(column.type):
            _, offsets, data = column.buffers()
            start, end = np.frombuffer(offsets, np.int32)[[0, len(column)]]
            return np.frombuffer(data, np.uint8)[start:end].reshape(len(column), -1).copy()
        values = column.flatten()
        if self.view in _TOKEN_VIEWS and not self.stored_types:
            values = values.cast(pa.int64())
        return self._array(values).reshape(len(column), -1)
