"""Both sides of the Python benchmarks. Each command prints one result as JSON.

loaders.py prepare DATASET OUT    save a dataset as Hugging Face datasets keeps it
loaders.py batches|dataloader|items Sheaf|datasets PATH ROWS COMMAND DATASET    time that many shuffled rows
"""

import itertools
import json
import sys
import time
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import datasets
import numpy as np
import pyarrow.parquet as pq
from torch.utils.data import DataLoader

import sheaf

BATCH = 256
WARM_SECONDS = 1.0


def shuffled(command: str, dataset: str, seed: int, count: int) -> list[list[int]]:
    """Return the rows of the first batches that a Loader gives for a seed."""
    loader = sheaf.Loader(dataset, sheaf=command, batch_size=BATCH, seed=seed, columns=["id"])
    return [batch["_row"].tolist() for batch in itertools.islice(loader, count // BATCH)]


def reads(how: str, ds: Any, batches: list[list[int]]) -> Iterator[Any]:
    """Yield each batch: a dict of arrays, or a list of dicts."""
    if how == "batches":  # Indexing is quicker than iterating over ds.shuffle().
        return map(ds.with_format("numpy").__getitem__, batches)
    if how == "dataloader":  # The default collate_fn refuses the table's nulls.
        return iter(DataLoader(ds, batch_sampler=batches, collate_fn=list))
    return ([ds[row] for row in batch] for batch in batches)


def digest(batch: Any) -> str:
    """Sum up the columns that are not floats, which datasets narrows to float32 for NumPy."""
    columns = ("id", "name", "formula")
    if isinstance(batch, list):
        batch = {name: np.array([row[name] for row in batch]) for name in columns}
    return f"{zlib.crc32(repr([batch[name].tolist() for name in columns]).encode()):08x}"


def timed(batches: Iterable[Any], count: int) -> dict[str, Any]:
    start, last = time.perf_counter(), None
    for batch in itertools.islice(batches, count):
        last = batch
    return {"seconds": (time.perf_counter() - start) / (count * BATCH), "digest": digest(last)}


def measure(how: str, side: str, path: str, rows: str, command: str, dataset: str) -> dict[str, Any]:
    warm, batches = (shuffled(command, dataset, seed, int(rows)) for seed in (1, 2))
    if (how, side) == ("batches", "Sheaf"):  # Each pass starts the command anew, and that is timed too.
        return timed(sheaf.Loader(path, sheaf=command, batch_size=BATCH, seed=2), len(batches))
    ds = sheaf.Dataset(path, sheaf=command) if side == "Sheaf" else datasets.load_from_disk(path)
    start = time.perf_counter()
    for _ in reads(how, ds, warm):
        if time.perf_counter() - start > WARM_SECONDS:
            break
    return timed(reads(how, ds, batches), len(batches))


if __name__ == "__main__":
    if sys.argv[1] == "prepare":
        datasets.Dataset(pq.read_table(sys.argv[2])).save_to_disk(sys.argv[3])
        print("{}")
    else:
        print(json.dumps(measure(*sys.argv[1:])))
