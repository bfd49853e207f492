"""Times PyTorch with cuDNN on the networks and inputs that runeline_cuda_benchmarks left in a folder, beside its times.

Both sides start from pixels on the host and end with labels or the loss there. PyTorch runs eagerly at the same
precision, with cudnn.benchmark, pinned input, batch-norm folded for reading, and fused AdamW. In half precision it
reads with fp16 weights and trains under bf16 autocast. Each figure is that of its faster memory layout. Single lines
are padded to a multiple of 32 columns, so that every shape is tuned before the clock starts.
"""

import argparse
import itertools
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval
from torch_crnn import CLASSES, Crnn

TASKS = ("one line, median", "one line, 99%", "reading a batch", "a training step")
TARGET = [18, 21, 14, 5, 12, 9, 14, 5]
WIDTH_STEP = 32
WARM_UP_CALLS = 3


@dataclass(frozen=True)
class Workload:
    device: torch.device
    batch: int
    batch_width: int
    line_widths: list[int]
    calls: int

    def pixels(self, lines: int, width: int) -> torch.Tensor:
        return torch.empty(lines, 1, 32, width, pin_memory=self.device.type == "cuda").uniform_(-0.1, 0.1)


@dataclass(frozen=True)
class Reader:
    """`layers.cnn` holds the convolutions, and `logits` gives [frames, batch, classes]."""

    layers: nn.Module
    logits: Callable[[torch.Tensor], torch.Tensor]


def crnn() -> Reader:
    network = Crnn()
    return Reader(network, network)


def small() -> Reader:
    stages: list[nn.Module] = []
    for inputs, outputs, pool in ((1, 16, (2, 2)), (16, 32, (2, 2)), (32, 64, (2, 1)), (64, 96, (2, 1))):
        stages += [nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs)]
        stages += [nn.MaxPool2d(pool), nn.ReLU(inplace=True)]
    layers = nn.ModuleDict(
        {
            "cnn": nn.Sequential(*stages),
            "rnn": nn.Sequential(nn.Dropout(0.1), nn.LSTM(192, 128, bidirectional=True)),
            "classifier": nn.Sequential(nn.Dropout(0.2), nn.Linear(256, CLASSES)),
        }
    )
    return Reader(
        layers, lambda lines: layers.classifier(layers.rnn(layers.cnn(lines).permute(3, 0, 1, 2).flatten(2))[0])
    )


def fold_batch_norm(layers: nn.Sequential) -> nn.Sequential:
    folded: list[nn.Module] = []
    for layer in layers:
        folded.append(fuse_conv_bn_eval(folded.pop(), layer) if isinstance(layer, nn.BatchNorm2d) else layer)
    return nn.Sequential(*folded)


def milliseconds_of(call: Callable[[], object], device: torch.device) -> float:
    start = time.perf_counter()
    call()
    if device.type == "cuda":
        torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1000


def median_of(call: Callable[[], object], work: Workload) -> float:
    times = [milliseconds_of(call, work.device) for _ in range(WARM_UP_CALLS + work.calls)]
    return statistics.median(times[WARM_UP_CALLS:])


def time_reading(reader: Reader, layout: torch.memory_format, half: bool, work: Workload) -> list[float]:
    reader.layers.eval()
    reader.layers.cnn = fold_batch_norm(reader.layers.cnn)
    kind = torch.float16 if half else torch.float32
    reader.layers.to(work.device, kind, memory_format=layout)

    def read(pixels: torch.Tensor) -> list[list[int]]:
        paths = (
            reader.logits(pixels.to(work.device, non_blocking=True, memory_format=layout).to(kind)).argmax(2).T.tolist()
        )
        return [[label for label, _ in itertools.groupby(path) if label != 0] for path in paths]

    def time_line(width: int) -> float:
        return milliseconds_of(lambda: read(lines[width]), work.device)

    widths = [width + -width % WIDTH_STEP for width in work.line_widths]
    lines = {width: work.pixels(1, width) for width in set(widths)}
    batch = work.pixels(work.batch, work.batch_width)
    with torch.inference_mode():
        for width in [*lines] * WARM_UP_CALLS:
            time_line(width)
        times = sorted(map(time_line, widths))
        return [times[len(times) // 2], times[len(times) * 99 // 100], median_of(lambda: read(batch), work)]


def time_training(reader: Reader, layout: torch.memory_format, half: bool, work: Workload) -> float:
    reader.layers.to(work.device, memory_format=layout)
    optimiser = torch.optim.AdamW(reader.layers.parameters(), fused=True)
    pixels = work.pixels(work.batch, work.batch_width)
    # PyTorch hands the loss to cuDNN only for targets of this form.
    targets = torch.tensor(TARGET * work.batch, dtype=torch.int32)

    def step() -> float:
        optimiser.zero_grad()
        with torch.autocast(work.device.type, torch.bfloat16, enabled=half):
            logits = reader.logits(pixels.to(work.device, non_blocking=True, memory_format=layout))
        scores = logits.float().log_softmax(2)
        loss = nn.functional.ctc_loss(scores, targets, [len(scores)] * work.batch, [len(TARGET)] * work.batch)
        loss.backward()
        optimiser.step()
        return float(loss.item())

    return median_of(step, work)


def best_times(make: Callable[[], Reader], precision: str, work: Workload) -> list[float]:
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = precision == "tf32"
    layouts = (torch.contiguous_format, torch.channels_last)
    half = precision == "half"
    rows = [
        [*time_reading(make(), layout, half, work), time_training(make(), layout, half, work)] for layout in layouts
    ]
    return [min(column) for column in zip(*rows, strict=True)]


def read_own_times(folder: Path) -> dict[tuple[str, str], dict[str, list[float]]]:
    """By network and precision, then by engine, in the order of TASKS."""
    times: dict[tuple[str, str], dict[str, list[float]]] = {}
    for line in (folder / "network-times.txt").read_text(encoding="utf-8").splitlines():
        network, precision, engine, *figures = line.split()
        times.setdefault((network, precision), {})[engine] = [float(figure) for figure in figures]
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", type=torch.device, default="cuda", help="cpu only shows that the script runs")
    parser.add_argument("--calls", type=int, default=90, help="timed calls for each batch")
    arguments = parser.parse_args()
    batch, width, *widths = map(int, (arguments.folder / "network-inputs.txt").read_text(encoding="utf-8").split())
    work = Workload(arguments.device, batch, width, widths, arguments.calls)
    print(f"PyTorch {torch.__version__} with cuDNN {torch.backends.cudnn.version()} on {work.device}")
    print(f"{'ms':<32} {'own':>9} {'cuDNN':>9} {'PyTorch':>9} {'own / PyTorch':>14}")
    for (network, precision), engines in read_own_times(arguments.folder).items():
        for index, peer in enumerate(best_times({"small": small, "crnn": crnn}[network], precision, work)):
            own = engines["own"][index]
            vendor = f"{engines['cudnn'][index]:.3f}" if "cudnn" in engines else "-"
            name = f"{network}, {precision}, {TASKS[index]}"
            print(f"{name:<32} {own:9.3f} {vendor:>9} {peer:9.3f} {own / peer:14.2f}")


if __name__ == "__main__":
    main()
