"""The races of graphs.py on one core, beside NumPy and SciPy."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import scipy.sparse
import twinfold
from graphs import Edges, Race
from python_peers import median_microseconds

CACHED_ROWS = 1024


def wait() -> None:
    """Calls on the CPU are done when they return."""


def copy_rate() -> float:
    source, target = np.ones((2, 1 << 25))
    return 2 * source.nbytes / median_microseconds(partial(np.copyto, target, source), wait)


def on_edges(edges: Edges, width: int) -> Iterator[Race]:
    random, (sources, targets, nodes) = np.random.default_rng(2), edges
    row, kind = ((), "") if width == 1 else ((width,), " rows")
    values = random.standard_normal((len(targets), *row), np.float32)
    order, offsets = twinfold.sort_by_segment(targets, nodes, dtype="int32")
    if width == 1:
        yield Race(
            "scatter",
            lambda: twinfold.scatter_reduce(values, targets, nodes),
            {"bincount": lambda: np.bincount(targets, values, nodes)},
        )

    indices, weights = sources[order].astype(np.int32), random.random(len(order), np.float32)
    matrix = scipy.sparse.csr_array((weights, indices, offsets), (nodes, nodes))
    table = values[:nodes].copy()
    yield Race(
        "gather" + kind,
        lambda: twinfold.segmented_reduce(table, offsets, indices=indices, weights=weights),
        {"SciPy": lambda: matrix @ table},
    )

    few = indices % CACHED_ROWS
    narrow = scipy.sparse.csr_array((weights, few, offsets), (nodes, CACHED_ROWS))
    yield Race(
        "gather, cached" + kind,
        lambda: twinfold.segmented_reduce(
            table[:CACHED_ROWS], offsets, indices=few, weights=weights
        ),
        {"SciPy": lambda: narrow @ table[:CACHED_ROWS]},
    )

    # reduceat has no empty segments.
    for call, bounds in [("max", np.unique(offsets)), ("max, long", np.unique(offsets[::256]))]:
        yield Race(
            call + kind,
            partial(twinfold.segmented_reduce, values, bounds, "max"),
            {"reduceat": partial(np.maximum.reduceat, values, bounds[:-1].astype(np.intp))},
        )
