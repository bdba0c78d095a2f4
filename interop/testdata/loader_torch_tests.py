"""Tests of cmd/python/sheaf_loader.py in PyTorch's DataLoader. loader_torch_test.go runs them."""

import unittest

import torch
from loader_tests import Case, first, rows_of
from sheaf_loader import Loader
from torch.utils.data import DataLoader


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

    def test_a_failure_in_a_worker_reaches_the_loop(self):
        loader = Loader(self.molecules)
        loader._datasets = [str(self.dir / "gone")]
        with self.assertRaisesRegex(RuntimeError, "gone"):
            list(DataLoader(loader, batch_size=None, num_workers=1))


if __name__ == "__main__":
    unittest.main()
