"""Other runtimes' calls of an ONNX model, each in float on one thread."""

import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import ncnn
import numpy as np
import onnxruntime
import openvino
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Call = Callable[[], list[Floats]]


def random_pixels(*shape: int) -> Floats:
    return np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)


def onnx_runtime_call(model: Path, pixels: Floats) -> Call:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    feed = {session.get_inputs()[0].name: pixels}
    return lambda: session.run(None, feed)


def openvino_call(model: Path, pixels: Floats) -> Call:
    """Compiled for this one shape. Left to itself it would compute in bfloat16 where the processor has that."""
    core = openvino.Core()
    graph = core.read_model(model)
    graph.reshape(list(pixels.shape))
    settings = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
    request = core.compile_model(graph, "CPU", settings | {"ENABLE_CPU_PINNING": False}).create_infer_request()
    return lambda: list(request.infer([pixels], share_inputs=True, share_outputs=True).values())


def ncnn_call(model: Path, pixels: Floats, folder: Path) -> Call:
    """Converted by ncnn's own pnnx, which writes beside its input."""
    copy = Path(shutil.copy(model, folder / f"converted{model.suffix}"))
    command = ["pnnx", copy.name, f"inputshape={list(pixels.shape)}".replace(" ", ""), "fp16=0"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    network = ncnn.Net()
    network.opt.num_threads = 1
    for option in ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_storage"):
        setattr(network.opt, f"use_{option}", False)
    network.load_param(str(copy.with_suffix(".ncnn.param")))
    network.load_model(str(copy.with_suffix(".ncnn.bin")))

    def call() -> list[Floats]:
        with network.create_extractor() as extractor:
            extractor.input(network.input_names()[0], ncnn.Mat(pixels[0]))
            return [np.array(extractor.extract(name)[1]) for name in network.output_names()]

    return call


def total(outputs: list[Floats]) -> float:
    return sum(float(np.square(output, dtype=np.float64).sum()) for output in outputs)


def calls_of(model: Path, pixels: Floats, folder: Path) -> dict[str, Call]:
    """Without a runtime whose conversion has changed the model's results."""
    reference = onnx_runtime_call(model, pixels)
    calls = {f"ONNX Runtime {onnxruntime.__version__}": reference}
    others = {
        f"OpenVINO {openvino.__version__.split('-')[0]}": openvino_call(model, pixels),
        f"ncnn {ncnn.__version__}": ncnn_call(model, pixels, folder),
    }
    for name, call in others.items():
        if np.isclose(total(call()), total(reference()), rtol=1e-3):
            calls[name] = call
        else:
            print(f"{name} is left out: its results for {model.name} differ from ONNX Runtime's")
    return calls
