"""Times a training step of PP-OCRv4's recogniser beside PyTorch's, on one thread, and compares their memory.

Usage: fine_tuning.py TOOL RECOGNISER. Each side has a process of its own. PyTorch's network comes from onnx2torch, in
each of its two memory layouts, and its memory leaves out what its imports take.
"""

import json
import multiprocessing
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
import onnx2torch
import onnxruntime
import torch
from PIL import Image
from timing import resident_mebibytes

BATCH = 8
STEPS = 8
LABEL = "TOTAL 12.50"


def simplify(recogniser: Path, file: Path) -> None:
    """With one shape, and with batch-norm, scales and shifts folded into the weights, as Runeline has them."""
    graph = onnx.load(recogniser)
    graph.graph.node[-1].op_type = "LogSoftmax"
    for axis, extent in zip(graph.graph.input[0].type.tensor_type.shape.dim, (BATCH, 3, 48, 320), strict=True):
        axis.dim_value = extent
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(file)
    onnxruntime.InferenceSession(graph.SerializeToString(), options)


def torch_step(recogniser: Path, layout: str) -> tuple[float, float]:
    """Seconds, and the rise in peak memory in MiB."""
    torch.set_num_threads(1)
    Path("/proc/self/clear_refs").write_text("5", encoding="utf-8")
    before = resident_mebibytes("VmRSS")
    network = onnx2torch.convert(recogniser).eval().to(memory_format=getattr(torch, layout))
    for tensor in network.initializers.buffers():
        tensor.requires_grad_(tensor.is_floating_point() and tensor.numel() > 1)
    trained = [tensor for tensor in (*network.parameters(), *network.buffers()) if tensor.requires_grad]
    optimizer = torch.optim.AdamW(trained, 1e-4, fused=True)
    lines = torch.rand(BATCH, 3, 48, 320).to(memory_format=getattr(torch, layout))
    targets = torch.randint(1, 6625, (BATCH, len(LABEL)))
    times = []
    for _ in range(STEPS):
        start = time.perf_counter()
        optimizer.zero_grad()
        torch.nn.functional.ctc_loss(
            network(lines).transpose(0, 1), targets, [40] * BATCH, [len(LABEL)] * BATCH
        ).backward()
        optimizer.step()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:]), resident_mebibytes("VmHWM") - before


def runeline_step(recogniser: Path) -> tuple[float, float]:
    """Seconds, and the whole process's memory in MiB. An epoch is one step."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        Image.fromarray(np.random.default_rng(0).integers(0, 256, (48, 320, 3), np.uint8)).save(folder / "line.png")
        (folder / "set.tsv").write_text(f"line.png\t{LABEL}\n" * BATCH, encoding="utf-8")
        command: list[str | Path] = [
            sys.argv[1],
            "train",
            folder / "set.tsv",
            "--from",
            recogniser,
            "--out",
            folder / "model",
        ]
        command += f"--epochs {STEPS} --batch {BATCH} --augment none --threads 1 --json".split()
        reports = [
            json.loads(line) for line in subprocess.run(command, check=True, capture_output=True).stdout.splitlines()
        ]
    seconds = statistics.median(BATCH / report["lines_per_second"] for report in reports[1:])
    return seconds, max(report["process_bytes"] for report in reports) / 2**20


def main() -> None:
    recogniser = Path(sys.argv[2])
    with (
        multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool,
        tempfile.TemporaryDirectory() as folder,
    ):
        simple = Path(folder) / "simple.onnx"
        simplify(recogniser, simple)
        for layout in ("contiguous_format", "channels_last"):
            theirs, own = pool.apply(torch_step, (simple, layout)), runeline_step(recogniser)
            print(
                f"PyTorch, {layout}: {1000 * theirs[0]:.0f} ms, {theirs[1]:.0f} MiB; "
                f"Runeline: {1000 * own[0]:.0f} ms, {own[1]:.0f} MiB"
            )


if __name__ == "__main__":
    main()
