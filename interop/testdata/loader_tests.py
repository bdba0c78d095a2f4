"""Tests of cmd/python/sheaf_loader.py that need no PyTorch. python_test.go runs them."""

import copy
import csv
import datetime
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
import pyarrow as pa

from sheaf._command import flags
from sheaf_loader import Loader, SheafError

TESTDATA = Path(os.environ["TESTDATA"])


def sheaf(*args):
    return subprocess.run(["sheaf", *map(str, args)], check=True, capture_output=True).stdout


def rows_of(batches):
    return [batch["_row"].tolist() for batch in batches]


def first(loader, n):
    return list(itertools.islice(loader, n))


class Case(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.dir = Path(folder.name)
        cls.molecules = cls.convert("csv", TESTDATA / "molecules.csv")

    @classmethod
    def convert(cls, *args):
        out = tempfile.mkdtemp(dir=cls.dir)
        sheaf("convert", *args, "-o", out)
        return out

    def store(self, **columns):
        table = pa.table(columns)
        with pa.ipc.new_file(self.dir / "table.arrow", table.schema) as file:
            file.write(table)
        return self.convert("parquet", self.dir / "table.arrow")


class Values(Case):
    def test_rows_equal_the_source(self):
        with open(TESTDATA / "molecules.csv", encoding="utf-8") as file:
            source = list(csv.DictReader(file))
        loader = Loader(self.molecules, batch_size=8, seed=7, columns=["name", "Log P"])
        batches = list(loader)
        self.assertEqual(len(loader), len(batches))
        self.assertEqual(sorted(itertools.chain(*rows_of(batches))), list(range(len(source))))
        for batch in batches:
            self.assertEqual(list(batch), ["name", "Log P", "_batch", "_row"])
            self.assertEqual(batch["name"].tolist(), [source[row]["name"] for row in batch["_row"]])
            np.testing.assert_equal(
                batch["Log P"], [float(source[r]["Log P"] or "nan") for r in batch["_row"]]
            )
            self.assertTrue(all(array.flags.writeable for array in batch.values()))

    def test_nulls_and_lists_keep_their_values(self):
        day = datetime.date(2024, 1, 31)
        columns = {
            "big": [2**62 + 1, None, 0],
            "flag": [True, None, False],
            "a,b": [b"\x00", None, b""],
            "day": [day, None, day],
            "ids": [[1, 2], None, []],
            "words": [["a"], [None, "b"], []],
        }
        (batch,) = Loader(self.store(**columns), no_shuffle=True, columns=list(columns))
        for name, want in columns.items():
            got = [v.tolist() if isinstance(v, np.ndarray) else v for v in batch[name].tolist()]
            self.assertEqual(got, want, name)

    def test_views_come_as_tensors(self):
        text = TESTDATA / "text/harbour.txt"
        batch = next(iter(Loader(self.convert("raw", text), as_="blocks", block_size=50, batch_size=3)))
        want = [list(text.read_bytes()[offset : offset + 50]) for offset in batch["offset"]]
        self.assertEqual((batch["data"].dtype, batch["data"].tolist()), (np.uint8, want))

        songs = self.convert("midi", TESTDATA / "midi/tunes.txt")
        batch = next(iter(Loader(songs, as_="windows", context=20, windows=2)))
        self.assertEqual(batch["x"].shape, (2, 20))
        np.testing.assert_equal(batch["x"][:, 1:], batch["y"][:, :-1])

        model = TESTDATA / "tokenizer/tiny.model"
        names = self.convert("csv", TESTDATA / "molecules.csv", "--tokenize=name", "--tokenizer", model)
        batch = next(iter(Loader(names, as_="tokens", batch_size=5)))
        np.testing.assert_equal(batch["attention_mask"].sum(axis=1), batch["num_tokens"])

        saliency = TESTDATA / "saliency"
        images = self.convert(
            "images", saliency / "stimuli", "--fixations", saliency / "fixations.csv", "--centerbias=fit"
        )
        batch = next(iter(Loader(images, as_="fixations", batch_size=2, mask="dense")))
        plane = (batch["height"][0], batch["width"][0])
        self.assertEqual(batch["pixels"].shape, (2, 3, *plane))
        self.assertEqual((batch["centerbias"].shape, batch["x_hist"].shape), ((2, *plane), (2, 2)))
        self.assertEqual(batch["mask"][[0, 1], batch["y"], batch["x"]].tolist(), [1, 1])

    def test_pixels_alone_keep_their_shape(self):
        photos = self.convert("images", TESTDATA / "saliency/stimuli")
        for columns in (["pixels"], "name,pixels,height"):
            batch = next(iter(Loader(photos, as_="images", columns=columns, batch_size=1, no_shuffle=True)))
            self.assertEqual(batch["pixels"].shape, (1, 3, 48, 64))

    def test_datasets_may_come_as_a_list(self):
        both = [self.molecules, self.molecules]
        self.assertEqual(rows_of(Loader(both)), rows_of(Loader(*both)))

    def test_no_rows_is_an_empty_epoch(self):
        self.assertEqual(list(Loader(self.molecules, where="mass < 0")), [])


class Resume(Case):
    def test_any_batch_on_another_world(self):
        options = {"batch_size": 9, "seed": 3}
        whole = rows_of(Loader(self.molecules, epoch=2, **options))
        for steps in range(4):
            before = Loader(self.molecules, world=2, rank=1, **options)
            before.set_epoch(2)
            first(before, steps)
            state = json.loads(json.dumps(before.state_dict()))
            after = Loader(self.molecules, **options)
            after.load_state_dict(state)
            self.assertEqual(after.state_dict(), state)
            after.set_epoch(after.epoch)
            self.assertEqual((len(after), rows_of(after)), (len(whole) - 2 * steps, whole[2 * steps :]))
            after.set_epoch(3)
            self.assertEqual(len(after), len(whole))
        self.assertEqual(rows_of(after), rows_of(Loader(self.molecules, epoch=3, **options)))

    def test_state_is_the_commands_checkpoint_also_within_rounds(self):
        raw = self.convert("raw", TESTDATA / "text/harbour.txt")
        options = {"as_": "blocks", "block_size": 30, "slice_size": 10, "rounds": 6, "world": 2}
        loader = Loader(raw, **options)
        for steps, _ in enumerate(loader, 1):
            saved = self.dir / "checkpoint.json"
            sheaf("sample", raw, *flags(options), "--steps", steps, "--save-checkpoint", saved)
            self.assertEqual(loader.state_dict(), json.loads(saved.read_text()))
        self.assertEqual(steps, 9)

    def test_a_state_from_elsewhere_is_refused(self):
        state = Loader(self.molecules, seed=1).state_dict()
        with self.assertRaisesRegex(SheafError, "other options: seed=1"):
            Loader(self.molecules, seed=2).load_state_dict(state)
        with self.assertRaisesRegex(SheafError, "another dataset"):
            Loader(self.store(x=[1]), seed=1).load_state_dict(state)

    def test_a_copy_has_a_position_of_its_own(self):
        loader = Loader(self.molecules, epoch=4)
        other = copy.deepcopy(loader)
        loader.set_epoch(5)
        self.assertEqual(other.epoch, 4)

    def test_workers_take_turns_and_resume_from_their_own_states(self):
        options = {"batch_size": 2, "world": 2, "rank": 1, "steps": 100}
        whole = rows_of(Loader(self.molecules, **options))
        for worker in range(3):
            before, after = Loader(self.molecules, **options), Loader(self.molecules, **options)
            with mock.patch("sheaf._ranks.worker", return_value=(worker, 3)):
                got = first(before, 2)
                after.load_state_dict(before.state_dict())
                self.assertEqual(rows_of([*got, *after]), whole[worker::3])
            with self.assertRaisesRegex(RuntimeError, "track"):
                before.state_dict()


class Failure(Case):
    def test_bad_arguments_raise_at_once(self):
        with self.assertRaisesRegex(SheafError, 'no column "nme"'):
            Loader(self.molecules, columns=["nme"])
        with self.assertRaisesRegex(SheafError, "put it on PATH"):
            Loader(self.molecules, sheaf=self.dir / "missing")

    def started(self, loader):
        """Return an endless pass after its first batch, and the process behind it."""
        processes, popen = [], subprocess.Popen

        def spy(*args, **kwargs):
            processes.append(popen(*args, **kwargs))
            return processes[-1]

        with mock.patch("subprocess.Popen", spy):
            batches = iter(loader)
            next(batches)
        return batches, processes[0]

    def test_a_killed_process_raises(self):
        for how in signal.SIGKILL, signal.SIGTERM, signal.SIGINT:
            batches, process = self.started(Loader(self.molecules, epoch_size=10**12))
            process.send_signal(how)
            with self.assertRaises(SheafError):
                for _ in batches:
                    pass

    def test_leaving_early_ends_the_process(self):
        batches, process = self.started(Loader(self.molecules, epoch_size=10**12))
        del batches
        self.assertIsNotNone(process.returncode)

    def test_a_cut_stream_raises_even_if_the_exit_status_is_lost(self):
        stream = sheaf("sample", self.molecules, "--emit=arrow")
        loader = Loader(self.molecules)
        for size in 0, 5, 100, len(stream) // 2, len(stream) - 8, len(stream) - 4:
            (self.dir / "cut").write_bytes(stream[:size])
            copy_out = f"import sys; sys.stdout.buffer.write(open({str(self.dir / 'cut')!r}, 'rb').read())"
            loader._command = [sys.executable, "-S", "-c", copy_out]
            with self.subTest(size), self.assertRaisesRegex(SheafError, "stopped early"):
                list(loader)

    def test_damage_raises_with_the_shards_name(self):
        damaged = self.convert("csv", TESTDATA / "molecules.csv")
        (shard,) = Path(damaged).glob("*.parquet")
        shard.write_bytes(bytes(shard.stat().st_size))
        with self.assertRaisesRegex(SheafError, shard.name):
            list(Loader(damaged))


if __name__ == "__main__":
    unittest.main()
