"""Exact CTC beam search, alignment and loss, and text recognition, for NumPy arrays and PyTorch tensors."""

from ._alignment import Alignment, align
from ._core import Hypothesis
from ._core import version as __version__
from ._decoder import Decoder, Hypotheses, PartialResult, Stream
from ._loss import ctc_loss, ctc_loss_and_gradient
from ._pages import Page, PageLine, PageReader, PageWord
from ._recognizer import PlacedText, Reading, Recognizer, ScoredText
from ._scoring import LanguageModel
from ._spans import Token, Word, to_ctm, to_srt, to_webvtt

__all__ = [
    "Alignment",
    "Decoder",
    "Hypotheses",
    "Hypothesis",
    "LanguageModel",
    "Page",
    "PageLine",
    "PageReader",
    "PageWord",
    "PartialResult",
    "PlacedText",
    "Reading",
    "Recognizer",
    "ScoredText",
    "Stream",
    "Token",
    "Word",
    "__version__",
    "align",
    "ctc_loss",
    "ctc_loss_and_gradient",
    "to_ctm",
    "to_srt",
    "to_webvtt",
]
