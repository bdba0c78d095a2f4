"""Tests of the package sheaf that need no PyTorch. python_test.go runs them."""

import contextlib
import datetime
import decimal
import gc
import io
import multiprocessing
import os
import pickle
import random
import signal
import subprocess
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas
import polars
import pyarrow as pa
import pyarrow.parquet as pq
from loader_tests import TESTDATA, Case, first, rows_of

import sheaf

EVERY_TYPE = pa.table(
    {
        "flag": [True, None, False],
        "small": pa.array([-128, 127, None], pa.int8()),
        "big": [-(2**63), 2**31, -(2**31)],
        "single": pa.array([0.1, float("inf"), None], pa.float32()),
        "text": ["β\n", "", None],
        "bytes": [b"\xff\x00", None, b""],
        "day": [datetime.date(1, 1, 1), datetime.date(2024, 2, 29), None],
        "clock": [datetime.datetime(1969, 12, 31, 23, 59, 59, 999999), None, datetime.datetime(9999, 1, 2)],
        "utc": [datetime.datetime(2024, 1, 1, 12, tzinfo=datetime.timezone.utc), None, None],
        "price": [decimal.Decimal("-0.05"), decimal.Decimal("12345678901234567890.10"), None],
        "ids": [[1, None], [], None],
        "words": [["a"], None, [None, "b"]],
    }
)


def children(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    return {int(child) for task in tasks for child in task.read_text().split()}


def is_running(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def read_ids(ds, rows, results):
    results.put([ds[row]["id"] for row in rows])


class Folders(Case):
    def out(self, name="out"):
        return self.dir / f"{self.id()}-{name}"

    def program(self, code, *args):
        """Start a Python program, and wait for its first line."""
        process = subprocess.Popen(
            [sys.executable, "-c", "import sheaf, signal, sys, time\n" + code, *map(str, args)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process


class Rows(Folders):
    def test_values_equal_pyarrows(self):
        sheaf.write(EVERY_TYPE, self.out())
        ds, want = sheaf.Dataset(self.out()), EVERY_TYPE.to_pylist()
        self.assertEqual((len(ds), ds.columns), (3, EVERY_TYPE.column_names))
        self.assertEqual([ds[0], ds[np.int8(1)], ds[-1]], want)
        self.assertEqual(list(ds), want)
        rows = [2, 0, 2, 1] * 200
        self.assertEqual(ds.__getitems__(rows), [want[row] for row in rows])
        self.assertEqual(ds.take(np.array(rows)).to_pylist(), [want[row] for row in rows])
        self.assertEqual((ds.take([]).column_names, ds.__getitems__([])), (ds.columns, []))

    def test_columns_and_transform(self):
        ds = sheaf.Dataset(self.molecules, columns=["mass", "id"], transform=lambda row: list(row.values()))
        self.assertEqual(ds[3], [141.03, 4])

    def test_mistakes_are_exceptions(self):
        ds = sheaf.Dataset(self.molecules)
        for row in len(ds), -len(ds) - 1, 2**70:
            self.assertRaises(IndexError, ds.take, [0, row])
        self.assertRaises(TypeError, ds.take, [1.5])
        with self.assertRaisesRegex(sheaf.SheafError, 'no column "nme"'):
            sheaf.Dataset(self.molecules, columns=["nme"])
        with self.assertRaisesRegex(sheaf.SheafError, "--shuffle"):
            sheaf.Dataset(self.molecules, shuffle=False)

    def test_damage_has_the_childs_words_and_other_rows_still_read(self):
        sheaf.write({"id": range(4)}, self.out(), shard_size=16)
        shard = min(self.out().glob("*.parquet"))
        shard.write_bytes(bytes(shard.stat().st_size))
        ds = sheaf.Dataset(self.out())
        with self.assertRaisesRegex(sheaf.SheafError, shard.name):
            ds[0]
        self.assertEqual(ds[3], {"id": 3})

    def test_a_replaced_dataset_is_not_read_as_the_old(self):
        sheaf.write({"id": [1]}, self.out())
        ds = sheaf.Dataset(self.out())
        sheaf.write({"id": [2]}, self.out(), overwrite=True)
        self.assertRaisesRegex(sheaf.SheafError, "has changed", ds.take, [0])

    def test_threads_forks_and_copies(self):
        ds = sheaf.Dataset(self.molecules)
        rows = random.Random(1).choices(range(len(ds)), k=2000)
        want = [row + 1 for row in rows]
        with ThreadPoolExecutor(8) as pool:
            self.assertEqual([row["id"] for row in pool.map(ds.__getitem__, rows)], want)
        self.assertEqual(pickle.loads(pickle.dumps(ds))[5], ds[5])
        for method in "fork", "spawn":
            context = multiprocessing.get_context(method)
            results = context.Queue()
            process = context.Process(target=read_ids, args=(ds, rows, results))
            process.start()
            self.assertEqual([ds[row]["id"] for row in rows], want)
            self.assertEqual(results.get(timeout=60), want)
            process.join()


@unittest.skipUnless(sys.platform == "linux", "reads /proc")
class Children(Folders):
    def test_nothing_is_left_behind(self):
        gc.collect()
        before = children(os.getpid()), os.listdir("/proc/self/fd")
        ds = sheaf.Dataset(self.molecules)
        self.assertEqual(children(os.getpid()), before[0])
        ds[0], ds[1]
        (child,) = children(os.getpid()) - before[0]
        os.kill(child, signal.SIGKILL)
        self.assertEqual(ds[2]["id"], 3)
        del ds
        self.assertEqual((children(os.getpid()), os.listdir("/proc/self/fd")), before)

    def test_ctrl_c_during_a_read(self):
        ds, before = sheaf.Dataset(self.molecules), children(os.getpid())
        ds[0]
        (child,) = children(os.getpid()) - before
        os.kill(child, signal.SIGSTOP)
        self.addCleanup(
            signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, signal.default_int_handler)
        )
        with self.assertRaises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            ds[1]
        self.assertEqual((ds[2]["id"], is_running(child)), (3, False))

    def test_children_end_after_kill_9_and_publish_nothing(self):
        os.mkfifo(self.out("never.csv"))
        process = self.program(
            """
import threading, pyarrow as pa
ds = sheaf.Dataset(sys.argv[1]); ds[0]
batches = iter(sheaf.Loader(sys.argv[1], epoch_size=10**12)); next(batches)
threading.Thread(target=sheaf.convert, args=("csv", sys.argv[3], sys.argv[4])).start()
def rows():
    yield pa.table({"id": range(100_000)})
    print("ready", flush=True)
    time.sleep(600)
sheaf.write(rows(), sys.argv[2], schema=pa.schema({"id": pa.int64()}))
""",
            *(self.molecules, self.out(), self.out("never.csv"), self.out("other")),
        )
        self.assertTrue(eventually(lambda: len(children(process.pid)) == 4))
        left = children(process.pid)
        process.kill()
        self.assertTrue(eventually(lambda: not any(map(is_running, left))))
        self.assertFalse((self.out() / "_manifest.json").exists())

    def test_sigterm_to_the_group_lets_the_program_go_on(self):
        process = self.program(
            """
signal.signal(signal.SIGTERM, lambda *_: None)
batches = iter(sheaf.Loader(sys.argv[1], batch_size=100, epoch_size=10**6)); next(batches)
print("ready", flush=True)
input()
print(1 + sum(1 for _ in batches))
""",
            self.molecules,
        )
        os.killpg(process.pid, signal.SIGTERM)
        print(file=process.stdin, flush=True)
        self.assertEqual(process.stdout.readline(), "10000\n")


class Writing(Folders):
    def written(self, rows, **options):
        sheaf.write(rows, self.out(), overwrite=True, **options)
        return pq.read_table(self.out()).to_pydict()

    def test_every_kind_of_table(self):
        want = {"id": [1, 2, None], "name": ["a", None, "a"]}
        table = pa.table(want)
        for rows in (
            want,
            table,
            table.to_batches(1),
            table.to_pylist(),
            pandas.DataFrame(want).astype({"id": "Int64", "name": "category"}),
            polars.DataFrame(want),
            polars.DataFrame(want).with_columns(polars.col("name").cast(polars.Categorical)),
            [{"id": np.int64(1), "name": "a"}, pandas.DataFrame({"id": [2]}), {"name": "a"}],
        ):
            self.assertEqual(self.written(rows), want, type(rows))
        self.assertEqual(self.written(table[:0]), {"id": [], "name": []})

    def test_a_named_index_is_a_column(self):
        frame = pandas.DataFrame({"id": [5, 6, 7], "x": [1, 2, 3]}).set_index("id")
        self.assertEqual(self.written(frame)["id"], [5, 6, 7])

    def test_types_come_from_all_rows(self):
        def rows():
            row = {"n": 1, "none": None, "vector": np.zeros(2, np.float32), "blob": bytes(3 << 20)}
            for i in range(6):
                row["vector"][:] = i
                yield row
            yield {"n": 2.5, "none": "late", "new": True}

        got = self.written(rows())
        self.assertEqual(
            (got["n"][5:], got["none"][5:], got["new"][5:]), ([1, 2.5], [None, "late"], [None, True])
        )
        self.assertEqual(got["vector"], [[i, i] for i in range(6)] + [None])

    def test_a_failure_publishes_nothing(self):
        def failing():
            yield pa.table({"id": range(100_000)})
            raise BrokenPipeError("from the rows")

        schema = pa.schema({"id": pa.int64()})
        for error, words, rows, options in (
            (BrokenPipeError, "from the rows", failing(), {}),
            (BrokenPipeError, "from the rows", failing(), {"schema": schema}),
            (ValueError, "column 'id'", [{"id": 1}, {"id": 2.5}], {"schema": schema}),
            (ValueError, "column 'id'", [pa.table({"id": [2**62 + 1]}), {"id": 0.5}], {}),
            (ValueError, "'other'", [{"other": 1}], {"schema": schema}),
            (TypeError, "disagree", [pa.table({"id": [1]}), {"id": "x"}], {}),
            (sheaf.SheafError, "--profile", pa.table({"id": range(100_000)}), {"profile": "quick"}),
        ):
            with self.assertRaisesRegex(error, words):
                sheaf.write(rows, self.out(), **options)
            self.assertFalse((self.out() / "_manifest.json").exists())

    def test_equal_rows_are_appended(self):
        for _ in range(2):
            sheaf.write({"id": [1]}, self.out(), append=True)
        self.assertEqual(len(sheaf.Dataset(self.out())), 2)

    @unittest.skipUnless(sys.platform == "linux", "needs ru_maxrss in KiB")
    def test_memory_does_not_grow_with_the_rows(self):
        code = """
import resource, sheaf, sys
sheaf.write(({"blob": bytes([i % 256]) * 2**20} for i in range(int(sys.argv[1]))), sys.argv[2])
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10)
"""
        few, many = (
            int(subprocess.check_output([sys.executable, "-c", code, n, self.out(n)])) for n in ("40", "400")
        )
        self.assertLess(many, few + 100)

    def test_convert_takes_flags_and_shows_progress(self):
        source, said = TESTDATA / "molecules.csv", io.StringIO()
        with contextlib.redirect_stderr(said):
            options = {"types": {"id": "int16"}, "columns": ["id", "Log P"], "limit": 5, "overwrite": False}
            sheaf.convert("csv", [source], self.out(), progress=True, **options)
        self.assertEqual(pq.read_table(self.out()).schema.types, [pa.int16(), pa.float64()])
        self.assertRegex(said.getvalue(), r"(?s)\r.*wrote .*5 rows")
        with self.assertRaisesRegex(sheaf.SheafError, "(?s)status 1\nsheaf: .*already holds a dataset"):
            sheaf.convert("csv", source, self.out())


class Loading(Folders):
    def test_a_transform_draws_the_same_numbers_after_a_resume(self):
        def draw(_):
            return random.random(), np.random.random()

        whole = sheaf.Loader(self.molecules, batch_size=5, seed=-1, transform=draw)
        np.random.seed(3)
        want = list(whole)
        self.assertEqual(np.random.random(), np.random.RandomState(3).random_sample())
        first(whole, 4)
        after = sheaf.Loader(
            self.molecules, batch_size=5, seed=-1, transform=draw, rank=1, world=2, tail="drop"
        )
        after.load_state_dict(whole.state_dict())
        self.assertEqual(list(after), want[5::2])
        whole.set_epoch(1)
        other_seed = sheaf.Loader(self.molecules, batch_size=5, transform=draw)
        self.assertEqual(len({*want, *whole, *other_seed}), 3 * len(want))

    def test_a_loaded_position_serves_one_pass(self):
        loader = sheaf.Loader(self.molecules, batch_size=5)
        whole = rows_of(loader)
        first(loader, 3)
        loader.load_state_dict(loader.state_dict())
        next(iter(loader))
        self.assertEqual((rows_of(loader), len(loader), rows_of(loader)), (whole[3:], len(whole), whole))

    def test_a_peek_leaves_the_checkpoint(self):
        loader, held = sheaf.Loader(self.molecules, batch_size=4), []
        for taken, _ in enumerate(loader, 1):
            if taken == 3:
                next(iter(loader))
            if taken == 5:
                held.append(iter(loader))
                next(held[0])
            self.assertEqual(loader.state_dict()["batch"], taken)

    def test_unknown_keywords_are_errors_whatever_their_value(self):
        for value in False, None, True:
            with self.assertRaisesRegex(sheaf.SheafError, "--shuffle"):
                sheaf.Loader(self.molecules, shuffle=value)
        self.assertEqual(len(sheaf.Loader(self.molecules, no_shuffle=False, where=None, rank=None)), 2)


if __name__ == "__main__":
    unittest.main(defaultTest=["Rows", "Children", "Writing", "Loading"])
