"""The rules of "The order, exactly" in docs/sampling.md, written plainly and held against the command."""

import json
import math
import unittest
from fractions import Fraction
from itertools import accumulate, chain, groupby, pairwise
from pathlib import Path

from loader_tests import Case, sheaf


def at(key, *path):
    for i in path:
        z = (key + (i + 1) * 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        key = z ^ z >> 31
    return key


def below(key, n):
    return key * n >> 64


def shuffle(items, key):
    items = list(items)
    n = len(items)
    if n <= 1024:
        for i in range(n):
            j = below(at(key, i), i + 1)
            items[i], items[j] = items[j], items[i]
        return items
    side = math.isqrt(n - 1) + 1

    def image(i):
        x, y = divmod(i, side)
        for r in range(6):
            x, y = y, (x + below(at(key, r, y), side)) % side
        return x * side + y if x * side + y < n else image(x * side + y)

    return [items[image(i)] for i in range(n)]


def window(shards, width, key):
    width = min(width, len(shards))
    per_block = -(-width // 16)
    shards = shuffle(shards, at(key, 0))
    blocks = [chain(*shards[i : i + per_block]) for i in range(0, len(shards), per_block)]
    covered = width // per_block
    stages = [[] for _ in range(len(blocks) - covered + 1)]
    for b, block in enumerate(blocks):
        items, mine = shuffle(block, at(key, 1, b)), stages[max(0, b - covered + 1) : b + 1]
        for i, stage in enumerate(mine):
            stage += items[len(items) * i // len(mine) : len(items) * (i + 1) // len(mine)]
    return [item for s, stage in enumerate(stages) for item in shuffle(stage, at(key, 2, s))]


def interleave(head, *others):
    if not others:
        return head
    lists = iter(head), iter(rest := interleave(*others))
    n = len(head) + len(rest)
    due = [math.ceil(Fraction(i * len(head), n)) for i in range(n + 1)]
    return [next(lists[before == after]) for before, after in pairwise(due)]


def mix(datasets, weights, key, order):
    weights = [Fraction(w) for w in weights]
    ends = [0, *accumulate(int(w / sum(weights) * 2**62) for w in weights)]
    size, offset = sum(map(len, datasets)), below(at(key, 0), ends[-1])
    parts = []
    for d, (start, end) in enumerate(pairwise((e * size + offset) // ends[-1] for e in ends)):
        items, n = datasets[d], end - start
        if order == "--replace":
            items = [items[below(at(key, 1, d, i), len(items))] for i in range(n)]
        elif order != "--no-shuffle" and n != len(items):
            items = shuffle(items, at(key, 1, d))
        parts.append([items[i % len(items)] for i in range(n)])
    return interleave(*parts) if order == "--no-shuffle" else shuffle(chain(*parts), at(key, 2))


def turn(weights, i):
    """Returns the dataset that gives unit i of an endless plan, and how many it gave before."""
    if len(weights) == 1:
        return 0, i
    half = len(weights) // 2
    before, after = (-(-n * sum(weights[:half]) // sum(weights)) for n in (i, i + 1))
    if after > before:
        return turn(weights[:half], before)
    dataset, unit = turn(weights[half:], i - before)
    return half + dataset, unit


def length(row):
    return row * row % 301


def bucket(row):
    n = max(length(row), 1)
    shift = max(0, n.bit_length() - 6)
    return row % 3, n >> shift << shift


def by_length(sequence, max_tokens):
    batches = []
    for (shape, _), rows in groupby(sorted(sequence, key=bucket), bucket):
        rows = list(rows)
        size = max_tokens // max(1, *map(length, rows))
        for row in rows:
            if not batches or len(batches[-1]) >= size or bucket(batches[-1][0])[0] != shape:
                batches.append([])
            batches[-1].append(row)
    return batches


SEED, EPOCH, ROWS = -7, 3, 1300
KEY = at(0, SEED, 1, EPOCH)


class Order(Case):
    def setUp(self):
        lines = ["shape,length", *(f"{row % 3},{length(row)}" for row in range(ROWS))]
        (self.dir / "rows.csv").write_text("\n".join(lines))
        self.rows = self.convert("csv", self.dir / "rows.csv", "--shard-size=500")

    def plan(self, *args):
        out = sheaf("sample", *args, "--seed", SEED, "--epoch", EPOCH, "--emit=plan")
        return [json.loads(line) for line in out.splitlines()]

    def flat(self, *args):
        return [row for batch in self.plan(*args) for row in batch["rows"]]

    def test_shuffle_and_split(self):
        self.assertEqual(self.flat(self.rows), shuffle(range(ROWS), at(KEY, 2)))
        train = shuffle(range(ROWS), at(0, SEED, 0))[ROWS // 4 :]
        split = "--split=train", "--val-fraction=0.25"
        self.assertEqual(self.flat(self.rows, *split), shuffle(train, at(KEY, 2)))
        kept = [row for row in sorted(train) if row % 3]
        self.assertEqual(self.flat(self.rows, *split, "--where=shape>0"), shuffle(kept, at(KEY, 2)))

    def test_weights(self):
        small = self.convert("csv", self.dir / "rows.csv", "--limit=90")
        datasets = [[(d, row) for row in range(n)] for d, n in enumerate([ROWS, 90, 90])]
        for order in "--replace", "--no-shuffle", "--ratio=1":
            plan = self.plan(self.rows, small, small, "--weights=1,0.3,2", order)
            got = [item for batch in plan for item in zip(batch["datasets"], batch["rows"], strict=True)]
            self.assertEqual(got, mix(datasets, ["1", "0.3", "2"], KEY, order), order)

    def test_endless(self):
        small = self.convert("csv", self.dir / "rows.csv", "--limit=90")
        flags = "--endless", "--weights=1,0.5,2.5", "--batch-size=50", "--start=1000000", "--steps=4"
        out = sheaf("sample", self.rows, small, small, *flags, "--seed", SEED, "--emit=plan")
        plan = [json.loads(line) for line in out.splitlines()]
        want = []
        for i in range(50_000_000, 50_000_200):
            dataset, unit = turn([2**60, 2**59, 5 * 2**59], i)
            rows = 90 if dataset else ROWS
            want.append((dataset, shuffle(range(rows), at(0, SEED, 1, unit // rows, 2))[unit % rows]))
        self.assertEqual([item for b in plan for item in zip(b["datasets"], b["rows"], strict=True)], want)

    def test_window(self):
        manifest = json.loads(Path(self.rows, "_manifest.json").read_text())
        ends = accumulate((shard["rows"] for shard in manifest["shards"]), initial=0)
        shards = [range(start, end) for start, end in pairwise(ends)]
        self.assertGreater(len(shards), 19)
        for width in 3, 19, 100:
            self.assertEqual(
                self.flat(self.rows, "--shard-window", width), window(shards, width, at(KEY, 1, 0))
            )

    def test_buckets(self):
        flags = self.rows, "--bucket-by=shape", "--max-tokens=2000", "--length=length"
        want = shuffle(by_length(shuffle(range(ROWS), at(KEY, 2)), 2000), at(KEY, 3))
        self.assertEqual([batch["rows"] for batch in self.plan(*flags)], want)
        want = sorted(by_length(range(ROWS), 2000))
        self.assertEqual([batch["rows"] for batch in self.plan(*flags, "--no-shuffle")], want)


if __name__ == "__main__":
    unittest.main()
