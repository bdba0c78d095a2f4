"""Running the sheaf command as a child process."""

from __future__ import annotations

import functools
import importlib.metadata
import os
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any

import numpy as np

Path = str | os.PathLike[str]


class SheafError(RuntimeError):
    """The sheaf command refused its arguments, failed or was killed."""


@functools.cache
def _bundled() -> str | None:
    """Return the command that was installed with this copy of the package, if there is one."""
    for installed in importlib.metadata.distributions(
        name="sheaf", path=[os.path.dirname(os.path.dirname(__file__))]
    ):
        for file in installed.files or ():
            path = os.path.normpath(str(file.locate()))
            if file.name in ("sheaf", "sheaf.exe") and os.path.isfile(path):
                return path
    return None


def program(sheaf: Path) -> str:
    """Return the command to run. The bare name means the bundled one, or else that on PATH."""
    return (sheaf == "sheaf" and _bundled()) or os.fspath(sheaf)


def paths(given: Iterable[Path | Iterable[Path]]) -> list[str]:
    """Return paths that were given one by one, or in lists, as one list."""
    groups = ([item] if isinstance(item, str | os.PathLike) else item for item in given)
    return [os.fspath(path) for group in groups for path in group]


def with_flags(command: Sequence[str], options: Mapping[str, Any]) -> list[str]:
    """Return a command followed by the flags that keywords stand for.

    None and False leave a flag out, unless the command does not know it: that is for it to refuse.
    """
    unset = {_flag(name) for name, value in options.items() if value is None or value is False}
    if unset:
        unset -= _known_flags(*command)
    return [*command, *sorted(unset), *flags(options)]


def flags(options: Mapping[str, Any]) -> list[str]:
    """Return the flags for the keywords that are set."""
    result = []
    for name, value in options.items():
        if value is None or value is False:
            continue
        if value is True:
            result.append(_flag(name))
        elif isinstance(value, Mapping):
            result += [f"{_flag(name)}={key}={item}" for key, item in value.items()]
        elif isinstance(value, list | tuple | range | np.ndarray):
            result.append(f"{_flag(name)}={','.join(map(_list_item, value))}")
        else:
            result.append(f"{_flag(name)}={value}")
    return result


def _flag(keyword: str) -> str:
    return "--" + keyword.rstrip("_").replace("_", "-")


def _list_item(value: object) -> str:
    """Quote an item as in CSV, if it needs that."""
    text = str(value)
    return '"' + text.replace('"', '""') + '"' if set(text) & set(',"\n') else text


@functools.cache
def _known_flags(sheaf: str, *words: str) -> frozenset[str]:
    with start([sheaf, "__complete", *words, "--"], stdout=subprocess.PIPE) as process:
        return frozenset(line.split("\t")[0] for line in process.communicate()[0].decode().splitlines())


def start(args: Sequence[str], progress: bool = False, **streams: Any) -> subprocess.Popen[bytes]:
    """Start the command, with unbuffered pipes.

    It gets a session of its own, so that Ctrl-C, or a scheduler's SIGTERM to the process group, leaves it
    running while the program finishes its step. It ends by itself if this process does.
    """
    env = {**os.environ, "SHEAF_END_WITH_PARENT": "1", "SHEAF_PROGRESS": "1" if progress else ""}
    try:
        return subprocess.Popen(args, bufsize=0, env=env, start_new_session=True, **streams)
    except OSError as error:
        raise SheafError(f"cannot run {args[0]!r}: {error}; put it on PATH or pass sheaf=PATH") from error


def read_text(file: IO[bytes]) -> str:
    """Return all that a child has written to a temporary file."""
    file.seek(0)
    return file.read().decode(errors="replace")


def failure(what: str, status: int, messages: str) -> SheafError:
    """Return the error for a child that ended too soon, with its words but not its progress bar."""
    how = f"was killed by signal {-status}" if status < 0 else f"stopped early, with exit status {status}"
    words = re.sub(r"(?m)^.*\r", "", messages)
    return SheafError(f"{what} {how}\n{words}".strip())
