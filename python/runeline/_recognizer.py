"""Pictures of lines in, text out."""

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import FilePath, is_tensor
from ._scoring import HotWords, LanguageModel, Lexicon, Scored

BUILTIN_MODEL = Path(_core.__file__).with_name("builtin.safetensors")


class PlacedText(NamedTuple):
    """A character or a word, and the columns of the image that it is read from."""

    text: str
    left: float
    right: float
    confidence: float


class ScoredText(NamedTuple):
    text: str
    log_prob: float
    scorer_score: float


class Reading(NamedTuple):
    text: str
    confidence: float
    """The probability that the model gives the whole text."""
    matched: bool
    """False if no text met the constraint."""
    unconstrained: str | None
    hypotheses: list[ScoredText]
    characters: list[PlacedText]
    """Empty unless the recogniser has `positions`, as are the words."""
    words: list[PlacedText]


class Recognizer(Scored):
    """Reads lines with a model file, an ONNX recogniser, or by default the built-in model for Latin text.

    An image is a file, a file's bytes, a Pillow image, or a uint8 array of [rows, columns] or [rows, columns, 3]. With
    `bgr`, arrays have OpenCV's order of colours.
    """

    def __init__(
        self,
        model: FilePath | None = None,
        *,
        beam: int | None = None,
        n_best: int = 1,
        positions: bool = False,
        bgr: bool = False,
        threads: int = 0,
        language_model: LanguageModel | FilePath | None = None,
        hot_words: HotWords | None = None,
        allowed: str | None = None,
        pattern: str | None = None,
        lexicon: Lexicon | None = None,
        min_match: float | None = None,
    ) -> None:
        super().__init__()
        self._path = BUILTIN_MODEL if model is None else Path(model).absolute()
        self._beam, self._n_best, self._positions, self._bgr, self._threads = beam, n_best, positions, bgr, threads
        self._open()
        self._fit_scorer(self._reader.alphabet())
        self._set_parts(
            language_model, hot_words, allowed=allowed, pattern=pattern, lexicon=lexicon, min_match=min_match
        )

    @overload
    def __call__(self, images: list[Any] | tuple[Any, ...]) -> list[Reading]: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, images: object) -> Reading: ...
    def __call__(self, images: Any) -> Reading | list[Reading]:
        """Reads one line, or a list of them in batches."""
        is_list = isinstance(images, list | tuple)
        pixels = [self._pixels_of(image) for image in (images if is_list else [images])]
        with self._lock:
            readings = list(map(_reading_of, self._reader.read(pixels, self._bgr)))
        return readings if is_list else readings[0]

    def align(self, image: Any, text: str) -> Reading:
        """Finds where the characters and words of a known text are."""
        pixels = self._pixels_of(image)
        with self._lock:
            return _reading_of(self._reader.align(pixels, self._bgr, text))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_lock", "_scorer", "_reader")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__init__()
        vars(self).update(state)
        self._open()
        self._fit_scorer(self._reader.alphabet())
        self._use_scorer()

    def _open(self) -> None:
        _require_built("Reader", "a Recognizer needs", "nlohmann-json and protozero")
        self._open_beam = self._beam_for(self._beam, self._n_best)
        self._reader = _core.Reader(
            self._path, self._open_beam, self._n_best, self._positions, _core.Cpu(self._threads)
        )

    def _use_scorer(self) -> None:
        if self._open_beam != self._beam_for(self._beam, self._n_best):
            self._open()
        if self._scorer is not None:
            self._reader.set_scorer(self._scorer)

    def _pixels_of(self, image: Any) -> NDArray[np.uint8]:
        if isinstance(image, str | os.PathLike | bytes):
            _require_built("read_image", "image files need", "libpng, libjpeg, libtiff and stb")
            array = _core.decode_image(image) if isinstance(image, bytes) else _core.read_image(Path(image))
        elif hasattr(image, "getbands"):
            array = _pillow_pixels(image)
        else:
            return _with_dense_rows(np.asarray(image.cpu() if is_tensor(image) else image))
        return _with_dense_rows(array[..., ::-1] if self._bgr and array.ndim == 3 else array)


def _require_built(name: str, need: str, libraries: str) -> None:
    if not hasattr(_core, name):
        raise RuntimeError(f"{need} {libraries}; install those with their headers, and then this package again")


def _pillow_pixels(image: Any) -> NDArray[np.uint8]:
    """Transparency, deep pixels and orientation are treated as in a file."""
    if image.mode in ("L", "RGB") and image.getexif().get(0x0112, 1) == 1 and "transparency" not in image.info:
        return np.asarray(image)
    _require_built("decode_image", f"an image of mode {image.mode} needs", "libpng, libjpeg, libtiff and stb")
    file = io.BytesIO()
    is_other = image.mode not in ("1", "L", "LA", "I;16", "P", "RGB", "RGBA")
    (image.convert("I;16" if image.mode.startswith("I") else "RGBA") if is_other else image).save(
        file, "PNG", compress_level=0, exif=image.getexif()
    )
    return _core.decode_image(file.getvalue())


def _with_dense_rows(array: NDArray[Any]) -> NDArray[np.uint8]:
    """A crop of a larger image is not copied."""
    if array.dtype != np.uint8:
        raise TypeError(f"an image is a file, a Pillow image or an array of uint8, got {array.dtype}")
    has_dense_rows = array.ndim > 1 and array[:1].flags.c_contiguous and abs(array.strides[0]) >= array[:1].nbytes
    return array if has_dense_rows else np.ascontiguousarray(array)


def _reading_of(fields: Sequence[Any]) -> Reading:
    text, confidence, matched, unconstrained, hypotheses, characters, words = fields
    scored = [ScoredText(*each) for each in hypotheses]
    return Reading(
        text,
        confidence,
        matched,
        unconstrained,
        scored,
        [PlacedText(*each) for each in characters],
        [PlacedText(*each) for each in words],
    )
