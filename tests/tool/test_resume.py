"""Checkpoints: a training that is killed, interrupted or out of disk goes on where it was."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time

import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file


@pytest.fixture(scope="module")
def lines(tool, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lines")
    tool.run("synth", "--out", folder, "--count", 10, "--max-length", 4)
    return folder


@pytest.fixture
def training(lines, tmp_path):
    def arguments(out="model", epochs=8):
        mixed = ["--pattern", "[0-9]{3}", "--batch", "6", "--validate", lines, "--checkpoint-every", "1e-6"]
        return ["train", lines, "--out", tmp_path / out, "--epochs", str(epochs), "--threads", "1", *mixed]

    return arguments


def wait_for(condition, process):
    while not condition() and process.poll() is None:
        time.sleep(0.0005)


def steady_part(log):
    return [
        (report["step"], report["loss"], report.get("cer")) for report in map(json.loads, log.read_text().splitlines())
    ]


@pytest.mark.large
def test_a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one(tool, training, tmp_path):
    tool.run(*training("unbroken", 20))
    partial = tmp_path / "model.checkpoint.0.partial"
    delays = random.Random(1)
    kills_in_mid_save = 0
    for attempt in range(1000):
        with subprocess.Popen(
            [tool.path, *training(epochs=20), "--resume"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as process:
            assert any(line.startswith(b"Training") for line in process.stderr)
            time.sleep(delays.uniform(0, 0.1 + 0.02 * attempt))
            wait_for(lambda: attempt % 2 == 0 or partial.exists(), process)  # noqa: B023
            process.kill()
        kills_in_mid_save += partial.exists()
        if process.returncode == 0:
            break
    assert process.returncode == 0
    assert kills_in_mid_save > 0
    assert (tmp_path / "model").read_bytes() == (tmp_path / "unbroken").read_bytes()
    expected, actual = (load_file(tmp_path / f"{name}.checkpoint") for name in ("unbroken", "model"))
    assert all(actual[name].tobytes() == tensor.tobytes() for name, tensor in expected.items())
    assert steady_part(tmp_path / "model.log.jsonl") == steady_part(tmp_path / "unbroken.log.jsonl")
    assert list(tmp_path.glob("*.partial")) == []


def test_an_interrupt_saves_a_checkpoint_that_a_new_run_does_not_lose(tool, lines, tmp_path):
    arguments = ["train", lines, "--out", tmp_path / "model", "--epochs"]
    with subprocess.Popen(
        [tool.path, *arguments, "100000"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        assert any(line.startswith("Training small") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=120)[1]
    assert process.returncode == 1
    assert "holds the weights so far" in errors
    assert tool.json("eval", lines, "--model", tmp_path / "model")[0]["samples"] == 10
    saved = [(tmp_path / name).read_bytes() for name in ("model", "model.checkpoint")]
    (tmp_path / "model.old.checkpoint").write_text("earlier")
    assert f"--resume and --out {tmp_path}/model.old2" in tool.run(*arguments, 1).stderr
    assert [(tmp_path / name).read_bytes() for name in ("model.old2", "model.old2.checkpoint")] == saved
    assert (tmp_path / "model.old.checkpoint").read_text() == "earlier"


def test_repeated_sigterm_still_saves_a_checkpoint(tool, lines, tmp_path):
    command = [tool.path, "train", lines, "--out", tmp_path / "model", "--epochs", "100000"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("Training small") for line in process.stderr)
        wait_for(process.terminate, process)
    assert process.returncode == 1
    assert (tmp_path / "model.checkpoint").exists()


def test_what_would_fail_late_is_refused_at_once(tool, training, lines, tmp_path):
    assert "different files" in tool.error(*training(), "--log", f"{tmp_path}/./model", status=2)
    (tmp_path / "list").write_text("lost.png x\n")
    error = tool.error("train", lines, "--out", tmp_path / "model", "--validate", tmp_path / "list")
    assert "lost.png: cannot open it" in error
    assert "Training" not in error


def test_a_full_disk_leaves_the_last_checkpoint_whole(tool, training, tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000, 3_000_000))

    tool.run(*training(epochs=1))
    saved = (tmp_path / "model.checkpoint").read_bytes()
    error = tool.run(*training(epochs=2), "--resume", status=1, preexec_fn=limit_files).stderr
    assert "model.checkpoint: cannot write it" in error
    assert "holds step 4" in error
    assert (tmp_path / "model.checkpoint").read_bytes() == saved
    assert list(tmp_path.glob("*.partial")) == []
    assert tool.json(*training(epochs=2), "--resume")[-1]["step"] == 8


def test_another_run_is_not_resumed(tool, training, lines, scan, tmp_path):
    tool.run(*training(epochs=2))
    assert "it holds step 8, and this run ends at step 4" in tool.error(*training(epochs=1), "--resume")
    arguments = training()
    arguments[arguments.index("--validate") + 1] = scan.parent
    assert "another validation set" in tool.error(*arguments, "--resume")
    assert "another --seed (0, not 5)" in tool.error(*training(), "--resume", "--seed", 5)
    error = tool.error(*training(), "--resume", "--freeze", "cnn")
    assert "other frozen layers" in error
    assert "--freeze cnn (was not given)" in error
    assert "--pattern x (was [0-9]{3})" in tool.error(
        "train", "--out", tmp_path / "model", "--resume", "--pattern", "x"
    )
    assert "this is a checkpoint" in tool.error("read", scan, "--model", tmp_path / "model.checkpoint")


def test_a_run_that_diverges_names_its_lines_and_keeps_its_checkpoint(tool, lines, tmp_path):
    arguments = ["train", lines, "--out", tmp_path / "model", "--optimizer", "sgd", "--checkpoint-every", "1e-6"]
    error = tool.error(*arguments, "--epochs", 9, "--learning-rate", "1e30")
    assert "no update was made" in error
    assert f"{lines}/0000000" in error
    assert "model.checkpoint holds step" in error
    assert "classifier.bias" in load_file(tmp_path / "model.checkpoint")


def saved_step(checkpoint):
    with safe_open(checkpoint, "numpy") as file:
        return int(file.metadata()["steps"])


def run_into_full_output(tool, *arguments, **options):
    with open("/dev/full", "w") as full:
        result = subprocess.run([tool.path, *map(str, arguments)], stdout=full, stderr=subprocess.PIPE, **options)
    assert result.returncode == 1
    assert b"standard output: cannot write it" in result.stderr


def test_resume_alone_goes_on_from_any_folder_and_after_a_move(tool, lines, tmp_path):
    project = tmp_path / "project"
    shutil.copytree(lines, project / os.fsdecode(b"s\xe9t"))
    flags = ["train", os.fsdecode(b"s\xe9t"), "--epochs", 3, "--batch", 10, "--seed", 4, "--optimizer", "sgd"]
    flags += ["--memory-limit", "11M", "--threads", 1, "--freeze", "cnn.0", "--freeze", "cnn.1", "--plain"]
    assert "from each part" in tool.run(*flags, "--out", tmp_path / "unbroken", cwd=project).stderr
    run_into_full_output(tool, *flags, "--out", "model", "--log", "history", cwd=project)
    assert saved_step(project / "model.checkpoint") == 2
    moved = project.rename(tmp_path / "moved")
    other = shutil.copy(tmp_path / "unbroken", moved / "model")
    tool.run("train", "--out", "moved/model", "--resume", cwd=tmp_path)
    assert other.read_bytes() == (tmp_path / "unbroken").read_bytes() == (moved / "model.old").read_bytes()
    assert steady_part(moved / "history") == steady_part(tmp_path / "unbroken.log.jsonl")


def test_a_checkpoint_without_arguments_resumes_when_they_are_repeated(tool, lines, tmp_path):
    arguments = ["train", lines, "--out", tmp_path / "model", "--epochs", 3, "--batch", 10]
    checkpoint = tmp_path / "model.checkpoint"
    run_into_full_output(tool, *arguments)
    with safe_open(checkpoint, "numpy") as file:
        metadata = {
            key: text for key, text in file.metadata().items() if key not in ("note.command", "note.saved_model")
        }
    weights = load_file(checkpoint)
    save_file(weights, checkpoint, metadata)
    assert "does not hold its run's arguments" in tool.error("train", "--out", tmp_path / "model", "--resume", status=2)
    assert "Resuming at step 2 of 3" in tool.run(*arguments, "--resume").stderr
    alphabet = json.loads(metadata["note.setting alphabet"])
    alphabet["symbols"].reverse()
    read_otherwise = {"note.setting alphabet": json.dumps(alphabet, separators=(",", ":"))}
    save_file(weights, checkpoint, metadata | read_otherwise)
    resumed = tool.run(*arguments, "--resume").stderr
    assert ("Resuming at step 2 of 3" in resumed, "labels are now read otherwise" in resumed) == (True, True)


@pytest.mark.parametrize("mishap", ["hang-up", "broken pipe", "closed output", "lost image"])
def test_a_mishap_stops_the_run_with_a_checkpoint(tool, lines, tmp_path, mishap):
    folder = shutil.copytree(lines, tmp_path / "lines")
    command = [tool.path, "train", folder, "--out", tmp_path / "model", "--epochs", "100000", "--batch", "2"]
    command += ["--validate", lines, "--validate-every", "2"]

    def prepare():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        if mishap == "closed output":
            os.closerange(1, 3)

    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, preexec_fn=prepare) as process:
        process.stdout.readline()
        if mishap == "hang-up":
            process.send_signal(signal.SIGHUP)
        elif mishap == "broken pipe":
            process.stdout.close()
        elif mishap == "lost image":
            shutil.rmtree(folder)
        assert process.wait() == 1
    last_report = json.loads((tmp_path / "model.log.jsonl").read_text().splitlines()[-1])
    assert saved_step(tmp_path / "model.checkpoint") >= max(last_report["step"], 3)
