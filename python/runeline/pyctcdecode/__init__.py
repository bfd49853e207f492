"""pyctcdecode's public interface on Runeline's search: `from runeline.pyctcdecode import build_ctcdecoder`."""

from .alphabet import Alphabet
from .decoder import BeamSearchDecoderCTC, build_ctcdecoder
from .language_model import LanguageModel

__all__ = ["Alphabet", "BeamSearchDecoderCTC", "LanguageModel", "build_ctcdecoder"]
