"""Turning what a program holds into Arrow tables of one schema."""

from __future__ import annotations

import contextlib
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from typing import Any

import pyarrow as pa

# Rows are gathered into tables of about this many bytes.
_TABLE_BYTES = 8 << 20
# A dataset of Hugging Face's is read this many rows at a time, since its rows may be images.
_HUGGING_FACE_ROWS = 256


@contextlib.contextmanager
def uniform(
    rows: Any, schema: pa.Schema | None, count: Callable[[int], None] | None
) -> Iterator[tuple[pa.Schema, Iterable[pa.Table]]]:
    """Give a schema that holds all the rows, and the rows as tables of it. ``count`` is told how many."""
    if schema is not None:
        yield schema, _conforming(_counted(_tables(rows), count), schema)
    elif (batches := _as_stream(rows)) is not None:
        schema = _plain(batches.schema)
        yield schema, _conforming(_counted(_tables(batches), count), schema)
    else:
        with tempfile.TemporaryFile() as file:
            streams = 0
            for streams, table in enumerate(_counted(_tables(rows), count), 1):  # noqa: B007
                schema = _plain(table.schema) if schema is None else _widen(schema, _plain(table.schema))
                with pa.ipc.new_stream(file, table.schema) as writer:
                    writer.write_table(table)
            if schema is None:
                raise ValueError("there are no rows to take the columns from; pass schema=")
            file.seek(0)
            yield schema, _conforming((pa.ipc.open_stream(file).read_all() for _ in range(streams)), schema)


def _as_stream(rows: Any) -> pa.RecordBatchReader | None:
    """Return the batches of rows that come with a schema."""
    pandas, datasets = sys.modules.get("pandas"), sys.modules.get("datasets")
    if datasets and isinstance(rows, datasets.DatasetDict | datasets.IterableDatasetDict):
        raise TypeError(f"write one split at a time: {', '.join(map(str, rows))}")
    if datasets and isinstance(rows, datasets.Dataset):  # Its table lacks a shuffle or a filter.
        tables = rows.with_format("arrow").iter(_HUGGING_FACE_ROWS)
        batches = (batch for table in tables for batch in table.to_batches())
        return pa.RecordBatchReader.from_batches(rows.data.schema, batches)
    if isinstance(rows, Mapping) or (pandas and isinstance(rows, pandas.DataFrame)):
        rows = pa.table(rows)
    return pa.RecordBatchReader.from_stream(rows) if hasattr(rows, "__arrow_c_stream__") else None


def _tables(rows: Any) -> Iterator[pa.Table]:
    """Yield the rows in tables of a bounded size, whose schemas may differ."""
    if isinstance(rows, str | bytes):
        raise TypeError("write takes rows; for a file, call convert")
    batches = rows if isinstance(rows, pa.RecordBatchReader) else _as_stream(rows)
    if batches is not None:
        for batch in batches:
            step = max(1, len(batch) * _TABLE_BYTES // max(batch.get_total_buffer_size(), 1))
            yield from (pa.table(batch.slice(start, step)) for start in range(0, len(batch), step))
        return
    gathered = _Gathered()
    for item in rows:
        if isinstance(item, Mapping):
            gathered.add(item)
        elif (batches := _as_stream(item)) is not None:
            yield from gathered.drain()
            yield from _tables(batches)
        else:
            raise TypeError(f"a row must be a dict, and a run of rows a table, not {type(item).__name__}")
        if gathered.size >= _TABLE_BYTES:
            yield from gathered.drain()
    yield from gathered.drain()


class _Gathered:
    """Rows that came as dicts, column by column. A key that a row lacks is null."""

    def __init__(self) -> None:
        self._columns: dict[str, list[Any]] = {}
        self._rows = self.size = 0

    def add(self, row: Mapping[str, Any]) -> None:
        for name, value in row.items():
            if hasattr(value, "detach"):  # a PyTorch tensor
                value = value.detach().cpu().numpy()[()]
            if hasattr(value, "copy"):  # A generator may fill one list or array again and again.
                value = value.copy()
            column = self._columns.setdefault(name, [])
            column += [None] * (self._rows - len(column))
            column.append(value)
            self.size += _size(value)
        self._rows += 1

    def drain(self) -> Iterator[pa.Table]:
        """Yield the rows as a table, if there are any values, and forget them."""
        if not self._columns:
            return
        arrays = {}
        for name, column in self._columns.items():
            with _about(name):
                arrays[name] = pa.array(column + [None] * (self._rows - len(column)))
        self._columns, self._rows, self.size = {name: [] for name in self._columns}, 0, 0
        yield pa.table(arrays)


def _size(value: Any) -> int:
    """Return about how much memory a value holds."""
    if isinstance(value, list | tuple) and value and isinstance(value[0], Sized):
        return sum(map(_size, value))
    return sys.getsizeof(value) + (32 * len(value) if isinstance(value, list | tuple) else 0)


def _counted(tables: Iterable[pa.Table], count: Callable[[int], None] | None) -> Iterator[pa.Table]:
    rows = 0
    for table in tables:
        yield table
        rows += len(table)
        if count:
            count(rows)


def _plain(schema: pa.Schema) -> pa.Schema:
    """Return a schema without dictionaries, which cannot change in the course of an Arrow file."""
    return pa.schema([f.with_type(_plain_type(f.type)).with_nullable(True) for f in schema], schema.metadata)


def _plain_type(t: pa.DataType) -> pa.DataType:
    """Return a type without the dictionaries and views, as of polars, that are ways to hold its values."""
    if pa.types.is_dictionary(t):
        return _plain_type(t.value_type)
    if pa.types.is_struct(t):
        return pa.struct([f.with_type(_plain_type(f.type)) for f in t])
    if pa.types.is_list(t) or pa.types.is_large_list(t):
        return pa.large_list(_plain_type(t.value_type))
    if pa.types.is_string_view(t):
        return pa.large_string()
    return pa.large_binary() if pa.types.is_binary_view(t) else t


def _widen(schema: pa.Schema, other: pa.Schema) -> pa.Schema:
    """Return a schema that holds the rows of both. Metadata, such as pandas' index, is true of one alone."""
    try:
        return pa.unify_schemas([schema, other], promote_options="permissive").remove_metadata()
    except pa.ArrowException as error:
        raise TypeError(f"the rows disagree on a column's type: {error}") from error


def _conforming(tables: Iterable[pa.Table], schema: pa.Schema) -> Iterator[pa.Table]:
    """Yield the tables with the schema. A value that a type cannot hold is an error."""
    for table in tables:
        if extra := [name for name in table.column_names if name not in schema.names]:
            raise ValueError(f"the rows have the column {extra[0]!r}, which the schema lacks")
        columns = []
        for field in schema:
            with _about(field.name):
                has = field.name in table.column_names
                columns.append(
                    _cast(table[field.name], field.type) if has else pa.nulls(len(table), field.type)
                )
        yield pa.table(columns, schema=schema)


def _cast(column: pa.ChunkedArray, to: pa.DataType) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):  # PyArrow cannot look values up in a dictionary of views.
        column = column.cast(pa.dictionary(column.type.index_type, _plain_type(column.type.value_type)))
    return column.cast(to)


@contextlib.contextmanager
def _about(column: str) -> Iterator[None]:
    """Say which column an error is about."""
    try:
        yield
    except (pa.ArrowException, OverflowError, KeyError) as error:
        raise ValueError(f"column {column!r}: {error}") from error
