"""ONNX Runtime's and OpenVINO's calls of a model in 8 bits, in each setting that their manuals suggest."""

import logging
import multiprocessing
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import nncf
import onnx
import openvino
from onnxruntime import quantization
from runtimes import Call, Floats, onnx_runtime_call, openvino_call

PRODUCTS = ["Conv", "MatMul", "Gemm"]


class Samples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, model: Path, batch: Floats) -> None:
        name = onnx.load(model).graph.input[0].name
        self.feeds: Iterator[dict[str, Floats]] = ({name: sample[None]} for sample in batch)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self.feeds, None)


def prepared(model: Path, batch: Floats, folder: Path) -> Path:
    """With one fixed shape, an opset that has scales by channel, and ONNX Runtime's own fusions."""
    graph = onnx.load(model)
    if graph.opset_import[0].version < 13:
        graph = onnx.version_converter.convert_version(graph, 13)
    for axis, extent in zip(graph.graph.input[0].type.tensor_type.shape.dim, batch[:1].shape, strict=True):
        axis.dim_value = extent
    onnx.save(graph, folder / "fixed.onnx")
    quantization.quant_pre_process(folder / "fixed.onnx", folder / "prepared.onnx", skip_symbolic_shape=True)
    return folder / "prepared.onnx"


def onnx_runtime_files(model: Path, batch: Floats, folder: Path) -> dict[str, Path]:
    """Unsigned codes and signed weights are the pair that x86 has instructions for."""
    source = prepared(model, batch, folder)
    files = {"dynamic": folder / "dynamic.onnx"}
    quantization.quantize_dynamic(source, files["dynamic"], op_types_to_quantize=["MatMul", "Gemm", "LSTM"])
    for form in quantization.QuantFormat:
        for scope, operators in {"all operators": None, "products": PRODUCTS}.items():
            file = files[f"{form.name}, {scope}"] = folder / f"static{len(files)}.onnx"
            quantization.quantize_static(
                source,
                file,
                Samples(source, batch),
                quant_format=form,
                op_types_to_quantize=operators,
                per_channel=True,
                activation_type=quantization.QuantType.QUInt8,
            )
    if any(node.op_type == "LSTM" for node in onnx.load(source).graph.node):
        file = files["QDQ, dynamic LSTM"] = folder / "both.onnx"
        quantization.quantize_static(
            files["dynamic"],
            file,
            Samples(source, batch),
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
        )
    return files


def onnx_runtime_calls(files: dict[str, Path], batch: Floats) -> dict[str, Call]:
    return {f"ONNX Runtime, {name}": onnx_runtime_call(file, batch[:1]) for name, file in files.items()}


def nncf_files(model: Path, batch: Floats, folder: Path) -> dict[str, Path]:
    """For a process of its own, since calibration can crash where the instruction set is limited."""
    os.environ.pop("ONEDNN_MAX_CPU_ISA", None)
    nncf.set_log_level(logging.WARNING)
    files = {}
    for preset in nncf.QuantizationPreset:
        graph = openvino.Core().read_model(model)
        graph.reshape(list(batch[:1].shape))
        samples = nncf.Dataset([sample[None] for sample in batch])
        file = files[preset.value] = folder / f"{preset.value}.xml"
        openvino.save_model(nncf.quantize(graph, samples, preset=preset, subset_size=len(batch)), file, False)
    return files


def openvino_calls(model: Path, files: dict[str, Path], batch: Floats, folder: Path) -> dict[str, Call]:
    """Quantised by its own NNCF, and by ONNX Runtime in the form that it reads."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        own = pool.submit(nncf_files, model, batch, folder).result()
    readable = {name: file for name, file in files.items() if "QDQ" in name}
    return {f"OpenVINO, {name}": openvino_call(file, batch[:1]) for name, file in (readable | own).items()}
