"""`runeline decode` on arrays as NumPy writes them."""

import math
import subprocess

import numpy as np
import pytest

PROBABILITIES = np.array([[0.7, 0.2, 0.1], [0.35, 0.45, 0.2], [0.8, 0.1, 0.1]])


@pytest.fixture
def decode(tool, tmp_path):
    def run(scores, *arguments):
        np.save(tmp_path / "scores.npy", scores)
        return [item["hypotheses"] for item in tool.json("decode", tmp_path / "scores.npy", *arguments)]

    return run


@pytest.mark.parametrize(
    ("scores", "kind"),
    [
        (PROBABILITIES, "probs"),
        (PROBABILITIES.astype(">f4"), "probs"),
        (np.asfortranarray(PROBABILITIES.astype(np.float16)), "probs"),
        (np.log(PROBABILITIES), "log-probs"),
        (np.log(PROBABILITIES)[np.newaxis] + 5, "logits"),
    ],
)
def test_any_kind_type_and_order_gives_the_same_list(decode, tmp_path, scores, kind):
    (tmp_path / "alphabet.txt").write_text('"\n\\\n')
    options = ["--blank", -1, "--beam", 2, "--n-best", 2, "--alphabet", tmp_path / "alphabet.txt"]
    [best] = decode(scores, "--input", kind, *options)
    assert [(each["labels"], each["text"]) for each in best] == [([0, 1, 0], '"\\"'), ([0], '"')]
    assert [math.exp(each["log_prob"]) for each in best] == pytest.approx([0.252, 0.2345], abs=1e-3)


def test_an_alphabet_may_be_in_a_legacy_encoding(decode, tmp_path):
    (tmp_path / "alphabet.txt").write_bytes("\u4e2d\n\u6587\n".encode("gbk"))
    [[best]] = decode(np.eye(3), "--alphabet", tmp_path / "alphabet.txt", "--encoding", "GBK")
    assert best["text"] == "\u4e2d\u6587"


def test_lengths_keep_the_padding_unread(decode, tmp_path):
    scores = np.full((2, 3, 3), np.nan, np.float32)
    scores[0, :2] = [[0, 9, 0], [0, 0, 9]]
    np.save(tmp_path / "lengths.npy", [2, 0])
    np.savetxt(tmp_path / "lengths.txt", [2, 0])
    for lengths in ["lengths.npy", "lengths.txt"]:
        first, second = decode(scores, "--lengths", tmp_path / lengths)
        assert first[0]["labels"] == [1, 2]
        assert second == [{"labels": [], "text": "", "log_prob": 0, "scorer_score": 0, "score": 0}]


def test_plain_output_is_one_line_a_hypothesis(tool, tmp_path):
    np.save(tmp_path / "scores.npy", PROBABILITIES)
    arguments = ["decode", tmp_path / "scores.npy", "--input", "probs", "--blank", 2]
    assert tool.run(*arguments).stdout == "0 1 0\n"
    assert tool.run(*arguments, "--beam", 2, "--n-best", 2).stdout == "0\t-1.37833\t0 1 0\n0\t-1.4503\t0\n"


def test_errors_name_the_file_and_the_cause(tool, tmp_path):
    file = tmp_path / "scores.npy"
    np.save(file, np.log(PROBABILITIES))
    (tmp_path / "long.txt").write_text("a\nb\nc\nd\ne\n")
    assert f"{file}: item 0, frame 0, class 0: " in tool.error("decode", file, "--input", "probs")
    assert f"{file}: the blank index 3 is outside" in tool.error("decode", file, "--blank", 3)
    assert "lists 5 symbols, but the scores have 3" in tool.error("decode", file, "--alphabet", tmp_path / "long.txt")
    assert "needs --beam 3" in tool.error("decode", file, "--n-best", 3, status=2)
    np.save(file, np.zeros((10**9, 0, 3)))
    assert f"{file}: a batch has at most 4194304 items" in tool.error("decode", file)
    np.save(file, np.zeros((1, 2, 3, 4)))
    assert f"{file}: scores must be [frames, classes] or" in tool.error("decode", file)


def test_the_alphabet_is_read_once_so_it_may_be_a_pipe(tool, tmp_path):
    np.save(tmp_path / "scores.npy", 9 * np.eye(27)[[0, 26, 1, 26, 2, 26, 3, 26, 4, 26]].T)
    letters = "\n".join("abcdefghijklmnopqrstuvwxyz")
    assert tool.run("decode", tmp_path / "scores.npy", "--alphabet", "/dev/stdin", input=letters).stdout == "abcde\n"


@pytest.fixture
def two_common_ends(tmp_path):
    """Scores of 29 classes in which the first and the last win as a speech model's space and blank do."""
    np.save(tmp_path / "scores.npy", 9 * np.eye(29)[[28] * 5 + [1, 28, 28] + [0] * 6 + [2, 28, 28] + [0] * 3])
    return ["decode", tmp_path / "scores.npy"]


def test_a_blank_in_doubt_stops_with_the_cause_and_the_flag(tool, two_common_ends, tmp_path):
    (tmp_path / "letters.txt").write_text("\n".join(" abcdefghijklmnopqrstuvwxyz'"))
    for alphabet in [[], ["--alphabet", tmp_path / "letters.txt"]]:
        result = tool.run(*two_common_ends, *alphabet, status=1)
        assert result.stdout == ""
        assert "scores.npy: the scores do not show whether the blank is the first or the last" in result.stderr
        assert "class 0 is the best in 9 of 20 frames, and class 28 in 9" in result.stderr
        assert "--blank -1" in result.stderr
    assert tool.run(*two_common_ends, "--blank", -1).stdout == "1 0 2 0\n"
    assert tool.run(*two_common_ends, "--blank", 0).stdout == "28 1 28 2 28\n"


@pytest.mark.parametrize(
    ("symbols", "text"),
    [
        (["<blank>", *"abcdefghijklmnopqrstuvwxyz'-"], "-a-b-"),
        ([*"-abcdefghijklmnopqrstuvwxyz'", "<blank>"], "a-b-"),
        ([*"abcdefghijklmnopqrstuvwxyz'"], " a b "),
    ],
    ids=["first", "last", "PaddleOCR's form"],
)
def test_an_alphabet_that_places_the_blank_leaves_no_doubt(tool, two_common_ends, tmp_path, symbols, text):
    (tmp_path / "letters.txt").write_text("\n".join(symbols))
    assert tool.run(*two_common_ends, "--alphabet", tmp_path / "letters.txt").stdout == text + "\n"


@pytest.mark.parametrize("frames", [20, 50, 200])
def test_no_slice_of_speech_is_read_with_the_wrong_blank(tool, public_data, tmp_path, frames):
    speech = np.load(public_data / "emissions/speech.npy")
    arguments = ["decode", tmp_path / "slice.npy", "--alphabet", public_data / "emissions/speech.alphabet.txt"]
    found = 0
    for first in range(0, len(speech) - frames, 11):
        np.save(tmp_path / "slice.npy", speech[first : first + frames])
        result = subprocess.run([tool.path, *arguments], capture_output=True, encoding="utf-8", check=False)
        if result.returncode == 0:
            assert result.stdout == tool.run(*arguments, "--blank", -1).stdout, first
            found += 1
        else:
            assert (result.returncode, "--blank" in result.stderr) == (1, True)
    assert found >= 8


def test_a_published_handwriting_answer(tool, public_data):
    folder = public_data / "emissions"
    options = ["--alphabet", folder / "handwriting.alphabet.txt", "--blank", 79, "--beam", 25]
    assert (
        tool.run("decode", folder / "handwriting-line.npy", *options).stdout == "the fak friend of the fomcly hae tC\n"
    )
