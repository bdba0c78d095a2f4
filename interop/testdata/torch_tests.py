"""Tests of the package sheaf with PyTorch and the trainers built on it. torch_test.go runs them."""

import json
import os
import subprocess
import sys
import unittest
from pathlib import Path

import datasets
import torch
from loader_tests import TESTDATA, Case, first, rows_of
from torch.utils.data import DataLoader
from torchdata.stateful_dataloader import StatefulDataLoader

import sheaf
from sheaf import Loader


def draw(_):
    return torch.rand(1).item()


class InDataLoader(Case):
    def test_numbers_become_tensors(self):
        loader = Loader(self.molecules, batch_size=8)
        batches = DataLoader(loader, batch_size=None)
        (batch,) = first(batches, 1)
        self.assertEqual((batch["mass"].dtype, len(batches)), (torch.float64, 7))
        self.assertEqual(loader.state_dict()["batch"], 1)

    def test_workers_keep_the_order_across_epochs_and_resumes(self):
        options = {"batch_size": 3, "world": 2, "rank": 1}
        epochs = [rows_of(Loader(self.molecules, epoch=epoch, **options)) for epoch in range(2)]
        for start in "fork", "spawn":
            loader = Loader(self.molecules, **options)
            batches = DataLoader(
                loader, batch_size=None, num_workers=2, persistent_workers=True, multiprocessing_context=start
            )
            self.assertEqual(rows_of(batches), epochs[0])
            with self.assertRaisesRegex(RuntimeError, "track"):
                loader.state_dict()

            loader.set_epoch(1)
            before = rows_of(first(loader.track(batches), 3))
            loader.load_state_dict(loader.state_dict())
            self.assertEqual(before + rows_of(batches), epochs[1])
            self.assertEqual(rows_of(batches), epochs[1])

    def test_a_failure_in_a_worker_reaches_the_loop(self):
        loader = Loader(self.molecules)
        loader._datasets = [str(self.dir / "gone")]
        with self.assertRaisesRegex(RuntimeError, "gone"):
            list(DataLoader(loader, batch_size=None, num_workers=1))

    def test_a_transform_draws_the_same_numbers_in_workers(self):
        loader = Loader(self.molecules, batch_size=8, transform=draw)
        want = list(loader)
        self.assertEqual(list(DataLoader(loader, batch_size=None, num_workers=2)), want)
        self.assertEqual(len(set(want)), len(want))

    def test_a_null_is_never_a_zero(self):
        (batch,) = Loader(self.store(n=[1, None], ids=[[1, None], [2]]), no_shuffle=True)
        self.assertEqual(batch["n"].tolist(), [1, None])
        self.assertRaises(TypeError, torch.as_tensor, batch["n"])
        self.assertRaises(TypeError, torch.as_tensor, batch["ids"][0])
        self.assertEqual(torch.as_tensor(batch["ids"][1]).tolist(), [2])

    def test_targets_suit_cross_entropy(self):
        model = TESTDATA / "tokenizer/tiny.model"
        names = self.convert("csv", TESTDATA / "molecules.csv", "--tokenize=name", "--tokenizer", model)
        songs = self.convert("midi", TESTDATA / "midi/tunes.txt")
        for target, loader in {
            "labels": Loader(names, as_="tokens", columns=["labels"]),
            "y": Loader(songs, as_="windows", context=20, windows=2),
        }.items():
            ids = next(iter(DataLoader(loader, batch_size=None)))[target].flatten()
            loss = torch.nn.functional.cross_entropy(torch.zeros(len(ids), 4096), ids)
            self.assertAlmostEqual(loss.exp().item(), 4096, delta=0.1)

    def test_a_dataset_takes_a_sampler_and_workers(self):
        ds = sheaf.Dataset(self.molecules, columns=["id", "name"])
        ds[0]
        order = torch.randperm(len(ds), generator=torch.Generator().manual_seed(1))
        for method in None, "fork", "spawn":
            batches = DataLoader(
                ds,
                batch_size=8,
                sampler=order,
                num_workers=2 if method else 0,
                multiprocessing_context=method,
            )
            self.assertEqual(torch.cat([batch["id"] for batch in batches]).tolist(), (order + 1).tolist())

    def test_write_takes_tensors_and_hugging_face_datasets(self):
        source = datasets.Dataset.from_dict({"id": range(600)}).shuffle(1).filter(lambda row: row["id"] % 3)
        tensors = [{"id": torch.tensor(row["id"])} for row in source]
        for rows in source, source.with_format("torch"), source.to_iterable_dataset(), tensors:
            sheaf.write(rows, self.dir / "written", overwrite=True)
            self.assertEqual(list(sheaf.Dataset(self.dir / "written")), source.to_list())


class InStatefulDataLoader(Case):
    def test_a_state_from_any_point_goes_on_rightly(self):
        epochs = [rows_of(Loader(self.molecules, batch_size=8, epoch=epoch)) for epoch in range(2)]

        def new(state=None):
            loader = Loader(self.molecules, batch_size=8)
            batches = StatefulDataLoader(loader, batch_size=None, num_workers=workers)
            if state:
                batches.load_state_dict(state)
            return loader, batches

        for workers in 0, 2:
            with self.subTest(workers=workers):
                _, batches = new()
                states = [batches.state_dict() for _ in batches]
                finished = batches.state_dict()

                _, batches = new(states[2])
                self.assertEqual((rows_of(batches), rows_of(batches)), (epochs[0][3:], epochs[0]))
                self.assertEqual(rows_of(new(states[-1])[1]), [])
                self.assertEqual(rows_of(new(finished)[1]), epochs[0])
                loader, batches = new(finished)
                loader.set_epoch(1)
                self.assertEqual(rows_of(batches), epochs[1])


class Programs(Case):
    def test_two_ranks_see_each_row_once(self):
        ranks = []
        for rank in "01":
            env = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
            env |= {"MASTER_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
            args = [Path(__file__).with_name("torch_ranks.py"), self.store(x=range(64)), self.dir]
            ranks.append(subprocess.Popen([sys.executable, *args], env=os.environ | env))
            self.addCleanup(ranks[-1].kill)
        self.assertEqual([rank.wait(600) for rank in ranks], [0, 0])
        zero, one = (json.loads((self.dir / f"{rank}.json").read_text()) for rank in "01")
        self.assertEqual(len(zero), 10)
        for how in zero:
            self.assertEqual((len(zero[how]), sorted(zero[how] + one[how])), (32, list(range(64))), how)

    def test_the_examples_learn(self):
        for example in "text.py", "saliency.py":
            path = TESTDATA.parent / "examples" / example
            *args, _ = path.read_text().splitlines()[2].split()[1:]  # the command in its docstring
            out = subprocess.check_output([sys.executable, *args, self.dir], cwd=TESTDATA.parent, text=True)
            losses = [float(line.split()[3]) for line in out.splitlines()]
            self.assertLess(losses[-1], 0.97 * losses[0], example)


if __name__ == "__main__":
    unittest.main()
