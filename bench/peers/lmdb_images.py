"""The usual cache for saliency training: LMDB, with a pickle of the JPEG and its float64 map for each image.

    lmdb_images.py build WORKLOAD CACHE
    lmdb_images.py read CACHE ITEMS

One process a core fills batches in place. Unlike a DataLoader's workers, it sends nothing to a parent.
"""

import csv
import io
import json
import multiprocessing
import os
import pickle
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import lmdb
import numpy as np
from PIL import Image
from scipy.ndimage import zoom
from scipy.special import logsumexp

BATCH_SIZE = 4
HEIGHT, WIDTH = 768, 1024


def build(workload: Path, cache: str) -> None:
    template = np.load(workload / "template.npy").astype("float64")
    density = zoom(template, (HEIGHT / template.shape[0], WIDTH / template.shape[1]), order=0, mode="nearest")
    density -= logsumexp(density)
    fixations = defaultdict(list)
    with open(workload / "fixations.csv") as table:
        for row in csv.DictReader(table):
            fixations[row["image"]].append((float(row["x"]), float(row["y"])))
    with lmdb.open(cache, map_size=1 << 36) as env:
        for i, path in enumerate(sorted((workload / "stimuli").iterdir())):
            item = (path.read_bytes(), density, np.array(fixations[path.name]).astype("int32"))
            with env.begin(write=True) as txn:
                txn.put(b"%d" % i, pickle.dumps(item, protocol=5))


def load(txn: Any, rows: Sequence[int]) -> Iterator[tuple[Any, Any, Any]]:
    pixels = np.empty((BATCH_SIZE, 3, HEIGHT, WIDTH), "uint8")
    densities = np.empty((BATCH_SIZE, HEIGHT, WIDTH), "float32")
    for i, row in enumerate(rows):
        jpeg, density, fixations = pickle.loads(txn.get(b"%d" % row))
        slot = i % BATCH_SIZE
        pixels[slot] = np.asarray(Image.open(io.BytesIO(jpeg))).transpose(2, 0, 1)
        densities[slot] = density
        yield pixels[slot], densities[slot], fixations


def work(cache: str, items: int, worker: int, workers: int, ready: Any, results: Any) -> None:
    with lmdb.open(cache, readonly=True, lock=False) as env, env.begin(buffers=True) as txn:
        count = env.stat()["entries"]
        sums = np.zeros(3)
        for pixels, density, fixations in load(txn, range(worker, count, workers)):
            sums += pixels.sum(dtype="int64"), (fixations * (1, 2)).sum(), density.sum(dtype="float64")
        rows = np.random.default_rng(worker).integers(count, size=items // workers).tolist()
        ready.wait()
        start = time.perf_counter()
        for _ in load(txn, rows):
            pass
        results.put((len(rows) / (time.perf_counter() - start), sums))


def read(cache: str, items: int) -> None:
    workers = os.cpu_count() or 1
    ready = multiprocessing.Barrier(workers)
    results: Any = multiprocessing.SimpleQueue()
    processes = [
        multiprocessing.Process(target=work, args=(cache, items, i, workers, ready, results))
        for i in range(workers)
    ]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
        if process.exitcode:
            ready.abort()
            sys.exit("a worker failed")
    rates, sums = zip(*(results.get() for _ in processes), strict=True)
    pixels, positions, density = np.sum(sums, axis=0)
    print(json.dumps({"seconds": 1 / sum(rates), "digest": f"{pixels:.0f} {positions:.0f} {density:.5e}"}))


if __name__ == "__main__":
    if sys.argv[1] == "build":
        build(Path(sys.argv[2]), sys.argv[3])
        print("{}")
    else:
        read(sys.argv[2], int(sys.argv[3]))
