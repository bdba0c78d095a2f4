"""The peers' side of the benchmarks of language-model data. Each command prints one result as JSON.

tokens.py tokenizers|tiktoken TEXTS TOKENIZER    time the encoding of texts that are in memory, on all cores
tokens.py windows DATASET FILE CONTEXT           time batches of random windows from a memmap of the tokens
"""

import gzip
import json
import os
import sys
import time
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import tiktoken
import tokenizers

GPT2_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"


def as_tiktoken(file: bytes) -> Any:
    """GPT-2 spells the printable bytes as themselves, and the others as the characters from 256 on."""
    printable = [b for b in range(256) if chr(b).isprintable() and b != 32]
    others = [b for b in range(256) if b not in printable]
    byte = {chr(b): b for b in printable} | {chr(256 + i): b for i, b in enumerate(others)}
    vocab = json.loads(file)["model"]["vocab"]
    ranks = {bytes(map(byte.__getitem__, token)): n for token, n in vocab.items()}
    return tiktoken.Encoding("gpt2", pat_str=GPT2_PATTERN, mergeable_ranks=ranks, special_tokens={})


def encode(library: str, path: str, model: str) -> dict[str, Any]:
    texts = [json.loads(line)["text"] for line in Path(path).read_bytes().splitlines()]
    file = gzip.decompress(Path(model).read_bytes())
    tokenizer: Any = as_tiktoken(file) if library == "tiktoken" else tokenizers.Tokenizer.from_buffer(file)
    start = time.perf_counter()
    if library == "tiktoken":
        rows = tokenizer.encode_ordinary_batch(texts, num_threads=os.cpu_count())
    else:
        rows = tokenizer.encode_batch_fast(texts)
    seconds, crc = time.perf_counter() - start, 0
    for row in rows:
        crc = zlib.crc32(np.array(getattr(row, "ids", row), np.int32).tobytes(), crc)
    return {"seconds": seconds, "digest": str(crc), "version": sys.modules[library].__version__}


def windows(dataset: str, path: str, context: int) -> dict[str, Any]:
    """Each batch is one int32 array, where Sheaf's has three."""
    pq.read_table(dataset)["input_ids"].combine_chunks().flatten().to_numpy().tofile(path)
    tokens, random = np.asarray(np.memmap(path, np.int32, "r")), np.random.default_rng(1)
    for batches in 200, 1000:
        start = time.perf_counter()
        for _ in range(batches):
            np.stack(
                [tokens[i : i + context] for i in random.integers(len(tokens) - context, size=32).tolist()]
            )
    return {"seconds": (time.perf_counter() - start) / (32 * batches)}


if __name__ == "__main__":
    command, first, second = sys.argv[1:4]
    print(
        json.dumps(
            windows(first, second, int(sys.argv[4])) if command == "windows" else encode(*sys.argv[1:])
        )
    )
