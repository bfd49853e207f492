"""Greedy decoding and prefix beam search, at once or in chunks."""

import math
import threading
from typing import Any, Literal, NamedTuple

from . import _core
from ._alphabet import AlphabetFit, AlphabetSource
from ._arguments import FilePath, as_choice, as_integers, as_scores
from ._scoring import HotWords, LanguageModel, Lexicon, Scored

ScoreKind = Literal["auto", "logits", "log_probs", "probs"]


class Hypotheses(list[_core.Hypothesis]):
    """One item's hypotheses, best first. It is empty only if nothing meets a constraint."""

    unconstrained: _core.Hypothesis | None = None
    """Under a constraint, the best hypothesis without any scorer."""

    @property
    def text(self) -> str:
        """The best one's, or empty if there is none."""
        return self[0].text if self else ""


class PartialResult(NamedTuple):
    stable: str
    """What every hypothesis starts with."""
    best: str


class Decoder(Scored):
    """Decodes CTC scores. Threads may share one, and then take turns.

    `alphabet` is a file, a list of symbols or a mapping of them to their classes. What it leaves open, such as the
    blank, the first scores tell. `beam` is by default 32 with a scorer or `n_best`, and otherwise 0, which is greedy.
    """

    def __init__(
        self,
        alphabet: AlphabetSource | None = None,
        *,
        beam: int | None = None,
        n_best: int = 1,
        blank: int | None = None,
        kind: ScoreKind = "auto",
        time_major: bool = False,
        timings: bool = False,
        threads: int = 0,
        language_model: LanguageModel | FilePath | None = None,
        lm_weight: float = 0.5,
        insertion_bonus: float = 1.5,
        unknown_penalty: float | None = None,
        hot_words: HotWords | None = None,
        allowed: str | None = None,
        pattern: str | None = None,
        lexicon: Lexicon | None = None,
        min_match: float | None = None,
        token_cutoff: float = 0,
        blank_skip: float = 1,
        beam_margin: float = math.inf,
    ) -> None:
        super().__init__()
        self._fit = AlphabetFit(alphabet, blank)
        self._beam, self._n_best, self._timings = beam, n_best, timings
        self._kind = as_choice(_core.Kind, kind, "kind")
        self._pruning = (token_cutoff, blank_skip, beam_margin)
        self._time_major, self._threads = time_major, threads
        self._cpu = _core.Cpu(threads)
        self._refit()
        self._set_parts(
            language_model, hot_words, allowed=allowed, pattern=pattern, lexicon=lexicon, min_match=min_match
        )
        if alphabet is not None:
            self.set_weights(lm_weight, insertion_bonus, unknown_penalty)

    def __call__(self, scores: Any, lengths: Any = None) -> list[Hypotheses]:
        """Decodes [items, frames, classes], or one item's [frames, classes]. Without `lengths`, padding is found."""
        scores = as_scores(scores)
        counts = [] if lengths is None else as_integers(lengths, "lengths")
        if self._time_major and scores.ndim == 3:
            scores = scores.swapaxes(0, 1)
        with self._lock:
            scores = self._fitted(scores, counts)
            return self._search.decode(scores, counts)

    def stream(self) -> "Stream":
        """A search for items whose frames come in chunks. Each gets the scorer as it is at its first chunk."""
        return Stream(self)

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in vars(self).items() if name not in ("_lock", "_scorer", "_cpu", "_search")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__init__()
        vars(self).update(state)
        self._cpu = _core.Cpu(self._threads)
        self._refit()

    def _fitted(self, scores: Any, lengths: list[int]) -> Any:
        if not self._fit.is_settled_for(scores):
            scores, has_changed = self._fit.update(scores, lengths, self._kind)
            if has_changed:
                self._refit()
        return scores

    def _refit(self) -> None:
        if self._fit.alphabet is not None:
            self._fit_scorer(self._fit.alphabet)
        self._use_scorer()

    def _use_scorer(self) -> None:
        self._search = _core.BatchSearch(self._settings(), self._cpu, self._scorer)

    def _settings(self, timings: bool = False) -> _core.Search:
        beam = self._beam_for(self._beam, self._n_best)
        options = _core.Options(
            beam, self._n_best, self._fit.blank, self._kind, timings or self._timings, self._pruning
        )
        return _core.Search(options, self._fit.alphabet, Hypotheses)


class Stream:
    """Decodes one item after another from chunks of [frames, classes], and keeps no frames."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._lock = threading.Lock()
        self._search: _core.StreamSearch | None = None
        self._blank = 0

    def feed(self, chunk: Any) -> PartialResult:
        with self._lock:
            with self._decoder._lock:
                chunk = self._decoder._fitted(as_scores(chunk), [])
                search = self._started()
            if (blank := self._decoder._fit.blank) != self._blank:
                raise ValueError(f"class {blank} has turned out to be the blank; make the decoder with blank={blank}")
            return PartialResult(*search.feed(chunk))

    def settle(self, open_labels: int) -> PartialResult:
        """Makes all but the last labels stable, by dropping the hypotheses that disagree. This is lossy."""
        with self._lock:
            return PartialResult(*self._started().settle(open_labels))

    def finish(self) -> Hypotheses:
        """Gives what the decoder gives for all the frames at once. The next chunk starts a new item."""
        with self._lock:
            search, self._search = self._started(), None
            return search.finish()

    def _started(self) -> _core.StreamSearch:
        if self._search is None:
            with self._decoder._lock:
                self._search = _core.StreamSearch(self._decoder._settings(), self._decoder._scorer)
                self._blank = self._decoder._fit.blank
        return self._search
