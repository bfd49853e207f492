"""Times inference and training steps on one thread beside other runtimes, and Runeline's on two threads."""

import argparse
import copy
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path

import cv2
import torch
from caffe_ssd import FOLDED, seeded_layers, write_caffemodel
from memory_use import write_onnx
from runtimes import calls_of, random_pixels
from timing import medians_of, on_one_core, runeline_timer, start, timer_of
from torch_crnn import BatchFirst, Crnn
from torch_steps import captcha_step, crnn_step

Calls = Mapping[str, Callable[[], object]]
LAYOUTS = {"PyTorch": torch.contiguous_format, "PyTorch, channels last": torch.channels_last}


def compare(program: Path, work: str, peers: Calls, *files: Path, calls: int = 10) -> None:
    with ExitStack() as stack:
        one, two = (stack.enter_context(start(program, work, threads, *files)) for threads in ("1", "2"))
        stack.enter_context(on_one_core(one))
        timers = {"Runeline": runeline_timer(one), "Runeline, two threads": runeline_timer(two)}
        medians = medians_of(timers | {name: timer_of(call) for name, call in peers.items()}, calls)
    print(work)
    for name, median in medians.items():
        print(f"  {name:28} {median:7.1f} ms  {median / medians['Runeline']:5.2f} times Runeline's", flush=True)


def torch_calls(network: torch.nn.Module, image: torch.Tensor) -> Calls:
    """In both layouts, and compiled with frozen weights, which folds batch-norm and packs them once."""

    def call_of(module: Callable[[torch.Tensor], object]) -> Callable[[], object]:
        def call() -> object:
            with torch.no_grad():
                return module(image)

        return call

    calls = {name: call_of(copy.deepcopy(network).to(memory_format=layout)) for name, layout in LAYOUTS.items()}
    return calls | {"PyTorch, compiled": call_of(torch.compile(network, options={"freezing": True}))}


def crnn_calls(folder: Path) -> Calls:
    network = Crnn().eval().requires_grad_(False)
    pixels = random_pixels(1, 1, 32, 100)
    image = torch.from_numpy(pixels)
    torch.onnx.export(BatchFirst(network), (image,), folder / "crnn.onnx", dynamo=False)
    return {**calls_of(folder / "crnn.onnx", pixels, folder), **torch_calls(network, image)}


def detector_calls(definition: Path, folder: Path) -> Calls:
    layers = seeded_layers(definition)
    write_onnx(folder / "ssd.onnx", layers)
    write_caffemodel(folder / "ssd.caffemodel", layers)
    network = cv2.dnn.readNetFromCaffe(str(definition), str(folder / "ssd.caffemodel"))
    pixels = random_pixels(1, 3, 300, 300)

    def call_opencv() -> object:
        network.setInput(pixels)
        return network.forward(["mbox_loc", "mbox_conf"])

    return {**calls_of(folder / "ssd.onnx", pixels, folder), f"OpenCV {cv2.__version__}": call_opencv}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="speed_peer")
    parser.add_argument("recogniser", type=Path, help="PP-OCRv4's")
    parser.add_argument("data", type=Path, help="holds models/mobilenet-ssd")
    arguments = parser.parse_args()
    program, recogniser = arguments.program, arguments.recogniser
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compare(program, "crnn", crnn_calls(folder))
        compare(program, "mobilenet-ssd", detector_calls(arguments.data / "models/mobilenet-ssd" / FOLDED, folder))
        compare(program, "ppocr", calls_of(recogniser, random_pixels(1, 3, 48, 320), folder), recogniser)
    print(f"PyTorch is {torch.__version__}")
    for work, step_in in (("crnn-step", crnn_step), ("captcha-step", captcha_step)):
        compare(program, work, {name: step_in(layout) for name, layout in LAYOUTS.items()}, calls=1)


if __name__ == "__main__":
    main()
