"""Decodes wav2vec2's scores for real speech with a word model, beside pyctcdecode with KenLM, on one thread.

Usage: speech_speed.py MODEL.arpa. The speech is five LibriVox sentences from Debian's pocketsphinx-testdata, clean and
under two levels of noise. Both libraries get pyctcdecode's default weights, but for one row. Every text is then judged
alike: its exact CTC log-probability, plus the language model's part as KenLM gives it.
"""

import math
import sys
import wave
from collections.abc import Callable
from pathlib import Path

import kenlm
import numpy as np
import torch
from pyctcdecode import build_ctcdecoder
from rapidfuzz.distance.Levenshtein import distance as levenshtein
from runeline import Decoder, LanguageModel, ctc_loss_and_gradient
from runeline import pyctcdecode as stand_in
from score_arrays import Scores, median_milliseconds
from transformers import AutoFeatureExtractor, AutoTokenizer, Wav2Vec2ForCTC, Wav2Vec2ProcessorWithLM

ACOUSTIC_MODEL = "facebook/wav2vec2-base-960h"
RECORDINGS = Path("/usr/share/pocketsphinx/test/data/librivox")
SIGNAL_TO_NOISE_DECIBELS = [math.inf, 10, 5]
WEIGHT = 0.5
INSERTION_BONUS = 1.5
UNKNOWN_PENALTY = WEIGHT * 10 * math.log(10)


def utterances() -> list[Scores]:
    network = Wav2Vec2ForCTC.from_pretrained(ACOUSTIC_MODEL).eval()
    random = np.random.default_rng(1)
    scores = []
    for file in sorted(RECORDINGS.glob("*.wav")):
        with wave.open(str(file)) as recording:
            samples = np.frombuffer(recording.readframes(recording.getnframes()), np.int16).astype(np.float64)
        for decibels in SIGNAL_TO_NOISE_DECIBELS:
            noisy = samples + random.normal(0, samples.std() / 10 ** (decibels / 20), len(samples))
            with torch.no_grad():
                logits = network(torch.tensor((noisy - noisy.mean()) / noisy.std()).float()[None]).logits[0]
            scores.append(logits.log_softmax(1).numpy())
    return scores


def word_error(texts: list[str]) -> float:
    """Each line of the transcription is "<s> words </s> (file)", in the files' order."""
    lines = (RECORDINGS / "transcription").read_text(encoding="utf-8").splitlines()
    truths = [line.split()[1:-2] for line in lines for _ in SIGNAL_TO_NOISE_DECIBELS]
    edits = sum(levenshtein(truth, text.split()) for truth, text in zip(truths, texts, strict=True))
    return float(edits / sum(map(len, truths)))


class Judge:
    def __init__(self, tokens: list[str], arpa: str) -> None:
        self.tokens = tokens
        self.model = kenlm.Model(arpa)

    def objective(self, scores: Scores, text: str) -> float:
        """The better of the text with and without a last separator, since the two spell the same."""
        words = text.lower().split()
        labels = [self.tokens.index(letter) for letter in "|".join(words)]
        losses, _ = ctc_loss_and_gradient(np.stack([scores, scores]), [labels, [*labels, self.tokens.index("|")]])
        unknown = sum(word not in self.model for word in words)
        language = WEIGHT * math.log(10) * float(self.model.score(" ".join(words)))
        return language + INSERTION_BONUS * len(words) - UNKNOWN_PENALTY * unknown - float(losses.min())


def unigrams_of(arpa: str) -> list[str]:
    """pyctcdecode's own reader passes over the words that have no back-off, which in a pruned model is nearly all."""
    section = Path(arpa).read_text(encoding="utf-8").split("\\1-grams:")[1].split("\n\\")[0]
    return [row.split()[1] for row in section.strip().splitlines()]


def contenders(tokens: list[str], arpa: str) -> dict[str, Callable[[Scores], str]]:
    def own(
        beam: int, token_cutoff: float = 0, margin: float = math.inf, penalty: float | None = UNKNOWN_PENALTY
    ) -> Callable[[Scores], str]:
        decoder = Decoder(
            tokens,
            beam=beam,
            kind="log_probs",
            threads=1,
            language_model=arpa,
            token_cutoff=token_cutoff,
            beam_margin=margin,
        )
        decoder.set_weights(WEIGHT, INSERTION_BONUS, penalty)
        return lambda scores: decoder(scores)[0].text

    peer = build_ctcdecoder(tokens, arpa, unigrams_of(arpa), alpha=WEIGHT, beta=INSERTION_BONUS)
    return {
        "pyctcdecode, beam 100, its default pruning": peer.decode,
        "pyctcdecode, beam 16, its default pruning": lambda scores: peer.decode(scores, beam_width=16),
        "Runeline, beam 100, the same pruning": own(100, math.exp(-5), 10),
        "Runeline, beam 16, exact": own(16),
        "Runeline, beam 32, exact": own(32),
        "Runeline, beam 100, exact": own(100),
        "Runeline, beam 32, exact, its own defaults": own(32, penalty=None),
    }


def time_all(decode: Callable[[Scores], str], arrays: list[Scores]) -> float:
    return median_milliseconds(lambda: list(map(decode, arrays)), seconds=1)


def compare_in_transformers(tokens: list[str], arpa: str, arrays: list[Scores]) -> None:
    """`decode` of one processor, with pyctcdecode's decoder and then with ours set in its place."""
    tokenizer = AutoTokenizer.from_pretrained(ACOUSTIC_MODEL)
    upper_case = build_ctcdecoder(sorted(tokenizer.get_vocab(), key=tokenizer.get_vocab().get))
    processor = Wav2Vec2ProcessorWithLM(AutoFeatureExtractor.from_pretrained(ACOUSTIC_MODEL), tokenizer, upper_case)
    times = []
    for name, build in {"pyctcdecode": build_ctcdecoder, "runeline.pyctcdecode": stand_in.build_ctcdecoder}.items():
        processor.decoder = build(tokens, arpa, unigrams_of(arpa))
        times.append(time_all(processor.decode, arrays))
        error = word_error([processor.decode(scores).text for scores in arrays])
        print(f"Wav2Vec2ProcessorWithLM with {name:22}{times[-1]:8.1f} ms", end=" ")
        print(f"({times[0] / times[-1]:5.1f}x), {error:.1%} word error")


def main() -> None:
    vocabulary = AutoTokenizer.from_pretrained(ACOUSTIC_MODEL).get_vocab()
    judge = Judge([token.lower() for token in sorted(vocabulary, key=vocabulary.get)], sys.argv[1])
    arrays = utterances()
    print(f"{len(arrays)} utterances, {sum(map(len, arrays))} frames")
    rows = []
    for name, decode in contenders(judge.tokens, sys.argv[1]).items():
        objectives = np.array([judge.objective(scores, decode(scores)) for scores in arrays])
        rows.append((time_all(decode, arrays), objectives))
        gains = objectives - rows[0][1]
        print(
            f"{name:44}{rows[-1][0]:8.1f} ms ({rows[0][0] / rows[-1][0]:5.1f}x), objective {objectives.sum():.2f}:",
            end=" ",
        )
        print(f"better on {(gains > 1e-3).sum()}, worse on {(gains < -1e-3).sum()};", end=" ")
        print(f"{word_error(list(map(decode, arrays))):.1%} word error")
    sentences = [decode(scores) for scores in arrays]
    own = LanguageModel(sys.argv[1])
    difference = max(abs(own.score(text) - judge.model.score(text)) for text in sentences)
    print(f"the texts' log10 scores differ from KenLM's by at most {difference:.1e}")
    compare_in_transformers(judge.tokens, sys.argv[1], arrays)


if __name__ == "__main__":
    main()
