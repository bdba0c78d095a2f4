"""Where a Loader's next pass starts, and how far its passes have come."""

from __future__ import annotations

import multiprocessing
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

_NAMES = ("epoch", "batch", "world")
_ELSEWHERE = len(_NAMES)
_MIXTURE = _ELSEWHERE + 1  # a digest of that of an endless plan
_FINISHED = _MIXTURE + 1  # the first of a flag for each DataLoader worker
_MAX_WORKERS = 1024


class Start:
    """The parts of a checkpoint that say where the next pass starts.

    They lie in shared memory, so that persistent DataLoader workers see ``set_epoch``.
    """

    def __init__(self) -> None:
        self._shared = multiprocessing.RawArray("q", _FINISHED + _MAX_WORKERS)

    def get(self) -> dict[str, int]:
        """Return the epoch, the batch and, in the middle of a round, the world."""
        position = dict(zip(_NAMES, self._shared[: len(_NAMES)], strict=True))
        if not position["world"]:
            del position["world"]
        return position

    def set(self, position: Mapping[str, Any]) -> None:
        """Make the next pass start at a checkpoint."""
        numbers = [position.get(name, 0) for name in _NAMES]
        self._shared[:] = [*numbers, False, _mixture_digest(position), *[False] * _MAX_WORKERS]

    def belongs_to(self, checkpoint: Mapping[str, Any]) -> bool:
        """Report whether the position was set under the mixture of a checkpoint."""
        return bool(self._shared[_MIXTURE] == _mixture_digest(checkpoint))

    @property
    def read_elsewhere(self) -> bool:
        """Whether the last pass was read by workers or by Accelerate, which run ahead of the program."""
        return bool(self._shared[_ELSEWHERE])

    @read_elsewhere.setter
    def read_elsewhere(self, value: bool) -> None:
        self._shared[_ELSEWHERE] = value

    def mark(self, part: int, parts: int, finished: bool) -> None:
        """Record that a part of a pass has begun or finished. When all have, later passes are whole."""
        self._shared[_FINISHED + part] = finished
        if all(self._shared[_FINISHED : _FINISHED + parts]):
            self._shared[1 : len(_NAMES)] = [0, 0]

    def __getstate__(self) -> Any:
        """Give a copy memory of its own, unless it is for a worker that is being started."""
        return self._shared if is_spawning() else list(self._shared)

    def __setstate__(self, state: Any) -> None:
        """Restore what ``__getstate__`` returned."""
        self._shared = multiprocessing.RawArray("q", state) if isinstance(state, list) else state


def _mixture_digest(checkpoint: Mapping[str, Any]) -> int:
    return zlib.crc32((checkpoint.get("mixture") or "").encode())


def is_spawning() -> bool:
    """Report whether the object being pickled is for a process that multiprocessing is starting."""
    return multiprocessing.context.get_spawning_popen() is not None


@dataclass
class Pass:
    """One loop over a Loader."""

    start: dict[str, Any]  # a checkpoint
    world: int
    taken: int = 0  # steps since the start
    running: bool = False
    tracked: bool = False  # it counts the batches that reach the program

    def checkpoint(self, round_length: int) -> dict[str, Any]:
        """Return the checkpoint after the steps taken."""
        state = {name: value for name, value in self.start.items() if name != "world"}
        first_round, first_step = divmod(state["batch"], round_length)
        rounds, step = divmod(first_step + self.taken, round_length)
        state["batch"] = (first_round + rounds * self.world) * round_length + step
        return {**state, "world": self.world} if step else state
