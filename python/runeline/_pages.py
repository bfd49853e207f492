"""Any picture in, text out: one line, or a page of them."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import FilePath
from ._recognizer import Reading, Recognizer, _reading_of, _require_built

BUILTIN_FINDER = Path(_core.__file__).with_name("builtin_finder.safetensors")

Corners = Sequence[Sequence[float]]
Detector = Callable[[NDArray[np.uint8]], Sequence[Corners]]


class PageWord(NamedTuple):
    text: str
    confidence: float
    box: Corners


class PageLine(NamedTuple):
    reading: Reading
    box: Corners
    """Four (x, y), clockwise from the top left."""
    words: list[PageWord]
    block: int
    row: int
    upside_down: bool
    vertical: bool


class Page:
    """What a picture says. Its `lines` are in reading order, and its `text` has a line for each row of them."""

    def __init__(self, page: "_core.Page") -> None:
        self._page = page
        self.text = page.text()
        self.width, self.height = page.width, page.height
        self.lines = [
            PageLine(_reading_of(reading), box, [PageWord(*word) for word in words], *rest)
            for reading, box, words, *rest in page.lines()
        ]

    def to_tsv(self) -> str:
        """The table that Tesseract writes, with its header."""
        return self._page.tsv()

    def to_hocr(self, image: str = "") -> str:
        """A whole hOCR document, which calls the picture `image`."""
        return self._page.hocr(image)


class PageReader:
    """Reads a picture of one line or of many, whichever way up it is.

    A picture is whatever a `Recognizer` takes. `detector` is a PP-OCR detector or a line finder's file, or a function
    from an array of pixels to the four corners of each line. Words need a `recognizer` that has `positions`.
    """

    def __init__(
        self,
        recognizer: Recognizer | None = None,
        detector: FilePath | Detector | None = None,
        *,
        layout: Literal["auto", "line", "page"] = "auto",
        min_confidence: float = 0.5,
        threads: int = 0,
    ) -> None:
        if layout not in ("auto", "line", "page"):
            raise ValueError(f'the layout is "auto", "line" or "page", got {layout!r}')
        self._recognizer = recognizer or Recognizer(positions=True, threads=threads)
        self._layout, self._min_confidence = layout, min_confidence
        path = None if callable(detector) else Path(detector or BUILTIN_FINDER)
        self._finder = detector if path is None else _core.Finder(path, _core.Cpu(threads))

    def __call__(self, image: Any) -> Page:
        """Reads one picture."""
        pixels, is_bgr = self._recognizer._pixels_of(image), self._recognizer._bgr
        finder = self._finder
        find = (lambda: [np.asarray(box, float).tolist() for box in finder(pixels)]) if callable(finder) else finder
        with self._recognizer._lock:
            reader = self._recognizer._reader
            return Page(reader.read_page(pixels, is_bgr, find, self._layout, self._min_confidence))

    def pages(self, file: FilePath | bytes) -> Iterator[Page]:
        """Reads each page of a file, such as a TIFF of several, when it is asked for."""
        _require_built("ImageFile", "image files need", "libpng, libjpeg, libtiff and stb")
        opened = _core.ImageFile(Path(file) if isinstance(file, str | os.PathLike) else file)
        for index in range(opened.pages()):
            pixels = opened.page(index)
            yield self(pixels[..., ::-1] if self._recognizer._bgr else pixels)
