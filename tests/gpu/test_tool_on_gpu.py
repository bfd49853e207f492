"""`--device cuda` gives the CPU's results, and `doctor` names what is wrong."""

import os
import re

import numpy as np
import pytest
from PIL import Image


def close_to(value, tolerance=1e-3):
    if isinstance(value, dict):
        return {key: close_to(part, tolerance) for key, part in value.items()}
    if isinstance(value, list):
        return [close_to(part, tolerance) for part in value]
    return pytest.approx(value, rel=tolerance, abs=tolerance) if isinstance(value, float) else value


@pytest.fixture(scope="module")
def on_both(tool, launcher):
    return lambda *arguments: (tool.json(*arguments), tool.under(*launcher).json(*arguments, "--device", "cuda"))


@pytest.mark.parametrize("beam", [0, 10])
def test_read_gives_the_cpus_text(on_both, samples, beam):
    expected, actual = on_both("read", *sorted(samples.glob("*.png")), "--beam", beam)
    assert len(actual) == 3
    assert actual == close_to(expected)


def test_a_page_gives_the_cpus_text(tool, launcher, root, tmp_path):
    """Its two scales take tiles of different heights."""
    Image.open(root / "examples/data/page.png").crop((0, 0, 400, 200)).save(tmp_path / "corner.png")
    expected = tool.run("read", tmp_path / "corner.png").stdout
    assert len(expected.splitlines()) > 2
    assert tool.under(*launcher).run("read", tmp_path / "corner.png", "--device", "cuda").stdout == expected


@pytest.mark.parametrize("flag", ["--fp16", "--bf16"])
def test_sixteen_bits_read_the_cpus_text(tool, launcher, samples, flag):
    lines = sorted(samples.glob("*.png"))
    assert tool.under(*launcher).run("read", *lines, "--device", "cuda", flag).stdout == tool.run("read", *lines).stdout


def test_an_imported_recogniser_reads_in_fp16(tool, launcher, ppocr, scan):
    arguments = ["read", scan, "--model", ppocr["rec"]]
    assert tool.under(*launcher).run(*arguments, "--device", "cuda", "--fp16").stdout == tool.run(*arguments).stdout


def test_an_overflow_in_fp16_names_the_layer_and_gives_no_text(tool, launcher, root, tmp_path):
    np.save(tmp_path / "large.npy", np.random.default_rng(0).choice(np.float32([-6e4, 6e4]), (1, 1, 32, 8)))
    model = root / "examples/data/latin.safetensors"
    arguments = ["run", model, tmp_path / "large.npy", "--out", tmp_path / "out", "--device", "cuda"]
    error = tool.under(*launcher).error(*arguments, "--fp16")
    assert re.search(r'layer "cnn.\d.0" \(convolution\) has a value that is too large.*use bf16', error)
    assert not (tmp_path / "out/output_0.npy").exists()


def test_training_in_bf16_follows_the_float_steps(tool, launcher, tmp_path):
    tool.run("synth", "--out", tmp_path / "lines", "--count", 4, "--max-length", 6)
    arguments = ["train", tmp_path / "lines", "--net", "small", "--epochs", 4, "--out"]
    expected = tool.json(*arguments, tmp_path / "float")
    actual = tool.under(*launcher).json(*arguments, tmp_path / "rounded", "--device", "cuda", "--bf16")
    assert [report["loss"] for report in actual] == pytest.approx([report["loss"] for report in expected], rel=1e-2)


def test_a_plan_counts_the_graphs(tool, launcher):
    [plan] = tool.under(*launcher).json("plan", "crnn", "--device", "cuda", "--fp16")
    assert (plan["graphs"], plan["graph_bytes"]) == (64, 32 * 2**20)
    assert plan["weights_bytes"] < 2.05 * plan["parameters"]


def test_an_imported_recogniser_gives_the_cpus_text(on_both, ppocr, samples):
    expected, actual = on_both("read", samples / "scan.png", "--model", ppocr["rec"])
    assert len(actual[0]["text"]) > 20
    assert actual == close_to(expected)


@pytest.mark.parametrize("options", [[], ["--beam", 25, "--n-best", 5, "--blank", -1], ["--beam", 256, "--blank", 7]])
def test_decode_gives_the_cpus_hypotheses(on_both, tmp_path, options):
    np.save(tmp_path / "scores.npy", np.asfortranarray(3 * np.random.default_rng(1).normal(size=(3, 40, 300))))
    (tmp_path / "lengths.txt").write_text("40\n0\n17\n")
    expected, actual = on_both("decode", tmp_path / "scores.npy", "--lengths", tmp_path / "lengths.txt", *options)
    assert len(actual) == 3
    assert actual == close_to(expected, 1e-5)


def test_scorers_and_timings_give_the_cpus_results(on_both, tmp_path, scan):
    (tmp_path / "letters.arpa").write_text("\\data\\\nngram 1=3\n\\1-grams:\n-1 e\n-2 o\n-3 <unk>\n\\end\\\n")
    scorers = [
        "--lm",
        tmp_path / "letters.arpa",
        "--unknown-penalty",
        0,
        "--hot-word",
        "box",
        "--pattern",
        "[A-Za-z ]+[.]",
    ]
    expected, actual = on_both("read", scan, *scorers, "--n-best", 3)
    assert len(actual[0]["hypotheses"]) == 3
    assert actual == close_to(expected)


def test_training_gives_the_cpus_losses(on_both, tool, tmp_path):
    tool.run("synth", "--out", tmp_path / "lines", "--count", 4, "--max-length", 6)
    expected, actual = on_both(
        "train", tmp_path / "lines", "--net", "small", "--out", tmp_path / "model", "--epochs", 4
    )
    assert len(actual) == 4
    assert [report["loss"] for report in actual] == pytest.approx([report["loss"] for report in expected], rel=1e-3)


def test_errors_are_the_cpus(tool, launcher, tmp_path):
    np.save(tmp_path / "scores.npy", [[0, 1], [1, np.nan]])
    arguments = ["decode", tmp_path / "scores.npy"]
    assert tool.under(*launcher).error(*arguments, "--device", "cuda") == tool.error(*arguments)


def test_without_a_driver_nothing_falls_back_to_the_cpu(tool, problem, scan):
    if problem != "no_driver":
        pytest.skip("this machine has an NVIDIA driver")
    result = tool.run("read", scan, "--device", "cuda", status=1)
    assert "no NVIDIA driver is installed" in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("devices", "variables", "gpu", "cause", "text"),
    [
        (0, {}, 0, "no_device", "finds no GPU"),
        (2, {"CUDA_VISIBLE_DEVICES": ""}, 0, "devices_hidden", "hides every GPU"),
        (2, {"CUDA_VISIBLE_DEVICES": "1"}, 1, "bad_ordinal", "numbered again from 0"),
        (2, {"CUDA_VISIABLE_DEVICES": "1"}, 2, "bad_ordinal", "Did you mean CUDA_VISIBLE_DEVICES?"),
    ],
)
def test_doctor_and_opening_name_the_same_cause(tool, simulator, scan, devices, variables, gpu, cause, text):
    simulated = tool.under(
        "env", *(f"{name}={value}" for name, value in variables.items()), simulator, "--devices", str(devices)
    )
    choice = ["--device", "cuda", "--gpu", gpu]
    [finding] = [
        each for each in simulated.json("doctor", *choice, status=1) if (each["device"], each["gpu"]) == ("cuda", gpu)
    ]
    error = simulated.error("read", scan, *choice)
    assert finding["problem"] == cause
    assert finding["detail"] in error
    assert text in error


def test_a_second_gpu_works_and_a_misspelt_variable_is_a_warning(tool, simulator, scan, scan_text):
    simulated = tool.under(simulator, "--devices", "2")
    environment = os.environ | {"CUDA_VISIABLE_DEVICES": "1"}
    result = simulated.run("read", scan, "--device", "cuda", "--gpu", 1, "--tf32", env=environment)
    assert result.stdout == scan_text + "\n"
    assert "warning: CUDA_VISIABLE_DEVICES is set" in result.stderr
    report = simulated.run("doctor", "--device", "cuda", env=environment)
    assert "cuda:1 is ready" in report.stdout
    assert "warning: CUDA_VISIABLE_DEVICES is set" in report.stderr


def test_a_small_gpu_refuses_a_batch_and_runs_the_one_that_it_names(tool, simulator):
    small = tool.under(simulator, "--memory", "4M")
    arguments = ["plan", "mlp", "--time", "--device", "cuda", "--shape"]
    error = small.error(*arguments, "30000x4")
    assert re.search(r"on cuda:0: it needs 6.\d+ MiB .* no limit is set, and [\d.]+ MiB of 4 MiB is free", error)
    [batch] = re.findall(r"A batch of (\d+) fits", error)
    assert int(batch) > 15000
    [whole] = small.json(*arguments, f"{batch}x4")
    [split] = small.json(*arguments, "30000x4", "--memory-limit", "3M")
    assert whole["measured_held_bytes"] == whole["peak_bytes"]
    assert split["measured_held_bytes"] == split["peak_bytes"] <= 3 * 2**20
    assert "cannot keep the weights on cuda:0" in small.error("plan", "crnn", "--time", "--device", "cuda")
