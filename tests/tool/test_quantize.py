"""`quantize` and `bench`."""

import shutil

import numpy as np
import pytest


@pytest.fixture(scope="module")
def small(tool, samples, tmp_path_factory):
    path = tmp_path_factory.mktemp("quantize") / "small.safetensors"
    return path, tool.json("quantize", "builtin", "--calibrate", samples, "--out", path)[0]


def test_the_report_has_each_layer_and_the_figures_before_and_after(small):
    report = small[1]
    assert [layer["type"] for layer in report["layers"]] == ["convolution"] * 6 + ["recurrent", "linear"]
    assert all(layer["integer"] and layer["cost"] > 0 for layer in report["layers"])
    assert report["after"]["weights_bytes"] < report["before"]["weights_bytes"] / 3.5
    assert report["before"]["seconds"] > 0
    assert report["after"]["cer"] <= report["before"]["cer"] + 0.01
    assert 0 < report["error"] < 0.003


def test_the_file_reads_and_is_planned_in_bytes(tool, root, small, scan, scan_text):
    assert tool.json("read", scan, "--model", small[0])[0]["text"] == scan_text
    source = root / "examples/data/latin.safetensors"
    [plan], [before] = (tool.json("plan", file) for file in (small[0], source))
    assert plan["layers"][2]["element"] == "uint8"
    assert plan["peak_bytes"] < before["peak_bytes"] / 2
    assert "1x16x32x800 uint8" in tool.run("plan", small[0]).stdout
    assert small[0].stat().st_size < source.stat().st_size / 3


def test_a_folder_needs_no_labels_and_what_is_no_image_is_left_out(tool, scan, tmp_path):
    (tmp_path / "lines").mkdir()
    shutil.copy(scan, tmp_path / "lines")
    (tmp_path / "lines/broken.png").write_bytes(b"no image")
    result = tool.run("quantize", "builtin", "--calibrate", tmp_path / "lines", "--out", tmp_path / "out.safetensors")
    assert "broken.png" in result.stderr
    assert "calibrated on 1 sample." in result.stdout
    assert "character error" not in result.stdout


@pytest.mark.parametrize(
    ("batch", "cause"),
    [
        (np.zeros((0, 1, 32, 64)), "the array is empty"),
        (np.eye(64)[:32] * np.ones((2, 3, 1, 1)), "[N, 1, 32, W]"),
        (np.zeros(5), "2 to 4 axes"),
        (np.full((2, 1, 32, 64), np.nan), "sample 0 holds NaN"),
        (np.zeros((2, 1, 32, 64)), "the same value throughout"),
        (None, "no image that can be read"),
    ],
)
def test_calibration_data_that_cannot_be_used_is_named(tool, tmp_path, batch, cause):
    data = tmp_path / "data.npy"
    if batch is None:
        data.mkdir()
    else:
        np.save(data, batch.astype(np.float32))
    error = tool.error("quantize", "builtin", "--calibrate", data, "--out", tmp_path / "out.safetensors")
    assert cause in error
    assert "data.npy" in error
    assert not (tmp_path / "out.safetensors").exists()


def test_a_model_is_not_quantised_twice_or_onto_itself(tool, small, samples, tmp_path):
    assert "8-bit already" in tool.error("quantize", small[0], "--calibrate", samples, "--out", tmp_path / "again")
    assert "input" in tool.error("quantize", small[0], "--calibrate", samples, "--out", small[0])


def test_bench_times_any_model(tool, small):
    for model in (small[0], "builtin"):
        [timing] = tool.json("bench", model, "--shape", "2x1x32x64", "--seconds", 0.01)
        assert 0 < timing["seconds"] <= timing["median_seconds"]
        assert timing["shape"] == "2x1x32x64"
    assert "[N, 1, 32, W]" in tool.error("bench", "builtin", "--shape", "1x3x32x64")


@pytest.mark.large
@pytest.mark.parametrize("name", ["builtin", "ppocr"])
def test_other_lines_than_the_calibrated_ones_lose_little(tool, public_data, ppocr, tmp_path, name):
    model, out = ppocr["rec"] if name == "ppocr" else name, tmp_path / "small.safetensors"
    [report] = tool.json(
        "quantize", model, "--calibrate", public_data / "receipts/train.tsv", "--out", out, "--samples", 24
    )
    assert report["after"]["weights_bytes"] < report["before"]["weights_bytes"] / 2
    [before], [after] = (tool.json("eval", public_data / "uw3/test", "--model", file) for file in (model, out))
    assert after["cer"] <= before["cer"] + 0.003
