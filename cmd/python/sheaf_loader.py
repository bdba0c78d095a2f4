"""Training batches from Sheaf datasets, as dicts of NumPy arrays.

Copy this file into your project. It needs NumPy, PyArrow and the ``sheaf`` command.
"""

from __future__ import annotations

import contextlib
import csv
import importlib
import io
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import IO, TYPE_CHECKING, Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

try:
    _torch: Any = importlib.import_module("torch")
except ImportError:
    _torch = None

if TYPE_CHECKING or _torch is None:  # noqa: SIM108 (mypy needs the statement)
    _Dataset = object
else:
    _Dataset = _torch.utils.data.IterableDataset

__all__ = ["Batch", "Loader", "SheafError"]

Batch = dict[str, NDArray[Any]]
_Path = str | os.PathLike[str]
_T = TypeVar("_T")

# The columns of each view that have one length within a batch, and so become one array.
_DENSE = {
    "blocks": {"data"},
    "windows": {"x", "y"},
    "tokens": {"input_ids", "labels", "attention_mask"},
    "images": {"pixels", "centerbias", "mask"},
    "fixations": {"pixels", "centerbias", "mask", "x_hist", "y_hist"},
}
# Of those, the ones that are images, with the axes that come before height and width.
_PLANES: dict[str, tuple[int, ...]] = {"pixels": (3,), "centerbias": (), "mask": ()}

# Loader._shared holds these parts of the checkpoint at which passes start, and then whether
# DataLoader workers have begun a pass.
_POSITION = ("epoch", "batch", "world")
_IN_WORKERS = len(_POSITION)


class SheafError(RuntimeError):
    """The sheaf command refused its arguments, failed or was killed."""


class Loader(_Dataset):
    """One rank's batches of one or more datasets. Each pass runs ``sheaf sample``.

    Keyword arguments are that command's flags, with ``_`` for ``-`` and ``as_`` for ``--as``::

        Loader("molecules", batch_size=256, seed=7, columns=["name", "Log P"])

    ``rank`` and ``world`` default to those of ``torch.distributed``, if it is initialised.
    ``sheaf`` is the command to run. A Loader is a PyTorch ``IterableDataset`` that is batched
    already, so give ``DataLoader`` a ``batch_size`` of None.
    """

    def __init__(self, *datasets: _Path | Iterable[_Path], sheaf: _Path = "sheaf", **options: Any):
        if _torch and _torch.distributed.is_available() and _torch.distributed.is_initialized():
            options.setdefault("rank", _torch.distributed.get_rank())
            options.setdefault("world", _torch.distributed.get_world_size())
        start = {name: options.pop(name, None) for name in ("epoch", "start", "resume")}
        self._dense = _DENSE.get(options.get("as_") or options.get("as", ""), set())
        if options.get("columns") is not None and "pixels" in self._dense:
            options["columns"] = _with_shape(options["columns"])
        self._command = [os.fspath(sheaf), "sample", *_flags(options)]
        groups = ([given] if isinstance(given, str | os.PathLike) else given for given in datasets)
        self._datasets = [os.fspath(d) for group in groups for d in group]
        self._world = int(options.get("world") or 1)

        # In shared memory, so that persistent DataLoader workers see set_epoch.
        self._shared = multiprocessing.RawArray("q", _IN_WORKERS + 1)
        self._worker_start: dict[str, Any] | None = None
        self._taken = 0  # steps since the start
        self._tracked = False
        self._described = self._describe(_flags(start))
        self._move_to(self._described["checkpoint"])

    def __len__(self) -> int:
        """Return the number of batches in the next pass."""
        if self._described["checkpoint"] != self._start():
            self._described = self._describe([], self._start())
        return int(self._described["steps"])

    def __iter__(self) -> Iterator[Batch]:
        """Yield the epoch's batches, from where ``load_state_dict`` or ``start`` says if at all."""
        start, (part, parts) = self._start(), _worker() or (0, 1)
        if self._worker_start is not None:
            start, part, self._worker_start = self._worker_start, 0, None
        self._shared[_IN_WORKERS] = _worker() is not None
        self._begun, self._taken = start, part
        return self._pass(start, part, parts)

    def _pass(self, start: Mapping[str, Any], part: int, parts: int) -> Iterator[Batch]:
        with self._run(["--emit=arrow", f"--part={part}/{parts}"], start) as output:
            for record in pa.ipc.open_stream(output):
                batch = _to_arrays(record, self._dense)
                self._taken += parts
                yield batch
            if output.ran_dry:  # A whole stream ends with a marker, past which nothing is read.
                raise EOFError("the stream stops short of its end")

    def set_epoch(self, epoch: int) -> None:
        """Choose the epoch of the next pass. Naming the current one keeps a loaded state."""
        if epoch < 0:
            raise ValueError(f"the epoch cannot be {epoch}")
        if epoch != self.epoch:
            self._move_to({"epoch": epoch})

    @property
    def epoch(self) -> int:
        """The epoch of the current or next pass."""
        return int(self._shared[0])

    def state_dict(self) -> dict[str, Any]:
        """Return the checkpoint after the last batch that was yielded.

        It is the same on every rank, and as JSON it is what ``sheaf sample --resume`` takes.
        """
        if self._shared[_IN_WORKERS] and not self._tracked and _worker() is None:
            raise RuntimeError(
                "DataLoader workers do the reading, so this process does not know how far it has come; "
                "loop over loader.track(data_loader)"
            )
        state = dict(self._worker_start or self._begun)
        state.pop("world", None)
        length = self._described["round"]
        first_round, first_step = divmod(state["batch"], length)
        rounds, step = divmod(first_step + self._taken, length)
        state["batch"] = (first_round + rounds * self._world) * length + step
        return {**state, "world": self._world} if step else state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make passes start at a checkpoint, which may come from another number of ranks."""
        described = self._describe([], state)
        if _worker() is None:
            self._described = described
            self._move_to(described["checkpoint"])
        else:  # StatefulDataLoader keeps a state for each worker.
            self._worker_start, self._taken = described["checkpoint"], 0

    def track(self, batches: Iterable[_T]) -> Iterator[_T]:
        """Yield from a DataLoader over this Loader, and count its batches for ``state_dict``."""
        self._begun, self._tracked, self._taken = self._start(), True, 0
        for taken, batch in enumerate(batches, 1):
            self._taken = taken
            yield batch

    def __getstate__(self) -> dict[str, Any]:
        """Give a copy memory of its own, unless it is for a worker that is being started."""
        if multiprocessing.context.get_spawning_popen() is not None:
            return self.__dict__
        return {**self.__dict__, "_shared": list(self._shared)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore what ``__getstate__`` returned."""
        self.__dict__.update(state)
        if isinstance(state["_shared"], list):
            self._shared = multiprocessing.RawArray("q", state["_shared"])

    def _move_to(self, position: Mapping[str, Any]) -> None:
        self._shared[:] = [*(position.get(name, 0) for name in _POSITION), False]
        self._begun, self._tracked, self._taken = self._start(), False, 0

    def _start(self) -> dict[str, Any]:
        """Return the checkpoint at which passes start."""
        state = {**self._described["checkpoint"], **dict(zip(_POSITION, self._shared, strict=False))}
        if not state["world"]:
            del state["world"]
        return state

    def _describe(self, flags: Sequence[str], state: Mapping[str, Any] | None = None) -> dict[str, Any]:
        with self._run(["--describe", *flags], state) as output:
            return dict(json.load(output))

    @contextlib.contextmanager
    def _run(self, flags: Sequence[str], state: Mapping[str, Any] | None) -> Iterator[_Output]:
        """Run the command for as long as the block does, and raise if it fails."""
        with tempfile.TemporaryFile() as checkpoint, tempfile.TemporaryFile() as messages:
            if state is not None:
                checkpoint.write(json.dumps(dict(state)).encode())
                checkpoint.seek(0)
                flags = [*flags, "--resume=-"]
            args = [*self._command, *flags, "--", *self._datasets]
            try:
                process = subprocess.Popen(
                    args, bufsize=0, stdin=checkpoint, stdout=subprocess.PIPE, stderr=messages
                )
            except OSError as error:
                raise SheafError(
                    f"cannot run {args[0]!r}: {error}; put it on PATH or pass sheaf=PATH"
                ) from error
            with process:
                assert isinstance(process.stdout, io.RawIOBase)
                output = _Output(process.stdout)
                try:
                    yield output
                    process.wait()
                except Exception as error:
                    if not output.ran_dry:
                        raise
                    process.wait()
                    raise _failure(process.returncode, messages) from error
                finally:
                    process.kill()
            if process.returncode != 0:
                raise _failure(process.returncode, messages)
            if state is None:  # Later runs would only repeat these notices.
                sys.stderr.write(_text(messages))


class _Output(io.BufferedReader):
    """The command's standard output, which remembers whether a read met its end."""

    ran_dry = False

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        self.ran_dry |= len(data) != size
        return data


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


def _failure(status: int, messages: IO[bytes]) -> SheafError:
    how = f"was killed by signal {-status}" if status < 0 else f"stopped early, with exit status {status}"
    return SheafError(f"sheaf sample {how}\n{_text(messages)}".strip())


def _worker() -> tuple[int, int] | None:
    """Return which of how many DataLoader workers this process is, if it is one."""
    info = _torch and _torch.utils.data.get_worker_info()
    return (info.id, info.num_workers) if info else None


def _flags(options: Mapping[str, Any]) -> list[str]:
    flags = []
    for name, value in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        if value is True:
            flags.append(flag)
        elif isinstance(value, list | tuple | np.ndarray):
            flags.append(f"{flag}={','.join(map(_list_item, value))}")
        elif value is not None and value is not False:
            flags.append(f"{flag}={value}")
    return flags


def _with_shape(columns: str | Iterable[str]) -> list[str]:
    """Add height and width to columns that need them to become images."""
    names = next(csv.reader([columns])) if isinstance(columns, str) else list(columns)
    chosen = {name.lower() for name in names}
    if chosen.isdisjoint(_PLANES):
        return names
    return names + [name for name in ("height", "width") if name not in chosen]


def _list_item(value: object) -> str:
    """Quote an item as in CSV, if it needs that."""
    text = str(value)
    return '"' + text.replace('"', '""') + '"' if set(text) & set(',"\n') else text


def _to_arrays(record: pa.RecordBatch, dense: set[str]) -> Batch:
    if "labels" in dense and record.schema.field("labels").type != pa.list_(pa.int32()):
        dense = dense - {"labels"}  # They are the dataset's own, and not one for each token.
    batch = {
        name: _stack(column) if name in dense else _to_array(column)
        for name, column in zip(record.schema.names, record.columns, strict=True)
    }
    for name in dense.intersection(batch, _PLANES) if {"height", "width"} <= batch.keys() else ():
        batch[name] = batch[name].reshape(len(record), *_PLANES[name], batch["height"][0], batch["width"][0])
    return batch


def _to_array(column: pa.Array) -> NDArray[Any]:
    """Return a writable array with one element a row."""
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        values, offsets = _to_array(column.values), column.offsets.to_pylist()
        rows = np.empty(len(column), dtype=object)
        for i, valid in enumerate(column.is_valid().to_pylist()):
            rows[i] = values[offsets[i] : offsets[i + 1]] if valid else None
        return rows
    if column.null_count and (pa.types.is_integer(column.type) or pa.types.is_boolean(column.type)):
        # PyArrow would make floats of these, which cannot hold every int64.
        filled = column.fill_null(pa.scalar(0).cast(column.type))
        return np.ma.MaskedArray(_to_array(filled), mask=_to_array(column.is_null()))
    return np.asarray(column.to_numpy(zero_copy_only=False, writable=True))


def _stack(column: pa.Array) -> NDArray[Any]:
    """Return lists or binaries of one length as the rows of a matrix."""
    if pa.types.is_binary(column.type):
        _, offsets, data = column.buffers()
        start, end = np.frombuffer(offsets, np.int32)[[0, len(column)]]
        return np.frombuffer(data, np.uint8)[start:end].reshape(len(column), -1).copy()
    return _to_array(column.flatten()).reshape(len(column), -1)
