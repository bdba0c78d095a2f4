"""The peers' side of the table benchmarks. Each command prints one result as JSON.

tables.py convert TOOL LEVEL CSV OUT      time a conversion to zstd Parquet
tables.py prepare STORE SOURCE OUT        write a table as a peer keeps it
tables.py take STORE PATH ROWS BATCH CALLERS [cold]    time random reads
tables.py scan PATH                       time pyarrow's read_table
tables.py first PATH                      time opening a dataset and reading its first row
"""

import json
import multiprocessing
import os
import sys
import time
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.dataset
import pyarrow.json
import pyarrow.parquet as pq

WARM_SECONDS = 1.0
CHECKED_ROWS = 1024
PIPES = pyarrow.csv.ParseOptions(delimiter="|", quote_char=False)
LMDB_COLUMNS = b"id|name|formula|mass|logp\n"


def digest(table: Any) -> str:
    """Sums up the values of a table, as measure.Digest does."""
    crc = 0
    for chunks in table.columns:
        column = chunks.combine_chunks()
        crc = zlib.crc32(column.is_null().to_numpy(zero_copy_only=False).tobytes(), crc)
        column = column.drop_null()
        if pa.types.is_list(column.type):
            crc = zlib.crc32(pc.list_value_length(column).to_numpy().astype("<i8").tobytes(), crc)
            column = column.flatten()
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            crc = zlib.crc32((column.to_numpy() + 0).tobytes(), crc)  # DuckDB mixes up 0 and -0.
        else:
            column = column.cast(pa.large_binary())
            offsets = np.frombuffer(column.buffers()[1], "<i8")[column.offset :][: len(column) + 1]
            crc = zlib.crc32(np.diff(offsets).tobytes(), crc)
            crc = zlib.crc32(column.buffers()[2][offsets[0] : offsets[-1]], crc)
    return f"{table.num_rows} rows, {crc:08x}"


def convert(tool: str, level: str, source: str, out: str) -> dict[str, Any]:
    import duckdb
    import polars

    is_json = source.endswith(".jsonl")
    start = time.perf_counter()
    if tool == "polars":
        rows = (
            polars.scan_ndjson(source) if is_json else polars.scan_csv(source, separator="|", quote_char=None)
        )
        rows.sink_parquet(out, compression="zstd", compression_level=int(level))
    elif tool == "DuckDB":
        read = "read_json(?)" if is_json else "read_csv(?, delim='|', quote='')"
        duckdb.execute(
            f"COPY (FROM {read}) TO '{out}' "
            f"(FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL {int(level)})",
            [source],
        )
    else:
        table = (
            pyarrow.json.read_json(source) if is_json else pyarrow.csv.read_csv(source, parse_options=PIPES)
        )
        pq.write_table(table, out, compression="zstd", compression_level=int(level), use_dictionary=False)
    return {"seconds": time.perf_counter() - start}


def prepare(store: str, source: str, out: str) -> dict[str, Any]:
    if store == "lmdb":
        import lmdb

        with (
            open(source, "rb") as lines,
            lmdb.open(out, map_size=1 << 40) as env,
            env.begin(write=True) as txn,
        ):
            next(lines)
            for row, line in enumerate(lines):
                txn.put(row.to_bytes(8, "big"), line, append=True)
        return {}
    table = (
        pyarrow.csv.read_csv(source, parse_options=PIPES)
        if source.endswith(".csv")
        else pq.read_table(source)
    )
    if store == "arrow":  # take is much faster on one chunk than on many.
        with pa.ipc.new_file(out, table.schema) as writer:
            writer.write_table(table.combine_chunks())
    else:
        import lance

        lance.write_dataset(table, out, data_storage_version=store.removeprefix("lance"))
    return {}


class Store:
    """Reads batches of rows from a peer's files."""

    def __init__(self, kind: str, path: str) -> None:
        self.kind = kind
        self.take: Callable[[Any], Any]
        if kind == "lmdb":
            import lmdb

            get = lmdb.open(path, readonly=True, lock=False, readahead=False).begin().get
            self.take = lambda keys: list(map(get, keys))
        elif kind == "arrow":
            self.take = pa.ipc.open_file(pa.memory_map(path)).get_batch(0).take
        else:
            import lance

            self.take = lance.dataset(path).take

    def batches(self, rows: Any, size: int) -> list[Any]:
        """Puts row numbers in the form that the peer takes, which is not timed."""
        batches = np.split(rows, len(rows) // size)
        if self.kind == "lmdb":
            return [[row.to_bytes(8, "big") for row in batch.tolist()] for batch in batches]
        return [pa.array(batch) if self.kind == "arrow" else batch.tolist() for batch in batches]

    def table(self, rows: Any) -> Any:
        result = self.take(self.batches(rows, len(rows))[0])
        if self.kind == "lmdb":
            return pyarrow.csv.read_csv(pa.py_buffer(LMDB_COLUMNS + b"".join(result)), parse_options=PIPES)
        return pa.table(result)

    def warm(self, limit: int, size: int) -> None:
        rng, start = np.random.default_rng(0), time.perf_counter()
        while time.perf_counter() - start < WARM_SECONDS:
            self.read(self.batches(rng.integers(limit, size=16 * size), size))

    def read(self, batches: list[Any]) -> None:
        for batch in batches:
            self.take(batch)


def bytes_read() -> int:
    with open("/proc/self/io") as counters:
        return next(int(line.split()[1]) for line in counters if line.startswith("read_bytes"))


def read_in_process(kind: str, path: str, rows: Any, size: int, ready: Any, times: Any) -> None:
    store = Store(kind, path)
    store.warm(int(rows.max()), size)
    batches = store.batches(rows, size)
    ready.wait()
    start = time.perf_counter()
    store.read(batches)
    times.put(time.perf_counter() - start)


def take(
    kind: str, path: str, rows_file: str, batch: str, callers: str, cache: str = "warm"
) -> dict[str, Any]:
    rows, size, n = np.fromfile(rows_file, "<i8"), int(batch), int(callers)
    store = Store(kind, path)
    before = bytes_read() if cache == "cold" else 0
    if n > 1 and not kind.startswith("lance"):  # These hold the GIL, so each caller is a process.
        context = multiprocessing.get_context("spawn")
        ready, times = context.Barrier(n), context.Queue()
        for share in np.split(rows, n):
            context.Process(target=read_in_process, args=(kind, path, share, size, ready, times)).start()
        seconds = max(times.get(timeout=600) for _ in range(n))
    else:
        if cache == "warm":
            store.warm(int(rows.max()), size)
        shares = [store.batches(share, size) for share in np.split(rows, n)]
        with ThreadPoolExecutor(n) as pool:
            start = time.perf_counter()
            list(pool.map(store.read, shares))
            seconds = time.perf_counter() - start
    return {
        "seconds": seconds / len(rows),
        "read_bytes": (bytes_read() - before) // len(rows) if cache == "cold" else 0,
        "digest": digest(store.table(rows[:CHECKED_ROWS])),
    }


def scan(path: str) -> dict[str, Any]:
    pq.read_table(path)  # The second read reuses this one's memory, as Sheaf's scan does.
    start = time.perf_counter()
    table = pq.read_table(path)
    return {"seconds": time.perf_counter() - start, "digest": digest(table)}


def first(path: str) -> dict[str, Any]:
    start = time.perf_counter()
    table = pyarrow.dataset.dataset(path).head(1, fragment_readahead=1)
    return {"seconds": time.perf_counter() - start, "digest": digest(table)}


if __name__ == "__main__":
    commands: dict[str, Callable[..., dict[str, Any]]] = {
        "convert": convert,
        "prepare": prepare,
        "take": take,
        "scan": scan,
        "first": first,
    }
    os.environ.setdefault("LANCE_LOG", "error")
    print(json.dumps(commands[sys.argv[1]](*sys.argv[2:])))
