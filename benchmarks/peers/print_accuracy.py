"""The character error and the speed of the built-in model beside Tesseract's, on one thread."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from print_sets import all_sets
from rapidfuzz.distance import Levenshtein

LANGUAGES = {"rendered German": "deu", "rendered Spanish": "spa"}
LABELLED_IN_CAPITALS = {"real receipts"}
# A single line with and without its own layout analysis, which fails on some tight crops.
SEGMENTATION_MODES = [7, 13]
PLAIN_MARKS = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")


def timed(*command: object) -> tuple[str, float]:
    environment = {**os.environ, "OMP_THREAD_LIMIT": "1"}
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True, env=environment)
    return done.stdout, time.perf_counter() - start


def by_runeline(tool: list[str], images: list[Path]) -> tuple[list[str], float]:
    output, seconds = timed(*tool, "--json", "--threads", 1, *images)
    texts: dict[str, list[str]] = {str(image): [] for image in images}
    for record in map(json.loads, output.splitlines()):
        texts[record["path"]].append(record["text"])
    return [" ".join(lines) for lines in texts.values()], seconds


def by_tesseract(images: list[Path], language: str, mode: int) -> tuple[list[str], float]:
    """One process reads them all."""
    listing = images[0].with_name("images.txt")
    listing.write_text("".join(f"{image}\n" for image in images))
    output, seconds = timed("tesseract", listing, "-", "--psm", mode, "-l", language)
    return output.split("\f")[: len(images)], seconds


def error_of(readings: list[str], truths: list[str], in_capitals: bool) -> float:
    """Curly quotes, dashes and runs of spaces count as their plain forms."""
    plain = [" ".join((text.upper() if in_capitals else text).translate(PLAIN_MARKS).split()) for text in readings]
    edits: int = sum(Levenshtein.distance(*pair) for pair in zip(plain, truths, strict=True))
    return edits / sum(map(len, truths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool")
    parser.add_argument("data", type=Path, help="holds uw3/test, receipts and scene")
    parser.add_argument("--model", help="in place of the built-in one")
    arguments = parser.parse_args()
    tool = [arguments.tool, "read", *(["--model", arguments.model] if arguments.model else [])]
    for name, lines in all_sets(arguments.data).items():
        with tempfile.TemporaryDirectory() as folder:
            images = [Path(folder, f"{index}.png") for index in range(len(lines))]
            for (image, _), path in zip(lines, images, strict=True):
                image.save(path)
            results = {"Runeline": by_runeline(tool, images)} | {
                f"Tesseract, mode {mode}": by_tesseract(images, LANGUAGES.get(name, "eng"), mode)
                for mode in SEGMENTATION_MODES
            }
        truths = [text for _, text in lines]
        figures = [
            f"{reader} {error_of(readings, truths, name in LABELLED_IN_CAPITALS):6.2%} at {len(lines) / seconds:4.0f}/s"
            for reader, (readings, seconds) in results.items()
        ]
        print(f"{name:28}", *figures, sep="   ", flush=True)


if __name__ == "__main__":
    main()
