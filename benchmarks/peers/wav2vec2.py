"""Runs wav2vec2 from both of PyTorch's exporters, with and without a mask, beside ONNX Runtime on one thread.

Usage: wav2vec2.py PROGRAMS [FOLDER]. PROGRAMS holds runeline, speech_peer and transcribe.
FOLDER keeps the exports for another run.
"""

import subprocess
import sys
import tempfile
import wave
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from timing import medians_of, on_one_core, runeline_timer, start, timer_of
from transformers import Wav2Vec2ForCTC

MODEL = "facebook/wav2vec2-base-960h"
SPEECH = Path("/usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb-0870.wav")
PROGRAMS = Path(sys.argv[1])

Arrays = dict[str, NDArray[np.generic]]


def export(file: Path, names: list[str], dynamo: bool) -> None:
    network = Wav2Vec2ForCTC.from_pretrained(MODEL).eval()
    example = (torch.randn(2, 16000), torch.ones(2, 16000, dtype=torch.int64))[: len(names)]
    axes = {name: {0: "batch", 1: "samples"} for name in names}
    torch.onnx.export(network, example, file, input_names=names, dynamic_axes=axes, dynamo=dynamo, verbose=False)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def compare(file: Path, arrays: Arrays) -> bool:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options)
    inputs = [file.with_name(f"{name}.npy") for name in arrays]
    for path, array in zip(inputs, arrays.values(), strict=True):
        np.save(path, array)
    output_of(PROGRAMS / "runeline", "run", file, *inputs, "--out", file.parent)
    difference = np.abs(np.load(file.with_name("output_0.npy")) - session.run(None, arrays)[0]).max()
    first = {name: array[:1] for name, array in arrays.items()}
    with start(PROGRAMS / "speech_peer", file, str(arrays["speech"].shape[1])) as peer, on_one_core(peer):
        times = medians_of({"own": runeline_timer(peer), "theirs": timer_of(lambda: session.run(None, first))}, 1, 4)
    print(f"{file.stem}: differs by {difference:.1e}; {times['own']:.0f} ms, and ONNX Runtime {times['theirs']:.0f} ms")
    print(
        " ", output_of(PROGRAMS / "transcribe", file, hf_hub_download(MODEL, "vocab.json"), SPEECH), end="", flush=True
    )
    return bool(difference < 5e-3)


def main() -> int:
    with wave.open(str(SPEECH)) as recording:
        samples = np.frombuffer(recording.readframes(64000), np.int16).astype(np.float32)
    speech = np.stack([samples, samples[::-1]]) / samples.std()
    mask = (np.arange(len(samples)) < [[len(samples)], [41000]]).astype(np.int64)
    agreements = []
    with tempfile.TemporaryDirectory() as scratch:
        for exporter in ("TorchScript", "dynamo"):
            for arrays in ({"speech": speech}, {"speech": speech, "mask": mask}):
                file = Path(sys.argv[2] if len(sys.argv) > 2 else scratch) / f"{exporter}-{'-'.join(arrays)}.onnx"
                if not file.exists():
                    export(file, list(arrays), exporter == "dynamo")
                agreements.append(compare(file, arrays))
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
