"""Runs clang-tidy on every source file of a build, several at a time."""

import argparse
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONFIGURATION = ROOT / ".clang-tidy"


def sources_of(build: Path) -> list[str]:
    """Leaves out nanobind, the embedded models, files that compile a header alone, and those that another includes."""
    commands = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    generated = (".hpp.cpp", ".cuh.cpp", "builtin_model.cpp", "builtin_finder.cpp")
    files = {command["file"] for command in commands if not command["file"].endswith(generated)}
    joined = (ROOT / "tests/package/all_programs.cpp").read_text(encoding="utf-8")
    included = {str(ROOT / name) for name in re.findall(r'#include "(.+\.cpp)"', joined)}
    return sorted(file for file in files - included if "/site-packages/" not in file)


def is_clean(build: Path, source: str) -> bool:
    # The compile commands may be GCC's, with options that Clang does not have.
    tolerance = ["--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Wno-unused-command-line-argument"]
    command = ["clang-tidy", "--quiet", f"--config-file={CONFIGURATION}", *tolerance, "-p", str(build), source]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout, result.stderr, file=sys.stderr)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = list(pool.map(lambda source: is_clean(arguments.build, source), sources_of(arguments.build)))
    print(f"{sum(results)} of {len(results)} translation units are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
