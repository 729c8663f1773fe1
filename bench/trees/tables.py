"""The benchmark's generated tables, as files of floats: the features by row, then the targets."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Shape:
    rows: int
    width: int
    objective: str


SHAPES = {
    "1M": Shape(1_000_000, 28, "logistic"),
    "500k": Shape(500_000, 40, "squared"),
    "wide": Shape(100_000, 500, "squared"),
    "10M": Shape(10_000_000, 28, "logistic"),
}


def generate(shape: Shape, path: Path) -> None:
    """Normal features, every fourth made skewed, and a noisy target of effects and interactions."""
    random = np.random.default_rng(1)
    features = random.standard_normal((shape.rows, shape.width), dtype=np.float32)
    signal = random.standard_normal(shape.rows, dtype=np.float32)
    for _ in range(12):
        a, b, c = features[:, random.choice(shape.width, 3, replace=False)].T
        signal += np.float32(random.uniform(0.2, 0.6)) * (np.sin(2 * a) + b * np.tanh(c) + 0.5 * c)
    features[:, ::4] = np.exp(features[:, ::4])
    targets = signal > 0 if shape.objective == "logistic" else signal
    with path.open("wb") as file:
        features.tofile(file)
        targets.astype(np.float32).tofile(file)


def load(path: Path, width: int) -> tuple[Floats, Floats]:
    values = np.fromfile(path, dtype=np.float32)
    rows = len(values) // (width + 1)
    return values[: rows * width].reshape(rows, width), values[rows * width :]
