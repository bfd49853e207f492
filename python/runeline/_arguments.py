"""Turns the arrays, numbers and names that callers have into those that the extension module takes."""

import enum
import os
import sys
from typing import Any, TypeVar

import numpy as np

FilePath = str | os.PathLike[str]
Choice = TypeVar("Choice", bound=enum.Enum)

_SHARED_TYPES = (np.dtype(np.float32), np.dtype(np.float16))


def is_tensor(value: Any) -> bool:
    """PyTorch is never imported for this: whoever has a tensor has done that."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def as_scores(scores: Any) -> Any:
    """Float32, float16 and bfloat16 values in the host's memory are not copied, whatever their strides."""
    if is_tensor(scores):
        tensor = scores.detach().cpu()
        return tensor if str(tensor.dtype) == "torch.bfloat16" else as_scores(tensor.numpy())
    array = np.asarray(scores)
    if array.dtype in _SHARED_TYPES and array.flags.aligned:
        return array
    if array.dtype.kind not in "fiu" and array.dtype.name != "bfloat16":
        raise TypeError(f"scores must be an array of real numbers, got {array.dtype}")
    return array.astype(np.float32)


def as_integers(values: Any, name: str) -> list[int]:
    """One number counts as a list of one."""
    array = np.atleast_1d(np.asarray(values.cpu() if is_tensor(values) else values))
    if array.ndim != 1 or array.dtype.kind not in "iuf" or not np.array_equal(array, np.floor(array)):
        raise ValueError(f"{name} must be a list of whole numbers, got {array.dtype} of shape {list(array.shape)}")
    if array.size > 0 and np.abs(array).max() >= 2**31:
        raise ValueError(f"{name} must be below 2^31")
    integers: list[int] = array.astype(np.int32).tolist()
    return integers


def as_choice(choices: type[Choice], value: str, name: str) -> Choice:
    if (choice := choices.__members__.get(value.replace("-", "_"))) is None:
        raise ValueError(f"{name} must be one of {', '.join(choices.__members__)}; got {value!r}")
    return choice
