"""Language models, and the scorer settings that decoders and recognisers share."""

import functools
import os
import threading
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from . import _core
from ._arguments import FilePath, as_choice

HotWords = Iterable[str] | Mapping[str, float | None] | os.PathLike[str]
Lexicon = Iterable[str] | FilePath
ModelUnit = Literal["auto", "tokens", "words"]

USUAL_BEAM = 32


class LanguageModel:
    """An n-gram model from an ARPA file, a KenLM binary or Runeline's compact form, for decoders to share.

    It pickles as its path.
    """

    def __init__(self, path: FilePath) -> None:
        self.path = Path(os.fsdecode(path)).absolute()
        self._native = _core.NgramModel.load(self.path)

    @property
    def order(self) -> int:
        return self._native.order

    @property
    def vocabulary_size(self) -> int:
        return self._native.words

    def log10_probabilities(self, sentence: str) -> list[float]:
        """That of each word after "<s>", and last that of "</s>"."""
        return self._native.log10_probabilities(sentence)

    def score(self, sentence: str) -> float:
        """The sentence's log10 probability, as KenLM's `score` gives it."""
        return sum(self.log10_probabilities(sentence))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle_model, (self.path,)


def _unpickle_model(path: Path) -> LanguageModel:
    return _loaded_model(path, path.stat().st_mtime_ns)


@functools.lru_cache(maxsize=1)
def _loaded_model(path: Path, _changed: int) -> LanguageModel:
    """A pool's worker unpickles the decoder with each task, and loads its model only once."""
    return LanguageModel(path)


class Scored:
    """A decoder's or a recogniser's scorer. Any part may change between calls, and a refused change has no effect."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._scorer: _core.Scorer | None = None
        # The arguments of each of the scorer's setters that has been called.
        self._parts: dict[str, tuple[Any, ...]] = {}

    def set_language_model(self, model: LanguageModel | FilePath, unit: ModelUnit = "auto") -> None:
        as_choice(_core.Unit, unit, "unit")
        self._set_part("language_model", model if isinstance(model, LanguageModel) else LanguageModel(model), unit)

    def set_weights(
        self,
        lm_weight: float = 0.5,
        insertion_bonus: float = 1.5,
        unknown_penalty: float | None = None,
        *,
        sentence_marks: bool = True,
    ) -> None:
        """Replaces all of the language model's weights."""
        self._set_part("weights", lm_weight, insertion_bonus, unknown_penalty, sentence_marks)

    def set_hot_words(self, words: HotWords) -> None:
        """Takes words and phrases, a mapping of them to their weights, or the `Path` of a file."""
        if isinstance(words, os.PathLike):
            weighted = _core.read_hot_words(Path(words))
        elif isinstance(words, Mapping):
            weighted = list(words.items())
        else:
            weighted = [(word, None) for word in ([words] if isinstance(words, str) else words)]
        self._set_part("hot_words", weighted)

    def set_constraint(
        self,
        *,
        allowed: str | None = None,
        pattern: str | None = None,
        lexicon: Lexicon | None = None,
        min_match: float | None = None,
    ) -> None:
        """Replaces the constraint. `lexicon` is a list of words or a file."""
        if isinstance(lexicon, str | os.PathLike):
            lexicon = _core.read_lexicon(Path(lexicon))
        self._set_part("constraint", allowed, pattern, None if lexicon is None else list(lexicon), min_match)

    def _set_part(self, name: str, *arguments: Any) -> None:
        with self._lock:
            if self._scorer is None:
                raise ValueError("a language model, hot words and constraints need an alphabet")
            if self._parts.get(name) == arguments:
                return
            earlier = self._scorer.warnings()
            _apply(self._scorer, name, arguments)
            self._parts[name] = arguments
            self._use_scorer()
            for warning in self._scorer.warnings():
                if warning not in earlier:
                    warnings.warn(warning, stacklevel=3)

    def _fit_scorer(self, alphabet: _core.Alphabet) -> None:
        scorer = _core.Scorer(alphabet)
        for name, arguments in self._parts.items():
            _apply(scorer, name, arguments)
        self._scorer = scorer

    def _use_scorer(self) -> None:
        """Called when the scorer has changed."""
        raise NotImplementedError

    def _has_scorer(self) -> bool:
        return any(
            part is not None and part != []
            for name, parts in self._parts.items()
            if name != "weights"
            for part in parts
        )

    def _set_parts(self, model: LanguageModel | FilePath | None, hot_words: HotWords | None, **constraint: Any) -> None:
        if model is not None:
            self.set_language_model(model)
        if hot_words is not None:
            self.set_hot_words(hot_words)
        if any(part is not None for part in constraint.values()):
            self.set_constraint(**constraint)

    def _beam_for(self, beam: int | None, n_best: int) -> int:
        """Without a given beam, there is one as soon as anything needs it."""
        return beam if beam is not None else max(USUAL_BEAM, n_best) if self._has_scorer() or n_best > 1 else 0


def _apply(scorer: _core.Scorer, name: str, arguments: tuple[Any, ...]) -> None:
    if name == "language_model":
        arguments = (arguments[0]._native, as_choice(_core.Unit, arguments[1], "unit"))
    getattr(scorer, f"set_{name}")(*arguments)
