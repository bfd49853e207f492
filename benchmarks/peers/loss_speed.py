"""Times the CTC loss with its gradient, from logits and on one thread, beside PyTorch's, and compares their values."""

import sys

import numpy as np
import torch
from runeline import Decoder, ctc_loss_and_gradient
from score_arrays import ITEMS, Scores, median_milliseconds, speech_like


def torch_loss(logits: torch.Tensor, targets: list[list[int]]) -> tuple[torch.Tensor, torch.Tensor]:
    leaf = logits.detach().requires_grad_()
    labels = torch.tensor([label for target in targets for label in target])
    lengths = [logits.shape[0]] * ITEMS
    losses = torch.nn.functional.ctc_loss(
        leaf.log_softmax(2), labels, lengths, list(map(len, targets)), reduction="none"
    )
    losses.sum().backward()
    return losses.detach(), leaf.grad


def compare(logits: Scores) -> bool:
    """The targets are the greedy transcripts. PyTorch gets the time-major layout that it prefers."""
    targets = [item[0].labels for item in Decoder(blank=0)(logits)]
    own_losses, gradient = ctc_loss_and_gradient(logits, targets)
    time_major = torch.from_numpy(logits).transpose(0, 1).contiguous()
    own = median_milliseconds(lambda: ctc_loss_and_gradient(logits, targets, threads=1))
    peer = median_milliseconds(lambda: torch_loss(time_major, targets))
    losses, expected = torch_loss(time_major.double(), targets)
    loss_error = np.abs(own_losses / losses.numpy() - 1).max()
    gradient_error = np.abs(gradient - expected.transpose(0, 1).numpy()).max()
    print(f"{logits.shape}: Runeline {own:.1f} ms, PyTorch {peer:.1f} ms ({peer / own:.1f}x);", end=" ")
    print(f"against PyTorch in double, losses differ by {loss_error:.1e} and gradients by {gradient_error:.1e}")
    return bool(loss_error < 1e-4 and gradient_error < 1e-4)


def main() -> int:
    torch.set_num_threads(1)
    agreements = [compare(speech_like(80, 6625)), compare(speech_like(500, 32))]
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
