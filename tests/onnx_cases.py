"""ONNX's own node tests, and the operators that the manual lists."""

import functools
import re
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx.backend.test.case.node import collect_testcases

ROOT = Path(__file__).resolve().parent.parent
IN_OTHER_TYPES = ("Cast", "CastLike", "Einsum", "ReduceLogSumExp")


@dataclass
class Case:
    name: str
    model: onnx.ModelProto
    inputs: list
    outputs: list


@functools.cache
def supported_operators():
    section = (ROOT / "docs/importing.md").read_text().split("## Operators")[1].split("\n## ")[0]
    return sorted(
        name for row in re.findall(r"^\| (`.+?) \|", section, re.MULTILINE) for name in re.findall(r"\w+", row)
    )


def as_array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def has_plain_types(case):
    """Floats, the integers and booleans of shapes, and other floats for the operators that are tested only so."""
    arrays = case.inputs + case.outputs
    plain = (np.float32, np.int64, np.int32, np.bool_)
    plain += (np.float16, np.float64) if case.model.graph.node[0].op_type in IN_OTHER_TYPES else ()
    return all(isinstance(array, np.ndarray | np.generic) and array.dtype in plain for array in arrays)


@functools.cache
def float_cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        collected = collect_testcases()
    cases = [
        Case(case.name, case.model, *([as_array(value) for value in side] for side in case.data_sets[0]))
        for case in collected
        if len(case.model.graph.node) == 1
    ]
    return [case for case in cases if has_plain_types(case)]
