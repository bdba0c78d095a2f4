"""Trains tiny.json, a byte-level BPE like GPT-2's, and records the ids that its library gives."""

import json
from pathlib import Path

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

here = Path(__file__).parent
lines = (here.parent / "text/harbour.txt").read_text(encoding="utf-8").splitlines()
tokenizer = Tokenizer(models.BPE())
tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
alphabet = pre_tokenizers.ByteLevel.alphabet()
trainer = trainers.BpeTrainer(vocab_size=400, special_tokens=["<|endoftext|>"], initial_alphabet=alphabet)
tokenizer.train_from_iterator(lines, trainer)
tokenizer.save(str(here / "tiny.json"), pretty=False)
texts = [*lines[:4], "", " ", "it's  12 o'clock\n\n\tso", "é😀 東京", "a<|endoftext|> b"]
records = (json.dumps({"text": text, "ids": tokenizer.encode(text).ids}) + "\n" for text in texts)
(here / "tiny.json.ids.jsonl").write_text("".join(records))
