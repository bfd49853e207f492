"""Times float and 8-bit inference on one thread beside ONNX Runtime and OpenVINO, each in all its 8-bit settings."""

import argparse
import os
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import torch
from caffe_ssd import FOLDED, seeded_layers, write_caffemodel
from integer_peers import onnx_runtime_calls, onnx_runtime_files, openvino_calls
from memory_use import write_onnx
from runtimes import Call, Floats, onnx_runtime_call, openvino_call, random_pixels
from timing import medians_of, on_one_core, runeline_timer, start, timer_of
from torch_crnn import BatchFirst, Crnn

SAMPLES = 8


class Comparison:
    def __init__(self, programs: Path, folder: Path, avx2_alone: bool) -> None:
        self.programs, self.folder, self.avx2_alone = programs, folder, avx2_alone

    def quantized(self, model: Path, calibration: Path) -> Path:
        """With the tool's defaults."""
        file = self.folder / f"{model.stem}.safetensors"
        command: list[str | Path] = [
            self.programs / "runeline",
            "quantize",
            model,
            "--calibrate",
            calibration,
            "--out",
            file,
        ]
        report = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        print(f"{model.name}: {report.count('8 bits')} layers in 8 bits, {report.count('float')} in float")
        return file

    def peer_calls(self, graph: Path, batch: Floats) -> dict[str, Call]:
        theirs = onnx_runtime_files(graph, batch, self.folder)
        peers = {
            "OpenVINO, float": openvino_call(graph, batch[:1]),
            **openvino_calls(graph, theirs, batch, self.folder),
        }
        if not self.avx2_alone:
            peers["ONNX Runtime, float"] = onnx_runtime_call(graph, batch[:1])
            peers |= onnx_runtime_calls(theirs, batch)
        return peers

    def run(self, graph: Path | None, own: Path, shape: tuple[int, ...], lines: Path | None = None) -> None:
        """`graph` holds the same network for the peers. Without `lines` it is calibrated on noise, as they are."""
        batch = random_pixels(SAMPLES, *shape)
        np.save(self.folder / "batch.npy", batch)
        peers = self.peer_calls(graph, batch) if graph else {}
        files = {"Runeline, 8 bits": self.quantized(own, lines or self.folder / "batch.npy"), "Runeline, float": own}
        with ExitStack() as stack:
            timers = {}
            for name, file in files.items():
                width = "avx2" if self.avx2_alone else "best"
                process = stack.enter_context(start(self.programs / "file_peer", file, width, *map(str, shape)))
                stack.enter_context(on_one_core(process))
                timers[name] = runeline_timer(process)
            medians = medians_of(timers | {name: timer_of(call) for name, call in peers.items()}, 10)
        for name, median in medians.items():
            print(f"  {name:40} {median:6.2f} ms  {median / medians['Runeline, 8 bits']:5.2f} times", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="holds runeline and file_peer")
    parser.add_argument("recogniser", type=Path, help="PP-OCRv4's")
    parser.add_argument("data", type=Path, help="holds models/mobilenet-ssd and uw3/train")
    parser.add_argument("--avx2", action="store_true", help="without ONNX Runtime, which cannot be kept to AVX2")
    arguments = parser.parse_args()
    if arguments.avx2:
        os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        comparison = Comparison(arguments.programs, folder, arguments.avx2)
        image = torch.from_numpy(random_pixels(1, 1, 32, 100))
        torch.onnx.export(BatchFirst(Crnn()).eval(), (image,), folder / "crnn.onnx", dynamo=False)
        comparison.run(folder / "crnn.onnx", folder / "crnn.onnx", (1, 32, 100))
        layers = seeded_layers(arguments.data / "models/mobilenet-ssd" / FOLDED)
        write_onnx(folder / "ssd.onnx", layers)
        write_caffemodel(folder / "ssd.caffemodel", layers)
        comparison.run(folder / "ssd.onnx", folder / "ssd.caffemodel", (3, 300, 300))
        # Kept to AVX2, OpenVINO crashes on this network.
        for_peers = None if arguments.avx2 else arguments.recogniser
        comparison.run(for_peers, arguments.recogniser, (3, 48, 320), arguments.data / "uw3/train")


if __name__ == "__main__":
    main()
