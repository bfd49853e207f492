"""Fits the alphabet that a caller has to the scores that come, and finds the blank."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _core
from ._arguments import FilePath

AlphabetSource = FilePath | Sequence[str] | Mapping[str, int]

# So many frames show which class is the blank beyond doubt.
SETTLING_FRAMES = 500


class AlphabetFit:
    """The alphabet and the blank, as far as the scores so far have shown them."""

    def __init__(self, source: AlphabetSource | None, blank: int | None, are_tokens: bool = False) -> None:
        self._source = None if source is None else _path_or_symbols(source)
        self._are_tokens = are_tokens or isinstance(source, Mapping)
        self._fitter: _core.AlphabetFitter | None = None
        self._given_blank = blank
        self._frames_seen = 0
        self._classes = 0
        self.alphabet = None if (fitter := self._load_fitter()) is None else _first_fit(fitter, blank)
        self.blank = max(blank or 0, 0) if self.alphabet is None else self.alphabet.blank

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_fitter": None}

    def is_settled_for(self, scores: Any) -> bool:
        return self._frames_seen >= SETTLING_FRAMES and scores.ndim > 1 and scores.shape[-1] == self._classes

    def update(self, scores: Any, lengths: list[int], kind: _core.Kind) -> tuple[Any, bool]:
        """Returns the scores with their classes last, and whether the alphabet or the blank has changed."""
        is_known = self._classes in scores.shape[-2:] and (self._frames_seen >= SETTLING_FRAMES or self.blank != 0)
        try:
            alphabet, blank, is_turned, warning = _core.fit_scores(
                scores, lengths, self._load_fitter(), kind, self.blank if is_known else self._given_blank
            )
        except ValueError as error:
            raise ValueError(str(error).replace("--blank ", "blank=")) from None
        if warning is not None and self._frames_seen < SETTLING_FRAMES:
            warnings.warn(warning, stacklevel=4)
        scores = scores.swapaxes(-1, -2) if is_turned else scores
        is_same = blank == self.blank and (alphabet is None or self.alphabet is None or alphabet.is_same(self.alphabet))
        if not is_same:
            self.alphabet, self.blank = alphabet, blank
        frames = sum(lengths) or scores.shape[-2] * (scores.shape[0] if scores.ndim == 3 else 1)
        self._frames_seen += frames if self._given_blank is None else SETTLING_FRAMES
        self._classes = scores.shape[-1]
        return scores, not is_same

    def _load_fitter(self) -> _core.AlphabetFitter | None:
        if self._fitter is None and isinstance(self._source, Path):
            self._fitter = _core.AlphabetFitter.of_file(self._source)
        elif self._fitter is None and isinstance(self._source, list):
            self._fitter = _core.AlphabetFitter.of_list(self._source, self._are_tokens)
        return self._fitter


def _path_or_symbols(source: AlphabetSource) -> Path | list[str]:
    if isinstance(source, str | os.PathLike):
        if isinstance(source, str) and not os.path.exists(source):
            raise FileNotFoundError(f"{source}: there is no such alphabet file. For characters, pass list(characters)")
        return Path(source).absolute()
    symbols = _in_order(source) if isinstance(source, Mapping) else list(source)
    if not all(isinstance(symbol, str) for symbol in symbols):
        raise TypeError("an alphabet is a file, a list of strings, or a mapping of strings to their classes")
    return symbols


def _in_order(classes: Mapping[str, int]) -> list[str]:
    """The one class without a symbol, if there is any, is the blank."""
    if not all(isinstance(number, int) for number in classes.values()):
        raise TypeError("an alphabet's mapping is from symbols to their classes")
    symbols = {number: symbol for symbol, number in classes.items()}
    if len(symbols) < len(classes) or not all(0 <= number <= len(classes) for number in symbols):
        raise ValueError("an alphabet's classes must be distinct and run from 0, with at most the blank's left out")
    return [symbols.get(number, "") for number in range(max(symbols, default=-1) + 1)]


def _first_fit(fitter: _core.AlphabetFitter, blank: int | None) -> _core.Alphabet:
    """With as many classes as are listed, until scores show their number."""
    listed = fitter.fit(0, None)
    return listed if blank is None else fitter.fit(listed.classes, blank + listed.classes if blank < 0 else blank)
