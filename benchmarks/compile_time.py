"""Times the compilation, at -O2, of a file that instantiates crnn for inference, beside a release in the same run."""

import argparse
import os
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCE = """
#include <runeline/runeline.hpp>
float first_logit(const float* pixels) {
    runeline::Model<runeline::models::Crnn> model{{.classes = 37}};
    runeline::Runner runner{model};
    return runner(runeline::View(pixels, {1, 1, 32, 100})).values(0, 0, 0);
}
"""


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds_to_compile(options: list[str], folder: Path) -> float:
    command = [os.environ.get("CXX", "c++"), "-std=c++20", "-O2", *options, "-c", "-x", "c++", "-"]
    start = children_seconds()
    subprocess.run([*command, "-o", str(folder / "crnn.o")], input=SOURCE, text=True, check=True)
    return children_seconds() - start


def unpack_headers(commit: str, folder: Path) -> Path:
    archive = subprocess.run(["git", "-C", str(ROOT), "archive", commit, "include"], capture_output=True, check=True)
    subprocess.run(["tar", "--extract", "--directory", str(folder)], input=archive.stdout, check=True)
    return folder / "include"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", help="the commit to compare with")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ways = {
            arguments.release: [f"-I{unpack_headers(arguments.release, folder)}"],
            "header-only": [f"-I{ROOT / 'include'}"],
            "runeline::compiled": [f"-I{ROOT / 'include'}", "-DRUNELINE_COMPILED"],
        }
        rounds = [[seconds_to_compile(options, folder) for options in ways.values()] for _ in range(arguments.rounds)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for way, seconds in zip(ways, medians, strict=True):
        print(f"{way}: {seconds:.1f} CPU-seconds, {seconds / medians[0]:.2f} of the release's")


if __name__ == "__main__":
    main()
