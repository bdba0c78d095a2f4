"""The loader under its first name, whose arrays have the types that they are stored in.

New programs should use ``sheaf.Loader``. This module needs the package ``sheaf`` beside it.
"""

import sheaf
from sheaf import Batch, SheafError

__all__ = ["Batch", "Loader", "SheafError"]


class Loader(sheaf.Loader):
    """A ``sheaf.Loader`` whose token ids stay int32, and whose masked arrays keep their type."""

    _stored_types = True
