import pickle

import numpy as np
import pytest
from PIL import Image
from runeline import Recognizer


def test_a_line_reads_the_same_in_every_form(scan, scan_text):
    picture = Image.open(scan).convert("RGB")
    ink = Image.new("RGBA", picture.size)
    ink.putalpha(picture.convert("L").point(lambda value: 255 - value))
    pixels = np.asarray(picture)
    framed = np.pad(pixels, ((9, 9), (9, 9), (0, 0)))
    forms = [
        scan,
        str(scan),
        scan.read_bytes(),
        picture,
        ink,
        pixels,
        framed[9:-9, 9:-9],
        pixels[..., 0],
        np.asfortranarray(pixels),
    ]
    for reader in (Recognizer(), pickle.loads(pickle.dumps(Recognizer(bgr=True)))):
        assert [reading.text for reading in reader(forms)] == len(forms) * [scan_text]


def test_positions_and_scorers(scan, scan_text):
    reader = Recognizer(positions=True)
    reading = reader(scan)
    assert [word.text for word in reading.words] == scan_text.split()
    assert reader.align(scan, scan_text).words[1].left == pytest.approx(reading.words[1].left)
    reader.set_constraint(pattern="[0-9]{3}")
    reading = reader(scan)
    assert (reading.text, reading.matched, reading.unconstrained) == ("", False, scan_text)


def test_bad_images_and_models_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing.png"):
        Recognizer()(tmp_path / "missing.png")
    with pytest.raises(TypeError, match="uint8"):
        Recognizer()(np.zeros((32, 100)))
    with pytest.raises(ValueError, match="1 or 3"):
        Recognizer()(np.zeros((3, 32, 100), np.uint8))
    with pytest.raises(ValueError, match="test_recognizer.py"):
        Recognizer(__file__)
