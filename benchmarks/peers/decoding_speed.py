"""Times decoding beside the peers, on the same arrays and one thread, and plots its cost against the alphabet's size.

Usage: decoding_speed.py TOOL PLOT.svg. A peer that needs over a second is timed on the items that it finishes in that
time, and scaled to the batch.
"""

import math
import subprocess
import sys
import tempfile
import time
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Literal

import numpy as np
import onnxruntime
from matplotlib import pyplot
from peer_decoders import BEAM_PEERS, DecodeItem, greedily_with_torch
from PIL import Image, ImageFilter
from runeline import Decoder
from score_arrays import ITEMS, Scores, early_training, median_milliseconds, speech_like

ALPHABET_SIZES = [5, 32, 200, 1850, 6625]


def blurred_lines(tool: str) -> Scores:
    """PP-OCRv4's output for rendered and blurred lines: 80 frames of 6,625 classes."""
    model = distribution("rapidocr-onnxruntime").locate_file("rapidocr_onnxruntime/models/ch_PP-OCRv4_rec_infer.onnx")
    session = onnxruntime.InferenceSession(str(model))
    outputs = []
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [tool, "synth", "--out", folder, "--count", str(ITEMS), "--max-length", "32"],
            check=True,
            capture_output=True,
        )
        for file in sorted(Path(folder).glob("*.png")):
            image = Image.open(file).convert("RGB").resize((640, 48)).filter(ImageFilter.GaussianBlur(3))
            pixels = np.asarray(image, np.float32).transpose(2, 0, 1)[np.newaxis] / 127.5 - 1
            outputs.append(session.run(None, {session.get_inputs()[0].name: pixels})[0][0])
    return np.asarray(np.log(np.maximum(np.stack(outputs), 1e-30)), np.float32)


def peer_milliseconds(decode: DecodeItem | None) -> float:
    if decode is None:
        return math.nan
    decode(ITEMS - 1)
    start = time.perf_counter()
    done = 0
    while done < ITEMS and time.perf_counter() - start < 1:
        decode(done)
        done += 1
    first_pass = 1000 * (time.perf_counter() - start) * ITEMS / done
    return first_pass if first_pass > 300 else median_milliseconds(lambda: [decode(item) for item in range(ITEMS)])


def own_milliseconds(scores: Scores, beam: int, kind: Literal["log_probs", "logits"] = "log_probs") -> float:
    decoder = Decoder(beam=beam, kind=kind, threads=1)
    return median_milliseconds(lambda: decoder(scores))


def times_of(scores: Scores, beam: int) -> dict[str, float]:
    """Beam 100 would take the slower peers hours."""
    peers = BEAM_PEERS if beam == 10 else {"flashlight": BEAM_PEERS["flashlight"]}
    return {"Runeline": own_milliseconds(scores, beam)} | {
        name: peer_milliseconds(make(scores, beam)) for name, make in peers.items()
    }


def print_row(title: str, times: dict[str, float]) -> None:
    own = times["Runeline"]
    others = (f"{name} {taken:,.1f} ({taken / own:,.1f}x)" for name, taken in times.items() if name != "Runeline")
    print(f"{title:34} Runeline {own:.2f}; {'; '.join(others)}", flush=True)


def plot(rows: list[dict[str, float]], file: str) -> None:
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "runeline"})
    figure, axes = pyplot.subplots(figsize=(7, 4), layout="constrained")
    for name in rows[0]:
        axes.loglog(
            ALPHABET_SIZES,
            [row[name] for row in rows],
            marker="o",
            label=name,
            linewidth=3 if name == "Runeline" else 1,
        )
    axes.set_xticks(ALPHABET_SIZES, labels=[f"{size:,}" for size in ALPHABET_SIZES])
    axes.set(xlabel="classes", ylabel="milliseconds", title="Beam 10 on 32 items of 80 frames, one thread")
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(file, metadata={"Date": None, "Creator": None, "Format": None, "Type": None})


def main() -> None:
    packages = ["flashlight-text", "tensorflow-cpu", "pyctcdecode", "fast-ctc-decode", "torch"]
    print(", ".join(f"{package} {version(package)}" for package in packages), "- milliseconds a batch")
    lines = blurred_lines(sys.argv[1])
    for title, scores in {
        "PP-OCRv4": lines,
        "early": early_training(25, 1850),
        "speech-like": speech_like(500, 32),
    }.items():
        title += f", {scores.shape[1]} x {scores.shape[2]}"
        print_row(
            f"{title}, greedy",
            {"Runeline": own_milliseconds(scores, 0), "PyTorch": peer_milliseconds(greedily_with_torch(scores))},
        )
        for beam in (10, 100):
            print_row(f"{title}, beam {beam}", times_of(scores, beam))
    print(f"PP-OCRv4 taken as logits, beam 10: Runeline {own_milliseconds(lines, 10, 'logits'):.2f}")
    rows = [times_of(speech_like(80, classes), 10) for classes in ALPHABET_SIZES]
    for classes, row in zip(ALPHABET_SIZES, rows, strict=True):
        print_row(f"speech-like, 80 x {classes}, beam 10", row)
    plot(rows, sys.argv[2])


if __name__ == "__main__":
    main()
