"""Language models, hot words, constraints, timings, streaming and alignment, on `decode`, `read` and `eval`."""

import itertools
import json
import math

import numpy as np
import pytest

TOKENS = ["<pad>", "<s>", "</s>", "<unk>", "|", *"THECAKO1"]
ARPA = """\\data\\
ngram 1=5
ngram 2=1

\\1-grams:
-99\t<s>
-1\t</s>
-3\t<unk>
-1\tthe\t-0.5
-2\tcat

\\2-grams:
-0.25\tthe cat

\\end\\
"""


def frame(*rivals):
    row = np.full(len(TOKENS), 1e-7)
    row[[TOKENS.index(token) for token in rivals]] = [1] if len(rivals) == 1 else [0.7, 0.3]
    return row


@pytest.fixture
def speech(tmp_path):
    """Says "THE KAT", with C as the runner-up to K. Gives the arguments that decode it."""
    rows = [
        frame(*token) if token != "-" else frame("<pad>")
        for token in ["-", "T", "H", "H", "E", "|", "KC", "A", "-", "T", "|"]
    ]
    np.save(tmp_path / "scores.npy", np.log(rows).astype(np.float32))
    (tmp_path / "vocab.json").write_text(json.dumps({token: number for number, token in enumerate(TOKENS)}))
    (tmp_path / "model.arpa").write_text(ARPA)
    return ["decode", tmp_path / "scores.npy", "--alphabet", tmp_path / "vocab.json"]


def test_a_word_model_of_the_other_case_mends_a_word_and_its_part_is_kept_apart(tool, speech, tmp_path):
    assert tool.run(*speech).stdout == "THE KAT\n"
    tool.run("compile-lm", tmp_path / "model.arpa", "--out", tmp_path / "model.compact")
    for model in ["model.arpa", "model.compact"]:
        [item] = tool.json(*speech, "--lm", tmp_path / model, "--lm-weight", 1, "--insertion-bonus", 2, "--n-best", 2)
        best = item["hypotheses"][0]
        assert best["text"] == "THE CAT"
        assert best["log_prob"] == pytest.approx(math.log(0.3), abs=1e-4)
        assert best["scorer_score"] == pytest.approx(-2.25 * math.log(10) + 4)


def test_hot_words_come_from_flags_and_files(tool, speech, tmp_path):
    (tmp_path / "hot.txt").write_text("the cat\t0.5\n")
    assert tool.run(*speech, "--hot-word", "cat").stdout == "THE CAT\n"
    assert tool.run(*speech, "--hot-word", "kat", "--hot-word-weight", -1).stdout == "THE CAT\n"
    assert tool.run(*speech, "--hot-words", tmp_path / "hot.txt").stdout == "THE KAT\n"
    assert 'cannot spell the hot word "dog"' in tool.run(*speech, "--hot-word", "dog").stderr


def test_a_constraint_gives_a_match_or_none_and_the_unconstrained_best(tool, speech, tmp_path):
    (tmp_path / "words.txt").write_text("the\ncat\n")
    for constraint in [["--lexicon", tmp_path / "words.txt"], ["--allow", "THECA"], ["--pattern", r"\w+ [A-C].."]]:
        [item] = tool.json(*speech, *constraint)
        assert (item["matched"], item["hypotheses"][0]["text"], item["unconstrained"]["text"]) == (
            True,
            "THE CAT",
            "THE KAT",
        )
    [item] = tool.json(*speech, "--pattern", "1+")
    assert (item["matched"], item["hypotheses"]) == (False, [])
    plain = tool.run(*speech, "--pattern", "1+")
    assert plain.stdout == "\n"
    assert 'no match; without the constraint it reads "THE KAT"' in plain.stderr


def test_timings_and_alignment_give_each_word_its_frames(tool, speech, tmp_path):
    (tmp_path / "transcript.txt").write_text("THE CAT\n")
    assert tool.run(*speech, "--timings").stdout == "0\t1\t5\t1\tTHE\n0\t6\t10\t0.7\tKAT\n"
    assert tool.run(*speech, "--align", tmp_path / "transcript.txt").stdout.splitlines()[1].endswith("\t0.3\tCAT")
    [item] = tool.json(*speech, "--timings", "--beam", 4)
    assert [(token["text"], token["start"], token["end"]) for token in item["hypotheses"][0]["tokens"]][:2] == [
        ("T", 1, 2),
        ("H", 2, 4),
    ]
    (tmp_path / "transcript.txt").write_text("The 2!\n")
    assert tool.run(*speech, "--align", tmp_path / "transcript.txt").stdout == "0\t1\t5\t1\tThe\n0\t6\t10\t0.7\t2!\n"
    (tmp_path / "transcript.txt").write_text("BIG DOG\n")
    assert "transcript.txt:1: 'B' (U+0042) is not in the alphabet" in tool.error(
        *speech, "--align", tmp_path / "transcript.txt"
    )


def test_chunks_give_partial_results_and_then_the_whole_one(tool, speech, tmp_path):
    options = ["--lm", tmp_path / "model.arpa", "--unknown-penalty", 10, "--beam-margin", 5]
    *partials, last = tool.json(*speech, *options, "--chunk", 6)
    assert [(partial["frames"], partial["stable"], partial["best"]) for partial in partials] == [
        (6, "THE", "THE"),
        (11, "THE CAT", "THE CAT"),
    ]
    assert [last] == tool.json(*speech, *options)


def test_accents_typed_as_marks_match_composed_symbols(tool, tmp_path):
    np.save(tmp_path / "scores.npy", [[0, 2, 1]])
    (tmp_path / "alphabet.txt").write_text("e\n\u00e9\n", encoding="utf-8")
    (tmp_path / "words.txt").write_text("e\u0301\n \n", encoding="utf-8")
    for flag in ["--lexicon", "--hot-words", "--align"]:
        weight = ["--hot-word-weight", 10] if flag == "--hot-words" else []
        output = tool.run(
            "decode",
            tmp_path / "scores.npy",
            "--alphabet",
            tmp_path / "alphabet.txt",
            flag,
            tmp_path / "words.txt",
            *weight,
        )
        assert output.stdout.endswith("\t0.245\te\u0301\n" if flag == "--align" else "\u00e9\n")


def test_time_major_scores_and_a_wrong_blank(tool, tmp_path):
    scores = np.zeros((20, 2, 4), np.float16)
    scores[:, :, 3] = 5
    scores[4, 0, 1] = scores[9, 1, 2] = 9
    np.save(tmp_path / "scores.npy", scores)
    right = tool.run("decode", tmp_path / "scores.npy", "--time-major", "--blank", -1)
    assert (right.stdout, right.stderr) == ("1\n2\n", "")
    found = tool.run("decode", tmp_path / "scores.npy", "--time-major")
    assert (found.stdout, "taken to be class 3" in found.stderr) == ("1\n2\n", True)
    wrong = tool.run("decode", tmp_path / "scores.npy", "--time-major", "--blank", 0)
    assert "class 0 is the best in 0 of 40 frames, and class 3 in 38" in wrong.stderr
    (tmp_path / "lengths.txt").write_text("20 20")
    (tmp_path / "letters.txt").write_text("a\nb\nc\n")
    files = ["--lengths", tmp_path / "lengths.txt", "--alphabet", tmp_path / "letters.txt"]
    assert tool.run("decode", tmp_path / "scores.npy", *files).stdout == "b\nc\n"


def test_normalised_scores_tell_their_axes_where_the_alphabet_fits_both(tool, speech, tmp_path):
    scores = np.exp(np.load(tmp_path / "scores.npy"))
    square = np.concatenate([scores, scores[:1], scores[:1]])
    assert square.shape == (len(TOKENS), len(TOKENS))
    for array in [square, square.T, np.concatenate([square, scores[:1].repeat(5, 0)])[:, None]]:
        np.save(tmp_path / "scores.npy", array)
        assert tool.run(*speech).stdout == "THE KAT\n"


def test_the_scores_tell_their_kind_their_padding_and_their_axes(tool, speech, tmp_path):
    logits = np.load(tmp_path / "scores.npy")
    probabilities = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    [expected] = tool.json(*speech, "--beam", 4)
    for scores in [
        probabilities,
        np.pad(logits + 3, [(0, 9), (0, 0)]),
        np.pad(probabilities, [(0, 9), (0, 0)]).T[None],
    ]:
        np.save(tmp_path / "scores.npy", scores)
        for options in [[], ["--chunk", 2]]:
            best = tool.json(*speech, "--beam", 4, *options)[-1]["hypotheses"][0]
            assert best["text"] == "THE KAT"
            assert best["log_prob"] == pytest.approx(expected["hypotheses"][0]["log_prob"], abs=1e-4)


@pytest.mark.large
def test_a_word_model_and_hot_words_that_do_not_occur_leave_real_scans_no_worse(tool, public_data, tmp_path):
    scans = public_data / "uw3/train"
    [plain] = tool.json("eval", scans)
    [with_model] = tool.json("eval", scans, "--lm", public_data / "lm/librispeech-3gram.arpa")
    assert (with_model["cer"] < plain["cer"], with_model["wer"] < plain["wer"]) == (True, True)
    (tmp_path / "hot.txt").write_text("\n".join(map("".join, itertools.product("bdfhlmnprt", "aeiou", "qx", "aeiou"))))
    assert tool.json("eval", scans, "--hot-words", tmp_path / "hot.txt")[0]["cer"] <= 1.1 * plain["cer"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--pattern", "A", "--beam", 0], "need a beam"),
        (["--lm-weight", 1], "need --lm"),
        (["--token-cutoff", 0.01], "need --beam"),
        (["--hot-word", "A", "--hot-word-weight", "much"], "expected a number from -100 to 100"),
    ],
)
def test_flags_that_cannot_work_are_wrong_usage(tool, speech, options, cause):
    assert cause in tool.error(*speech, *options, status=2)


def test_compile_lm_never_replaces_its_source(tool, speech, tmp_path):
    assert "the ARPA file itself" in tool.error("compile-lm", tmp_path / "model.arpa", "--out", tmp_path / "model.arpa")
    assert (tmp_path / "model.arpa").read_text() == ARPA


def test_read_places_each_character_and_takes_the_scorers(tool, scan, scan_text):
    [line] = tool.json("read", scan)
    assert "".join(character["text"] for character in line["characters"]) == scan_text
    edges = [edge for word in line["words"] for edge in (word["left"], word["right"])]
    assert edges == sorted(set(edges))
    assert tool.json("read", scan, "--align", scan_text)[0]["words"] == line["words"]
    written = scan_text.replace("fox", "fox \u2022")
    assert [word["text"] for word in tool.json("read", scan, "--align", written)[0]["words"]] == written.split()
    assert (
        tool.run("read", scan, "--hot-word", "fax", "--hot-word-weight", 20).stdout
        == scan_text.replace("fox", "fax") + "\n"
    )
    [plate] = tool.json("read", scan, "--pattern", "[A-Z]{2}[0-9]{5}")
    assert (plate["text"], plate["confidence"], plate["matched"]) == ("", 0, False)
    assert plate["unconstrained"] == {"text": scan_text, "confidence": line["confidence"]}
    assert len(tool.run("read", scan, "--beam", 8, "--n-best", 3).stdout.splitlines()) == 3


def test_eval_counts_lines_without_a_match_and_scores_the_closest_hypotheses(tool, samples):
    [score] = tool.json("eval", samples, "--pattern", "[^0-9]*", "--n-best", 2)
    assert score["unmatched"] == 1
    assert score["sequence_error"] == pytest.approx(1 / 3)
    assert 0 < score["oracle_cer"] <= score["cer"]
