"""The training examples, for a few steps each. docs/benchmarks.md has what they reach in full."""

import json
import re
import wave
from pathlib import Path

import numpy as np
import pytest
from commands import run
from onnx_graphs import check_export, model_of, saved
from safetensors.numpy import load_file

FONT = Path("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf")
needs_font = pytest.mark.skipif(not FONT.exists(), reason="DejaVu Sans is missing")


@pytest.fixture
def example(build, tmp_path):
    return lambda *arguments: run(build / "bin/runeline_examples", *arguments, tmp_path / "model")


def test_the_mlp_learns_from_a_table_with_blank_rows(example, tool, tmp_path):
    inputs = np.random.default_rng(0).normal(size=(30000, 4))
    table = np.column_stack([inputs, inputs[:, 0] * inputs[:, 1], np.sin(inputs[:, 2]) + inputs[:, 3]])
    np.savetxt(tmp_path / "table.csv", table, "%.5f", ",", "\r\n\r\n")
    assert float(example("train_mlp", tmp_path / "table.csv", 10).split()[1]) < 0.05
    check_export(tool, tmp_path / "model", tmp_path, [(1, 4), (5, 4)])


def test_an_own_layer_learns_with_an_own_allocator(example):
    pairs = re.findall(r"is (\S+), predicted (\S+)", example("own_layer"))
    assert len(pairs) == 3
    assert all(float(found) == pytest.approx(float(truth), abs=0.02) for truth, found in pairs)


def test_an_own_device_takes_over_the_pools_and_gives_the_cpus_outputs(example):
    pools, outputs, difference = re.fullmatch(
        r"(\d+) pools .*; (\d+) outputs .* by (\S+)\n", example("own_device")
    ).groups()
    assert (int(pools), int(outputs)) == (2, 2 * 8 * 7 * 9)
    assert float(difference) < 1e-6


def test_an_own_optimiser_learns_and_goes_on_from_a_checkpoint(example, tmp_path):
    _, loss, _, resumed = example("own_optimizer").split()
    assert float(loss) < 1e-3
    assert resumed == loss
    assert load_file(tmp_path / "model")["optimizer.0.0.weight"].any()


@needs_font
def test_the_captcha_example_saves_four_heads(example, tool, tmp_path):
    assert example("train_captcha", FONT, FONT, 128).startswith("accuracy ")
    assert load_file(tmp_path / "model")["heads.3.weight"].shape == (62, 256)
    check_export(tool, tmp_path / "model", tmp_path, [(1, 3, 30, 80), (2, 3, 30, 80)])


@needs_font
def test_the_scene_example_saves_a_model_that_the_tool_takes(example, tool, scan, tmp_path):
    (tmp_path / "words.txt").write_text("cab\nabc\n")
    assert "substitutions" in example("train_scene_gru", FONT, tmp_path / "words.txt", 32)
    assert set(tool.json("read", scan, "--model", tmp_path / "model")[0]["text"]) <= set("abc ")


@needs_font
def test_the_chinese_example_takes_any_alphabet(example, tmp_path):
    (tmp_path / "alphabet.txt").write_text("\u03b1\n\u03b2\n\u0416\n", encoding="utf-8")
    assert example("train_chinese", FONT, tmp_path / "alphabet.txt", 16).startswith("character error ")
    assert load_file(tmp_path / "model")["rnn.1.embedding.bias"].shape == (4,)


def test_the_speech_example_reads_a_wav_file(build, tmp_path):
    """The model calls a high sample A, a low one B, and the rest blank."""
    text = """g (float[N,T] speech) => (float[N,T,3] y)
        <int64[1] last={2}, float[3] slope={0,9,-9}, float[3] bias={5,0,0}> {
        frames = Unsqueeze(speech, last)
        scaled = Mul(frames, slope)
        y = Add(scaled, bias)
    }"""
    (tmp_path / "vocab.json").write_text(json.dumps({"<pad>": 0, "A": 1, "B": 2}))
    with wave.open(str(tmp_path / "speech.wav"), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(np.array([0, 900, 0, -900, 0, -900, 900, 0], "<i2").tobytes())
    files = saved(model_of(text), tmp_path), tmp_path / "vocab.json", tmp_path / "speech.wav"
    assert run(build / "bin/runeline_examples", "transcribe", *files) == "ABBA\n"


@needs_font
def test_the_finders_example_saves_a_detector_that_the_tool_takes(example, tool, root, scan, scan_text, tmp_path):
    assert example("train_line_finder", root / "examples/data/page.txt", 2, FONT).startswith("step 2: loss ")
    assert tool.run("read", scan, "--detector", tmp_path / "model").stdout == scan_text + "\n"


@needs_font
def test_the_signs_example_keeps_what_its_start_knew(example, tool, root, scan, scan_text, tmp_path):
    (tmp_path / "fonts").write_text(f"{FONT}\n")
    data = root / "examples/data"
    example("train_on_signs", data / "latin.safetensors", data / "page.txt", tmp_path / "fonts", tmp_path / "fonts", 16)
    assert tool.run("read", scan, "--model", tmp_path / "model").stdout == scan_text + "\n"
