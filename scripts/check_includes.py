"""Checks that the library's includes point one way, and that its core needs only the standard library."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may include itself and the folders of earlier rows.
LEVELS = [
    ["core"],
    ["memory", "text"],
    ["ops"],
    ["program", "cpu", "cuda"],
    ["cudnn", "nn", "ctc"],
    ["train", "import"],
    ["io"],
    ["data", "models"],
]
LEVEL_OF = {folder: level for level, row in enumerate(LEVELS) for folder in row}
SYSTEM_HEADERS = {
    "core/detail/platform.hpp": {"dlfcn.h", "fcntl.h", "io.h", "sched.h", "sys/mman.h", "sys/stat.h", "unistd.h"},
    "cpu/detail/simd/integer_detection.hpp": {"cpuid.h", "sys/auxv.h"},
    "cpu/detail/simd/integer_neon.hpp": {"arm_neon.h"},
    "cpu/detail/simd/native.hpp": {"immintrin.h"},
}
# An include that only a program with this macro sees is no need of the core's.
OPTIONAL_INCLUDE = re.compile(r"^#ifdef RUNELINE_WITH_\w+\n#include <.+>$", re.MULTILINE)


def includes_of(root: Path, header: str) -> list[str]:
    source = OPTIONAL_INCLUDE.sub("", (root / header).read_text(encoding="utf-8"))
    return re.findall(r'^#include [<"](.+)[>"]', source, re.MULTILINE)


def own_includes_of(root: Path, header: str) -> list[str]:
    return [name.removeprefix("runeline/") for name in includes_of(root, header) if name.startswith("runeline/")]


def direction_faults(root: Path) -> Iterator[str]:
    for path in sorted(root.glob("*/**/*.*")):
        header = path.relative_to(root).as_posix()
        folder = header.split("/")[0]
        for included in own_includes_of(root, header):
            other = included.split("/")[0]
            if other != folder and LEVEL_OF.get(other, len(LEVELS)) >= LEVEL_OF.get(folder, 0):
                yield f"{path}: {folder}/ may not include {included}"


def dependency_faults(root: Path) -> Iterator[str]:
    reached = ["runeline.hpp"]
    for header in reached:
        reached.extend(sorted(set(own_includes_of(root, header)) - set(reached)))
        for name in includes_of(root, header):
            is_standard = re.fullmatch(r"\w+", name) is not None
            if not (is_standard or name.startswith("runeline/") or name in SYSTEM_HEADERS.get(header, set())):
                yield f"{root / header}: runeline.hpp needs only the standard library, but this includes {name}"


def main() -> int:
    root = Path(sys.argv[1])
    faults = [*direction_faults(root), *dependency_faults(root)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
