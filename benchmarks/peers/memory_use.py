"""MobileNet-SSD's memory beside OpenCV's and ONNX Runtime's, each in a fresh process, and our other figures."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from caffe_ssd import FOLDED, Layer, seeded_layers, write_caffemodel
from onnx import helper, numpy_helper


def write_onnx(path: Path, layers: list[Layer]) -> None:
    """The convolutions alone, up to the twelve heads."""
    nodes, tensors, heads = [], [], []
    for layer in (each for each in layers if each.word("type") == "Convolution"):
        name = layer.word("name")
        inputs = [layer.word("bottom"), f"{name}.weight", f"{name}.bias"]
        tensors += [numpy_helper.from_array(blob, key) for blob, key in zip(layer.blobs, inputs[1:], strict=True)]
        window = {"pads": [layer.number("pad", 0)] * 4, "strides": [layer.number("stride", 1)] * 2}
        nodes.append(helper.make_node("Conv", inputs, [f"{name}.sums"], group=layer.number("group", 1), **window))
        if "mbox" in name:
            heads.append(helper.make_tensor_value_info(f"{name}.sums", onnx.TensorProto.FLOAT, None))
        else:
            nodes.append(helper.make_node("Relu", [f"{name}.sums"], [name]))
    data = helper.make_tensor_value_info("data", onnx.TensorProto.FLOAT, [1, 3, 300, 300])
    graph = helper.make_graph(nodes, "ssd", [data], heads, tensors)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)


def output_of(*command: object) -> str:
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout.strip()


def compare_detectors(program: Path, definition: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        layers = seeded_layers(definition)
        write_caffemodel(folder / "ssd.caffemodel", layers)
        write_onnx(folder / "ssd.onnx", layers)
        shutil.copy(definition, folder / "ssd.prototxt")
        np.save(folder / "batch.npy", np.random.default_rng(0).uniform(-1, 1, (8, 3, 300, 300)).astype(np.float32))
        files = [folder / "ssd.caffemodel", "--calibrate", folder / "batch.npy", "--out", folder / "ssd.safetensors"]
        output_of(program.with_name("runeline"), "quantize", *files)
        peer = Path(__file__).with_name("resident_peer.py")
        rises = {
            "Runeline, float": output_of(program, "detect", folder / "ssd.caffemodel"),
            "Runeline, half": output_of(program, "detect-half", folder / "ssd.caffemodel"),
            "Runeline, 8 bits": output_of(program, "detect", folder / "ssd.safetensors"),
            "OpenCV DNN": output_of(sys.executable, peer, "opencv", folder),
            "ONNX Runtime": output_of(sys.executable, peer, "onnxruntime", folder),
        }
    for runtime, rise in rises.items():
        print(f"MobileNet-SSD raises the peak by {float(rise):5.1f} MiB in {runtime}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="memory_peer")
    parser.add_argument("data", type=Path, help="holds models/mobilenet-ssd and allocation")
    arguments = parser.parse_args()
    compare_detectors(arguments.program, arguments.data / "models/mobilenet-ssd" / FOLDED)
    print(output_of(arguments.program, "train"))
    print(output_of(sys.executable, Path(__file__).with_name("torch_training_peak.py")))
    for case in sorted((arguments.data / "allocation").glob("?.*.csv")):
        print(case.name, output_of(arguments.program, "place", case))
    print(output_of(arguments.program, "soak"))


if __name__ == "__main__":
    main()
