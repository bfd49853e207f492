"""`runeline.pyctcdecode`. benchmarks/peers/speech_speed.py sets it beside the library itself."""

import math
import pickle

import numpy as np
import pytest
from runeline.pyctcdecode import Alphabet, BeamSearchDecoderCTC, build_ctcdecoder

LABELS = ["<pad>", "<unk>", "|", "a", "b", "c"]
ARPA = (
    "\\data\\\nngram 1=5\nngram 2=2\n\\1-grams:\n-9 <s> -0.5\n-1 </s>\n-3 <unk>\n-1 ab -0.25\n-2 ac\n"
    "\\2-grams:\n-0.5 <s> ab\n-0.1 ab ac\n\\end\\\n"
)


def spoken(*frames):
    """Each frame is the labels that share its probability."""
    return np.array(
        [[1 / len(frame) if label[0 if len(label) == 1 else 1] in frame else 0 for label in LABELS] for frame in frames]
    )


@pytest.fixture
def decoder(tmp_path):
    (tmp_path / "model.arpa").write_text(ARPA)
    return build_ctcdecoder(LABELS, tmp_path / "model.arpa", alpha=0.7, beta=2.0)


@pytest.mark.parametrize(
    ("labels", "normal"),
    [
        (["a", "|", "[UNK]", "[PAD]"], ["a", " ", "⁇", ""]),
        (["a", " ", "|", "_"], ["a", " ", "|", ""]),
        (["a", "b"], ["a", "b", ""]),
        (["<unk>", "bug", "##s"], ["▁⁇▁", "▁bug", "s", ""]),
    ],
)
def test_labels_get_their_normal_form(labels, normal):
    assert Alphabet.loads(Alphabet.build_alphabet(labels).dumps()).labels == normal


def test_weights_have_their_meaning(decoder):
    scores = spoken(*"ab|", "a", "c", *"p|cc")
    [(text, _, frames, logit_score, score)] = decoder.decode_beams(scores)
    assert (text, frames, logit_score) == (
        "ab ac c",
        [("ab", (0, 2)), ("ac", (3, 5)), ("c", (7, 9))],
        pytest.approx(0, abs=1e-6),
    )
    assert score == pytest.approx(0.7 * math.log(10) * (-0.5 - 0.1 - 3 - 10 - 1) + 3 * 2)
    decoder.reset_params(alpha=1.0, beta=0.0, unk_score_offset=-2.0, lm_score_boundary=False)
    assert decoder.decode_beams(scores)[0][-1] == pytest.approx(math.log(10) * (-1 - 0.1 - 3 - 2))


def test_hot_words_and_an_earlier_state_tip_the_balance(decoder):
    scores = spoken("a", "bc")
    assert decoder.decode(scores, hotwords=["ac"]) == "ac"
    assert decoder.decode(scores) == "ab"
    assert decoder.decode(scores, lm_start_state=decoder.decode_beams(scores)[0][1]) == "ac"


def test_a_batch_gives_each_items_result(decoder):
    items = [spoken("a", "bc"), spoken(*"ab|", "a", "bc")]
    assert decoder.decode_batch(None, items) == ["ab", "ab ac"]
    beams = decoder.decode_beams_batch(None, items)
    assert pickle.loads(pickle.dumps(beams[1])) == [(beam[0], *beam[2:]) for beam in decoder.decode_beams(items[1])]
    assert decoder.decode_batch(None, []) == []
    with pytest.raises(ValueError, match="6 labels"):
        decoder.decode(items[0][:, :5])


def test_a_decoder_is_saved_and_pickled(decoder, tmp_path):
    (tmp_path / "saved").mkdir()
    decoder.save_to_dir(tmp_path / "saved")
    scores = spoken(*"ab|", "a", "bc")
    for copy in (BeamSearchDecoderCTC.load_from_dir(tmp_path / "saved"), pickle.loads(pickle.dumps(decoder))):
        assert copy.decode_beams(scores) == decoder.decode_beams(scores)
