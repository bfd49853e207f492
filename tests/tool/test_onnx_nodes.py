"""ONNX's own node tests pass, unless they use what the manual says is refused.

`run` feeds every input at run time, weights and integers too, but for those whose numbers set a shape.
"""

import copy
import re
import subprocess

import numpy as np
import onnx
import pytest
from onnx_cases import float_cases, supported_operators

REFUSED = "empty tensors are not supported|the array is empty"
REFUSED_BY_OPERATOR = {
    "AveragePool": ["with dilations"],
    "BatchNormalization": ["training_mode=1"],
    "ConvTranspose": ["only windows over 1 or 2 axes"],
    "Dropout": ["output 1 of", "in training mode"],
    "Einsum": ["repeated within an input", "that state their output"],
    "GridSample": ["mode=cubic", "must have 4 axes"],
    "MaxPool": ["with dilations", "output 1 of"],
    "ReverseSequence": ["each of sequence_lens"],
    "ScatterElements": ["reduction=mean"],
    "ScatterND": ["reduction=mean"],
    "Pad": ["the extent after cutting"],
    "Pow": ["not supported on integers"],
    "Resize": ["mode=cubic", "antialias=1", "tf_crop_and_resize", "keep_aspect_ratio_policy"],
}


def with_an_input_to_feed(case):
    """A model needs one input that does not only set a shape."""
    model = copy.deepcopy(case.model)
    model.opset_import[0].version = max(model.opset_import[0].version, 7)
    if model.graph.node[0].op_type not in ("Constant", "ConstantOfShape", "Range"):
        return model, case.inputs
    model.graph.input.insert(0, onnx.helper.make_tensor_value_info("unused", onnx.TensorProto.FLOAT, [1]))
    return model, [np.zeros(1, np.float32), *case.inputs]


def refusal_of(tool, case, opens_sizes, folder):
    """Empty if the outputs are right."""
    model, inputs = with_an_input_to_feed(case)
    for port in model.graph.input if opens_sizes else []:
        for axis in port.type.tensor_type.shape.dim:
            axis.dim_param = "open"
    onnx.save(model, folder / "model.onnx")
    files = [folder / f"input_{index}.npy" for index in range(len(inputs))]
    for file, array in zip(files, inputs, strict=True):
        np.save(file, array.astype(np.uint8) if array.dtype == np.bool_ else array)
    command = [tool.path, "run", folder / "model.onnx", *files, "--out", folder]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode in (0, 1), case.name + result.stderr
    for index, expected in enumerate(case.outputs if result.returncode == 0 else []):
        actual = np.load(folder / f"output_{index}.npy")
        assert actual.shape == expected.shape, case.name
        np.testing.assert_allclose(actual, expected.astype(np.float32), rtol=1e-3, atol=1e-5, err_msg=case.name)
    return result.stderr


@pytest.mark.parametrize("operator", supported_operators())
def test_node_tests_pass_with_fixed_and_open_sizes(tool, operator, tmp_path):
    refused = "|".join([REFUSED, *REFUSED_BY_OPERATOR.get(operator, [])])
    passed = 0
    for case in float_cases():
        for opens_sizes in (False, True) if case.model.graph.node[0].op_type == operator else ():
            refusal = refusal_of(tool, case, opens_sizes, tmp_path)
            assert not refusal or re.search(refused, refusal), f"{case.name}: {refusal}"
            passed += not refusal
    # ONNX tests these only with an empty tensor and on unequal lengths. test_onnx_control.py has cases of them.
    assert passed > 0 or operator in ("CastLike", "ReverseSequence")


@pytest.mark.parametrize(
    "operator",
    ["Conv", "ConvTranspose", "Gemm", "BatchNormalization", "LSTM", "GRU", "Where", "Gather", "Clip", "Equal"],
)
def test_one_saved_model_takes_all_of_a_nodes_inputs_at_run_time(tool, operator, tmp_path):
    cases = [case for case in float_cases() if case.model.graph.node[0].op_type == operator]
    case = next(case for case in cases if len(case.inputs) > 1)
    onnx.save(case.model, tmp_path / "model.onnx")
    [saved] = tool.json("convert", tmp_path / "model.onnx", "--graph", "--out", tmp_path / "model")
    assert saved["parameters"] == 0
    files = [tmp_path / f"input_{index}.npy" for index in range(len(case.inputs))]
    for file, array in zip(files, case.inputs, strict=True):
        np.save(file, array.astype(np.uint8) if array.dtype == np.bool_ else array)
    tool.run("run", tmp_path / "model", *files, "--out", tmp_path)
    np.testing.assert_allclose(
        np.load(tmp_path / "output_0.npy"), case.outputs[0].astype(np.float32), rtol=1e-3, atol=1e-5
    )


def test_the_manual_lists_every_operator(root):
    table = (root / "include/runeline/import/detail/onnx/operators.hpp").read_text()
    quantised = ["DequantizeLinear", "QuantizeLinear"]
    assert sorted(re.findall(r'\{"(\w+)",\s+import_', table)) == sorted(supported_operators() + quantised)
