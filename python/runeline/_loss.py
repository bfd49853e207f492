"""The CTC loss."""

import threading
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import as_integers, is_tensor

Floats = NDArray[np.float32]

_per_thread = threading.local()


def ctc_loss(
    log_probs: Any,
    targets: Any,
    input_lengths: Any = None,
    target_lengths: Any = None,
    blank: int = 0,
    reduction: Literal["mean", "sum", "none"] = "mean",
    zero_infinity: bool = False,
) -> Any:
    """As `torch.nn.functional.ctc_loss`, for tensors with autograd and for NumPy arrays.

    `log_probs` is [frames, items, classes] or [frames, classes], and may be logits. Without `target_lengths`, `targets`
    is a list of each item's labels. An item whose target cannot fit has an infinite loss and a gradient of zero.
    """
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"reduction must be one of mean, sum, none; got {reduction!r}")
    scores = log_probs if is_tensor(log_probs) else np.asarray(log_probs)
    if scores.ndim not in (2, 3):
        raise ValueError(f"log_probs must be [frames, items, classes] or [frames, classes], got {list(scores.shape)}")
    logits = scores[None] if scores.ndim == 2 else scores.swapaxes(0, 1)
    labels = _split_targets([targets] if scores.ndim == 2 and target_lengths is None else targets, target_lengths)
    lengths = [] if input_lengths is None else as_integers(input_lengths, "input_lengths")
    counts = [max(len(target), 1) for target in labels]
    if is_tensor(logits):
        from ._autograd import CtcLoss

        losses = CtcLoss.apply(logits, labels, lengths, blank, zero_infinity)
        divisors = losses.new_tensor(counts)
    else:
        losses, _ = evaluate(logits, labels, lengths, blank, wants_gradient=False, threads=0)
        losses[np.isinf(losses) & zero_infinity] = 0
        divisors = np.array(counts, np.float32)
    if reduction == "none":
        return losses[0] if scores.ndim == 2 else losses
    return losses.sum() if reduction == "sum" else (losses / divisors).mean()


def ctc_loss_and_gradient(
    logits: Any, targets: Sequence[Sequence[int]], lengths: Any = None, *, blank: int = 0, threads: int = 0
) -> tuple[Floats, Floats]:
    """Each item's loss for a NumPy array of [items, frames, classes], and the gradient of the finite ones' sum."""
    if np.ndim(logits) != 3:
        raise ValueError(f"logits must be [items, frames, classes], got {list(np.shape(logits))}")
    counts = [] if lengths is None else as_integers(lengths, "lengths")
    return evaluate(logits, _split_targets(targets, None), counts, blank, wants_gradient=True, threads=threads)


def evaluate(
    logits: Any, targets: list[list[int]], lengths: list[int], blank: int, *, wants_gradient: bool, threads: int
) -> tuple[Floats, Floats]:
    """Dense float32 logits are not copied."""
    dense = np.require(logits, np.float32, ["C", "A"])
    gradient = np.empty(dense.shape if wants_gradient else 0, np.float32)
    if getattr(_per_thread, "threads", None) != threads:
        _per_thread.evaluator, _per_thread.threads = _core.CtcEvaluator(_core.Cpu(threads)), threads
    blank = blank + dense.shape[2] if blank < 0 else blank
    losses = _per_thread.evaluator.evaluate(dense, lengths, targets, blank, gradient if wants_gradient else None)
    return np.array(losses, np.float32), gradient


def _split_targets(targets: Any, target_lengths: Any) -> list[list[int]]:
    """With lengths, the targets are padded rows, or all joined in one."""
    if target_lengths is None:
        return [as_integers(target, "each target") for target in targets]
    counts = as_integers(target_lengths, "target_lengths")
    array = np.asarray(targets.cpu() if is_tensor(targets) else targets)
    is_joined = array.ndim == 1
    rows = np.split(array, np.cumsum(counts[:-1], dtype=int)) if is_joined else list(array)
    if (
        len(rows) != len(counts)
        or not all(0 <= count <= len(row) for row, count in zip(rows, counts, strict=True))
        or (is_joined and len(counts) > 1 and sum(counts) != len(array))
    ):
        raise ValueError(f"targets of shape {list(array.shape)} do not have the target_lengths {counts}")
    return [as_integers(row[:count], "each target") for row, count in zip(rows, counts, strict=True)]
