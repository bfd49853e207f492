"""Whole pictures from Python."""

import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
import runeline
from PIL import Image


@pytest.fixture(scope="module")
def sample(root):
    return root / "examples/data/page.png"


def test_a_page_reads_as_in_the_tool(tool, sample):
    page = runeline.PageReader()(sample)
    assert page.text + "\n" == sample.with_suffix(".txt").read_text()
    assert page.to_tsv() == tool.run("read", sample, "--format", "tsv").stdout
    assert len(ElementTree.fromstring(page.to_hocr()).findall(".//*[@class='ocrx_word']")) == len(page.text.split())
    assert [word.text for word in page.lines[0].words] == ["The", "Harbour", "Gazette"]


def test_a_function_can_be_the_detector(sample):
    heading = runeline.PageReader()(sample).lines[0].box
    assert runeline.PageReader(detector=lambda pixels: np.array([heading]))(sample).text == "The Harbour Gazette"
    with pytest.raises(ValueError, match="four corners"):
        runeline.PageReader(detector=lambda pixels: [[[1, 2]]])(sample)
    with pytest.raises(ZeroDivisionError):
        runeline.PageReader(detector=lambda pixels: 1 // 0)(sample)


def test_each_page_of_a_tiff_is_read(scan, scan_text, tmp_path):
    picture = Image.open(scan).convert("RGB")
    picture.save(tmp_path / "pages.tif", save_all=True, append_images=[Image.new("L", (80, 80))])
    reader = runeline.PageReader(runeline.Recognizer(bgr=True))
    for file in (tmp_path / "pages.tif", (tmp_path / "pages.tif").read_bytes()):
        assert [page.text for page in reader.pages(file)] == [scan_text, ""]
