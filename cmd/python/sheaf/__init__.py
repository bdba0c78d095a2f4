"""Sheaf from Python: convert training data once, and read it quickly in any order.

The work is done by the ``sheaf`` command, which comes with this package and runs as a child process.
"""

from typing import TYPE_CHECKING, Any

from sheaf._arrays import Batch
from sheaf._command import SheafError
from sheaf._convert import convert, write
from sheaf._dataset import Dataset

if TYPE_CHECKING:
    from sheaf._loader import Loader

__all__ = ["Batch", "Dataset", "Loader", "SheafError", "convert", "write"]


def __getattr__(name: str) -> Any:
    """Import Loader on first use, since it imports PyTorch, which takes seconds."""
    if name != "Loader":
        raise AttributeError(f"module 'sheaf' has no attribute {name!r}")
    from sheaf._loader import Loader

    return Loader
