"""A hypothesis as the tuple that pyctcdecode gives."""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, overload

from .._core import Hypothesis, StreamSearch

WordFrames = tuple[str, tuple[int, int]]
# The labels so far, from which a later call can go on.
LMState = Sequence[int] | None
OutputBeam = tuple[str, LMState, Sequence[WordFrames], float, float]
OutputBeamMPSafe = tuple[str, Sequence[WordFrames], float, float]


class LazyList(Sequence[Any]):
    """Most callers never look at most beams' parts, and making those would take longer than the search."""

    __slots__ = ("_argument", "_items", "_make")

    def __init__(self, make: Callable[[Any], list[Any]], argument: Any) -> None:
        self._make, self._argument = make, argument
        self._items: list[Any] | None = None

    def _list(self) -> list[Any]:
        if self._items is None:
            self._items = self._make(self._argument)
        return self._items

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> list[Any]: ...
    def __getitem__(self, index: int | slice) -> Any:
        return self._list()[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._list())

    def __len__(self) -> int:
        return len(self._list())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | LazyList) and self._list() == list(other)

    def __repr__(self) -> str:
        return repr(self._list())

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self._list(),)


def frames_of_words(hypothesis: Hypothesis) -> list[WordFrames]:
    return [(word.text, (word.start, word.end)) for word in hypothesis.words]


def labels_of(hypothesis: Hypothesis) -> list[int]:
    return hypothesis.labels


class TimedAgain:
    """Repeats a search with timings, once the frames of any of its beams' words are asked for."""

    def __init__(self, search: StreamSearch, scores: Any) -> None:
        self._search, self._scores = search, scores
        self._lock = threading.Lock()
        self._hypotheses: list[Hypothesis] = []

    def __call__(self, rank: int) -> list[WordFrames]:
        with self._lock:
            if not self._hypotheses:
                self._search.feed(self._scores)
                self._hypotheses = self._search.finish()
        return frames_of_words(self._hypotheses[rank])
