"""Writes ONNX graphs from their text, and runs them in the tool and in ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper, parser

RANDOM = np.random.default_rng(0)


def model_of(text, opset=17, **shapes):
    model = parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}]> {text}')
    for name, shape in shapes.items():
        model.graph.initializer.append(
            numpy_helper.from_array(
                RANDOM.uniform(0.1, 0.6, shape).astype("f4")
                * RANDOM.choice([-1, 1] if len(shape) > 1 else [1], shape).astype("f4"),
                name,
            )
        )
    return model


def saved(model, folder, **options):
    onnx.save(model, folder / "model.onnx", **options)
    return folder / "model.onnx"


def outputs_of(tool, path, array, *flags):
    np.save(path.parent / "input.npy", array)
    printed = tool.json("run", path, path.parent / "input.npy", "--out", path.parent / "new/out", *flags)
    return [np.load(output["path"]) for output in printed]


def check_parity(tool, path, shape, *flags, tolerance=1e-4):
    array = np.asfortranarray(RANDOM.normal(size=shape).astype("f4"))
    expected = onnxruntime.InferenceSession(path).run(None, {"image": array})
    for actual, wanted in zip(outputs_of(tool, path, array, *flags), expected, strict=True):
        assert actual.shape == wanted.shape
        np.testing.assert_allclose(actual, wanted, atol=tolerance, rtol=tolerance)


def check_export(tool, model, folder, shapes):
    tool.run("export", model, "--out", folder / "out.onnx")
    onnx.checker.check_model(folder / "out.onnx", full_check=True)
    session = onnxruntime.InferenceSession(folder / "out.onnx")
    for shape in shapes:
        array = RANDOM.uniform(0, 1, shape).astype("f4")
        expected = session.run(None, {session.get_inputs()[0].name: array})
        for actual, wanted in zip(outputs_of(tool, model, array), expected, strict=True):
            np.testing.assert_allclose(actual, wanted, atol=1e-3)
