"""What all of pysaliency's HDF5 files have in common."""

from __future__ import annotations

import json
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def kind(group: h5py.Group, *wanted: str) -> str:
    """Return the type of what a group holds, which must be one of those wanted."""
    found = text(group.attrs.get("type", "no pysaliency object"))
    if found not in wanted:
        raise ValueError(f"{group.file.filename} holds {found}, not {' or '.join(wanted)}")
    return found


def parsed(group: h5py.Group, name: str) -> Any:
    """Return an attribute that holds JSON, or an empty dict if it is missing."""
    return json.loads(text(group.attrs.get(name, "{}")))


def attributes(group: h5py.Group | None) -> dict[str, h5py.Dataset]:
    """Return the datasets that a group lists. Some versions list names that have none."""
    if group is None:
        return {}
    return {name: group[name] for name in parsed(group, "__attributes__") if name in group}


def column(values: NDArray[Any], missing: NDArray[np.bool_] | None = None) -> pa.Array:
    """Return a value for each row. A row that is itself an array becomes JSON text."""
    if values.ndim == 1 and values.dtype.kind in "biuf":
        native = values.dtype.newbyteorder("=")
        return pa.array(values.astype(np.float32 if native == np.float16 else native), mask=missing)
    cells = [json.dumps(v.tolist(), default=text) if isinstance(v, np.ndarray) else text(v) for v in values]
    return pa.array(cells, pa.string(), mask=missing)
