"""`runeline plan`, and --memory-limit on the other commands."""

import re
from xml.etree import ElementTree

import pytest
from PIL import Image

SHAPES = {
    "small": "3x1x32x120",
    "crnn": "2x1x32x100",
    "scene-gru": "2x1x46x173",
    "captcha": "2x3x30x80",
    "mobilenet-ssd": "1x3x300x300",
    "mlp": "500x4",
}
MODES = pytest.mark.parametrize("mode", [[], ["--train"]], ids=["running", "training"])


@pytest.mark.parametrize(
    ("network", "parameters"),
    [("crnn", 8_331_301), ("captcha", 7_397_128), ("mobilenet-ssd", 5_783_417), ("mlp", 2172)],
)
def test_the_layers_add_up_to_the_published_parameters(tool, network, parameters):
    [plan] = tool.json("plan", network)
    assert plan["parameters"] == sum(layer["parameters"] for layer in plan["layers"]) == parameters


@MODES
@pytest.mark.parametrize("network", SHAPES)
def test_the_arena_is_within_two_percent_of_the_lower_bound(tool, network, mode):
    for batch, threads in [(1, 1), (7, 2), (32, 2), (64, 12)]:
        shape = re.sub(r"^\d+", str(batch), SHAPES[network])
        [plan] = tool.json("plan", network, "--shape", shape, "--threads", threads, *mode)
        assert plan["lower_bound_bytes"] <= plan["arena_bytes"] <= 1.02 * plan["lower_bound_bytes"]


@pytest.mark.large
@MODES
@pytest.mark.parametrize("network", SHAPES)
def test_planned_bytes_are_the_measured_bytes(tool, network, mode):
    [plan] = tool.json("plan", network, "--shape", SHAPES[network], "--time", *mode)
    assert plan["measured_held_bytes"] == plan["weights_bytes"] + plan["arena_bytes"]
    assert plan["measured_live_bytes"] == plan["lower_bound_bytes"]
    assert sum(layer["seconds"] for layer in plan["layers"]) > 0


def test_the_table_and_the_plot_name_the_layers(tool, tmp_path):
    table = tool.run("plan", "mobilenet-ssd", "--half", "--plot", tmp_path / "plot.svg").stdout
    assert re.search(r"^conv13 +convolution +1x1024x10x10 +1,049,600 +104,857,600 ", table, re.MULTILINE)
    assert "11.2 MiB for weights" in table
    elements = list(ElementTree.parse(tmp_path / "plot.svg").iter())
    assert "conv1/dw: 2.75 MiB" in [element.text for element in elements if element.tag.endswith("title")]


def test_a_model_file_has_its_networks_plan(tool, samples, tmp_path):
    tool.run("train", samples, "--net", "small", "--epochs", 1, "--out", tmp_path / "model")
    [from_file] = tool.json("plan", tmp_path / "model", "--train")
    classes = next(layer["output"].split("x")[1] for layer in from_file["layers"] if layer["name"] == "classifier")
    assert [from_file] == tool.json("plan", "small", "--classes", classes, "--train")


def test_a_plan_is_made_for_more_memory_than_the_machine_has(tool):
    [plan] = tool.json("plan", "mlp", "--shape", "16000000000x4", "--train")
    assert plan["arena_bytes"] > 1e12


def test_a_limit_splits_the_plan_or_is_refused_with_a_batch_that_fits(tool):
    arguments = ["plan", "mlp", "--train", "--memory-limit", "0.5 MiB", "--shape"]
    [plan] = tool.json(*arguments, "50000x4")
    assert plan["parts"] > 1
    assert plan["peak_bytes"] <= 2**19
    [batch] = re.findall(r"the limit is 512 KiB.*A batch of (\d+) fits", tool.error(*arguments, "16000000x4"))
    assert tool.json(*arguments, f"{batch}x4")[0]["peak_bytes"] <= 2**19


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        (["resnet"], 1, "no network of that name"),
        (["crnn", "--shape", "1x32x100"], 2, "NxCxHxW"),
        (["crnn", "--shape", "1x1x0x100"], 2, "positive numbers"),
        (["crnn", "--shape", "1x1x4x100"], 1, "feed taller images"),
        (["crnn", "--shape", "1x1x32x2"], 1, "no output"),
        (["mlp", "--shape", "1x4x2x2"], 1, "must be [N, 4]"),
        (["mlp", "--classes", 3], 2, "--classes"),
        (["crnn", "--half", "--train"], 2, "--half"),
        (["crnn", "--memory-limit", "lots"], 2, "such as 512M"),
        (["crnn", "--memory-limit", "-1G"], 2, "such as 512M"),
        (["crnn", "--memory-limit", "1M"], 1, "cannot keep the weights"),
        (["crnn", "--shape", "4x7"], 2, "takes images"),
    ],
)
def test_what_cannot_be_planned_says_why(tool, arguments, status, text):
    assert text in tool.error("plan", *arguments, status=status)


def test_reading_under_a_limit_gives_the_same_results(tool, samples):
    lines = sorted(samples.glob("*.png"))
    assert tool.json("read", *lines, "--memory-limit", "4.7M", "--threads", 1) == tool.json("read", *lines)
    assert "cannot keep the weights" in tool.error("read", *lines, "--memory-limit", "1M")


def test_a_line_that_cannot_keep_to_the_limit_is_named_and_the_rest_are_read(tool, scan, scan_text, tmp_path):
    Image.new("L", (9000, 32), 255).save(tmp_path / "wide.png")
    result = tool.run("read", tmp_path / "wide.png", scan, "--memory-limit", "5M", "--threads", 1, status=1)
    assert "wide.png: cannot run a batch of 1x1x32x9000" in result.stderr
    assert scan_text in result.stdout


def test_half_precision_weights_read_the_same_text(tool, scan, scan_text):
    assert tool.run("read", scan, "--half").stdout == scan_text + "\n"


def test_training_keeps_to_a_limit_and_says_how(tool, tmp_path):
    tool.run("synth", "--out", tmp_path / "lines", "--count", 8, "--max-length", 6)
    arguments = ["train", tmp_path / "lines", "--net", "small", "--out", tmp_path / "m", "--epochs", 1]
    arguments += ["--threads", 1, "--memory-limit"]
    assert "The set's widest line is" in tool.error(*arguments, "7M")
    assert not (tmp_path / "m").exists()
    assert "Batch-norm takes its statistics from each part" in tool.run(*arguments, "12M").stderr
    [report] = tool.json(*arguments, "12M")
    assert tool.json(*arguments, "12M", "--validate", tmp_path / "lines")[0]["samples"] == 8
    assert report["library_bytes"] <= 12 * 2**20 < report["process_bytes"]
