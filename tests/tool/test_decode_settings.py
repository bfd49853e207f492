"""Subtitles, references, `tune` and `bench` on scores."""

import numpy as np
import pytest

LETTERS = " abcdehrst"
ARPA = "\\data\\\nngram 1=6\n\\1-grams:\n-1 <s>\n-1 </s>\n-1 the\n-1 cat\n-1 sat\n-4 cab\n\\end\\\n"


def spoken(text, rival=None):
    """`rival` is a place in the text, a letter, and how far that is below the one that is written."""
    logits = np.full((2 * len(text), len(LETTERS) + 1), -12, np.float32)
    logits[1::2, 0] = 0
    logits[np.arange(0, len(logits), 2), [LETTERS.index(letter) + 1 for letter in text]] = 0
    if rival:
        logits[2 * rival[0], LETTERS.index(rival[1]) + 1] = -rival[2]
    return logits


@pytest.fixture
def files(tmp_path):
    def save(scores, text):
        np.save(tmp_path / "my talk.npy", scores)
        (tmp_path / "letters.txt").write_text("\n".join(LETTERS) + "\n")
        (tmp_path / "text.txt").write_text(text)
        (tmp_path / "model.arpa").write_text(ARPA)
        return tmp_path / "my talk.npy", "--alphabet", tmp_path / "letters.txt"

    return save


def test_a_transcript_of_several_lines_becomes_subtitles(tool, files, tmp_path):
    scores = files(spoken("the cat sat"), "The cat!\r\n\r\nSat.\r\n")
    align = ["decode", *scores, "--align", tmp_path / "text.txt", "--frame-seconds", 0.1, "--format"]
    assert tool.run(*align, "srt").stdout == (
        "1\n00:00:00,000 --> 00:00:01,300\nThe cat!\n\n2\n00:00:01,600 --> 00:00:02,600\nSat.\n\n"
    )
    assert tool.run(*align, "vtt").stdout.startswith("WEBVTT\n\n00:00:00.000 --> 00:00:01.300\nThe cat!\n")
    assert tool.run(*align, "ctm").stdout.splitlines()[1] == "my_talk 1 0.800 0.500 cat! 1.000"
    assert "the cat sat" in tool.run("decode", *scores, "--frame-seconds", 0.1, "--format", "srt").stdout
    assert "--frame-seconds" in tool.error("decode", *scores, "--format", "srt", status=2)


def test_several_items_make_ctm_but_no_subtitles(tool, files):
    decode = ["decode", *files(np.stack([spoken("cat"), spoken("sat")]), ""), "--frame-seconds", 0.1, "--format"]
    assert [line.split()[::4] for line in tool.run(*decode, "ctm").stdout.splitlines()] == [
        ["my_talk-0", "cat"],
        ["my_talk-1", "sat"],
    ]
    assert "subtitles are for one recording" in tool.error(*decode, "vtt")


def test_texts_are_scored_against_references(tool, files, tmp_path):
    scores = files(np.stack([spoken("the cat"), spoken("the cab")]), "The cat\nTHE CAT\n\n")
    decode = ["decode", *scores, "--references", tmp_path / "text.txt"]
    *items, rates = tool.json(*decode)
    assert (len(items), rates["wer"], rates["cer"]) == (2, 0.25, pytest.approx(1 / 14))
    assert "25.00% word error" in tool.run(*decode).stdout.splitlines()[2]
    (tmp_path / "text.txt").write_text("the cat\n")
    assert "it has 1 line, but the scores have 2 items" in tool.error(*decode)


def test_tuned_weights_give_the_error_that_tune_reports(tool, files, tmp_path):
    scores = files(np.stack([spoken("the cab", (6, "t", 5)), spoken("the cab", (6, "t", 9))]), "the cat\nthe cab\n")
    flags = [*scores, "--lm", tmp_path / "model.arpa", "--references", tmp_path / "text.txt"]
    [found] = tool.json("tune", *flags)
    assert (found["before"]["wer"], found["wer"]) == (0.25, 0)
    weights = tool.run("tune", *flags).stdout.split()[-4:]
    assert tool.json("decode", *flags, *weights)[-1]["wer"] == 0
    assert "--lm" in tool.error("tune", *scores, status=2)
    assert "--references" in tool.error("tune", *flags[:-2], status=2)


@pytest.mark.large
def test_tune_takes_a_labelled_set(tool, files, samples, tmp_path):
    files(spoken("a"), "")
    flags = [samples, "--lm", tmp_path / "model.arpa"]
    [found] = tool.json("tune", *flags, "--insertion-bonus", 50)
    [rates] = tool.json(
        "eval", *flags, "--lm-weight", found["lm_weight"], "--insertion-bonus", found["insertion_bonus"]
    )
    assert rates["wer"] == found["wer"] < found["before"]["wer"]


def test_bench_times_each_setting_and_counts_the_texts_that_it_changes(tool, files, tmp_path):
    scores = files(np.stack([spoken("the cab", (6, "t", 1)), spoken("the cat")]), "")
    bench = ["bench", *scores, "--lm", tmp_path / "model.arpa", "--seconds", 0.01]
    [report] = tool.json(*bench)
    settings = {setting["name"]: setting for setting in report["settings"]}
    assert report["seconds"] == settings["as given"]["seconds"]
    assert report["read_seconds"] > 0
    assert [settings[name]["differing"] for name in ("as given", "greedy", "--beam 32 with no scorer")] == [0, 1, 1]
    assert "one read of the scores" in tool.run(*bench).stdout
    assert "are for scores" in tool.error("bench", "builtin", "--beam", 4, status=2)
