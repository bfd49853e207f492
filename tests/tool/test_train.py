"""`runeline synth`, `train` and `eval`, one feeding the next."""

import json
import shutil

import pytest
from PIL import Image
from safetensors import safe_open
from safetensors.numpy import load_file, save_file


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture(scope="module")
def lines(tool, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lines")
    tool.run("synth", "--out", folder, "--count", 8, "--max-length", 5)
    return folder


@pytest.fixture(scope="module")
def model(tool, lines, tmp_path_factory):
    file = tmp_path_factory.mktemp("model") / "model.safetensors"
    tool.run("train", lines, "--out", file, "--epochs", 2, "--seed", 3)
    return file


def test_synth_depends_on_its_seed_and_not_on_threads(tool, lines, tmp_path):
    tool.run("synth", "--out", tmp_path / "same", "--count", 8, "--max-length", 5, "--threads", 1)
    tool.run("synth", "--out", tmp_path / "other", "--count", 8, "--max-length", 5, "--seed", 1)
    assert len(contents(lines)) == 16
    assert contents(tmp_path / "same") == contents(lines)
    assert contents(tmp_path / "other") != contents(lines)


def test_synth_names_what_it_cannot_use(tool, lines, tmp_path):
    (tmp_path / "blank.txt").write_text("\n \n")
    arguments = ["synth", "--out", tmp_path / "out"]
    assert f"{lines}: the folder is not empty" in tool.error("synth", "--out", lines)
    assert "absent.ttf: cannot open it" in tool.error(*arguments, "--font", tmp_path / "absent.ttf")
    assert "blank.txt: it holds no word" in tool.error(*arguments, "--corpus", tmp_path / "blank.txt")
    assert not (tmp_path / "out").exists()


@pytest.mark.large
def test_training_learns_a_small_set_by_heart(tool, lines, tmp_path):
    file = tmp_path / "model.safetensors"
    reports = tool.json("train", lines, "--out", file, "--validate", lines, "--epochs", 200, "--augment", "none")
    assert [report["step"] for report in reports] == list(range(20, 201, 20))
    assert reports[-1]["loss"] < reports[0]["loss"] / 10
    [score] = tool.json("eval", lines, "--model", file)
    assert score["samples"] == 8
    assert score["cer"] == min(report["cer"] for report in reports) < 0.1


def test_the_same_seed_gives_the_same_file_on_any_threads(tool, lines, model, tmp_path):
    tool.run("train", lines, "--out", tmp_path / "again", "--epochs", 2, "--seed", 3, "--threads", 3)
    assert (tmp_path / "again").read_bytes() == model.read_bytes()


@pytest.mark.large
def test_crnn_trains_and_reads(tool, lines, tmp_path):
    tool.run("train", lines, "--out", tmp_path / "crnn", "--net", "crnn", "--epochs", 1)
    assert load_file(tmp_path / "crnn")["cnn.conv6.weight"].shape == (512, 512, 2, 2)
    assert tool.json("eval", lines, "--model", tmp_path / "crnn")[0]["samples"] == 8


def test_python_opens_a_model_file_and_can_write_it_back(tool, lines, model, tmp_path):
    with safe_open(model, "numpy") as file:
        metadata = file.metadata()
    symbols = json.loads(metadata["alphabet"])["symbols"]
    assert metadata["format_version"] == "2"
    assert set(symbols) == set("".join(label.read_text().strip() for label in lines.glob("*.txt")))
    assert json.loads(metadata["preprocessing"])["height"] == 32
    assert json.loads(metadata["program"])["operations"][0]["type"] == "convolution"
    tensors = load_file(model)
    assert tensors["classifier.bias"].shape == (len(symbols) + 1,)
    save_file(tensors, tmp_path / "copy", metadata)
    image = lines / "00000000.png"
    assert tool.json("read", image, "--model", tmp_path / "copy") == tool.json("read", image, "--model", model)


@pytest.mark.parametrize(
    ("growth", "flags", "trims"),
    [(0, [], False), (1, [], True), (0, ["--margins", "trim"], True), (1, ["--margins", "keep"], False)],
)
def test_pictures_of_one_size_keep_their_margins(tool, tmp_path, growth, flags, trims):
    folder = tmp_path / "set"
    folder.mkdir()
    for index in range(32):
        Image.new("L", (40 + growth * index, 32), 255).save(folder / f"a{index % 4}_{index}.png")
    tool.run("train", folder, "--out", tmp_path / "model", "--epochs", 1, *flags)
    with safe_open(tmp_path / "model", "numpy") as file:
        assert json.loads(file.metadata()["preprocessing"])["trims_margins"] == trims


@pytest.mark.large
@pytest.mark.parametrize(("count", "kind"), [(100, "scan"), (8001, "shift")])
def test_only_a_large_set_of_one_size_is_shifted(tool, tmp_path, count, kind):
    Image.linear_gradient("L").resize((16, 32)).save(tmp_path / "a.png")
    (tmp_path / "list.txt").write_text("a.png\ta\n" * count)
    for name in ("auto", kind):
        tool.run("train", tmp_path / "list.txt", "--out", tmp_path / name, "--epochs", 1, "--augment", name)
    assert (tmp_path / "auto").read_bytes() == (tmp_path / kind).read_bytes()


def test_what_would_fail_later_fails_before_training(tool, lines, tmp_path):
    assert "its folder does not exist" in tool.error("train", lines, "--out", tmp_path / "absent/model")
    error = tool.error("train", lines, "--out", tmp_path / "model", "--validate", tmp_path / "absent")
    assert error.startswith(f"runeline: {tmp_path / 'absent'}: cannot open it")
    assert list(tmp_path.iterdir()) == []


def test_eval_reports_a_bad_image_and_scores_the_rest(tool, samples, tmp_path):
    folder = shutil.copytree(samples, tmp_path / "set")
    (folder / "invoice.png").write_bytes(b"")
    (folder / "scan.gt.txt").write_text("The quick brown fox jumps over the lazy cog.")
    result = tool.run("eval", folder, "--json", status=1)
    assert "invoice.png: the file is empty" in result.stderr
    expected = {"samples": 2, "cer": 1 / 83, "wer": 1 / 16, "sequence_error": 0.5, "left_out": 1, "unmatched": 0}
    score = json.loads(result.stdout)
    assert {key: score[key] for key in expected} == pytest.approx(expected)
    assert score["characters"] == pytest.approx({"insertions": 0, "deletions": 0, "substitutions": 1 / 83})
    assert score["confusions"] == [{"truth": "c", "prediction": "d", "count": 1}]


def test_the_built_in_model_reads_real_scans(tool, public_data):
    [score] = tool.json("eval", public_data / "uw3/test")
    assert score["samples"] == 100
    assert score["cer"] <= 0.03


def test_eval_can_ignore_case(tool, scan, scan_text, tmp_path):
    (tmp_path / "list.tsv").write_text(f"{scan}\t{scan_text.upper()}\n")
    assert tool.json("eval", tmp_path / "list.tsv")[0]["cer"] > 0.5
    assert tool.json("eval", tmp_path / "list.tsv", "--ignore-case")[0]["cer"] == 0


def test_a_small_set_starts_from_the_built_in_weights_unless_a_network_is_named(tool, lines, model, tmp_path):
    tool.run("train", lines, "--out", tmp_path / "new", "--epochs", 2, "--net", "small")
    assert tool.json("eval", lines, "--model", model)[0]["cer"] < 0.2
    assert tool.json("eval", lines, "--model", tmp_path / "new")[0]["cer"] > 0.8


def test_a_fine_tuning_ends_part_of_the_way_back_at_its_start(tool, root, lines, tmp_path):
    flags = ["--from", "builtin", "--epochs", 32, "--learning-rate", 1e-5]
    tool.run("train", lines, "--out", tmp_path / "blend", *flags)
    tool.run("train", lines, "--out", tmp_path / "plain", *flags, "--start-share", 0)
    start, blend, plain = map(
        load_file, (root / "examples/data/latin.safetensors", tmp_path / "blend", tmp_path / "plain")
    )
    name = "cnn.1.0.weight"
    assert abs(plain[name] - start[name]).max() > 5e-5
    assert blend[name] == pytest.approx(0.7 * plain[name] + 0.3 * start[name], abs=1e-6)
    assert (blend["classifier.weight"] == plain["classifier.weight"]).all()
