"""The loss on NumPy arrays and, where PyTorch is installed, with its autograd."""

import math

import numpy as np
import pytest
import runeline


@pytest.fixture
def torch():
    return pytest.importorskip(
        "torch", reason="PyTorch is not installed; benchmarks/peers/run python runs these with it"
    )


def test_the_loss_and_its_gradient():
    losses, gradient = runeline.ctc_loss_and_gradient(np.zeros((1, 2, 2)), [[1]])
    assert losses == pytest.approx([-math.log(0.75)])
    assert gradient[0, 0] == pytest.approx([1 / 6, -1 / 6], abs=1e-6)


def test_targets_come_padded_joined_or_as_lists():
    logits = np.zeros((3, 2, 2))
    expected = [-math.log(0.75), math.log(8)]
    for targets, counts in [([[1, -100], [1, 1]], [1, 2]), ([1, 1, 1], [1, 2]), ([[1], [1, 1]], None)]:
        assert runeline.ctc_loss(logits, targets, [2, 3], counts, reduction="none") == pytest.approx(expected)
        assert runeline.ctc_loss(logits, targets, [2, 3], counts) == pytest.approx((expected[0] + expected[1] / 2) / 2)
    assert runeline.ctc_loss(logits[:2, 0], [1, 1]) == math.inf
    assert runeline.ctc_loss(logits[:2, 0], [1, 1], zero_infinity=True) == 0
    with pytest.raises(ValueError, match="do not have the target_lengths"):
        runeline.ctc_loss(logits, [1, 1, 1], [2, 3], [1, 3])
    with pytest.raises(ValueError, match="blank"):
        runeline.ctc_loss(logits, [[1], [0]])


def train(torch, loss_of):
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(8, 32), torch.nn.Tanh(), torch.nn.Linear(32, 6))
    optimizer = torch.optim.Adam(network.parameters(), 0.02)
    features, targets = torch.randn(20, 4, 8), torch.randint(1, 6, (4, 5))
    losses = []
    for _ in range(60):
        loss = loss_of(
            network(features).log_softmax(2),
            targets,
            torch.tensor([20, 15, 3, 9]),
            torch.tensor([5, 3, 5, 0]),
            zero_infinity=True,
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def test_a_training_loop_has_pytorchs_losses(torch):
    expected = train(torch, torch.nn.functional.ctc_loss)
    assert expected[-1] < expected[0] / 10
    assert train(torch, runeline.ctc_loss) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("element", ["float64", "float32", "float16", "bfloat16"])
def test_tensors_of_any_type_decode_and_get_gradients(torch, element):
    logits = (5 * torch.eye(3)[[1, 0, 2, 2]]).to(getattr(torch, element)).requires_grad_()
    assert runeline.Decoder(["a", "b"])(logits)[0].text == "ab"
    assert runeline.Decoder(["a", "b"])(logits.T[None], torch.tensor([2]))[0].text == "a"
    assert runeline.align(logits, torch.tensor([1, 2])).tokens[1].start == 2
    runeline.ctc_loss(logits, [2, 1]).backward()
    assert logits.grad.dtype == logits.dtype
    assert logits.grad[0, 2] < 0 < logits.grad[0, 1]
