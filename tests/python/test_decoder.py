"""The installed package's decoder, streams and alignment."""

import math
import multiprocessing
import pickle
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import runeline
from runeline import Decoder

PROBABILITIES = np.array([[0.7, 0.2, 0.1], [0.35, 0.45, 0.2], [0.8, 0.1, 0.1]])
LETTERS = list(" abcdefg")


def spoken(text, blank=0):
    symbols = [*LETTERS, ""] if blank else ["", *LETTERS]
    frames = [symbols.index(symbol) for letter in text for symbol in (letter, "", "")]
    return 10 * np.eye(len(symbols), dtype=np.float32)[frames]


@pytest.fixture
def arpa(tmp_path):
    (tmp_path / "model.arpa").write_text("\\data\\\nngram 1=2\n\\1-grams:\n-1 bab\n-2 ab\n\\end\\\n")
    return tmp_path / "model.arpa"


def test_the_package_is_the_installed_one(root):
    assert not runeline.__file__.startswith(str(root / "python"))


@pytest.mark.parametrize("element", [np.float16, np.float32, np.float64, ">f4"])
def test_any_array_decodes_in_any_layout(element):
    decoder = Decoder(["a", "b", ""], beam=2, n_best=2, timings=True, time_major=True)
    whole, cut = decoder(np.stack([PROBABILITIES, PROBABILITIES], axis=1).astype(element), lengths=[3, 1])
    assert [(each.text, round(math.exp(each.log_prob), 2)) for each in whole] == [("aba", 0.25), ("a", 0.23)]
    assert whole[0].labels == [token.label for token in whole[0].tokens] == [0, 1, 0]
    assert whole[0].words == [("aba", 0, 3, pytest.approx(0.45, abs=1e-3))]
    assert cut.text == "a"


def test_scores_are_not_copied():
    scores = np.tile(spoken("abc"), (8, 800, 1))[::-1, ::2]
    scores.flags.writeable = False
    decoder = Decoder(LETTERS, blank=0)
    tracemalloc.start()
    items = decoder(scores)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(items) == 8
    assert peak < scores.nbytes / 20


def test_the_scores_tell_the_blank_and_the_class_axis(tmp_path):
    (tmp_path / "letters.txt").write_text("\n".join(LETTERS) + "\n")
    text = "a bad cage faced a bee"
    for alphabet in (LETTERS, tmp_path / "letters.txt"):
        decoder = Decoder(alphabet, allowed="abcdefg ")
        assert [decoder(spoken(text, blank=-1).T)[0].text for _ in range(10)] == 10 * [text]
        assert decoder(spoken("a", blank=-1))[0].text == "a"
    assert (
        Decoder({"<pad>": 0, "|": 1} | {letter: 2 + index for index, letter in enumerate("abcdefg")})(spoken("a b"))[
            0
        ].text
        == "a b"
    )
    assert Decoder(blank=-1)(spoken("ab", blank=-1))[0].text == "1 2"


def test_scorers_change_between_calls(arpa):
    model = runeline.LanguageModel(arpa)
    decoder = Decoder(["a", "b"], blank=2, language_model=model, unknown_penalty=10)
    assert (decoder(PROBABILITIES)[0].text, model.score("ab bab")) == ("ab", -3)
    decoder.set_hot_words({"bab": 5})
    assert decoder(PROBABILITIES)[0].text == "bab"
    with pytest.raises(ValueError, match="pattern"):
        decoder.set_constraint(pattern="(a")
    assert decoder(PROBABILITIES)[0].text == "bab"
    decoder.set_constraint(pattern="a{4}")
    [result] = decoder(PROBABILITIES)
    assert (result, result.unconstrained.text) == ([], "a")


def test_a_kenlm_binary_scores_as_in_kenlm(root):
    forms, *rows = (line.split("\t") for line in (root / "tests/fixtures/kenlm/scores.tsv").read_text().splitlines())
    model = runeline.LanguageModel(root / f"tests/fixtures/kenlm/{forms[-1]}.bin")
    assert [model.score(row[0]) for row in rows] == pytest.approx([float(row[-1]) for row in rows], abs=1e-4)


def test_a_stream_ends_as_the_whole_does():
    scores = spoken("a bad cafe") + np.random.default_rng(0).normal(size=(30, 9)).astype(np.float32)
    decoder = Decoder(LETTERS, beam=8, n_best=3, beam_margin=5, timings=True)
    stream = decoder.stream()
    for _ in range(2):
        partials = [stream.feed(chunk) for chunk in np.array_split(scores, 4)]
        assert partials[1].best == "a bad "
        assert stream.settle(2).stable.startswith("a bad ca")
        assert stream.finish()[0].words == decoder(scores)[0][0].words


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_decoder_and_its_results_cross_processes(method, arpa):
    decoder = Decoder(LETTERS, language_model=arpa, hot_words=["cab"], timings=True, threads=2)
    batches = [np.stack([spoken(text), spoken("bab")]) for text in ("cab", "a b", "fed")]
    expected = [[(item[0].words, item[0].score) for item in decoder(batch)] for batch in batches]
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert [[(item[0].words, item[0].score) for item in items] for items in pool.map(decoder, batches)] == expected


def test_a_pickled_decoder_keeps_the_blank_that_it_found():
    decoder = Decoder(LETTERS)
    decoder(spoken(5 * "a bad cage ", blank=-1))
    assert pickle.loads(pickle.dumps(decoder))(spoken("b", blank=-1))[0].text == "b"


def test_threads_may_share_a_decoder():
    decoder = Decoder(LETTERS, beam=8, blank=0)
    texts = [20 * letter for letter in "abcdefg"] * 5
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda text: decoder(spoken(text))[0].text, texts)) == texts


def test_other_threads_run_during_a_search(switching_only_when_blocked):
    decoder, scores = Decoder(beam=100, blank=0), np.random.default_rng(0).normal(size=(3000, 30)).astype(np.float32)
    decoder(scores[:10])
    events = []
    searcher = threading.Thread(target=lambda: (decoder(scores), events.append("decoded")))
    searcher.start()
    events.append("ran")
    searcher.join()
    assert events == ["ran", "decoded"]


@pytest.fixture
def switching_only_when_blocked():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    yield
    sys.setswitchinterval(usual)


@pytest.mark.parametrize(
    ("call", "kind", "text"),
    [
        (lambda: Decoder()([[0, math.nan]]), ValueError, "item 0, frame 0, class 1: the score is NaN"),
        (lambda: Decoder()(PROBABILITIES, [1, 1]), ValueError, "got 2 lengths for 1 items"),
        (lambda: Decoder()(PROBABILITIES, [1.5]), ValueError, "whole numbers"),
        (lambda: Decoder()([1.0, 2.0]), ValueError, "scores must be \\[frames, classes\\]"),
        (lambda: Decoder()("scores.npy"), TypeError, "real numbers"),
        (lambda: Decoder(LETTERS)(PROBABILITIES), ValueError, "8 symbols"),
        (lambda: Decoder(beam=-1), ValueError, "beam"),
        (lambda: Decoder(kind="softmax"), ValueError, "auto, logits, log_probs, probs"),
        (lambda: Decoder(hot_words=["a"]), ValueError, "need an alphabet"),
        (lambda: Decoder("abc"), FileNotFoundError, "pass list"),
        (lambda: Decoder(LETTERS, language_model="missing.arpa"), FileNotFoundError, "missing.arpa"),
        (lambda: runeline.LanguageModel(__file__), ValueError, "not an ARPA"),
        (lambda: runeline.align(spoken("a"), "abcdefg", LETTERS), ValueError, "too long"),
    ],
)
def test_bad_input_raises_the_usual_exception(call, kind, text):
    with pytest.raises(kind, match=text):
        call()


def test_warnings_reach_python():
    with pytest.warns(UserWarning, match="the blank index may be wrong"):
        Decoder(blank=0)(np.tile([0, 0, 5], (20, 1)))
    with pytest.warns(UserWarning, match="xyz"):
        Decoder(LETTERS, hot_words=["xyz"])


def test_a_transcript_is_aligned_and_subtitled():
    found = runeline.align(spoken("a bad cafe"), "A bad café!", LETTERS)
    assert [(word.text, word.start) for word in found.words] == [("A", 0), ("bad", 6), ("café!", 18)]
    assert runeline.align(spoken("a bad cafe"), found.labels).tokens[2][2:] == found.tokens[2][2:]
    assert runeline.to_srt(found.words, 0.1) == "1\n00:00:00,000 --> 00:00:02,800\nA bad café!\n\n"
    assert runeline.to_webvtt(found.words, 0.1).startswith("WEBVTT")
    assert runeline.to_ctm(found.words, 0.1, "talk").startswith("talk 1 0.000 0.100 A ")


def test_real_speech_is_decoded(public_data):
    decoder = Decoder(
        public_data / "emissions/speech.alphabet.txt", language_model=public_data / "lm/librispeech-3gram.arpa"
    )
    assert decoder(np.load(public_data / "emissions/speech.npy"))[0].text.startswith(
        "i have a good deal of will you remember"
    )
