"""Whole pages, receipts and photographed words beside Tesseract, with no flags and on one thread."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from PIL import Image
from print_accuracy import SEGMENTATION_MODES, by_runeline, by_tesseract, error_of


@dataclass
class Run:
    text: str
    seconds: float
    mebibytes: float


def measured(*command: object) -> Run:
    """The fastest of three runs."""
    runs = []
    for _ in range(3):
        start = time.perf_counter()
        timed = ["/usr/bin/time", "--format=%M", *map(str, command)]
        done = subprocess.run(
            timed, capture_output=True, text=True, check=True, env={**os.environ, "OMP_THREAD_LIMIT": "1"}
        )
        runs.append(Run(done.stdout, time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024))
    return min(runs, key=lambda run: run.seconds)


def word_f1(text: str, truth: str) -> float:
    found, wanted = Counter(text.upper().split()), Counter(truth.upper().split())
    return 2 * (found & wanted).total() / (found.total() + wanted.total())


def compare_pages(tool: str, name: str, pictures: list[Path]) -> None:
    """The receipts' labels are in capitals, so case does not count there."""
    in_capitals = name == "receipts"
    truths = [" ".join(path.with_suffix(".txt").read_text().split()) for path in pictures]
    ours = [measured(tool, "read", path, "--threads", 1) for path in pictures]
    theirs = [measured("tesseract", path, "-") for path in pictures]
    for reader, runs in [("Runeline", ours), ("Tesseract", theirs)]:
        texts = [run.text for run in runs]
        print(
            f"{name:10} {reader:10} character error {error_of(texts, truths, in_capitals):6.2%}",
            f"word F1 {word_f1(' '.join(texts), ' '.join(truths)):.3f}",
            f"{sum(run.seconds for run in runs):.2f} s, {max(run.mebibytes for run in runs):.0f} MiB",
            sep="   ",
        )


def compare_words(tool: str, listing: Path, folder: Path) -> None:
    """Counts letters and digits alone, in either case."""
    rows = [row.split("\t") for row in listing.read_text(encoding="utf-8").splitlines()]
    images = [folder / f"{index}{Path(name).suffix}" for index, (name, _) in enumerate(rows)]
    for image, (name, _) in zip(images, rows, strict=True):
        image.write_bytes((listing.parent / name).read_bytes())
    results = {"Runeline": by_runeline([tool, "read"], images)}
    results |= {f"Tesseract, mode {mode}": by_tesseract(images, "eng", mode) for mode in [*SEGMENTATION_MODES, 8]}
    for reader, (texts, seconds) in results.items():
        plain = [
            [re.sub("[^0-9a-z]", "", one.lower()) for one in (text, row[1])]
            for text, row in zip(texts, rows, strict=True)
        ]
        right = sum(read == truth for read, truth in plain) / len(rows)
        print(f"{listing.stem:10} {reader:20} {right:.1%} right in {seconds:.1f} s")


def measure_length(tool: str, picture: Path, folder: Path) -> None:
    page = Image.open(picture).convert("L").reduce(2)
    for copies in (1, 10):
        long = Image.new("L", (page.width, copies * page.height))
        for copy in range(copies):
            long.paste(page, (0, copy * page.height))
        long.save(folder / "long.png")
        run = measured(tool, "read", folder / "long.png", "--threads", 1)
        working = run.mebibytes - long.width * long.height / 2**20
        words = len(run.text.split())
        print(f"{copies:2} pages long: {words} words in {run.seconds:.2f} s, {working:.0f} MiB beside the picture")


def check_hocr(tool: str, pictures: list[Path], folder: Path) -> None:
    """Boxes of leaning lines overlap, as Tesseract's do, so that test of hocr-check is left out."""
    for picture in pictures:
        (folder / "page.hocr").write_bytes(subprocess.check_output([tool, "read", picture, "--format", "hocr"]))
        command = [
            sys.executable,
            str(Path(sys.executable).with_name("hocr-check")),
            "--nooverlap",
            str(folder / "page.hocr"),
        ]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
        print(f"hocr-check, {picture.name}:", dict(Counter(line.split(" ")[0] for line in report)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool")
    parser.add_argument("data", type=Path, help="holds pages and scene")
    arguments = parser.parse_args()
    pages = arguments.data / "pages"
    for name, pattern in [("pages", "*.tif"), ("receipts", "receipt-*.jpg")]:
        compare_pages(arguments.tool, name, sorted(pages.glob(pattern)))
    with tempfile.TemporaryDirectory() as folder:
        measure_length(arguments.tool, pages / "magazine.tif", Path(folder))
        check_hocr(arguments.tool, sorted([*pages.glob("*.tif"), *pages.glob("*.jpg")]), Path(folder))
        for listing in sorted(arguments.data.glob("scene/*.tsv")):
            compare_words(arguments.tool, listing, Path(folder))


if __name__ == "__main__":
    main()
