"""`runeline read` on images as another library writes them."""

import os
import random
import shutil
import struct
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps


def in_alpha(grey, colour, mode="RGBA"):
    image = Image.new(mode, grey.size, colour)
    image.putalpha(ImageOps.invert(grey))
    return image


def sixteen_bit(grey, factor=257):
    return Image.fromarray(np.asarray(grey).astype(np.uint16) * factor)


def turned(grey):
    return grey.rotate(90, expand=True)


def orientation_6():
    exif = Image.Exif()
    exif[0x0112] = 6
    return {"exif": exif}


FORMS = {
    "rgb.png": (lambda grey: grey.convert("RGB"), {}),
    "palette.png": (lambda grey: grey.convert("P"), {}),
    "one-bit.png": (lambda grey: grey.convert("1"), {}),
    "sixteen-bit.png": (sixteen_bit, {}),
    "ten-in-sixteen.png": (lambda grey: sixteen_bit(grey, 4), {}),
    "eight-in-sixteen.tif": (lambda grey: sixteen_bit(grey, 1), {}),
    "inverted.png": (ImageOps.invert, {}),
    "black-in-alpha.png": (lambda grey: in_alpha(grey, "black"), {}),
    "white-in-alpha.png": (lambda grey: in_alpha(grey, "white"), {}),
    "grey-in-alpha.png": (lambda grey: in_alpha(grey, "white", "LA"), {}),
    "clear-paper.png": (lambda grey: grey, {"transparency": 255}),
    "turned.png": (turned, orientation_6()),
    "grey.jpg": (lambda grey: grey, {}),
    "progressive.jpg": (lambda grey: grey.convert("RGB"), {"progressive": True}),
    "cmyk.jpg": (lambda grey: grey.convert("CMYK"), {}),
    "turned.jpg": (turned, orientation_6()),
    "fax.tif": (lambda grey: grey.convert("1"), {"compression": "group4"}),
    "lzw.tif": (lambda grey: grey.convert("RGB"), {"compression": "tiff_lzw"}),
    "sixteen-bit.tif": (sixteen_bit, {}),
    "white-in-alpha.tif": (lambda grey: in_alpha(grey, "white"), {}),
    "grey-in-alpha.tif": (lambda grey: in_alpha(grey, "white", "LA"), {}),
    "turned.tif": (turned, {"tiffinfo": {0x0112: 6}}),
    "lossy.webp": (lambda grey: grey, {}),
    "white-in-alpha.webp": (lambda grey: in_alpha(grey, "white"), {"lossless": True}),
    "turned.webp": (turned, orientation_6()),
    "rgb.bmp": (lambda grey: grey.convert("RGB"), {}),
    "grey.bmp": (lambda grey: grey, {}),
    "one-bit.bmp": (lambda grey: grey.convert("1"), {}),
    "grey.gif": (lambda grey: grey, {}),
    "one-bit.pbm": (lambda grey: grey.convert("1"), {}),
    "rgb.ppm": (lambda grey: grey.convert("RGB"), {}),
    "png-named.jpg": (lambda grey: grey, {"format": "PNG"}),
}


@pytest.fixture(scope="module")
def forms(scan, tmp_path_factory):
    folder = tmp_path_factory.mktemp("forms")
    grey = Image.open(scan).convert("L")
    for name, (convert, options) in FORMS.items():
        convert(grey).save(folder / name, **options)
    return folder


def test_the_samples_read_as_their_labels(tool, samples):
    images = sorted(samples.glob("*.png"))
    expected = [f"{image}\t{image.with_suffix('.gt.txt').read_text().strip()}" for image in images]
    assert len(images) == 3
    assert tool.run("read", *images).stdout.splitlines() == expected
    assert tool.run("read", *images, "--beam", 10, "--threads", 1).stdout.splitlines() == expected


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_an_image_gives_the_same_text(tool, forms, scan_text, name):
    assert tool.run("read", forms / name).stdout == scan_text + "\n"


@pytest.mark.parametrize("name", FORMS)
def test_a_file_cut_in_half_is_refused_by_name(tool, forms, tmp_path, name):
    whole = (forms / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    error = tool.error("read", tmp_path / name)
    assert error.startswith(f"runeline: {tmp_path / name}: the ")
    assert "is damaged" in error


def test_damaged_files_each_get_a_result_or_an_error(tool, forms, tmp_path):
    generator = random.Random(1)
    mutants = []
    for name in ["grey.jpg", "fax.tif", "lzw.tif", "one-bit.bmp", "grey.gif", "one-bit.pbm"] * 12:
        data = bytearray((forms / name).read_bytes())
        data[generator.randrange(len(data))] ^= 1 << generator.randrange(8)
        mutants.append(tmp_path / f"{len(mutants)}-{name}")
        mutants[-1].write_bytes(data)
    result = tool.run("read", *mutants, tmp_path / "absent", status=1)
    assert all(f"{mutant}\t" in result.stdout or f"{mutant}: " in result.stderr for mutant in mutants)


def test_one_bad_image_does_not_lose_the_others(tool, scan, scan_text, tmp_path):
    (tmp_path / "notes.png").write_text("not a picture")
    Image.new("L", (20000, 1)).save(tmp_path / "thread.png")
    (tmp_path / "empty").mkdir()
    bad = [tmp_path / "notes.png", tmp_path / "absent.png", tmp_path / "empty", tmp_path / "thread.png"]
    result = tool.run("read", scan, *bad, scan, status=1)
    assert result.stdout.splitlines() == [f"{scan}\t{scan_text}"] * 2
    causes = ["not an image", "No such file", "holds no image", "the limit is 65536"]
    for path, cause, line in zip(bad, causes, result.stderr.splitlines(), strict=True):
        assert line.startswith(f"runeline: {path}: ")
        assert cause in line


def test_a_header_that_claims_too_much_is_refused_with_the_limit(tool, forms, tmp_path):
    header = b"IHDR" + struct.pack(">IIBBBBB", 100000, 100000, 8, 2, 0, 0, 0)
    png = (forms / "rgb.png").read_bytes()
    (tmp_path / "huge.png").write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    bmp = (forms / "rgb.bmp").read_bytes()
    (tmp_path / "huge.bmp").write_bytes(bmp[:18] + struct.pack("<ii", 100000, 100000) + bmp[26:])
    for name in ["huge.png", "huge.bmp"]:
        assert "claims 100000x100000 pixels, and the limit is" in tool.error("read", tmp_path / name)


def test_a_tiff_of_several_pages_is_not_taken_for_one_labelled_line(tool, scan, tmp_path):
    page = Image.open(scan)
    page.save(tmp_path / "pages.tif", save_all=True, append_images=[page])
    (tmp_path / "pages.gt.txt").write_text("a label")
    assert "several pages" in tool.error("eval", tmp_path)


def test_json_keeps_any_file_name_as_text(tool, scan, scan_text, tmp_path):
    awkward = tmp_path / 'a "quoted"\\ na\u00efve,\nname.png'
    undecodable = tmp_path / os.fsdecode(b"\xff.png")
    for path in [awkward, undecodable]:
        shutil.copy(scan, path)
    first, second = tool.json("read", awkward, undecodable)
    assert (first["path"], first["text"]) == (str(awkward), scan_text)
    assert 0 < first["confidence"] <= 1
    assert second["path"].endswith("\ufffd.png")


def test_an_image_can_come_through_a_pipe(tool, scan, scan_text):
    result = subprocess.run([tool.path, "read", "/dev/stdin"], input=scan.read_bytes(), capture_output=True, check=True)
    assert result.stdout.decode().strip() == scan_text


def test_a_full_disk_is_a_failure(tool, scan):
    with open("/dev/full", "w") as full:
        result = subprocess.run([tool.path, "read", scan], stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1
    assert "standard output: cannot write it: No space left" in result.stderr


def test_a_bad_model_is_named(tool, root, scan, tmp_path):
    (tmp_path / "half").write_bytes((root / "examples/data/latin.safetensors").read_bytes()[:900000])
    assert "the file is cut short" in tool.error("read", scan, "--model", tmp_path / "half")
    assert f"{scan}: this is not a safetensors file" in tool.error("read", scan, "--model", scan)
    assert "absent: cannot open it: No such file" in tool.error("read", scan, "--model", tmp_path / "absent")


@pytest.mark.parametrize(
    "arguments",
    [[], ["raed"], ["read"], ["read", "a.png", "--beam", "x"], ["read", "a.png", "--threads", "-1"], ["train", "data"]],
)
def test_wrong_usage_exits_with_2(tool, arguments):
    assert tool.run(*arguments, status=2).stdout == ""


def test_a_device_that_is_not_built_in_is_an_error_not_a_fallback(tool, scan):
    for device in ["cuda", "cudnn"]:
        result = tool.run("read", scan, "--device", device, status=1)
        assert "cannot open cuda:0: this program was built without CUDA" in result.stderr
        assert result.stdout == ""
    assert "need --device cuda" in tool.error("read", scan, "--gpu", 1, status=2)


def test_doctor_says_that_cuda_is_not_built_in(tool):
    findings = {finding["device"]: finding["problem"] for finding in tool.json("doctor")}
    assert findings == {"cpu": "none", "cuda": "built_without_cuda", "cudnn": "built_without_cuda"}
    assert "cmake --preset cuda" in tool.run("doctor", "--device", "cuda", status=1).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["read", "line.png", "--fp16"], "need --device cuda or --device cudnn"),
        (["read", "line.png", "--device", "cuda", "--fp16", "--bf16"], "only one of --tf32, --fp16 and --bf16"),
        (["train", "lines", "--out", "model", "--device", "cuda", "--fp16"], "use --bf16"),
    ],
)
def test_a_precision_that_cannot_be_used_is_a_usage_error(tool, arguments, message):
    assert message in tool.run(*arguments, status=2).stderr
