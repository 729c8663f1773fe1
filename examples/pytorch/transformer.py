"""A small language model as a list of layers. Its large vocabulary makes the head the heaviest."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

HEADS = 4


@dataclass(frozen=True)
class Shape:
    blocks: int
    width: int
    vocabulary: int
    tokens: int  # In a sequence.
    dtype: torch.dtype


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.to_heads = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width, bias=False))
        self.from_heads = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.to_heads(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        x = x + self.from_heads(attended.transpose(1, 2).flatten(2))
        x = x + self.feed_forward(x)
        return x


class Head(nn.Sequential):
    def __init__(self, width: int, vocabulary: int) -> None:
        super().__init__(nn.LayerNorm(width), nn.Linear(width, vocabulary, bias=False))


def make_layers(shape: Shape) -> list[nn.Module]:
    """The same in every process."""
    torch.manual_seed(0)
    layers = [
        nn.Embedding(shape.vocabulary, shape.width),
        *(Block(shape.width) for _ in range(shape.blocks)),
        Head(shape.width, shape.vocabulary),
    ]
    return [layer.to(shape.dtype) for layer in layers]


def make_batch(shape: Shape, sequences: int, device: str = "cpu") -> tuple[Tensor, Tensor]:
    """Runs of tokens that count up, and the token that follows each."""
    text = torch.randint(50, (sequences, 1)) + torch.arange(shape.tokens + 1)
    text = text.remainder(shape.vocabulary).to(device)
    return text[:, :-1].contiguous(), text[:, 1:].contiguous()


def loss_fn(logits: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(logits.flatten(0, 1), labels.flatten())
