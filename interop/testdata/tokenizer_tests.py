"""Sheaf's ids against those of the libraries tokenizers and sentencepiece, on seeded random Unicode."""

import gzip
import io
import json
import os
import random
import unittest
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import sentencepiece
from loader_tests import Case
from tokenizers import AddedToken, Regex, Tokenizer, models, processors, trainers
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

PROSE = Path(os.environ["TESTDATA"], "text/harbour.txt").read_text(encoding="utf-8")
ODD = [
    *" \t\n\r\x00\x1c\x85\xa0\xad\u200b\u200d\u3000\ufeff\ufffd",
    *"▁ßİıſΣςǅﬁ①²½e\u0301\u0327한\u1112\u1161東。😀$^'-_",
    *(
        "  ",
        "\r\n",
        "'s",
        "'LL",
        "12345",
        "👩‍👧",
        "<s>",
        "</s>",
        "<mask>",
        "[CLS]",
        "<|endoftext|>",
        "<|end|>",
        "sea",
    ),
]
LLAMA = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def random_texts(count, seed):
    r, words = random.Random(seed), PROSE.split()

    def part():
        kind = r.random()
        if kind < 0.3:
            return r.choice(("", " ")) + r.choice(words)
        code = r.randrange(r.choice((0x80, 0x250, 0x3100, 0x10000, 0x20000, 0x110000)))
        return r.choice(ODD) if kind < 0.65 or 0xD800 <= code < 0xE000 else chr(code)

    return ["".join(part() for _ in range(r.randrange(14))) for _ in range(count)]


TEXTS = random_texts(int(os.environ.get("SHEAF_RANDOM_TEXTS", "4000")), 1)
CORPUS = PROSE.splitlines() + random_texts(400, 2)
SPECIAL = ["<unk>", "<s>", "</s>"]


def sentencepiece_model(**options):
    out = io.BytesIO()
    lines = (line for line in CORPUS if "\x00" not in line)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=lines,
        model_writer=out,
        vocab_size=1800,
        character_coverage=0.98,
        hard_vocab_limit=False,
        minloglevel=2,
        **options,
    )
    return out.getvalue()


def character_map():
    """Returns the normalisation table of a SentencePiece model, which follows its name and its size."""
    model = sentencepiece_model()
    at, size = model.index(b"nmt_nfkc\x12") + 9, 0
    for shift in range(0, 35, 7):
        size, at = size | (model[at] & 127) << shift, at + 1
        if model[at - 1] < 128:
            return model[at : at + size]
    raise AssertionError


def kinds():
    """Yields a model, a normalizer and a pre-tokenizer for each family, and for each other part."""
    bytewise = pre.ByteLevel(add_prefix_space=False, use_regex=False)
    yield models.BPE(), None, pre.ByteLevel(add_prefix_space=False)
    yield models.BPE(), None, pre.ByteLevel(add_prefix_space=True)
    for pattern in LLAMA, LLAMA.replace("{1,3}", ""), r"[\p{Lu}\p{M}]*\p{Ll}+|\p{N}{1,2}|\s+(?!\S)":
        split = pre.Split(Regex(pattern), "isolated")
        yield models.BPE(ignore_merges=True), norm.NFC(), pre.Sequence([split, bytewise])
    fallback = {"byte_fallback": True, "fuse_unk": True, "unk_token": "<unk>"}
    yield models.BPE(**fallback), norm.Sequence([norm.Prepend("▁"), norm.Replace(" ", "▁")]), None
    yield models.BPE(**fallback), None, pre.Metaspace(prepend_scheme="first", split=False)
    yield models.WordPiece(unk_token="<unk>"), norm.BertNormalizer(), pre.BertPreTokenizer()
    yield models.WordPiece(unk_token="<unk>"), norm.BertNormalizer(lowercase=False), pre.Whitespace()
    t5 = pre.Sequence([pre.WhitespaceSplit(), pre.Metaspace()])
    yield models.Unigram(), norm.Precompiled(character_map()), t5
    tidy = [norm.NFKC(), norm.Replace(Regex(" {2,}"), " "), norm.Strip()]
    yield models.Unigram(), norm.Sequence(tidy), pre.Metaspace()
    plain = norm.Sequence([norm.NFD(), norm.Lowercase(), norm.StripAccents()])
    yield models.BPE(unk_token="<unk>"), plain, pre.Sequence([pre.Digits(True), pre.Punctuation()])
    for behavior in "removed", "merged_with_previous", "merged_with_next", "contiguous":
        yield models.BPE(unk_token="<unk>"), norm.NFKD(), pre.Split(" ", behavior)


def trained(model, normalizer, splitter):
    tokenizer = Tokenizer(model)
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, splitter
    options = {"vocab_size": 1500, "special_tokens": SPECIAL, "show_progress": False}
    if isinstance(model, models.Unigram):
        trainer = trainers.UnigramTrainer(unk_token="<unk>", **options)
    else:
        kind = trainers.BpeTrainer if isinstance(model, models.BPE) else trainers.WordPieceTrainer
        trainer = kind(limit_alphabet=250, **options)
    tokenizer.train_from_iterator(CORPUS, trainer)
    file = json.loads(tokenizer.to_str())
    if file["model"].get("byte_fallback"):
        vocab = file["model"]["vocab"]
        vocab |= {f"<0x{byte:02X}>": len(vocab) + byte for byte in range(256)}
    tokenizer = Tokenizer.from_str(json.dumps(file))
    tokenizer.add_special_tokens([AddedToken("<mask>", lstrip=True), AddedToken("<|end|>", rstrip=True)])
    tokenizer.add_tokens([AddedToken("sea", single_word=True), AddedToken("12345")])
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", None, [("<s>", 1), ("</s>", 2)])
    return tokenizer


class Tokenizers(Case):
    def check(self, file, want):
        pq.write_table(pa.table({"text": TEXTS}), self.dir / "texts.parquet")
        (self.dir / "tokenizer").write_bytes(file)
        flags = "--tokenize=text", "--tokenizer", self.dir / "tokenizer"
        got = pq.read_table(self.convert("parquet", self.dir / "texts.parquet", *flags))["input_ids"]
        wrong = [case for case in zip(TEXTS, got.to_pylist(), want, strict=True) if case[1] != case[2]]
        self.assertFalse(ascii(sorted(wrong, key=lambda case: len(case[0]))[:2]) if wrong else "", len(wrong))

    def check_json(self, file):
        self.check(file, [e.ids for e in Tokenizer.from_buffer(file).encode_batch(TEXTS)])

    def test_each_kind(self):
        for i, kind in enumerate(kinds()):
            with self.subTest(i):
                self.check_json(trained(*kind).to_str().encode())

    def test_sentencepiece_bpe(self):
        llama = {
            "byte_fallback": True,
            "normalization_rule_name": "identity",
            "remove_extra_whitespaces": False,
        }
        for options in {}, llama, {"user_defined_symbols": ["<mask>", "sea"], "add_dummy_prefix": False}:
            with self.subTest(options):
                model = sentencepiece_model(model_type="bpe", **options)
                self.check(model, sentencepiece.SentencePieceProcessor(model_proto=model).encode(TEXTS))

    @unittest.skipUnless(os.environ.get("SHEAF_REAL_DATA"), "needs SHEAF_REAL_DATA")
    def test_published(self):
        for path in sorted(Path(os.environ["SHEAF_REAL_DATA"], "tokenizers").glob("*.json.gz")):
            with self.subTest(path.name):
                self.check_json(gzip.decompress(path.read_bytes()))


if __name__ == "__main__":
    unittest.main()
