"""Finding out how the training framework shares the work among processes."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from types import FrameType

# Accelerate's classes that deal the batches of an IterableDataset out to the ranks.
_ACCELERATE_SPLITTERS = ("DataLoaderDispatcher", "IterableDatasetShard")


@dataclass(frozen=True)
class Ranks:
    """This process's place among the ranks."""

    rank: int = 0
    world: int = 1
    by_accelerate: bool = False  # Accelerate is asking for all batches, to split them itself


def current(inherited: Ranks) -> Ranks:
    """Return the ranks as they are now. A spawned worker knows only those that it inherited."""
    if inherited.by_accelerate or called_by_accelerate():
        return Ranks(by_accelerate=True)
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return Ranks(distributed.get_rank(), distributed.get_world_size())
    return inherited


def called_by_accelerate() -> bool:
    """Report whether a data loader that Accelerate has prepared is among the callers.

    Accelerate tells a dataset nothing when it wraps it, and a program may use Accelerate without preparing
    its loader, so only the call stack shows who splits the data. A forked worker has its parent's stack.
    """
    frame: FrameType | None = sys._getframe() if "accelerate" in sys.modules else None
    while frame:
        if (
            frame.f_globals.get("__name__") == "accelerate.data_loader"
            and type(frame.f_locals.get("self")).__name__ in _ACCELERATE_SPLITTERS
        ):
            return True
        frame = frame.f_back
    return False


def worker() -> tuple[int, int] | None:
    """Return which of how many DataLoader workers this process is, if it is one."""
    data = sys.modules.get("torch.utils.data")
    info = data and data.get_worker_info()
    return (info.id, info.num_workers) if info else None
