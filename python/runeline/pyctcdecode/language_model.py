"""A word model with pyctcdecode's weights, and the folder that it is saved in."""

import json
import math
import os
import shutil
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any

from .. import _scoring
from .._arguments import FilePath
from .constants import DEFAULT_ALPHA, DEFAULT_BETA, DEFAULT_SCORE_LM_BOUNDARY, DEFAULT_UNK_LOGP_OFFSET

WEIGHT_NAMES = ("alpha", "beta", "unk_score_offset", "score_boundary")
WEIGHTS_FILE = "attrs.json"
WORDS_FILE = "unigrams.txt"


class LanguageModel:
    """`kenlm_model` is a path, a `runeline.LanguageModel` or a `kenlm.Model`, whose file is then opened again.

    A word adds `alpha` times its natural log-probability, and `beta`. `unk_score_offset` is added to the log10
    probability of a word that the model lacks. The model's own words are known, so `unigrams` is only kept to be saved.
    """

    def __init__(
        self,
        kenlm_model: Any,
        unigrams: Collection[str] | None = None,
        alpha: float = DEFAULT_ALPHA,
        beta: float = DEFAULT_BETA,
        unk_score_offset: float = DEFAULT_UNK_LOGP_OFFSET,
        score_boundary: bool = DEFAULT_SCORE_LM_BOUNDARY,
    ) -> None:
        is_open = isinstance(kenlm_model, _scoring.LanguageModel)
        self.model = kenlm_model if is_open else _scoring.LanguageModel(getattr(kenlm_model, "path", kenlm_model))
        self._unigrams = sorted(unigrams or [])
        self.alpha, self.beta, self.unk_score_offset, self.score_boundary = (
            alpha,
            beta,
            unk_score_offset,
            score_boundary,
        )
        if 0 < len(self._unigrams) < 0.9 * self.model.vocabulary_size - 3:
            warnings.warn(
                f"{len(self._unigrams)} unigrams are given, but all {self.model.vocabulary_size} words of the model"
                " count as known; to allow only some, use runeline.Decoder with a lexicon",
                stacklevel=3,
            )

    @property
    def order(self) -> int:
        return int(self.model.order)

    @property
    def serializable_attrs(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in WEIGHT_NAMES}

    @property
    def unknown_penalty(self) -> float:
        """`unk_score_offset` in the unit of `runeline.Decoder`."""
        return -self.unk_score_offset * self.alpha * math.log(10)

    def reset_params(self, **params: Any) -> None:
        for name in WEIGHT_NAMES:
            if params.get(name) is not None:
                setattr(self, name, params[name])

    def save_to_dir(self, filepath: FilePath, unigram_encoding: str | None = None) -> None:
        folder = Path(filepath)
        (folder / WEIGHTS_FILE).write_text(json.dumps(self.serializable_attrs), encoding="utf-8")
        (folder / WORDS_FILE).write_text("".join(f"{word}\n" for word in self._unigrams), unigram_encoding or "utf-8")
        shutil.copy2(self.model.path, folder)

    @staticmethod
    def parse_directory_contents(filepath: FilePath) -> dict[str, str]:
        names = {name for name in os.listdir(filepath) if not name.startswith((".", "__"))}
        others = names - {WEIGHTS_FILE, WORDS_FILE}
        if len(names) != 3 or len(others) != 1:
            raise ValueError(f"{filepath}: expected {WEIGHTS_FILE}, {WORDS_FILE} and one model, found {sorted(names)}")
        files = {"json_attrs": WEIGHTS_FILE, "unigrams": WORDS_FILE, "kenlm": others.pop()}
        return {key: os.path.join(filepath, name) for key, name in files.items()}

    @classmethod
    def load_from_dir(cls, filepath: FilePath, unigram_encoding: str | None = None) -> "LanguageModel":
        files = cls.parse_directory_contents(filepath)
        weights = json.loads(Path(files["json_attrs"]).read_bytes())
        if not isinstance(weights, dict) or weights.keys() != set(WEIGHT_NAMES):
            raise ValueError(f"{files['json_attrs']}: expected a JSON object of {', '.join(WEIGHT_NAMES)}")
        return cls(
            files["kenlm"], Path(files["unigrams"]).read_text(unigram_encoding or "utf-8").splitlines(), **weights
        )
