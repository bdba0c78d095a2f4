"""The command ``python -m sheaf.saliency``."""

from __future__ import annotations

import argparse
import sys
from typing import Any

from sheaf import SheafError
from sheaf.saliency import convert


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m sheaf.saliency",
        description="Convert pysaliency's HDF5 files into a dataset of images.",
        epilog="Other flags, such as --folds 5 or --overwrite, go to 'sheaf convert images'.",
        allow_abbrev=False,
    )
    parser.add_argument("stimuli", help="the stimuli's HDF5 file")
    parser.add_argument("folder", nargs="?", help=argparse.SUPPRESS)
    parser.add_argument("-o", "--output", metavar="DIR", help="where to write the dataset")
    parser.add_argument("--fixations", metavar="FILE", help="fixations or scanpaths, as an HDF5 file")
    parser.add_argument("--centerbias", metavar="SOURCE", help="a model's HDF5 file, or fit, uniform ...")
    parser.add_argument(
        "--outside",
        choices=["error", "history"],
        default="error",
        help="what becomes of a fixation outside its image",
    )
    words, own = sys.argv[1:], []
    options: dict[str, Any] = {}
    while words:
        word = words.pop(0)
        name, equals, value = word.removeprefix("--").partition("=")
        if not word.startswith("--") or name in ("help", "output", "fixations", "centerbias", "outside"):
            own.append(word)
        else:
            takes_next = not equals and words and not words[0].startswith("-")
            options[name.replace("-", "_")] = words.pop(0) if takes_next else value or True
    args = parser.parse_args(own)
    if (args.output is None) == (args.folder is None):
        parser.error("name the dataset's folder once, with -o DIR")
    try:
        sources = {"fixations": args.fixations, "centerbias": args.centerbias, "outside": args.outside}
        convert(args.stimuli, args.output or args.folder, **sources, **options)
    except (SheafError, OSError, ValueError, TypeError) as error:
        sys.exit(f"sheaf.saliency: {error}")


if __name__ == "__main__":
    main()
