"""`runeline read` on whole pictures, with the built-in models."""

import csv
import io
import subprocess
import xml.etree.ElementTree as ElementTree
from collections import Counter

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

LINES = ["Three boxes of paper", "Due on 14 March", "Total 57.90", "Thank you for the order"]


def font(size):
    return ImageFont.truetype("DejaVuSans.ttf", size)


def drawn(size, texts, height=26, step=44, ink="black", paper="white"):
    picture = Image.new("RGB", size, paper)
    for row, text in enumerate(texts):
        ImageDraw.Draw(picture).text((12, 6 + step * row), text, ink, font(height))
    return picture


def line(text=LINES[0], **colours):
    return drawn((round(font(26).getlength(text)) + 24, 44), [text], **colours)


@pytest.fixture
def read(tool, tmp_path):
    def read_picture(picture, *flags, name="picture.png", **options):
        picture.save(tmp_path / name, **options)
        return tool.run("read", tmp_path / name, *flags).stdout.splitlines()

    return read_picture


@pytest.fixture(scope="module")
def sample(root):
    return root / "examples/data/page.png"


def test_a_heading_columns_and_a_table_come_in_reading_order(tool, sample):
    assert tool.run("read", sample).stdout == sample.with_suffix(".txt").read_text()


@pytest.mark.parametrize("angle", [0, -7, 90, 180, 274])
def test_a_page_is_read_whichever_way_up_it_is(read, angle):
    assert (
        read(drawn((360, 190), LINES).rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white")) == LINES
    )


@pytest.mark.large
@pytest.mark.parametrize("height", [11, 60, 150])
def test_small_and_large_text_is_found(read, height):
    assert read(drawn((13 * height + 24, 6 * height), LINES, height, round(1.3 * height))) == LINES


def test_vertical_text_beside_level_text_is_read(tool, tmp_path):
    picture = drawn((460, 340), LINES[1:])
    picture.paste(line().rotate(90, expand=True), (400, 10))
    picture.save(tmp_path / "chart.png")
    found = {record["text"]: record["vertical"] for record in tool.json("read", tmp_path / "chart.png")}
    assert found == {text: text == LINES[0] for text in LINES}


@pytest.mark.large
def test_no_line_is_lost_or_doubled_where_tiles_meet(read):
    texts = [f"Message {index} came late, and it went on for long enough to cross a tile" for index in range(40)]
    assert read(drawn((900, 2200), texts, 22, 53)) == texts


def test_a_pattern_spans_the_rows_of_a_plate(read):
    plate = drawn((230, 150), ["HG 52", "R7134"], 56, 66)
    assert read(plate) == ["HG 52", "R7134"]
    [text] = read(plate, "--pattern", "[A-Z]{2} ?[0-9]{2} ?[A-Z][0-9]{4}")
    assert text.replace(" ", "") == "HG52R7134"


@pytest.mark.parametrize("size", [(40, 200), (300, 400)])
@pytest.mark.parametrize("spread", [0, 3, 60])
def test_a_picture_without_text_gives_none(read, size, spread):
    noise = np.random.default_rng(spread).normal(128, spread, size)
    assert read(Image.fromarray(noise.clip(0, 255).astype("u1"))) == [""]


def sixteen_bits(offset, factor, stray):
    values = offset + factor * np.asarray(line().convert("L")).astype("u2")
    values[0, 0] = stray
    return Image.fromarray(values)


LEGIBLE = {
    "hue.png": lambda: line(ink=(200, 60, 60), paper=(40, 130, 130)),
    "faint.png": lambda: line(ink=(120, 120, 120), paper=(128, 128, 128)),
    "button.png": lambda: ImageOps.expand(line(ink="white", paper="#1060c0"), 12, "white"),
    "hot-pixel.png": lambda: sixteen_bits(0, 8, 65535),
    "narrow-range.tif": lambda: sixteen_bits(41000, 1, 0),
    "narrow-range.pgm": lambda: sixteen_bits(9000, 2, 9000),
}


@pytest.mark.parametrize("name", LEGIBLE)
def test_a_line_that_a_person_can_read_is_read(read, name):
    assert read(LEGIBLE[name](), name=name) == LINES[:1]


@pytest.mark.parametrize(("ink", "paper"), [("red", "green"), ((236, 236, 236), (245, 245, 245))])
def test_a_page_that_a_person_can_read_is_read(read, ink, paper):
    assert read(drawn((360, 190), LINES, ink=ink, paper=paper)) == LINES


def test_the_layout_can_be_stated(tool, read, scan, scan_text):
    assert len(read(drawn((360, 190), LINES), "--layout", "line")) == 1
    [whole], [found] = tool.json("read", scan), tool.json("read", scan, "--layout", "page")
    assert whole["text"] == found["text"] == scan_text
    assert whole["box"][2] == list(Image.open(scan).size) != found["box"][2]


def test_each_page_of_a_tiff_is_read_and_a_lost_one_is_an_error(tool, tmp_path):
    path = tmp_path / "pages.tif"
    line().save(path, save_all=True, append_images=[line(text) for text in LINES[1:]])
    assert [(record["page"], record["text"]) for record in tool.json("read", path)] == list(enumerate(LINES, 1))
    assert "takes one picture" in tool.error("read", path, "--draw", tmp_path / "boxes.png")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "the TIFF is damaged" in tool.error("read", path)


@pytest.mark.parametrize("bits", [4, 8])
def test_a_run_length_bmp_has_the_pixels_that_pillow_finds(tool, root, tmp_path, bits):
    path = root / f"tests/fixtures/run-length-{bits}.bmp"
    Image.open(path).convert("RGB").save(tmp_path / "plain.png")
    packed, plain = tool.json("read", path, tmp_path / "plain.png")
    assert (packed["text"], packed["confidence"]) == ("Total 42", plain["confidence"])
    (tmp_path / "cut.bmp").write_bytes(path.read_bytes()[:-9])
    assert "cut short" in tool.error("read", tmp_path / "cut.bmp")


def test_a_folder_is_read_in_counting_order_and_so_is_standard_input(tool, tmp_path):
    (tmp_path / "more").mkdir()
    names = ["more/page1.png", "page2.PNG", "page10.webp", "page11.jpg"]
    for name, text in zip(names, LINES, strict=True):
        line(text).save(tmp_path / name)
    (tmp_path / "notes.txt").write_text("not a picture")
    assert tool.run("read", tmp_path).stdout.splitlines() == [
        f"{tmp_path / name}\t{text}" for name, text in zip(names, LINES, strict=True)
    ]
    piped = subprocess.run([tool.path, "read", "-"], input=(tmp_path / names[2]).read_bytes(), capture_output=True)
    assert piped.stdout.decode() == LINES[2] + "\n"
    assert "standard input: the file is empty" in tool.run("read", "-", input="", status=1).stderr


@pytest.mark.parametrize("angle", [0, 90, 180])
def test_the_table_has_tesseracts_levels_and_each_words_box_holds_that_word(read, angle):
    picture = drawn((360, 190), LINES).rotate(angle, expand=True)
    rows = list(csv.DictReader(io.StringIO("\n".join(read(picture, "--format", "tsv"))), dialect="excel-tab"))
    assert " ".join(rows[0]) == "level page_num block_num par_num line_num word_num left top width height conf text"
    assert [row["level"] for row in rows[:6]] == list("123455")
    words = [row for row in rows if row["level"] == "5"]
    assert [word["text"] for word in words] == " ".join(LINES).split()
    assert [words[5][key] for key in ("line_num", "word_num")] == ["2", "2"]
    assert all(50 < float(word["conf"]) <= 100 for word in words)
    left, top, width, height = (int(words[1][key]) for key in ("left", "top", "width", "height"))
    assert read(picture.crop((left, top, left + width, top + height)).rotate(-angle, expand=True)) == ["boxes"]


def test_hocr_is_well_formed_and_keeps_markup_as_text(tool, tmp_path):
    texts = ["Use <b> for bold", "Salt & pepper"]
    path = tmp_path / "a'<\";&.png"
    drawn((360, 100), texts).save(path)
    Image.new("L", (90, 90)).save(tmp_path / "empty.png")
    document = ElementTree.fromstring(tool.run("read", path, tmp_path / "empty.png", "--format", "hocr").stdout)
    first, second = document.findall(".//*[@class='ocr_page']")
    assert first.get("title") == f'image "{tmp_path}/a\'<%22%3B&.png"; bbox 0 0 360 100; ppageno 0'
    assert [" ".join(word.text for word in row) for row in first.findall(".//*[@class='ocr_line']")] == texts
    assert (second.get("id"), len(second)) == ("page_2", 0)


def test_flags_that_do_not_fit_are_named(tool, root, scan):
    assert "not both" in tool.error("read", scan, "--json", "--format", "tsv", status=2)
    assert "an ONNX file" in tool.error("read", scan, "--threshold", 0.2, status=2)
    assert "is a recogniser" in tool.error("read", scan, "--detector", root / "examples/data/latin.safetensors")


@pytest.mark.large
@pytest.mark.parametrize(("pattern", "least"), [("magazine.tif", 0.95), ("paragraph.tif", 1), ("receipt-*.jpg", 0.8)])
def test_real_pages_give_most_of_their_words(tool, public_data, pattern, least):
    paths = sorted(public_data.glob(f"pages/{pattern}"))
    found = Counter(word for path in paths for word in tool.run("read", path).stdout.upper().split())
    wanted = Counter(word for path in paths for word in path.with_suffix(".txt").read_text().upper().split())
    assert 2 * (found & wanted).total() / (found.total() + wanted.total()) >= least


def test_synthetic_signs_are_legible_and_follow_their_seed(tool, root, tmp_path):
    flags = [
        "--photo",
        "--count",
        40,
        "--font",
        font(9).path,
        "--corpus",
        root / "examples/data/page.txt",
        "--max-length",
        9,
    ]
    for name in "ab":
        tool.run("synth", "--out", tmp_path / name, *flags)
    assert (tmp_path / "a/00000007.png").read_bytes() == (tmp_path / "b/00000007.png").read_bytes()
    assert tool.json("eval", tmp_path / "a", "--ignore-case")[0]["cer"] < 0.15
