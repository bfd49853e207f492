"""nvcc's PTX in the simulator, which fails a process for any overrun, misalignment, race or deadlock.

Run with `-s -n 0 -k counts` to see the figures.
"""

import re

import pytest
from commands import run


@pytest.fixture
def simulate(simulator, build):
    def run_tests(selection, *options):
        output = run(simulator, *options, build / "bin/runeline_cuda_tests", selection)
        assert re.search(r"test cases: +[1-9]", output), output

    return run_tests


@pytest.fixture
def counts_of(simulate, tmp_path):
    """The rows of the simulator's report on one test case, by column. A count that does not apply is left out."""

    def read(case):
        simulate(f"--test-case={case}", "--report", tmp_path / "report.txt")
        heading, *rows = (tmp_path / "report.txt").read_text().split("\n\n")[1].splitlines()
        *columns, _ = heading.split()
        kernels = {}
        for row in rows:
            *cells, name = row.split(maxsplit=len(columns))
            kernels[name] = {
                key: float(cell.rstrip("%")) for key, cell in zip(columns, cells, strict=True) if cell != "-"
            }
        return kernels

    return read


def check_efficiency(case, kernels):
    """A main kernel is one that makes at least a hundredth of the loads."""
    loaded = sum(counts["ld_sectors"] for counts in kernels.values())
    main = {name: counts for name, counts in kernels.items() if counts["ld_sectors"] >= loaded / 100}
    least_efficient = min(counts["ld_eff"] for counts in main.values())
    most_conflicts = max(counts.get("bank", 1) for counts in kernels.values())
    print(f"\n{case}: {len(main)} main kernels load at {least_efficient:.0f}% or more, conflicts {most_conflicts:.2f}")
    assert least_efficient >= 90
    assert most_conflicts <= 1.25
    assert sum(counts["local_bytes"] for counts in kernels.values()) == 0


@pytest.mark.parametrize("options", [[], ["--shuffle", 1]], ids=["in order", "shuffled"])
def test_the_cuda_tests_pass_with_no_finding(simulate, options):
    simulate("--test-suite=cuda,cuda-tf32,cuda-half", *options)


def test_the_detector_passes_with_no_finding(simulate):
    simulate("--test-suite=cuda-detector")


@pytest.mark.parametrize(
    "case", ["crnn in full precision", "crnn filling the GPU", "crnn in TF32", "crnn trains in bf16"]
)
def test_counts_of_crnn(counts_of, case):
    check_efficiency(case, counts_of(case))


def total(kernels, column):
    return sum(counts[column] for counts in kernels.values())


def without_loading(kernels):
    return {name: counts for name, counts in kernels.items() if "TransposeTiles" not in name}


def test_counts_of_a_crnn_batch_in_fp16(counts_of):
    floats, halves = (without_loading(counts_of(f"crnn reads 32 lines in {kind}")) for kind in ("float", "fp16"))
    # The report adds mma to fma, so the few multiply-adds in these kernels' epilogues count as mma too.
    with_mma = {name: counts for name, counts in halves.items() if re.search("TensorGemm|TensorFrame", name)}
    on_tensor_cores = total(with_mma, "fma") / total(halves, "fma")
    efficiency = total(halves, "ld_bytes") / (32 * total(halves, "ld_sectors"))
    passes = max(counts.get("bank", 1) for counts in halves.values())
    moved = [32 * (total(each, "ld_sectors") + total(each, "st_sectors")) for each in (floats, halves)]
    print(f"\n{on_tensor_cores:.2%} in mma, loads {efficiency:.0%}, at most {passes:.2f} passes, bytes {moved}")
    assert on_tensor_cores >= 0.95
    assert efficiency >= 0.95
    assert passes <= 1.1
    assert moved[1] <= moved[0] / 2


@pytest.mark.parametrize(
    ("case", "score_bytes"),
    [("beam 10 over 6625 floats", 4), ("beam 10 over 6625 halves", 2), ("greedy over 6625 floats", 4)],
)
def test_counts_of_decoding(counts_of, case, score_bytes):
    kernels = counts_of(case)
    check_efficiency(case, kernels)
    moved = 32 * sum(counts["ld_sectors"] + counts["st_sectors"] for counts in kernels.values())
    ratio = moved / (8 * 40 * 6625 * score_bytes)
    print(f"moves {ratio:.3f} times the scores' bytes")
    assert 1 <= ratio <= 1.1


def test_the_benchmark_program_runs(simulator, build, tmp_path):
    output = run(simulator, build / "bin/runeline_cuda_benchmarks", tmp_path, "--smallest")
    assert re.search(r"crnn, a training step +\d", output)
    assert [line.split()[0] for line in (tmp_path / "network-times.txt").read_text().splitlines()] == 2 * [
        "small",
        "crnn",
    ]
    assert len((tmp_path / "decoding-times.txt").read_text().splitlines()) == 6
