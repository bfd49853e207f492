"""`runeline train` under mpirun."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

pytestmark = pytest.mark.skipif(shutil.which("ompi_info") is None, reason="Open MPI is missing")
MPIRUN = [
    "mpirun",
    "--allow-run-as-root",
    "--oversubscribe",
    "--bind-to",
    "none",
    "--mca",
    "btl",
    "self,vader",
    "-n",
    "2",
]


@pytest.fixture(scope="module")
def lines(tool, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lines")
    tool.run("synth", "--out", folder, "--count", 21, "--max-length", 6)
    return folder


@pytest.fixture
def job(tool, lines, tmp_path):
    """A long training on two ranks, once it has saved a checkpoint, and the second rank's process number."""
    arguments = ["train", lines, "--out", tmp_path / "m", "--epochs", 100000, "--threads", 1]
    arguments += ["--checkpoint-every", 0.01, "--rank-timeout", 8]
    command = [*MPIRUN, tool.path, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        while not (tmp_path / "m.checkpoint").exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        children = subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True, text=True).stdout.split()
        second = [
            child for child in children if b"OMPI_COMM_WORLD_RANK=1" in Path(f"/proc/{child}/environ").read_bytes()
        ]
        yield process, int(second[0])
        process.kill()


def largest_difference_from_one_process(tool, lines, folder, seed):
    arguments = ["train", lines, "--epochs", 2, "--batch", 7, "--optimizer", "sgd", "--threads", 1, "--seed", seed]
    alone = tool.json(*arguments, "--out", folder / f"alone-{seed}")
    together = tool.under(*MPIRUN).json(*arguments, "--out", folder / f"together-{seed}")
    assert [report["loss"] for report in together] == pytest.approx([report["loss"] for report in alone], rel=1e-3)
    assert together[0]["training_error"] == pytest.approx(alone[0]["training_error"], rel=0.02)
    expected, actual = load_file(folder / f"alone-{seed}"), load_file(folder / f"together-{seed}")
    assert np.abs(expected["cnn.0.1.running_var"] - 1).min() > 0.1
    return np.max([np.abs(actual[name] - tensor).max() for name, tensor in expected.items()])


def test_two_ranks_give_one_processs_weights_and_statistics(tool, lines, tmp_path):
    # ReLU and max-pooling have gradients that jump, so in about one run of four the last bit of a sum grows to as much
    # as 1e-3. One process does the same if the last bit of its learning rate changes. A fault would show in every run.
    differences = np.array([largest_difference_from_one_process(tool, lines, tmp_path, seed) for seed in range(8)])
    assert (differences < 1e-6).sum() >= 3, differences
    assert differences.max() < 1e-2, differences


def test_ranks_with_different_lines_are_refused(tool, lines, tmp_path):
    other = shutil.copytree(lines, tmp_path / "other")
    (other / "00000003.png").write_bytes(b"")
    command = [tool.path, "train", "--out", tmp_path / "m", "--threads", "1"]
    both = [*MPIRUN[:-1], "1", *command, lines, ":", "-n", "1", *command, other]
    result = subprocess.run(both, capture_output=True, text=True, timeout=60)
    assert result.returncode != 0
    assert "the ranks differ in their lines" in result.stderr


def test_a_dead_rank_ends_the_job_with_an_error(job):
    process, second = job
    os.kill(second, signal.SIGKILL)
    process.communicate(timeout=60)
    assert process.returncode != 0


def test_a_hung_rank_ends_the_job_with_an_error(job):
    process, second = job
    os.kill(second, signal.SIGSTOP)
    assert "rank 0 has waited 8 s for the other ranks" in process.communicate(timeout=60)[1]
    assert process.returncode != 0


def test_a_signal_to_any_rank_saves_a_checkpoint(job):
    process, second = job
    os.kill(second, signal.SIGINT)
    assert "from which --resume goes on" in process.communicate(timeout=60)[1]
