"""Making datasets, from files or from a program's own rows."""

from __future__ import annotations

import codecs
import contextlib
import io
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import IO, Any

import pyarrow as pa

from sheaf import _command, _tables
from sheaf._command import Path


def convert(
    kind: str,
    inputs: Path | Iterable[Path],
    output: Path,
    *,
    progress: bool | None = None,
    sheaf: Path = "sheaf",
    **options: Any,
) -> None:
    """Run ``sheaf convert``, whose flags are the keywords, with ``_`` for ``-``::

        convert("csv", "molecules.csv", "molecules", profile="fast", types={"id": "int32"})

    A progress bar is shown in a terminal or a notebook, unless ``progress`` says otherwise. After a
    failure or Ctrl-C, the same call goes on from the last finished shard.
    """
    _run(_arguments(sheaf, kind, _command.paths([inputs]), output, options), _shows(progress))


def write(
    rows: Any,
    output: Path,
    *,
    schema: pa.Schema | None = None,
    progress: bool | None = None,
    sheaf: Path = "sheaf",
    **options: Any,
) -> None:
    """Store rows as a dataset, which shows in ``output`` only once it is whole.

    ``rows`` is a pandas, polars or Arrow table, a Hugging Face dataset, a dict of columns, or an iterable
    of dicts or of tables. An iterable may be larger than memory. Its types come from all its rows, which
    wait in a temporary file for that unless ``schema`` gives them. Other keywords are the flags of
    ``sheaf convert parquet``, such as ``profile``, ``sort_by``, ``append`` and ``overwrite``.
    """
    if options.get("append"):  # Rows that equal earlier ones are still new rows.
        options.setdefault("force", True)
    args, shows = _arguments(sheaf, "parquet", ["-"], output, options), _shows(progress)

    def send(pipe: _Pipe) -> None:
        # An Arrow file is valid only with its footer, so the command refuses one that a failure has cut.
        with _tables.uniform(rows, schema, _count if shows else None) as (common, tables):
            writer = pa.ipc.new_file(pipe, common)
            for table in tables:
                writer.write_table(table)
            writer.close()

    _run(args, shows, send)


def _arguments(sheaf: Path, kind: str, inputs: list[str], output: Path, options: dict[str, Any]) -> list[str]:
    command = _command.with_flags([_command.program(sheaf), "convert", kind], options)
    return [*command, f"--output={os.fspath(output)}", "--", *inputs]


def _shows(progress: bool | None) -> bool:
    return (sys.stderr.isatty() or "ipykernel" in sys.modules) if progress is None else progress


def _count(rows: int) -> None:
    print(f"\rreading {rows:,} rows\r", end="", file=sys.stderr, flush=True)


def _run(args: Sequence[str], progress: bool, send: Callable[[_Pipe], None] | None = None) -> None:
    """Run a conversion, pass on what it says, and raise if it fails."""
    words: list[str] = []
    stdin = subprocess.PIPE if send else subprocess.DEVNULL
    with _command.start(args, progress, stdin=stdin, stderr=subprocess.PIPE) as process:
        listener = threading.Thread(target=_listen, args=(process.stderr, words, progress))
        listener.start()
        try:
            if send:
                assert isinstance(process.stdin, io.RawIOBase)
                with contextlib.suppress(_RefusedError), process.stdin:
                    send(_Pipe(process.stdin))
            process.wait()
        finally:
            process.terminate()  # It clears up, and keeps the shards that it has finished.
            process.wait()
            listener.join()
    if process.returncode != 0:
        raise _command.failure("sheaf convert", process.returncode, "".join(words))
    if not progress:
        sys.stderr.write("".join(words))


def _listen(pipe: IO[bytes], words: list[str], echo: bool) -> None:
    for text in codecs.iterdecode(iter(lambda: pipe.read(4096), b""), "utf-8", "replace"):
        words.append(text)
        if echo:
            print(text, end="", file=sys.stderr, flush=True)


class _RefusedError(Exception):
    """The command has stopped reading. Unlike BrokenPipeError, this cannot come from the caller's rows."""


class _Pipe:
    """The command's standard input, as a file that PyArrow can write."""

    closed = False

    def __init__(self, pipe: io.RawIOBase) -> None:
        self._pipe = pipe

    def write(self, data: Any) -> None:
        rest = memoryview(data).cast("B")
        try:
            while rest:
                rest = rest[self._pipe.write(rest) :]
        except BrokenPipeError as error:
            raise _RefusedError from error
