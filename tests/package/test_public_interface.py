"""The tool, the other examples and the Python package use only what a user of the library may."""

import re

import pytest

PRIVATE = re.compile(r"\bdetail\s*(::|/)|(::|\bnamespace)\s*detail\b")
SOURCES = {".c", ".cpp", ".cu", ".cuh", ".h", ".hpp", ".py"}


@pytest.mark.parametrize(
    ("line", "is_private"),
    [
        ("rl::detail::to_size(count)", True),
        ('#include "runeline/io/detail/svg.hpp"', True),
        ("namespace inner = runeline::detail;", True),
        ("using namespace detail;", True),
        ('object.text("detail", text)', False),
    ],
)
def test_private_names_are_recognised(line, is_private):
    assert bool(PRIVATE.search(line)) == is_private


def test_no_example_names_a_private_header_or_namespace(root):
    sources = sorted(
        path for folder in ("examples", "python") for path in (root / folder).rglob("*") if path.suffix in SOURCES
    )
    assert root / "examples/cli/main.cpp" in sources
    uses = [
        f"{path.relative_to(root)}:{number}: {line.strip()}"
        for path in sources
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        if PRIVATE.search(line)
    ]
    assert not uses, "\n".join(uses)
