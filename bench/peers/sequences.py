"""The peers' side of the benchmarks of sequences. Each command prints one result as JSON.

sequences.py train TABLE MODEL             train a unigram model on the table's names
sequences.py tokenize TABLE MODEL          time sentencepiece on one thread
sequences.py blocks FILE OFFSETS BUFFER    time seek and read
sequences.py windows TEXT DRAWS            time a loader that holds MIDI tokens in a list
"""

import json
import sys
import time
import zlib
from array import array
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import sentencepiece

BLOCK = 5000
CONTEXT = 2048
NEWLINE, OPENING = 10, 11


def result(seconds: float, items: int, values: Iterable[bytes]) -> dict[str, Any]:
    crc = 0
    for value in values:
        crc = zlib.crc32(value, crc)
    return {"seconds": seconds / items, "digest": f"{crc:08x}"}


def names(table: str) -> list[str]:
    return [line.split("|")[1] for line in Path(table).read_text(encoding="utf-8").splitlines()[1:]]


def train(table: str, model: str) -> dict[str, Any]:
    with open(model, "wb") as out:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(names(table)[:5000]), model_writer=out, vocab_size=1000, minloglevel=2
        )
    return {}


def tokenize(table: str, model: str) -> dict[str, Any]:
    tokenizer, texts = sentencepiece.SentencePieceProcessor(model_file=model), names(table)
    start = time.perf_counter()
    rows = tokenizer.encode(texts, num_threads=1)
    return result(time.perf_counter() - start, len(rows), (array("i", ids).tobytes() for ids in rows))


def blocks(path: str, offsets_file: str, buffering: str) -> dict[str, Any]:
    offsets = json.loads(Path(offsets_file).read_text())
    with open(path, "rb", buffering=int(buffering)) as file:
        start = time.perf_counter()
        for offset in offsets:
            file.seek(offset)
            file.read(BLOCK)
        seconds = time.perf_counter() - start

        def read(offset: int) -> bytes:
            file.seek(offset)
            return bytes(file.read(BLOCK))

        return result(seconds, len(offsets), map(read, offsets))


def window(tokens: list[int], start: int, shift: int) -> tuple[list[int], list[int]]:
    """Shifts note by note, which is less work than digit by digit and right in every piece."""
    part = tokens[start : start + CONTEXT + 13]
    i = 0
    while shift and i <= CONTEXT:
        if part[i] == OPENING:
            i += 2
            continue
        for at in (i + 4, i + 8):
            tick = part[at] * 1000 + part[at + 1] * 100 + part[at + 2] * 10 + part[at + 3] + shift
            part[at : at + 4] = tick // 1000, tick // 100 % 10, tick // 10 % 10, tick % 10
        i += 13
    return part[:CONTEXT], part[1 : CONTEXT + 1]


def windows(text: str, draws_file: str) -> dict[str, Any]:
    tokens: list[int] = []
    starts = []
    for line in Path(text).read_bytes().split():
        if line == b"000000000000":
            starts.append(len(tokens))
            tokens.append(OPENING)
        else:
            tokens.extend([digit - 48 for digit in line])
        tokens.append(NEWLINE)
    tokens.extend(tokens[: 2 * CONTEXT])
    draws = json.loads(Path(draws_file).read_text())

    # As a loader must, it ends with tensors. These are the cheapest to make: no NumPy, no stacking.
    def load(piece: int, shift: int) -> tuple[array[int], array[int]]:
        x, y = window(tokens, starts[piece], shift)
        return array("i", x), array("i", y)

    start = time.perf_counter()
    for piece, shift in draws:
        load(piece, shift)
    seconds = time.perf_counter() - start
    return result(seconds, len(draws), (row.tobytes() for draw in draws for row in load(*draw)))


if __name__ == "__main__":
    commands: dict[str, Callable[..., dict[str, Any]]] = {
        "train": train,
        "tokenize": tokenize,
        "blocks": blocks,
        "windows": windows,
    }
    print(json.dumps(commands[sys.argv[1]](*sys.argv[2:])))
