"""`export`, and `train` from and into ONNX files."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx_graphs import check_export, model_of, saved
from safetensors.numpy import load_file


@pytest.fixture(scope="module")
def lines(tool, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lines")
    tool.run("synth", "--out", folder, "--count", 4, "--pattern", "a[bc]c")
    return folder


def metadata_of(path):
    return {entry.key: entry.value for entry in onnx.load(path).metadata_props}


def test_the_built_in_model_exports_with_free_sizes_and_reads_the_same(tool, root, scan, tmp_path):
    (tmp_path / "model").symlink_to(root / "examples/data/latin.safetensors")
    check_export(tool, tmp_path / "model", tmp_path, [(1, 1, 32, 100), (3, 1, 32, 37)])
    assert "é" in metadata_of(tmp_path / "out.onnx")["character"].splitlines()
    [own], [exported] = tool.json("read", scan), tool.json("read", scan, "--model", tmp_path / "out.onnx")
    assert exported["text"] == own["text"]
    assert exported["confidence"] == pytest.approx(own["confidence"], abs=1e-3)


@pytest.mark.large
@pytest.mark.parametrize(("net", "height"), [("crnn", 32), ("scene-gru", 46)])
def test_the_other_recognisers_export(tool, lines, tmp_path, net, height):
    tool.run("train", lines, "--net", net, "--epochs", 1, "--out", tmp_path / "model")
    check_export(tool, tmp_path / "model", tmp_path, [(1, 1, height, 40), (2, 1, height, 57)])


def test_an_8_bit_model_is_refused_and_leaves_no_file(tool, root, tmp_path):
    model = root / "tests/fixtures/format-2-int8.safetensors"
    assert "8-bit" in tool.error("export", model, "--out", tmp_path / "out.onnx")
    assert not (tmp_path / "out.onnx").exists()


def recogniser(folder, channels_last=False, order="[0,2,1]"):
    """It knows a and b."""
    text = f"""g (float[{"N,8,W,1" if channels_last else "N,1,8,W"}] image, int64[1] unused) => (float[A,B,3] y)
        <int64[1] rows={{2}}> {{
        planes = Transpose<perm={"[0,3,1,2]" if channels_last else "[0,1,2,3]"}>(image)
        features = Conv(planes, first)
        columns = Squeeze(features, rows)
        frames = Transpose<perm={order}>(columns)
        normal = LayerNormalization(frames, gain)
        logits = MatMul(normal, last)
        y = Softmax(logits)
    }}"""
    model = model_of(text, first=(6, 1, 8, 1), gain=[6], last=(6, 3))
    onnx.helper.set_model_props(model, {"character": "a\nb"})
    return saved(model, folder)


@pytest.mark.parametrize("form", [{}, {"channels_last": True}, {"order": "[2,0,1]"}], ids=str)
def test_an_onnx_recogniser_learns_a_new_symbol_and_stays_onnx(tool, lines, tmp_path, form):
    out = tmp_path / "tuned.onnx"
    flags = ["--epochs", 40, "--learning-rate", 0.03, "--blank", 0]
    reports = tool.json("train", lines, "--from", recogniser(tmp_path, **form), "--out", out, *flags)
    assert reports[-1]["loss"] < reports[0]["loss"] / 2
    assert metadata_of(out)["character"].splitlines() == ["a", "b", "c"]
    onnx.checker.check_model(out, full_check=True)
    onnxruntime.InferenceSession(out)
    assert tool.json("eval", lines, "--model", out)[0]["missing_symbols"] == []


def test_the_layers_up_to_a_name_are_frozen_and_take_no_memory(tool, lines, tmp_path):
    train = ["train", lines, "--from", recogniser(tmp_path), "--epochs", 2, "--blank", 0]
    free = tool.json(*train, "--out", tmp_path / "free")
    frozen = tool.json(*train, "--out", tmp_path / "frozen", "--freeze", "..normal")
    assert frozen[-1]["library_bytes"] < free[-1]["library_bytes"]
    tool.run("convert", tmp_path / "model.onnx", "--blank", 0, "--out", tmp_path / "start")
    start, free, frozen = (load_file(tmp_path / name)["features.weight"] for name in ("start", "free", "frozen"))
    assert np.array_equal(frozen, start)
    assert not np.array_equal(free, start)


@pytest.mark.large
def test_pp_ocr_is_fine_tuned_into_a_file_that_reads(tool, ppocr, lines, scan, scan_text, tmp_path):
    flags = ["--epochs", 1, "--learning-rate", 1e-5]
    tool.run("train", lines, "--from", ppocr["rec"], "--out", tmp_path / "tuned.onnx", *flags)
    assert metadata_of(tmp_path / "tuned.onnx")["character"].split() == metadata_of(ppocr["rec"])["character"].split()
    [reading] = tool.json("read", scan, "--model", tmp_path / "tuned.onnx")
    assert reading["text"].replace(" ", "") == scan_text.replace(" ", "")
