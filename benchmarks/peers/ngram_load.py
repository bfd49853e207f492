"""Loads a random 3-gram model of 10 million n-grams in Runeline and in KenLM, and compares time, memory and scores.

Usage: ngram_load.py TOOL BUILD_BINARY. Each load has a process of its own, and the file is in the system's cache.
"""

import multiprocessing
import string
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import kenlm
import numpy as np
from numpy.typing import NDArray
from runeline import LanguageModel
from timing import resident_mebibytes

WORDS = 200_000
BIGRAMS = 3_800_000
TRIGRAMS = 6_000_000
BINARY_FORMS = ["probing", "trie", "-q 8 -b 8 trie", "-a 22 trie", "-q 8 -b 8 -a 22 trie"]

Numbers = NDArray[np.int64]


def distinct(random: np.random.Generator, keys: Numbers, count: int) -> Numbers:
    return np.sort(random.choice(np.unique(keys), count, replace=False))


def random_ngrams(random: np.random.Generator) -> list[Numbers]:
    """Words 0 to 2 are the marks. Both halves of each 3-gram are 2-grams, as in a real model."""
    firsts, seconds = 3 + ((WORDS - 3) * random.random((2, 2 * BIGRAMS)) ** 3).astype(np.int64)
    pairs = distinct(random, firsts * WORDS + seconds, BIGRAMS)
    starts = np.searchsorted(pairs, np.arange(WORDS + 1) * WORDS)
    heads = random.choice(pairs, 2 * TRIGRAMS)
    choices = np.diff(starts)[heads % WORDS]
    tails = pairs[(starts[heads % WORDS] + (random.random(len(heads)) * choices).astype(np.int64))[choices > 0]]
    triples = distinct(random, heads[choices > 0] * WORDS + tails % WORDS, TRIGRAMS)
    return [
        np.arange(WORDS)[:, np.newaxis],
        np.stack([pairs // WORDS, pairs % WORDS], axis=1),
        np.stack([triples // WORDS**2, triples // WORDS % WORDS, triples % WORDS], axis=1),
    ]


def write_model(file: Path) -> list[str]:
    """In the order that KenLM's own estimator writes, by last word first. Returns sentences to score."""
    random = np.random.default_rng(1)
    spelt = {
        "".join(random.choice(list(string.ascii_lowercase), random.integers(3, 11))) for _ in range(WORDS + 30_000)
    }
    words = ["<unk>", "<s>", "</s>", *random.permutation(sorted(spelt))[: WORDS - 3].tolist()]
    orders = [ngrams[np.lexsort(ngrams.T)] for ngrams in random_ngrams(random)]
    with file.open("w", encoding="utf-8") as arpa:
        arpa.write("\\data\\\n" + "".join(f"ngram {ngrams.shape[1]}={len(ngrams)}\n" for ngrams in orders))
        for ngrams in orders:
            arpa.write(f"\n\\{ngrams.shape[1]}-grams:\n")
            backoffs = [f"\t{-value:.7g}" for value in random.random(1009)] if ngrams.shape[1] < 3 else [""]
            weights = [f"{-value:.7g}\t" for value in random.uniform(0.1, 6, 10007)]
            texts = map(" ".join, zip(*([words[word] for word in column] for column in ngrams.T.tolist()), strict=True))
            arpa.writelines(
                f"{weights[line % 10007]}{text}{backoffs[line % len(backoffs)]}\n" for line, text in enumerate(texts)
            )
        arpa.write("\n\\end\\\n")
    return [" ".join(words[word] for word in random.choice(orders[2], 3).flat) + " unheard-of" for _ in range(1000)]


def load(library: str, file: Path, sentences: list[str]) -> tuple[float, float, list[float]]:
    """Seconds to load, the rise in peak memory once the sentences are scored too, and the sentences' scores."""
    Path("/proc/self/clear_refs").write_text("5", encoding="utf-8")
    before = resident_mebibytes("VmRSS")
    start = time.perf_counter()
    if library == "KenLM":
        quiet = kenlm.Config()
        quiet.show_progress = False
        score = kenlm.Model(str(file), quiet).score
    else:
        score = LanguageModel(file).score
    seconds = time.perf_counter() - start
    scores = list(map(score, sentences))
    return seconds, resident_mebibytes("VmHWM") - before, scores


def compare(name: str, theirs: Path, own: Path, sentences: list[str], rounds: int) -> bool:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        loads = [
            [pool.apply(load, (*each, sentences)) for each in (("KenLM", theirs), ("Runeline", own))]
            for _ in range(rounds)
        ]
    expected, found = (min(results) for results in zip(*loads, strict=True))
    difference = float(np.abs(np.subtract(found[2], expected[2])).max())
    print(f"{name:22} KenLM {1000 * expected[0]:7.1f} ms {expected[1]:4.0f} MiB;", end=" ")
    print(
        f"Runeline {1000 * found[0]:7.1f} ms {found[1]:4.0f} MiB; log10 scores differ by {difference:.1e}", flush=True
    )
    return difference <= 1e-4


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        arpa, built = Path(folder) / "model.arpa", Path(folder) / "model.built"
        sentences = write_model(arpa)
        subprocess.run([sys.argv[1], "compile-lm", arpa, "--out", built], check=True, capture_output=True)
        agreements = [
            compare("ARPA", arpa, arpa, sentences, 1),
            compare("compact, beside ARPA", arpa, built, sentences, 1),
        ]
        for form in BINARY_FORMS:
            subprocess.run([sys.argv[2], *form.split(), arpa, built], check=True, capture_output=True)
            agreements.append(compare(form, built, built, sentences, 3))
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
