"""Forced alignment of a known transcript."""

from collections.abc import Sequence
from typing import Any

from . import _core
from ._alphabet import AlphabetFit, AlphabetSource
from ._arguments import as_choice, as_integers, as_scores
from ._decoder import ScoreKind
from ._spans import Token, Word


class Alignment:
    """The most probable path that spells a transcript. Its `words` are the transcript's, as they are written."""

    def __init__(self, path: _core.Hypothesis, words: list[Word]) -> None:
        self._path = path
        self.words = words
        self.log_prob = path.log_prob

    @property
    def labels(self) -> list[int]:
        return self._path.labels

    @property
    def tokens(self) -> list[Token]:
        return self._path.tokens


def align(
    scores: Any,
    transcript: str | Sequence[int],
    alphabet: AlphabetSource | None = None,
    *,
    blank: int | None = None,
    kind: ScoreKind = "auto",
) -> Alignment:
    """Aligns a text, or labels, with one recording's [frames, classes] scores, in time and memory that grow in step."""
    scores = as_scores(scores)
    scores = scores[0] if scores.ndim == 3 and len(scores) == 1 else scores
    fit, chosen_kind = AlphabetFit(alphabet, blank), as_choice(_core.Kind, kind, "kind")
    scores, _ = fit.update(scores, [], chosen_kind)
    if not isinstance(transcript, str):
        labels = as_integers(transcript, "the transcript")
        return Alignment(*_core.align_labels(scores, labels, fit.alphabet, fit.blank, chosen_kind))
    if fit.alphabet is None:
        raise ValueError("aligning a text needs the alphabet")
    return Alignment(*_core.align_text(scores, transcript, fit.alphabet, chosen_kind))
