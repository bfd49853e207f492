"""PP-OCR's three models."""

import numpy as np
import onnx
import onnxruntime
import pytest
from PIL import Image, ImageDraw, ImageFont

pytestmark = pytest.mark.large

LINES = ["Invoice 20481", "Due on 14 March", "Three boxes of paper", "Total 57.90"]
PLACES = [(30, 30), (330, 30), (30, 110), (330, 190)]


@pytest.mark.parametrize(
    ("name", "shape"), [("rec", (2, 3, 48, 333)), ("cls", (3, 3, 48, 192)), ("det", (1, 3, 96, 320))]
)
def test_outputs_match_onnx_runtime(tool, ppocr, scan, tmp_path, name, shape):
    picture = np.asarray(Image.open(scan).convert("RGB").resize((shape[0] * shape[3], shape[2])), "f4") / 127.5 - 1
    array = np.stack(np.split(picture.transpose(2, 0, 1), shape[0], axis=2))
    np.save(tmp_path / "input.npy", array)
    tool.run("run", ppocr[name], tmp_path / "input.npy", "--out", tmp_path)
    [expected] = onnxruntime.InferenceSession(ppocr[name]).run(None, {"x": array})
    np.testing.assert_allclose(np.load(tmp_path / "output_0.npy"), expected, atol=1e-3)


def test_the_recogniser_reads_each_line_as_it_would_alone(tool, ppocr, samples, scan, scan_text):
    images = sorted(samples.glob("*.png"))
    together = tool.json("read", *images, "--model", ppocr["rec"])
    assert together == [tool.json("read", image, "--model", ppocr["rec"])[0] for image in images]
    assert together[images.index(scan)]["text"].replace(" ", "") == scan_text.replace(" ", "")
    assert tool.json("eval", samples, "--model", ppocr["rec"], "--beam", 5)[0]["cer"] < 0.1


def test_the_recogniser_saved_as_a_model_file_gives_the_same_bits(tool, ppocr, samples, tmp_path):
    images = sorted(samples.glob("*.png"))
    tool.run("convert", ppocr["rec"], "--out", tmp_path / "reader")
    assert tool.json("read", *images, "--model", tmp_path / "reader") == tool.json(
        "read", *images, "--model", ppocr["rec"]
    )
    tool.run("convert", ppocr["rec"], "--graph", "--out", tmp_path / "graph")
    np.save(tmp_path / "input.npy", np.random.default_rng(0).uniform(-1, 1, (2, 3, 48, 97)))
    for name, model in [("saved", tmp_path / "graph"), ("imported", ppocr["rec"])]:
        tool.run("run", model, tmp_path / "input.npy", "--out", tmp_path / name)
    assert (tmp_path / "saved/output_0.npy").read_bytes() == (tmp_path / "imported/output_0.npy").read_bytes()
    assert "pass --graph" in tool.error("convert", ppocr["det"], "--out", tmp_path / "detector")


def test_the_alphabet_may_come_from_a_file(tool, ppocr, scan, tmp_path):
    model = onnx.load(ppocr["rec"])
    (tmp_path / "keys.txt").write_text(model.metadata_props.pop().value)
    onnx.save(model, tmp_path / "bare")
    read = ["read", scan, "--model", tmp_path / "bare"]
    assert "does not list the symbols of its 6625 classes" in tool.error(*read)
    assert tool.json(*read, "--alphabet", tmp_path / "keys.txt") == tool.json("read", scan, "--model", ppocr["rec"])


def test_the_recogniser_is_planned_within_its_memory(tool, ppocr):
    [plan] = tool.json("plan", ppocr["rec"], "--shape", "1x3x48x320", "--threads", 1, "--time")
    assert plan["measured_held_bytes"] == plan["peak_bytes"] < 14 * 2**20


def page(path, angle):
    picture = Image.new("RGB", (640, 260), "ivory")
    for text, place in zip(LINES, PLACES, strict=True):
        ImageDraw.Draw(picture).text(place, text, "navy", ImageFont.load_default(26))
    picture.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="ivory").save(path)
    return path


def without_spaces(texts):
    return [text.replace(" ", "") for text in texts]


@pytest.fixture
def whole(ppocr):
    return ["--model", ppocr["rec"], "--detector", ppocr["det"], "--max-side", 800]


def test_a_slanted_page_is_read_in_order_with_its_boxes_drawn(tool, whole, tmp_path):
    lines = tool.json("read", page(tmp_path / "page.png", 8), *whole, "--draw", tmp_path / "boxes.png")
    assert without_spaces(line["text"] for line in lines) == without_spaces(LINES)
    drawing = Image.open(tmp_path / "boxes.png")
    for line in lines:
        (left, top), (right, right_top) = line["box"][:2]
        assert np.degrees(np.arctan2(top - right_top, right - left)) == pytest.approx(8, abs=2)
        assert drawing.getpixel((left, top)) == (230, 30, 30)


def test_lines_that_are_upside_down_are_turned(tool, whole, ppocr, tmp_path):
    lines = tool.json("read", page(tmp_path / "page.png", 180), *whole, "--direction", ppocr["cls"])
    assert without_spaces(line["text"] for line in lines if line["upside_down"]) == without_spaces(LINES)


def test_a_blank_or_missing_picture_stops_no_other(tool, whole, tmp_path):
    Image.new("L", (300, 2), "white").save(tmp_path / "blank.png")
    result = tool.run(
        "read", tmp_path / "blank.png", tmp_path / "none.png", page(tmp_path / "page.png", 0), *whole, status=1
    )
    assert "blank.png: no text was found" in result.stderr
    assert "none.png: cannot open it" in result.stderr
    assert len(result.stdout.splitlines()) == len(LINES)


def test_lines_that_are_left_out_are_counted(tool, whole, tmp_path):
    picture = page(tmp_path / "page.png", 0)
    assert "left out" not in tool.run("read", picture, *whole).stderr
    strict = tool.run("read", picture, *whole, "--min-confidence", 1)
    assert strict.stdout == ""
    assert f"page.png: {len(LINES)} of {len(LINES)} lines left out" in strict.stderr
    assert "--min-confidence 1" in strict.stderr


def test_a_detector_or_a_classifier_given_as_the_recogniser_is_named(tool, ppocr, scan):
    assert "this is a text detector" in tool.error("read", scan, "--model", ppocr["det"])
    assert "as a classifier does" in tool.error("read", scan, "--model", ppocr["cls"])
