"""Print unicode.txt: how the library tokenizers classes each character.

Its parts follow several versions of Unicode, none of them Go's, so they are asked one by one.
Run it with Python 3.12, whose own tables are those of Unicode 15.0.
"""

import unicodedata
from collections.abc import Callable, Iterable

from tokenizers import Regex, normalizers, pre_tokenizers

CHARACTERS = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]


def show(name: str, members: Iterable[str]) -> None:
    """Print a name and ranges of code points."""
    ranges: list[list[int]] = []
    for code in sorted(map(ord, members)):
        if ranges and ranges[-1][1] == code - 1:
            ranges[-1][1] = code
        else:
            ranges.append([code, code])
    print(name, *(f"{low:x}" if low == high else f"{low:x}-{high:x}" for low, high in ranges))


def dropped(normalizer: normalizers.Normalizer) -> list[str]:
    """Return the characters that a normalizer removes."""
    return [c for c in CHARACTERS if not normalizer.normalize_str(c)]


def matching(pattern: str) -> set[str]:
    """Return the characters that the library's regular expressions match with a pattern."""
    return set(normalizers.Replace(Regex(f"[^{pattern}]+"), "").normalize_str("".join(CHARACTERS)))


def cutting(splitter: pre_tokenizers.PreTokenizer, parts: int) -> list[str]:
    """Return the characters that make so many parts of a text, between two letters."""
    return [c for c in CHARACTERS if len(splitter.pre_tokenize_str(f"a{c}a")) == parts]


def bert(**steps: bool) -> normalizers.Normalizer:
    """Return BERT's normalizer with only some of its steps."""
    off = dict.fromkeys(["clean_text", "handle_chinese_chars", "strip_accents", "lowercase"], False)
    return normalizers.BertNormalizer(**off | steps)


def normalizing(decompose: Callable[[str], str]) -> set[str]:
    """Return the characters that take any part in Unicode's normal forms."""
    found, last_mark = set(), "\u0345"
    for c in CHARACTERS:
        if decompose(c) != c or decompose(last_mark + c) != last_mark + c:
            found |= {c, *decompose(c)}
    return found


def main() -> None:
    """Print the classes, the stand-ins for characters that Go lacks, and the odd lower cases."""
    show("letter", matching(r"\p{L}"))
    show("number", matching(r"\p{N}"))
    show("space", matching(r"\s"))
    show("word", cutting(pre_tokenizers.Whitespace(), 1))
    show("numeric", cutting(pre_tokenizers.Digits(), 3))
    show("punctuation", cutting(pre_tokenizers.Punctuation(), 3))
    show("control", dropped(bert(clean_text=True)))
    show("accent", dropped(bert(strip_accents=True)))
    show("mark", dropped(normalizers.StripAccents()))
    pad = bert(handle_chinese_chars=True).normalize_str
    show("chinese", (c for c in CHARACTERS if pad(c) != c))
    show("normalizing", normalizing(normalizers.NFKD().normalize_str))

    kinds = {c: (unicodedata.category(c), len(c.encode())) for c in CHARACTERS}
    for category in sorted({category for category, _ in kinds.values()} - {"Cn", "Co"}):
        new = [c for c in matching(rf"\p{{{category}}}") if kinds[c][0] != category]
        for size in sorted({kinds[c][1] for c in new}):
            stand_in = next(c for c in CHARACTERS if kinds[c] == (category, size))
            show(f"like={ord(stand_in):x}", (c for c in new if kinds[c][1] == size))
    lower = normalizers.Lowercase().normalize_str
    for c in CHARACTERS:
        if len(lower(c)) == 1 and lower(c) != c.lower():
            show(f"lower={ord(lower(c)):x}", c)


if __name__ == "__main__":
    main()
