"""Tokens and words with their frames, and subtitles made of them."""

from collections.abc import Sequence
from typing import NamedTuple

from . import _core


class Token(NamedTuple):
    """A label from frame `start` up to but not including `end`. `confidence` is its probability at `peak`."""

    label: int
    text: str
    start: int
    end: int
    peak: int
    confidence: float


class Word(NamedTuple):
    """A word from frame `start` up to but not including `end`, with the confidence of its least certain token."""

    text: str
    start: int
    end: int
    confidence: float


def to_srt(words: Sequence[Word], frame_seconds: float) -> str:
    """SubRip subtitles. `frame_seconds` is the time from one frame to the next, such as 0.02 for wav2vec2."""
    return _core.to_srt(words, frame_seconds)


def to_webvtt(words: Sequence[Word], frame_seconds: float) -> str:
    """WebVTT subtitles."""
    return _core.to_webvtt(words, frame_seconds)


def to_ctm(words: Sequence[Word], frame_seconds: float, recording: str) -> str:
    """A line for each word: the recording, the channel, start, duration, word and confidence."""
    return _core.to_ctm(words, frame_seconds, recording)
