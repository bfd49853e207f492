"""pyctcdecode's decoder."""

import math
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from .. import _core
from .._alphabet import AlphabetFit
from .._arguments import FilePath, as_scores
from .._decoder import Decoder, Hypotheses
from . import constants as usual
from .alphabet import Alphabet
from .beams import LazyList, LMState, OutputBeam, OutputBeamMPSafe, TimedAgain, frames_of_words, labels_of
from .language_model import LanguageModel

ALPHABET_FILE = "alphabet.json"
MODEL_FOLDER = "language_model"


class _AdjustableDecoder(Decoder):
    """pyctcdecode takes the search's settings with each call."""

    def __init__(self, alphabet: Alphabet) -> None:
        super().__init__()
        self._fit = AlphabetFit(alphabet.labels, alphabet.labels.index(""), are_tokens=True)
        self._refit()

    def adjust(self, beam: int, lists_all: bool, timings: bool, pruning: tuple[float, float, float]) -> None:
        settings = (beam, beam if lists_all else 1, timings, pruning)
        if settings != (self._beam, self._n_best, self._timings, self._pruning):
            earlier = (self._beam, self._n_best, self._timings, self._pruning)
            self._beam, self._n_best, self._timings, self._pruning = settings
            try:
                self._use_scorer()
            except (ValueError, TypeError):
                self._beam, self._n_best, self._timings, self._pruning = earlier
                raise

    def timed_search(self) -> _core.StreamSearch:
        """One with the present settings and timings, which later changes do not reach."""
        return _core.StreamSearch(self._settings(timings=True), self._scorer)


class BeamSearchDecoderCTC:
    """A batch runs on this process's threads, so a `pool` is taken and not used. So is `prune_history`."""

    _model_key = b""

    def __init__(self, alphabet: Alphabet, language_model: LanguageModel | None = None) -> None:
        self._alphabet = alphabet
        self._classes = len(alphabet.labels)
        # transformers reaches the model through these two names.
        self.model_container = {self._model_key: language_model}
        self._decoder = _AdjustableDecoder(alphabet)
        if language_model is not None:
            self._decoder.set_language_model(language_model.model, "words")

    @property
    def _language_model(self) -> LanguageModel | None:
        return self.model_container[self._model_key]

    def reset_params(
        self,
        alpha: float | None = None,
        beta: float | None = None,
        unk_score_offset: float | None = None,
        lm_score_boundary: bool | None = None,
    ) -> None:
        if (model := self._language_model) is not None:
            model.reset_params(
                alpha=alpha, beta=beta, unk_score_offset=unk_score_offset, score_boundary=lm_score_boundary
            )

    @classmethod
    def clear_class_models(cls) -> None:
        """There is nothing to clear: a model belongs to its decoders, and goes with the last."""

    def cleanup(self) -> None:
        """Lets go of the language model."""
        self.model_container[self._model_key] = None
        self._decoder = _AdjustableDecoder(self._alphabet)

    def decode(
        self,
        logits: Any,
        beam_width: int = usual.DEFAULT_BEAM_WIDTH,
        beam_prune_logp: float = usual.DEFAULT_PRUNE_LOGP,
        token_min_logp: float = usual.DEFAULT_MIN_TOKEN_LOGP,
        hotwords: Iterable[str] | None = None,
        hotword_weight: float = usual.DEFAULT_HOTWORD_WEIGHT,
        lm_start_state: LMState = None,
    ) -> str:
        search = (beam_width, beam_prune_logp, token_min_logp)
        return self._search([logits], "text", search, hotwords, hotword_weight, lm_start_state)[0].text

    def decode_batch(
        self,
        pool: object,
        logits_list: Any,
        beam_width: int = usual.DEFAULT_BEAM_WIDTH,
        beam_prune_logp: float = usual.DEFAULT_PRUNE_LOGP,
        token_min_logp: float = usual.DEFAULT_MIN_TOKEN_LOGP,
        hotwords: Iterable[str] | None = None,
        hotword_weight: float = usual.DEFAULT_HOTWORD_WEIGHT,
    ) -> list[str]:
        search = (beam_width, beam_prune_logp, token_min_logp)
        return [item.text for item in self._search(logits_list, "text", search, hotwords, hotword_weight)]

    def decode_beams(
        self,
        logits: Any,
        beam_width: int = usual.DEFAULT_BEAM_WIDTH,
        beam_prune_logp: float = usual.DEFAULT_PRUNE_LOGP,
        token_min_logp: float = usual.DEFAULT_MIN_TOKEN_LOGP,
        prune_history: bool = usual.DEFAULT_PRUNE_BEAMS,
        hotwords: Iterable[str] | None = None,
        hotword_weight: float = usual.DEFAULT_HOTWORD_WEIGHT,
        lm_start_state: LMState = None,
    ) -> list[OutputBeam]:
        """Each is the text, the state to go on from, the words' frames, the scores' part and the whole score."""
        search = (beam_width, beam_prune_logp, token_min_logp)
        scores = as_scores(logits)
        with self._decoder._lock:
            [item] = self._search([scores], "beams", search, hotwords, hotword_weight, lm_start_state)
            frames = TimedAgain(
                self._decoder.timed_search(), scores.copy() if isinstance(scores, np.ndarray) else scores.clone()
            )
        has_model, least = self._language_model is not None, item[0].score + beam_prune_logp
        return [
            (each.text, LazyList(labels_of, each) if has_model else None, LazyList(frames, rank), each.log_prob, score)
            for rank, each in enumerate(item)
            if (score := each.score) >= least
        ]

    def decode_beams_batch(
        self,
        pool: object,
        logits_list: Any,
        beam_width: int = usual.DEFAULT_BEAM_WIDTH,
        beam_prune_logp: float = usual.DEFAULT_PRUNE_LOGP,
        token_min_logp: float = usual.DEFAULT_MIN_TOKEN_LOGP,
        prune_history: bool = usual.DEFAULT_PRUNE_BEAMS,
        hotwords: Iterable[str] | None = None,
        hotword_weight: float = usual.DEFAULT_HOTWORD_WEIGHT,
    ) -> list[list[OutputBeamMPSafe]]:
        """As `decode_beams`, without the states."""
        search = (beam_width, beam_prune_logp, token_min_logp)
        return [
            [
                (each.text, LazyList(frames_of_words, each), each.log_prob, each.score)
                for each in item
                if each.score >= item[0].score + beam_prune_logp
            ]
            for item in self._search(logits_list, "timed beams", search, hotwords, hotword_weight)
        ]

    def save_to_dir(self, filepath: FilePath) -> None:
        (Path(filepath) / ALPHABET_FILE).write_text(self._alphabet.dumps(), encoding="utf-8")
        if (model := self._language_model) is not None:
            (Path(filepath) / MODEL_FOLDER).mkdir()
            model.save_to_dir(Path(filepath) / MODEL_FOLDER)

    @staticmethod
    def parse_directory_contents(filepath: FilePath) -> dict[str, str | None]:
        alphabet, model = Path(filepath) / ALPHABET_FILE, Path(filepath) / MODEL_FOLDER
        if not alphabet.is_file():
            raise ValueError(f"{filepath}: it has no {ALPHABET_FILE}")
        return {"alphabet": str(alphabet), "language_model": str(model) if model.is_dir() else None}

    @classmethod
    def load_from_dir(cls, filepath: FilePath, unigram_encoding: str | None = None) -> "BeamSearchDecoderCTC":
        folder = cls.parse_directory_contents(filepath)["language_model"]
        alphabet = Alphabet.loads((Path(filepath) / ALPHABET_FILE).read_text(encoding="utf-8-sig"))
        return cls(alphabet, None if folder is None else LanguageModel.load_from_dir(folder, unigram_encoding))

    @classmethod
    def load_from_hf_hub(cls, model_id: str, cache_dir: str | None = None, **kwargs: Any) -> "BeamSearchDecoderCTC":
        """Needs the package huggingface_hub, and fetches only the decoder's files."""
        from huggingface_hub import snapshot_download

        options = {"allow_patterns": [ALPHABET_FILE, f"{MODEL_FOLDER}/*"], "cache_dir": cache_dir} | kwargs
        return cls.load_from_dir(snapshot_download(model_id, **options))

    def _search(
        self,
        items: Any,
        wanted: Literal["text", "beams", "timed beams"],
        search: tuple[int, float, float],
        hotwords: Iterable[str] | None,
        hotword_weight: float,
        state: LMState = None,
    ) -> list[Hypotheses]:
        scores, lengths = self._batch_of([as_scores(item) for item in items])
        beam, prune_logp, token_min_logp = search
        if beam < 1:
            raise ValueError(f"beam_width must be at least 1, got {beam}")
        words = [word for phrase in hotwords or [] for word in phrase.split()]
        decoder = self._decoder
        with decoder._lock:
            decoder.adjust(beam, wanted != "text", wanted == "timed beams", (math.exp(token_min_logp), 1, -prune_logp))
            decoder._set_part("hot_words", [(word, hotword_weight) for word in words])
            decoder._set_part("preceding_labels", list(state or []))
            if (model := self._language_model) is not None:
                decoder._set_part("weights", model.alpha, model.beta, model.unknown_penalty, model.score_boundary)
            return decoder(scores, lengths)

    def _batch_of(self, items: Sequence[Any]) -> tuple[Any, list[int] | None]:
        """Several items are copied into one array, so that threads can share them."""
        for item in items:
            if item.ndim != 2 or item.shape[1] != self._classes:
                raise ValueError(f"logits must be [frames, {self._classes} labels], got {list(item.shape)}")
        if len(items) == 1:
            return items[0], None
        batch = np.zeros((len(items), max(map(len, items), default=0), self._classes), np.float32)
        for row, item in zip(batch, items, strict=True):
            row[: len(item)] = item if isinstance(item, np.ndarray) else item.float()
        return batch, list(map(len, items))


def build_ctcdecoder(
    labels: Sequence[str],
    kenlm_model_path: FilePath | None = None,
    unigrams: Collection[str] | None = None,
    alpha: float = usual.DEFAULT_ALPHA,
    beta: float = usual.DEFAULT_BETA,
    unk_score_offset: float = usual.DEFAULT_UNK_LOGP_OFFSET,
    lm_score_boundary: bool = usual.DEFAULT_SCORE_LM_BOUNDARY,
) -> BeamSearchDecoderCTC:
    """Makes a decoder for these labels, with an ARPA model or a KenLM binary if one is given."""
    weights = (alpha, beta, unk_score_offset, lm_score_boundary)
    model = None if kenlm_model_path is None else LanguageModel(kenlm_model_path, unigrams, *weights)
    return BeamSearchDecoderCTC(Alphabet.build_alphabet(list(labels)), model)
