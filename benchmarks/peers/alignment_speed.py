"""Aligns long recordings with the tool and with ctc-segmentation, each in a process of its own, on one thread.

Usage: alignment_speed.py TOOL DATA. A recording is the real scores of DATA/emissions/speech.npy, cut into their words,
which come in a random order between pauses of up to a minute. One stretch of speech in twenty is not in the transcript.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import runeline

FRAME_SECONDS = 0.02
SYMBOLS = [*" abcdefghijklmnopqrstuvwxyz'", ""]
PEER = """
import sys, numpy, ctc_segmentation as peer
scores = numpy.roll(numpy.load(sys.argv[1]), 1, axis=1)
text = open(sys.argv[2]).read().splitlines()
settings = peer.CtcSegmentationParameters(char_list=["_", *" abcdefghijklmnopqrstuvwxyz'"], index_duration=0.02)
truth, starts = peer.prepare_text(settings, text)
timings, probabilities, _ = peer.ctc_segmentation(settings, scores, truth)
peer.determine_utterance_segments(settings, starts, probabilities, timings, text)
"""


def write_recording(source: Path, folder: Path, hours: float) -> list[int]:
    """Returns the frame at which each word of the transcript starts."""
    logits = np.load(source).astype(np.float32)
    scores = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    words = runeline.Decoder(SYMBOLS, timings=True)(scores)[0][0].words
    silence = scores[scores[:, -1].argmax()]
    random = np.random.default_rng(1)
    parts, lines, starts, frames = [], [], [], 0
    while frames * FRAME_SECONDS < 3600 * hours:
        chosen = random.integers(len(words) - 1, size=15)
        is_written = random.random() > 0.05
        lines += [" ".join(words[index].text for index in chosen)] * is_written
        for index in chosen:
            starts += [frames] * is_written
            parts.append(scores[words[index].start : words[index + 1].start])
            frames += len(parts[-1])
        parts.append(np.tile(silence, (3000 if random.random() < 0.005 else random.integers(5, 40), 1)))
        frames += len(parts[-1])
    np.save(folder / "scores.npy", np.concatenate(parts))
    (folder / "text.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return starts


def measure(name: str, rounds: int, *command: str | Path) -> str:
    """GNU time reports the memory, since a child that Python starts would inherit this process's peak."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        result = subprocess.run(["/usr/bin/time", "--format=%M", *command], capture_output=True, text=True)
        times.append(time.perf_counter() - start)
    *errors, kibibytes = result.stderr.splitlines()
    print(f"  {name:18}{min(times):7.2f} s {int(kibibytes) / 1024:6.0f} MiB", *errors[-2:], flush=True)
    return result.stdout


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scores, text, alphabet = folder / "scores.npy", folder / "text.txt", folder / "alphabet.json"
        alphabet.write_text(json.dumps(SYMBOLS), encoding="utf-8")
        for hours in (1 / 6, 1, 10):
            starts = write_recording(Path(sys.argv[2]) / "emissions/speech.npy", folder, hours)
            print(f"{60 * hours:.0f} minutes, {len(starts)} words")
            rows = measure("Runeline", 3, sys.argv[1], "decode", scores, "--alphabet", alphabet, "--align", text)
            found = [int(row.split("\t")[1]) for row in rows.splitlines()]
            print(
                f"  {np.mean(np.abs(np.subtract(found, starts)) <= 5):.2%} of its words start within 0.1 s of the truth"
            )
            if hours <= 1:
                measure("ctc-segmentation", 1, sys.executable, "-c", PEER, scores, text)


if __name__ == "__main__":
    main()
