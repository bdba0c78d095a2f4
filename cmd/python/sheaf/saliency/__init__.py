"""Converting pysaliency's stimuli, fixations and centerbias models. This needs h5py."""

from __future__ import annotations

import contextlib
import os
import pathlib
import tempfile
from collections.abc import Iterable
from typing import Any, Literal

import h5py
import pyarrow as pa
import pyarrow.csv

from sheaf import _convert
from sheaf._command import Path
from sheaf.saliency import _fixations, _maps, _stimuli

__all__ = ["convert"]


def convert(
    stimuli: Any,
    output: Path,
    *,
    fixations: Any = None,
    centerbias: Any = None,
    outside: Literal["error", "history"] = "error",
    **options: Any,
) -> None:
    """Make a dataset of images whose row ``n`` is stimulus ``n``.

    ``stimuli``, ``fixations`` and ``centerbias`` are each pysaliency's own object or its HDF5 file.
    ``centerbias`` may also be what ``sheaf convert images`` takes, such as ``"fit"``, and other keywords
    are that command's flags. With ``outside="history"``, a fixation outside its image is no error: it
    gives no item, but stays in the histories of later ones.
    """
    if outside not in ("error", "history"):
        raise ValueError(f"outside is {outside!r}; use 'error' or 'history'")
    with tempfile.TemporaryDirectory(prefix="sheaf-saliency-") as scratch, contextlib.ExitStack() as files:
        folder = pathlib.Path(scratch).resolve()

        def opened(source: Any, name: str) -> h5py.File:
            if not isinstance(source, (str, os.PathLike)):
                source.to_hdf5(str(folder / name))
                source = folder / name
            return files.enter_context(h5py.File(source, "r"))

        file = opened(stimuli, "stimuli.hdf5")
        images = _stimuli.read(file, folder / "images")
        options["list"] = folder / "stimuli.csv"
        types = _write_table(options["list"], [images.table])
        if fixations is not None:
            options["fixations"] = folder / "fixations.csv"
            tables = _fixations.tables(opened(fixations, "fixations.hdf5"), images, outside == "history")
            types = _write_table(options["fixations"], tables) | types
        if isinstance(centerbias, (str, os.PathLike)) and not h5py.is_hdf5(centerbias):
            options["centerbias"] = centerbias
        elif centerbias is not None:
            if isinstance(centerbias, (str, os.PathLike)):
                maps = _maps.stored(opened(centerbias, "model.hdf5"), images)
            else:
                maps = _maps.predicted(centerbias, stimuli)
            options["centerbias"] = _maps.write(folder / "maps", images.names, maps)
        options["types"] = types | dict(options.get("types") or {})
        _convert.convert("images", images.root, output, delimiter=",", quotes="rfc4180", **options)


def _write_table(path: pathlib.Path, tables: Iterable[pa.Table]) -> dict[str, str]:
    """Write one or more tables as one CSV file, and return the types that its text does not show."""
    with path.open("wb") as file:
        for table in tables:
            pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=file.tell() == 0))
    names = {"double": "float64", "float": "float32", "halffloat": "float32", "uint64": "int64"}
    return {field.name: names.get(str(field.type), str(field.type)) for field in list(table.schema)[1:]}
