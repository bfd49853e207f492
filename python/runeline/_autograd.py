"""The CTC loss as a step of PyTorch's autograd. This is imported only once a tensor is met."""

from typing import Any

import torch

from ._loss import evaluate


class CtcLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        logits: torch.Tensor,
        targets: list[list[int]],
        lengths: list[int],
        blank: int,
        zero_infinity: bool,
    ) -> torch.Tensor:
        values = logits.detach().to("cpu", torch.float32).numpy()
        wants_gradient = context.needs_input_grad[0]
        losses, gradient = evaluate(
            values, targets, lengths, blank, wants_gradient=wants_gradient, threads=torch.get_num_threads()
        )
        context.save_for_backward(torch.from_numpy(gradient).to(logits.device))
        result = torch.from_numpy(losses).to(logits.device, torch.promote_types(logits.dtype, torch.float32))
        return result.masked_fill(result.isinf(), 0) if zero_infinity else result

    @staticmethod
    def backward(context: Any, weights: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise NotImplementedError("the CTC loss has no second derivative")
        [gradient] = context.saved_tensors
        return gradient * weights[:, None, None], None, None, None, None
