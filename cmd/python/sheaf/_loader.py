"""Training batches from Sheaf datasets, as dicts of NumPy arrays."""

from __future__ import annotations

import contextlib
import dataclasses
import importlib
import io
import json
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa

from sheaf import _command, _ranks, _transform
from sheaf._arrays import Arrays, Batch
from sheaf._command import Path
from sheaf._position import Pass, Start, is_spawning

if TYPE_CHECKING:
    _Base = object
else:
    try:
        _Base = importlib.import_module("torch.utils.data").IterableDataset
    except ImportError:
        _Base = object

_T = TypeVar("_T")


class Loader(_Base):
    """One rank's batches of one or more datasets. Each pass runs ``sheaf sample``.

    Keyword arguments are that command's flags, with ``_`` for ``-`` and ``as_`` for ``--as``::

        Loader("molecules", batch_size=256, seed=7, columns=["name", "Log P"])

    ``rank`` and ``world`` default to those that ``torch.distributed`` has when a pass starts. ``transform``
    is called with each batch, and what it returns is yielded. The random numbers that it draws from Python,
    NumPy or PyTorch depend only on the seed, the epoch and the batch. ``sheaf`` is the command to run.

    A Loader is a PyTorch ``IterableDataset`` that is batched already, so give ``DataLoader`` a
    ``batch_size`` of None.
    """

    _stored_types = False
    _pass: Pass  # the one that state_dict describes

    def __init__(
        self,
        *datasets: Path | Iterable[Path],
        sheaf: Path = "sheaf",
        transform: Callable[[Batch], Any] | None = None,
        **options: Any,
    ):
        start = {name: options.pop(name, None) for name in ("epoch", "start", "resume")}
        self._given_ranks = {name: options.pop(name) for name in ("rank", "world") if name in options}
        self._arrays = Arrays(options.get("as_") or options.get("as", ""), self._stored_types)
        if options.get("columns") is not None:
            options["columns"] = self._arrays.needed(options["columns"])
        self._command = _command.with_flags([_command.program(sheaf), "sample"], options)
        self._datasets = _command.paths(datasets)
        self._transform, self._seed = transform, options.get("seed") or 0
        self._endless = bool(options.get("endless"))
        self._inherited_ranks = _ranks.Ranks()

        self._start = Start()
        self._worker_start: dict[str, Any] | None = None  # from StatefulDataLoader
        self._epoch_chosen = False  # by set_epoch, for a pass that has not begun
        self._describe(_command.flags(start))
        self._move_to(self._described["checkpoint"])

    def __len__(self) -> int:
        """Return the number of batches in the next pass."""
        if self._endless:
            raise TypeError("an endless Loader has no length")
        start = self._next_start()
        if (self._described["checkpoint"], self._described_for) != (start, self._rank_options()):
            self._describe([], start)
        return int(self._described["steps"])

    def __bool__(self) -> bool:
        """Report whether the next pass has any batches."""
        return self._endless or len(self) > 0

    def __iter__(self) -> Iterator[Any]:
        """Yield the epoch's batches, from where ``load_state_dict`` or ``start`` says if at all."""
        worker, by_accelerate = _ranks.worker(), _ranks.current(self._inherited_ranks).by_accelerate
        if by_accelerate and (self._given_ranks.get("world") or 1) > 1:
            warnings.warn("Accelerate splits the batches once more; leave out rank and world", stacklevel=2)
        self._start.read_elsewhere = worker is not None or by_accelerate
        self._epoch_chosen = False
        part, parts = worker or (0, 1)
        this = self._new_pass(self._next_start(), taken=part)
        if self._worker_start is not None:
            this, self._worker_start = self._new_pass(self._worker_start), None
        # A pass of no batches is over at once. StatefulDataLoader drops one without running it.
        self._start.mark(part, parts, finished=not worker and this.start["batch"] > 0 and not self)
        if worker or not self._pass.running:
            self._pass = this
        flags = [*_command.flags(self._rank_options()), "--emit=arrow", f"--part={this.taken}/{parts}"]
        return self._batches(this, flags, part, parts)

    def _batches(self, this: Pass, flags: Sequence[str], part: int, parts: int) -> Iterator[Any]:
        this.running = True
        try:
            with self._run(flags, this.start) as output:
                for count, record in enumerate(pa.ipc.open_stream(output)):
                    batch: Any = self._arrays.of(record)
                    if self._transform is not None:
                        batch = _transform.apply(self._transform, batch, int(self._seed), this.start["epoch"])
                    this.taken += parts
                    # One batch taken beside a running pass is a peek, and leaves the checkpoint to that.
                    if not self._pass.running or (count > 0 and not self._pass.tracked):
                        self._pass = this
                    yield batch
                if output.ran_dry:  # A whole stream ends with a marker, past which nothing is read.
                    raise EOFError("the stream stops short of its end")
        finally:
            this.running = False
        if this.start == self._next_start():
            self._start.mark(part, parts, finished=True)

    def set_epoch(self, epoch: int) -> None:
        """Choose the epoch of the next pass. Naming the current one keeps a loaded state."""
        if epoch < 0:
            raise ValueError(f"the epoch cannot be {epoch}")
        by_accelerate = _ranks.called_by_accelerate()
        # Accelerate counts its own passes from 0, whatever epoch was loaded or chosen.
        if not self._endless and (epoch > self.epoch or (epoch < self.epoch and not by_accelerate)):
            self._move_to({"epoch": epoch})
        self._epoch_chosen = True
        if by_accelerate:
            self._start.read_elsewhere = True

    @property
    def epoch(self) -> int:
        """The epoch of the current or next pass."""
        return self._start.get()["epoch"]

    def state_dict(self) -> dict[str, Any]:
        """Return the checkpoint after the last batch that was yielded.

        It is the same on every rank, and as JSON it is what ``sheaf sample --resume`` takes.
        """
        knows = self._pass.tracked or _ranks.worker() or _ranks.called_by_accelerate()
        if self._start.read_elsewhere and not knows:
            raise RuntimeError(
                "DataLoader workers or Accelerate do the reading, so this process does not know how far "
                "it has come; loop over loader.track(data_loader)"
            )
        return self._pass.checkpoint(self._described["round"])

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make the next pass start at a checkpoint, which may come from another number of ranks."""
        self._describe([], state)
        checkpoint = self._described["checkpoint"]
        if _ranks.worker() is not None:  # StatefulDataLoader keeps a state for each worker.
            if checkpoint.get("mixture") != state.get("mixture"):
                raise ValueError(
                    "each worker would change the mixture at another batch; to change weights or datasets, "
                    "save loader.state_dict() from a loop over loader.track(data_loader), and load that"
                )
            self._worker_start, self._pass = checkpoint, self._new_pass(checkpoint)
        # StatefulDataLoader loads its state only when the loop starts, which is after set_epoch.
        elif not (self._epoch_chosen and checkpoint["epoch"] < self.epoch and self._described["steps"] == 0):
            self._move_to(checkpoint)

    def track(self, batches: Iterable[_T]) -> Iterator[_T]:
        """Yield from a DataLoader over this Loader, and count its batches for ``state_dict``."""
        self._pass = this = self._new_pass(self._next_start(), running=True, tracked=True)
        try:
            for this.taken, batch in enumerate(batches, 1):
                if self.epoch != this.start["epoch"]:  # Accelerate sets it as the loop starts.
                    this.start = {**self._described["checkpoint"], "epoch": self.epoch, "batch": 0}
                self._pass = this
                yield batch
        finally:
            this.running = False

    def __getstate__(self) -> dict[str, Any]:
        """Tell a spawned worker the ranks, which it cannot ask ``torch.distributed`` for."""
        ranks = _ranks.current(self._inherited_ranks) if is_spawning() else self._inherited_ranks
        idle = dataclasses.replace(self._pass, running=False)
        return {**self.__dict__, "_inherited_ranks": ranks, "_pass": idle}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore what ``__getstate__`` returned."""
        self.__dict__.update(state)

    def _move_to(self, position: Mapping[str, Any]) -> None:
        self._start.set({**position, "mixture": self._described["checkpoint"].get("mixture")})
        self._pass = self._new_pass(self._next_start())

    def _new_pass(self, start: dict[str, Any], **fields: Any) -> Pass:
        return Pass(start, int(self._rank_options()["world"] or 1), **fields)

    def _next_start(self) -> dict[str, Any]:
        """Return the checkpoint at which the next pass starts."""
        identity = {name: value for name, value in self._described["checkpoint"].items() if name != "world"}
        if not self._start.belongs_to(identity):
            raise RuntimeError(
                "persistent workers cannot take up another mixture; load the state before they start"
            )
        return {**identity, **self._start.get()}

    def _rank_options(self) -> dict[str, Any]:
        ranks = _ranks.current(self._inherited_ranks)
        return {"rank": ranks.rank, "world": ranks.world, **self._given_ranks}

    def _describe(self, flags: Sequence[str], state: Mapping[str, Any] | None = None) -> None:
        """Ask the command for a pass's number of steps and its first checkpoint."""
        ranks = self._rank_options()
        with self._run(["--describe", *_command.flags(ranks), *flags], state) as output:
            described: dict[str, Any] = json.load(output)
        self._described, self._described_for = described, ranks

    @contextlib.contextmanager
    def _run(self, flags: Sequence[str], state: Mapping[str, Any] | None) -> Iterator[_Output]:
        """Run the command for as long as the block does, and raise if it fails."""
        with tempfile.TemporaryFile() as checkpoint, tempfile.TemporaryFile() as messages:
            if state is not None:
                checkpoint.write(json.dumps(dict(state)).encode())
                checkpoint.seek(0)
                flags = [*flags, "--resume=-"]
            args = [*self._command, *flags, "--", *self._datasets]
            cause = None
            with _command.start(args, stdin=checkpoint, stdout=subprocess.PIPE, stderr=messages) as process:
                assert isinstance(process.stdout, io.RawIOBase)
                output = _Output(process.stdout)
                try:
                    yield output
                    process.wait()
                except Exception as error:
                    if not output.ran_dry:
                        raise
                    cause = error
                    process.wait()
                finally:
                    process.kill()
            if cause or process.returncode != 0:
                words = _command.read_text(messages)
                raise _command.failure("sheaf sample", process.returncode, words) from cause
            if state is None:  # Later runs would only repeat these notices.
                sys.stderr.write(_command.read_text(messages))


class _Output(io.BufferedReader):
    """The command's standard output, which remembers whether a read met its end."""

    ran_dry = False

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        self.ran_dry |= len(data) != size
        return data
