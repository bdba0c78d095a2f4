"""Calling a transform with random numbers that depend only on its batch."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from sheaf._arrays import Batch


def apply(transform: Callable[[Batch], Any], batch: Batch, seed: int, epoch: int) -> Any:
    """Return transform(batch), with the global generators seeded for that call alone.

    Augmentation libraries draw from those of Python, NumPy and PyTorch. The program's own random numbers
    go on afterwards as if there had been no call.
    """
    position = [seed % 2**64, epoch, int(batch["_batch"][0])]
    # SeedSequence splits a large number into words, which could make two positions alike.
    words = np.random.SeedSequence(np.array(position, np.uint64).view(np.uint32)).generate_state(3, np.uint64)
    torch = getattr(sys.modules.get("torch"), "default_generator", None)
    saved = random.getstate(), np.random.get_state(), torch and torch.get_state()
    try:
        random.seed(int(words[0]))
        np.random.seed(words[1:2].view(np.uint32))
        if torch:
            torch.manual_seed(int(words[2]))
        return transform(batch)
    finally:
        random.setstate(saved[0])
        np.random.set_state(saved[1])
        if torch:
            torch.set_state(saved[2])
