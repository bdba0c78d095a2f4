"""Reading any rows of a dataset by their numbers."""

from __future__ import annotations

import contextlib
import io
import json
import operator
import os
import pickle
import struct
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any, SupportsIndex

import pyarrow as pa

from sheaf import _command
from sheaf._command import Path, SheafError

# The forms in which the child sends rows. cmd/sheaf/serve.go describes the exchange.
_AS_PICKLE, _AS_ARROW = 0, 1


class Dataset:
    """The rows of a dataset, by number. A row is a dict::

        ds = Dataset("molecules", columns=["name", "mass"])
        len(ds), ds[3], ds[-1], ds.take([5, 3, 5])

    ``transform`` is called with each row, and what it returns stands in for the row. Other keywords are
    flags for reading, such as ``subset``. ``sheaf`` is the command to run.

    Each process reads through one child, which starts on first use. A Dataset can be pickled, forked and
    used by several threads, so PyTorch's ``DataLoader`` takes it with any sampler and any workers.
    """

    def __init__(
        self,
        location: Path,
        columns: str | Sequence[str] | None = None,
        transform: Callable[[dict[str, Any]], Any] | None = None,
        *,
        sheaf: Path = "sheaf",
        **options: Any,
    ):
        self.transform = transform
        self._location = os.fspath(location)
        if "://" not in self._location:  # A child may be started after a change of folder.
            self._location = os.path.join(os.getcwd(), self._location)
        if columns is not None:
            options["columns"] = columns if isinstance(columns, str) else list(columns)
        self._args = _command.with_flags([_command.program(sheaf), "__serve"], options)
        self._reset()
        with contextlib.closing(self._start()) as child:
            self._description = child.description
            sys.stderr.write(child.messages())

    @property
    def columns(self) -> list[str]:
        """The names of the columns that are read."""
        return list(self._description["columns"])

    def __len__(self) -> int:
        """Return the number of rows."""
        return int(self._description["rows"])

    def __getitem__(self, row: SupportsIndex) -> Any:
        """Return one row. A negative number counts from the end."""
        return self.__getitems__((row,))[0]

    def __getitems__(self, rows: Iterable[SupportsIndex]) -> list[Any]:
        """Return several rows in one read. ``DataLoader`` calls this for each batch."""
        values: list[Any] = pickle.loads(self._read(_AS_PICKLE, rows))
        return values if self.transform is None else list(map(self.transform, values))

    def __iter__(self) -> Iterator[Any]:
        """Yield all rows in order."""
        step = 64
        for start in range(0, len(self), step):
            yield from self.__getitems__(range(start, min(start + step, len(self))))

    def take(self, rows: Iterable[SupportsIndex]) -> pa.Table:
        """Return rows as an Arrow table, in the order given and with no transform. They may repeat."""
        return pa.ipc.open_stream(self._read(_AS_ARROW, rows)).read_all()

    def close(self) -> None:
        """End this process's child. A later read starts another."""
        with self._lock:
            self._stop()

    def __enter__(self) -> Dataset:
        """Return the dataset, which is closed when the block ends."""
        return self

    def __exit__(self, *_: object) -> None:
        """Close the dataset."""
        self.close()

    def __repr__(self) -> str:
        """Return the size and the columns."""
        return f"<sheaf.Dataset of {len(self):,} rows: {', '.join(self.columns)}>"

    def __getstate__(self) -> dict[str, Any]:
        """Leave the child behind."""
        return {name: value for name, value in self.__dict__.items() if name not in ("_lock", "_child")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore what ``__getstate__`` returned."""
        self.__dict__.update(state)
        self._reset()

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._child: _Child | None = None
        _datasets[id(self)] = self

    def _start(self) -> _Child:
        return _Child([*self._args, "--", self._location])

    def _stop(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            child.close()

    def _read(self, form: int, rows: Iterable[SupportsIndex]) -> bytes:
        count, numbers = self._description["rows"], list(map(operator.index, rows))
        if numbers and not (min(numbers) >= 0 and max(numbers) < count):
            for number in numbers:
                if not -count <= number < count:
                    raise IndexError(f"row {number} is out of range: the dataset has {count:,} rows")
            numbers = [number % count for number in numbers]
        request = struct.pack(f"<{2 + len(numbers)}q", form, len(numbers), *numbers)
        with self._lock:
            if self._child is not None:
                # It may have been killed while it waited, so a failure gets a second try.
                with contextlib.suppress(SheafError):
                    return self._exchange(self._child, request)
            child = self._start()
            if child.description != self._description:
                child.close()
                raise SheafError(f"{self._location} has changed since it was opened; make a new Dataset")
            return self._exchange(child, request)

    def _exchange(self, child: _Child, request: bytes) -> bytes:
        # The child is kept only after a whole reply: after Ctrl-C, the rest would answer the next request.
        self._child = None
        try:
            reply = child.ask(request)
        except BaseException:
            child.close()
            raise
        self._child = child
        return reply


class _Child:
    """A running command that answers requests for rows."""

    def __init__(self, args: Sequence[str]) -> None:
        with contextlib.ExitStack() as stack:
            self._messages = stack.enter_context(tempfile.TemporaryFile())
            self._process = _command.start(
                args, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._messages
            )
            stack.callback(_end, self._process, os.getpid())
            assert self._process.stdin and isinstance(self._process.stdout, io.RawIOBase)
            self._requests: IO[bytes] = self._process.stdin
            self._replies: IO[bytes] = io.BufferedReader(self._process.stdout)
            self.description: dict[str, Any] = json.loads(self.ask(b""))
            self.close: Callable[[], object] = weakref.finalize(self, stack.pop_all().close)

    def ask(self, request: bytes) -> bytes:
        """Send a request and return the reply."""
        with contextlib.suppress(BrokenPipeError):
            while request:
                request = request[self._requests.write(request) :]
            head = self._replies.read(8)
            size = int.from_bytes(head, "little")
            reply = self._replies.read(size)
            if len(head) == 8 and len(reply) == size:
                return reply
        raise _command.failure("sheaf", self._process.wait(), self.messages())

    def messages(self) -> str:
        """Return what the child has said."""
        return _command.read_text(self._messages)


def _end(process: subprocess.Popen[bytes], owner: int) -> None:
    """Close the pipes to a child, and end it unless it belongs to the process that this one forked from."""
    for pipe in process.stdin, process.stdout:
        if pipe:
            pipe.close()
    if os.getpid() == owner:
        process.kill()
        process.wait()
    else:
        process.returncode = 0  # Popen must neither wait for it nor warn of it.


_datasets: weakref.WeakValueDictionary[int, Dataset] = weakref.WeakValueDictionary()


def _after_fork() -> None:
    for dataset in list(_datasets.values()):
        dataset._stop()
        dataset._reset()  # Another thread may have held the lock.


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
