"""The sizes of the segments that the calls are timed on."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Sizes = NDArray[np.int32]


def adding_up_to(items: int, draw: Callable[[int], NDArray[np.int64]]) -> Sizes:
    """Draws sizes until they reach `items`, and cuts the last one short."""
    parts, total = [], 0
    while total < items:
        parts.append(draw(1 << 20))
        total += int(parts[-1].sum())
    ends = np.cumsum(parts.pop()) + sum(int(part.sum()) for part in parts)
    start = sum(int(part.sum()) for part in parts)
    ends = np.minimum(ends[: np.searchsorted(ends, items) + 1], items)
    return np.concatenate([*parts, np.diff(ends, prepend=start)], dtype=np.int32)


def make(shape: str, items: int) -> Sizes:
    random = np.random.default_rng(1)
    if shape == "1..500":
        return adding_up_to(items, lambda count: random.integers(1, 501, count))
    if shape == "0..7":
        return adding_up_to(items, lambda count: random.integers(0, 8, count))
    if shape == "power law":
        return adding_up_to(items, lambda count: np.minimum(random.zipf(2, count), items // 16))
    if shape == "4 giants":
        return np.full(4, items // 4, np.int32)
    if shape == "mixed":
        tiny = random.integers(0, 8, items // 256)
        empty = np.zeros(items // 16, np.int64)
        return np.concatenate([tiny, empty, [items - 2 * tiny.sum()], tiny], dtype=np.int32)
    if shape == "small":
        return random.integers(1, 501, 1000).astype(np.int32)
    if shape == "tiny":
        return np.array([2, 0, 3], np.int32)
    raise ValueError(f"there is no shape {shape}")
