"""The detector example, against OpenCV on the same .caffemodel."""

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from caffe_ssd import FOLDED, UNFOLDED, seeded_layers, write_caffemodel
from commands import run


def opencv_detections(definition, model, picture):
    network = cv2.dnn.readNetFromCaffe(str(definition), str(model))
    network.setInput(cv2.dnn.blobFromImage(picture, 1 / 127.5, (300, 300), (127.5, 127.5, 127.5)))
    rows = network.forward()[0, 0, :, 1:]
    return rows[rows[:, 1] > 0]


def picture_of(width, height, seed=1):
    coarse = np.random.default_rng(seed).integers(0, 256, (12, 16, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


@pytest.fixture(params=[FOLDED, UNFOLDED])
def definition(public_data, request):
    return public_data / "models/mobilenet-ssd" / request.param


def test_the_exported_detector_gives_opencvs_offsets_and_logits(tool, definition, tmp_path):
    model, exported = tmp_path / "ssd.caffemodel", tmp_path / "ssd.onnx"
    write_caffemodel(model, seeded_layers(definition))
    tool.run("export", model, "--out", exported)
    onnx.checker.check_model(exported, full_check=True)
    pixels = cv2.dnn.blobFromImage(picture_of(300, 300), 1 / 127.5, (300, 300), (127.5, 127.5, 127.5))
    network = cv2.dnn.readNetFromCaffe(str(definition), str(model))
    network.setInput(pixels)
    expected = np.concatenate(network.forward(["mbox_loc", "mbox_conf"]), axis=1)
    session = onnxruntime.InferenceSession(exported)
    actual = np.concatenate(session.run(None, {session.get_inputs()[0].name: pixels}), axis=1)
    np.testing.assert_allclose(actual, expected, atol=1e-3)


# OpenCV scales in fixed point, which moves some pixels by a level.
@pytest.mark.parametrize(("size", "tolerance", "least"), [((300, 300), 1e-4, 100), ((640, 427), 2e-2, 90)])
def test_detections_are_opencvs(build, definition, tmp_path, size, tolerance, least):
    model = tmp_path / "ssd.caffemodel"
    write_caffemodel(model, seeded_layers(definition))
    picture = picture_of(*size)
    cv2.imwrite(str(tmp_path / "in.png"), picture)
    lines = run(
        build / "bin/runeline_examples", "detect_objects", model, tmp_path / "in.png", tmp_path / "out.png"
    ).splitlines()
    actual = np.array([line.split()[:6] for line in lines], float) / [1, 1, *size, *size]
    expected = opencv_detections(definition, model, picture)
    distances = np.abs(actual[:, None] - expected[None]).max(axis=2).min(axis=0)
    print(f"{(distances < tolerance).sum()} of {len(expected)} within {distances[distances < tolerance].max():.1e}")
    assert len(actual) == len(expected) == 100
    assert len(set(expected[:, 0])) > 2
    assert (distances < tolerance).sum() >= least
    assert (cv2.imread(str(tmp_path / "out.png")) != picture).any()


def test_a_caffemodel_has_the_named_networks_plan(tool, definition, tmp_path):
    write_caffemodel(tmp_path / "weights", seeded_layers(definition))
    assert tool.json("plan", tmp_path / "weights") == tool.json("plan", "mobilenet-ssd")


def detections_of(build, model, picture):
    lines = run(build / "bin/runeline_examples", "detect_objects", model, picture, picture.with_name("out.png"))
    return np.array([line.split()[:6] for line in lines.splitlines()], float) / [1, 1, 300, 300, 300, 300]


def test_the_8_bit_detector_finds_the_same_objects(tool, build, public_data, tmp_path):
    model, small, folder = tmp_path / "ssd.caffemodel", tmp_path / "ssd.safetensors", tmp_path / "pictures"
    write_caffemodel(model, seeded_layers(public_data / "models/mobilenet-ssd" / FOLDED))
    folder.mkdir()
    for seed in range(2, 8):
        cv2.imwrite(str(folder / f"{seed}.png"), picture_of(300, 300, seed))
    [report] = tool.json("quantize", model, "--calibrate", folder, "--out", small)
    assert report["after"]["weights_bytes"] < report["before"]["weights_bytes"] / 3.5
    cv2.imwrite(str(tmp_path / "in.png"), picture_of(300, 300))
    before, after = (detections_of(build, file, tmp_path / "in.png") for file in (model, small))
    # The weakest of the hundred may change places with those just below the cut.
    distances = np.abs(after[:, None] - before[None, :50]).max(axis=2).min(axis=0)
    print(f"{(distances < 0.05).sum()} of the best 50 are found")
    assert (distances < 0.05).sum() >= 45
