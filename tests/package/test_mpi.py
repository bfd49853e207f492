"""`runeline train` under mpirun."""

import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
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
    """A long training on two ranks, some steps past its only checkpoint, and each rank's process number."""
    arguments = ["train", lines, "--out", tmp_path / "m", "--epochs", 100000, "--threads", 1]
    arguments += ["--checkpoint-every", 3, "--rank-timeout", 8]
    command = [*MPIRUN, tool.path, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        while not (tmp_path / "m.checkpoint").exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        children = subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True, text=True).stdout.split()
        ranks = {rank_of(child): int(child) for child in children}
        time.sleep(1)
        yield process, ranks
        process.kill()


def rank_of(process):
    return int(re.search(rb"OMPI_COMM_WORLD_RANK=(\d+)", Path(f"/proc/{process}/environ").read_bytes())[1])


def saved_step(checkpoint):
    with safe_open(checkpoint, "np") as file:
        return int(file.metadata()["steps"])


def largest_difference_from_one_process(tool, lines, folder, seed):
    arguments = ["train", lines, "--net", "small", "--epochs", 2, "--batch", 7, "--optimizer", "sgd"]
    arguments += ["--threads", 1, "--seed", seed]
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


@pytest.mark.parametrize(
    ("rank", "blow", "message"),
    [
        (1, signal.SIGKILL, "rank 0 was told to stop while it waited"),
        (0, signal.SIGKILL, "rank 1 was told to stop while it waited"),
        (1, signal.SIGSTOP, "rank 0 has waited 8 s for the other ranks"),
    ],
)
def test_a_lost_rank_ends_the_others_with_a_message_and_a_checkpoint(job, tmp_path, rank, blow, message):
    process, ranks = job
    os.kill(ranks[rank], blow)
    earlier = saved_step(tmp_path / "m.checkpoint")
    errors = process.communicate(timeout=60)[1]
    assert process.returncode != 0
    assert message in errors
    assert f"holds step {saved_step(tmp_path / 'm.checkpoint')}, from which --resume goes on" in errors
    assert saved_step(tmp_path / "m.checkpoint") > earlier


def test_a_signal_to_any_rank_saves_a_checkpoint(job):
    process, ranks = job
    os.kill(ranks[1], signal.SIGINT)
    assert "from which --resume goes on" in process.communicate(timeout=60)[1]
