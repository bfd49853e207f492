"""Labelled lines of several kinds of print, real, or rendered in fonts that the built-in model has never seen."""

import io
import random
import re
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

Line = tuple[Image.Image, str]
Colour = tuple[int, int, int]

FONTS = Path("/usr/share/fonts")
SANS = ["opentype/cantarell/Cantarell-Regular.otf", "fonts-go/Go-Regular.ttf"]
SERIF = ["truetype/gentium/Gentium-R.ttf"]
MONO = ["fonts-go/Go-Mono.ttf", "truetype/anonymous-pro/Anonymous Pro.ttf"]
GOODS = "MILK BREAD EGGS COFFEE Apples Cheddar YOGURT Olive Oil RICE Pasta TOMATOES Shampoo WATER Chicken Tea".split()
THEMES: list[tuple[Colour, Colour]] = [
    ((0, 0, 0), (255, 255, 255)),
    ((95, 99, 104), (241, 243, 244)),
    ((26, 13, 171), (255, 255, 255)),
    ((212, 212, 212), (30, 30, 30)),
    ((255, 255, 255), (0, 110, 210)),
]
COUNT = 200


def drawn(text: str, font: str, size: int, theme: tuple[Colour, Colour] = THEMES[0]) -> Image.Image:
    face = ImageFont.truetype(FONTS / font, size, layout_engine=ImageFont.Layout.BASIC)
    ascent, descent = face.getmetrics()
    image = Image.new("RGB", (round(face.getlength(text)) + size, ascent + descent + size // 4), theme[1])
    ImageDraw.Draw(image).text((size // 2, size // 8), text, theme[0], face)
    return image


def as_grey_scan(image: Image.Image, blur: float, chance: random.Random) -> Image.Image:
    """Grey paper under uneven light, with noise, as a JPEG file."""
    paper = np.asarray(image.convert("L").filter(ImageFilter.GaussianBlur(blur)), float) / 255
    light = np.linspace(chance.uniform(185, 235), chance.uniform(185, 235), image.width)
    ink = chance.uniform(30, 100)
    noise = np.random.default_rng(chance.getrandbits(32)).normal(0, 6, paper.shape)
    file = io.BytesIO()
    Image.fromarray(np.clip(ink + (light - ink) * paper + noise, 0, 255).astype(np.uint8)).save(file, "JPEG")
    return Image.open(file)


def receipts(chance: random.Random) -> Iterator[Line]:
    for _ in range(COUNT):
        amount = f"{chance.randrange(100)}.{chance.randrange(100):02}"
        price = chance.choice([amount, f"${amount}", f"£{amount}", f"{amount.replace('.', ',')} €"])
        goods = " ".join(chance.sample(GOODS, 2))
        day = f"{chance.randint(1, 28):02}/{chance.randint(1, 12):02}/2025"
        when = f"{day} {chance.randrange(24):02}:{chance.randrange(60):02}"
        left = chance.choice([goods, f"{chance.randint(1, 9)} {goods}", f"{goods} 500g", "AMOUNT DUE", "VAT 20%", when])
        image = drawn(f"{left:<22} {price:>8}", chance.choice(MONO), chance.randint(20, 30))
        narrow = image.resize((round(image.width * chance.uniform(0.8, 1)), image.height))
        yield as_grey_scan(narrow, 0.7, chance), f"{left} {price}"


def screenshots(texts: list[str], chance: random.Random) -> Iterator[Line]:
    for text in texts:
        yield drawn(text, chance.choice(SANS + SANS + MONO), chance.randint(12, 18), chance.choice(THEMES)), text


def sayings(language: str, chance: random.Random) -> Iterator[Line]:
    """Lines with an accent, from Debian's fortune files."""
    file = {"de": "de/zitate", "es": "es/sabiduria.fortunes"}[language]
    lines = Path("/usr/share/games/fortunes", file).read_text().splitlines()
    texts = [textwrap.wrap(" ".join(line.split()), 50)[0] for line in lines if len(line.strip()) > 30]
    for text in chance.sample([text for text in texts if re.search("[äöüßáéíóúñ]", text)], COUNT):
        yield as_grey_scan(drawn(text, chance.choice(SANS + SERIF), chance.randint(22, 32)), 0.6, chance), text


def tight(image: Image.Image) -> Image.Image:
    return image.crop(ImageOps.invert(image).getbbox())


def loose(image: Image.Image, chance: random.Random) -> Image.Image:
    left, top, right, bottom = (round(image.height * chance.uniform(0.3, 1.5)) for _ in range(4))
    return ImageOps.expand(image, (left, top, right, bottom), 255)


def listed(file: Path) -> list[Line]:
    rows = [row.split("\t") for row in file.read_text(encoding="utf-8").splitlines()]
    return [(Image.open(file.parent / path).convert("RGB"), text) for path, text in rows]


def all_sets(data: Path) -> dict[str, list[Line]]:
    chance = random.Random(1)
    labels = sorted(data.glob("uw3/test/*.gt.txt"))
    lines = [(Image.open(str(path)[:-6] + "bin.png").convert("L"), path.read_text().strip()) for path in labels]
    changes: dict[str, Callable[[Image.Image], Image.Image]] = {
        "scans": lambda image: image,
        "grey, at half the size": lambda image: as_grey_scan(image.reduce(2), 0.5, chance),
        "light on dark": ImageOps.invert,
        "cropped to the ink": tight,
        "loosely cropped": lambda image: loose(image, chance),
    }
    sets = {name: [(change(image), text) for image, text in lines] for name, change in changes.items()}
    sets["real receipts"] = listed(data / "receipts/test.tsv")
    sets["photographed words, IIIT5K"] = listed(data / "scene/iiit5k.tsv")
    sets["photographed words, SVT"] = listed(data / "scene/svt.tsv")
    sets["rendered screenshots"] = list(screenshots([text for _, text in lines], chance))
    sets["rendered receipts"] = list(receipts(chance))
    sets["rendered German"] = list(sayings("de", chance))
    sets["rendered Spanish"] = list(sayings("es", chance))
    return sets
