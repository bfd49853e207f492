"""ONNX files as ONNX Runtime's quantiser writes them run on the 8-bit kernels, and give its results."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

SHAPE = (1, 3, 12, 16)
INPUTS = np.random.default_rng(0).uniform(-1, 1, (8, *SHAPE)).astype(np.float32)


class Graph:
    def __init__(self):
        self.nodes, self.tensors, self.random = [], [], np.random.default_rng(1)

    def constant(self, values):
        self.tensors.append(numpy_helper.from_array(values, f"constant{len(self.tensors)}"))
        return self.tensors[-1].name

    def weight(self, *shape, spread=0.3):
        return self.constant(self.random.normal(0, spread, shape).astype(np.float32))

    def add(self, operator, *inputs, **attributes):
        name = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def convolve(self, source, outputs, inputs, size, **attributes):
        weights = self.weight(outputs, inputs, size, size), self.weight(outputs)
        return self.add("Conv", source, *weights, pads=[size // 2] * 4, **attributes)

    def save(self, path, output, shape):
        ports = [[helper.make_tensor_value_info(*port)] for port in (("x", 1, SHAPE), (output, 1, shape))]
        graph = helper.make_graph(self.nodes, "graph", *ports, self.tensors)
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
        return path


def classifier(path):
    graph = Graph()
    first = graph.add("Relu", graph.convolve("x", 8, 3, 3))
    pooled = graph.add("MaxPool", first, kernel_shape=[2, 2], strides=[2, 2])
    total = graph.add("Add", pooled, graph.convolve(pooled, 8, 1, 3, group=8))
    sides = [graph.convolve(total, 4, 8, 1), graph.add("Relu", graph.convolve(total, 6, 8, 1))]
    last = graph.add("LeakyRelu", graph.convolve(graph.add("Concat", *sides, axis=1), 8, 10, 1), alpha=0.2)
    gated = graph.add("Mul", last, graph.add("Sigmoid", graph.add("GlobalAveragePool", last)))
    flat = graph.add("Flatten", graph.add("AveragePool", gated, kernel_shape=[2, 2], strides=[2, 2]))
    hidden = graph.add("Gemm", flat, graph.weight(16, 96, spread=0.1), graph.weight(16), transB=1)
    return graph.save(path, graph.add("MatMul", hidden, graph.weight(16, 10)), [1, 10])


def recogniser(path):
    graph = Graph()
    features = graph.add("Relu", graph.convolve("x", 2, 3, 3))
    columns = graph.add("Reshape", features, graph.constant(np.int64([1, 24, 16])))
    frames = graph.add("Transpose", columns, perm=[2, 0, 1])
    weights = graph.weight(2, 32, 24, spread=0.1), graph.weight(2, 32, 8), graph.weight(2, 64)
    states = graph.add("LSTM", frames, *weights, hidden_size=8, direction="bidirectional")
    joined = graph.add(
        "Reshape", graph.add("Transpose", states, perm=[2, 0, 1, 3]), graph.constant(np.int64([1, 16, 16]))
    )
    logits = graph.add("Add", graph.add("MatMul", joined, graph.weight(16, 5, spread=1)), graph.weight(5))
    return graph.save(path, graph.add("Softmax", logits), [1, 16, 5])


class Samples(quantization.CalibrationDataReader):
    def __init__(self):
        self.feeds = ({"x": sample} for sample in INPUTS)

    def get_next(self):
        return next(self.feeds, None)


def reference(model):
    """Left to fuse the QDQ form, ONNX Runtime saturates on processors without dot products."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options).run(None, {"x": INPUTS[0]})[0]


def output_of(tool, model, folder):
    np.save(folder / "input.npy", INPUTS[0])
    tool.run("run", model, folder / "input.npy", "--out", folder)
    return np.load(folder / "output_0.npy")


def check(tool, source, model, folder, in_float=()):
    """Our roundings are the file's but for ties and a few that only lose precision."""
    actual, expected, exact = output_of(tool, model, folder), reference(model), reference(source)
    allowed = 2 * np.abs(expected - exact).max()
    assert np.abs(actual - expected).max() <= allowed < 0.2 * np.abs(exact).max()
    types = [layer["type"] for layer in tool.json("plan", model)[0]["layers"]]
    assert [each for each in types if each in ("convolution", "depthwise", "linear", "recurrent")] == list(in_float)
    tool.run("convert", model, "--graph", "--out", folder / "model.safetensors")
    assert (output_of(tool, folder / "model.safetensors", folder) == actual).all()
    return types


# Weights of 7 bits keep ONNX Runtime's own kernels from saturating.
STATIC = {
    "QDQ": {"quant_format": QuantFormat.QDQ},
    "QDQ by channel": {"quant_format": QuantFormat.QDQ, "per_channel": True, "activation_type": QuantType.QUInt8},
    "QDQ with float weights": {"quant_format": QuantFormat.QDQ, "extra_options": {"AddQDQPairToWeight": True}},
    "QLinear": {"quant_format": QuantFormat.QOperator, "reduce_range": True},
    "QLinear by channel": {
        "quant_format": QuantFormat.QOperator,
        "per_channel": True,
        "activation_type": QuantType.QUInt8,
        "reduce_range": True,
    },
    "QLinear unsigned": {
        "quant_format": QuantFormat.QOperator,
        "activation_type": QuantType.QUInt8,
        "weight_type": QuantType.QUInt8,
    },
}


@pytest.mark.parametrize("form", STATIC)
def test_static_forms(tool, tmp_path, form):
    model = tmp_path / "small.onnx"
    source = classifier(tmp_path / "float.onnx")
    quantization.quantize_static(source, model, Samples(), **STATIC[form])
    types = check(tool, source, model, tmp_path)
    assert {"8-bit depthwise", "8-bit pooling", "8-bit add", "8-bit concatenate", "8-bit linear"} <= set(types)
    source = recogniser(tmp_path / "float.onnx")
    quantization.quantize_static(source, model, Samples(), **STATIC[form])
    check(tool, source, model, tmp_path, ["recurrent"])


@pytest.mark.parametrize("network", [classifier, recogniser])
@pytest.mark.parametrize("options", [{"weight_type": QuantType.QUInt8}, {"reduce_range": True, "per_channel": True}])
def test_the_dynamic_form(tool, tmp_path, network, options):
    source = network(tmp_path / "float.onnx")
    quantization.quantize_dynamic(source, tmp_path / "small.onnx", **options)
    types = check(tool, source, tmp_path / "small.onnx", tmp_path)
    assert ("8-bit recurrent" in types) == (network is recogniser)


def test_a_layer_that_the_file_leaves_in_float_stays_so(tool, tmp_path):
    source = classifier(tmp_path / "float.onnx")
    quantization.quantize_static(source, tmp_path / "small.onnx", Samples(), nodes_to_exclude=["Conv3"])
    check(tool, source, tmp_path / "small.onnx", tmp_path, ["depthwise"])


def test_a_rounded_softmax_is_left_to_the_decoder(tool, tmp_path, scan):
    source = recogniser(tmp_path / "float.onnx")
    quantization.quantize_static(source, tmp_path / "small.onnx", Samples())
    (tmp_path / "alphabet.txt").write_text("a\nb\nc\nd\n")
    flags = ["--alphabet", tmp_path / "alphabet.txt", "--blank", 0]
    before, after = (tool.json("read", scan, "--model", file, *flags)[0] for file in (source, tmp_path / "small.onnx"))
    assert abs(np.log(after["confidence"] / before["confidence"])) < 0.5


@pytest.mark.parametrize(
    ("reader", "cause"),
    [("Relu", "not supported on 8-bit tensors"), ("DequantizeLinear", "another scale"), ("Identity", "is 8-bit")],
)
def test_codes_that_are_read_as_anything_else_are_refused(tool, tmp_path, reader, cause):
    graph = Graph()
    zero = graph.constant(np.array(3, np.int8))
    codes = graph.add("QuantizeLinear", "x", graph.constant(np.array(0.1, np.float32)), zero)
    scale = [graph.constant(np.array(0.2, np.float32)), zero] if reader == "DequantizeLinear" else []
    assert cause in tool.error("plan", graph.save(tmp_path / "odd.onnx", graph.add(reader, codes, *scale), SHAPE))
