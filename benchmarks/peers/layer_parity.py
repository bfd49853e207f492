"""Checks the outputs and gradients of layers against PyTorch's on ragged batches, and a typed ResNet-18 against timm's.

Usage: layer_parity.py LAYERS_PEER. Each of PyTorch's samples runs alone, at its own width.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import timm
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torchvision.ops import SqueezeExcitation


def on_images(layers: nn.ModuleDict, image: Tensor) -> Tensor:
    image = nn.functional.interpolate(
        layers["2"](layers["1"](layers["0"](image))), scale_factor=(2, 3), mode="bilinear"
    )
    image = nn.functional.glu(nn.functional.interpolate(layers["4"](image), scale_factor=2), 1)
    return torch.cat([image.mean((2, 3)), nn.functional.adaptive_max_pool2d(image, 1).flatten(1)], 1)


def on_sequences(layers: nn.ModuleDict, frames: Tensor) -> Tensor:
    frames = layers["1"](layers["0"](frames.mT).mT)
    frames = layers["2"](frames, frames, frames)[0]
    later = torch.ones(frames.shape[1], frames.shape[1], dtype=torch.bool).triu(1)
    frames = layers["3"](frames, frames, frames, attn_mask=later)[0]
    return nn.functional.adaptive_max_pool1d(layers["4"](frames.mT), 1).flatten(1)


def runeline(network: str, module: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    with tempfile.TemporaryDirectory() as folder:
        save_file(module.state_dict(), Path(folder) / "state.safetensors")
        save_file(batch, Path(folder) / "batch.safetensors")
        subprocess.run([sys.argv[1], network, folder], check=True)
        return {name: tensor.clone() for name, tensor in load_file(Path(folder) / "result.safetensors").items()}


def agrees(network: str, found: dict[str, Tensor], expected: dict[str, Tensor]) -> bool:
    worst = max(
        float((found[name].flatten() - each.flatten()).abs().max() / each.abs().max().clamp(min=1e-3))
        for name, each in expected.items()
    )
    print(f"{network}: {len(expected)} tensors differ by at most {worst:.1e} of their largest value")
    return worst < 1e-4


def check(network: str, layers: nn.ModuleDict, run: Callable[[nn.ModuleDict, Tensor], Tensor], batch: Tensor) -> bool:
    axis = 3 if batch.ndim == 4 else 1
    widths = [batch.shape[axis], 5, 9]
    for parameter in layers.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    output = torch.cat(
        [run(layers, batch[index : index + 1].narrow(axis, 0, width)) for index, width in enumerate(widths)]
    )
    targets = torch.randn_like(output)
    nn.functional.mse_loss(output, targets).backward()
    found = runeline(network, layers, {"input": batch, "widths": torch.tensor(widths), "targets": targets})
    return agrees(
        network, found, {name: each.grad for name, each in layers.named_parameters()} | {"output": output.detach()}
    )


def check_resnet() -> bool:
    resnet = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    pictures = torch.randn(2, 3, 224, 224)
    found = runeline("resnet18", resnet, {"input": pictures, "widths": torch.tensor([224, 224])})
    return agrees("resnet18", found, {"output": resnet(pictures).detach()})


def main() -> int:
    torch.manual_seed(0)
    images = {
        "0": nn.Conv2d(3, 8, 1),
        "1": nn.ConvTranspose2d(8, 6, (3, 4), (2, 3), 1, (1, 2), 2),
        "2": nn.GroupNorm(3, 6),
        "4": SqueezeExcitation(6, 4),
    }
    sequences = {
        "0": nn.Conv1d(7, 12, 3, 2, 2, 2),
        "1": nn.LayerNorm(12),
        "2": nn.MultiheadAttention(12, 3, batch_first=True),
        "3": nn.MultiheadAttention(12, 2, batch_first=True),
        "4": nn.ConvTranspose1d(12, 5, 4, 2),
    }
    agreements = [
        check("images", nn.ModuleDict(images), on_images, torch.randn(3, 3, 4, 13)),
        check("sequences", nn.ModuleDict(sequences), on_sequences, torch.randn(3, 23, 7)),
        check_resnet(),
    ]
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
