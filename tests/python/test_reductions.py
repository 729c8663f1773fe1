"""Unsorted ids, gathers, the further reductions and the softmax, against plain loops."""

import itertools

import numpy as np
import pytest
import twinfold
from numpy.testing import assert_allclose, assert_array_equal

from .conftest import Kind

ROWS = [(), (3,), (2, 4)]
SIZES = np.array([0, 1, 5, 0, 300, 2, 17, 5000, 64, 0])
OFFSETS = np.concatenate([[0], SIZES.cumsum()])
ITEMS = int(OFFSETS[-1])


def random():
    return np.random.default_rng(1)


def assert_same(found, expected):
    assert_array_equal(found, expected, strict=True)


def by_segment(values, reduce, if_empty, dtype):
    expected = np.full((len(SIZES), *values.shape[1:]), if_empty, dtype)
    for segment, (begin, end) in enumerate(itertools.pairwise(OFFSETS)):
        if begin < end:
            expected[segment] = reduce(values[begin:end], begin)
    return expected


@pytest.mark.parametrize("op", ["sum", "mean", "min", "max"])
@pytest.mark.parametrize("dtype", ["int32", "uint64", "float16", "float32", "float64"])
@pytest.mark.parametrize("row", [*ROWS, (0,)])
def test_scatter(kind, op, dtype, row):
    ids = random().permutation(np.repeat(np.arange(len(SIZES)), SIZES))
    values = random().integers(0, 9, (ITEMS, *row)).astype(dtype)
    result = "float64" if op == "mean" and "int" in dtype else dtype
    expected = np.full((len(SIZES), *row), 7, result)
    for segment in np.unique(ids):
        expected[segment] = getattr(values[ids == segment].astype(float), op)(0)
    found = twinfold.scatter_reduce(kind.make(values), kind.make(ids), len(SIZES), op, if_empty=7)
    assert_same(kind.read(found), expected)


@pytest.mark.parametrize("dtype", ["int32", "float16", "float64"])
@pytest.mark.parametrize("row", [(), (2,)])
def test_scatter_of_no_items(kind, dtype, row):
    found = twinfold.scatter_reduce(kind.make(np.zeros((0, *row), dtype)), [], 3)
    assert_same(kind.read(found), np.zeros((3, *row), dtype))


@pytest.mark.parametrize("op", ["min", "max"])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_extremes_find_a_winner_in_every_place(kind, op, dtype):
    """Among items that lose: a zero before one of the other sign, or a NaN."""
    places = [(size, at) for size in range(1, 42) for at in range(size)]
    offsets = np.cumsum([0, *(size for size, _ in places)])
    winners = offsets[:-1] + [at for _, at in places]
    for winner in [0.0, -0.0, np.nan]:
        values = np.full(offsets[-1], 1 if op == "min" else -1, dtype)
        values[offsets[1:] - 1] = -winner if winner == 0 else 0
        values[winners] = winner
        found = kind.read(twinfold.segmented_reduce(kind.make(values), kind.make(offsets), op))
        assert found.tobytes() == values[winners].tobytes()


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_runs_on_both_sides_of_what_a_block_keeps(kind, dtype):
    """A GPU's block keeps the values of a third of its items, or a fifth at 64 bits."""
    block, kept = (12288, 4096) if dtype == "int32" else (6144, 1228)
    values = np.concatenate([np.arange(block).clip(0, kept + more) for more in [-2, -1, 0] * 70])
    firsts, offsets = map(kind.read, twinfold.run_length_encode(kind.make(values, dtype)))
    assert_same(offsets[:-1], np.flatnonzero(np.diff(values, prepend=-1)))
    assert_same(firsts, values[offsets[:-1]].astype(dtype))


def test_a_mean_divides_by_a_count_that_no_float_holds(kind):
    for count in [2**24 - 1, 2**24 + 1]:
        values = np.zeros(count, np.float32)
        values[5] = 1
        found = twinfold.segmented_reduce(kind.make(values), [0, count], "mean")
        assert kind.read(found)[0] == np.float32(1 / count)


@pytest.mark.parametrize(("items", "size"), [(0, 0), (0, 3), (1, 1), (5000, 256), (5000, 70_000)])
@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_sort_by_segment(kind, items, size, dtype):
    ids = random().integers(0, max(size, 1), items).astype(dtype)
    order, offsets = map(kind.read, twinfold.sort_by_segment(kind.make(ids), size, dtype=dtype))
    assert_same(order, np.argsort(ids, kind="stable").astype(dtype))
    assert_same(offsets, np.searchsorted(np.sort(ids), np.arange(size + 1)).astype(dtype))


@pytest.mark.parametrize("dtype", ["int32", "int64", "float16", "float32", "float64"])
@pytest.mark.parametrize(
    ("row", "groups"), [((), ()), ((3,), ()), ((8,), (8,)), ((2, 8), (2,)), ((4, 3), (4, 1))]
)
@pytest.mark.parametrize("has_indices", [False, True])
def test_weighted_gather(kind, dtype, row, groups, has_indices):
    roll = random()
    values = roll.integers(-3, 4, (50 if has_indices else ITEMS, *row)).astype(dtype)
    indices = roll.integers(0, 50, ITEMS) if has_indices else np.arange(ITEMS)
    weights = roll.integers(-2, 3, (ITEMS, *groups)).astype(dtype)
    terms = values[indices] * weights.reshape(weights.shape + (1,) * (len(row) - len(groups)))
    found = twinfold.segmented_reduce(
        kind.make(values),
        OFFSETS.tolist(),
        indices=kind.make(indices) if has_indices else None,
        weights=kind.make(weights),
    )
    assert_same(kind.read(found), by_segment(terms, lambda x, _: x.sum(0, float), 0, dtype))


@pytest.mark.parametrize("op", ["argmin", "argmax", "any", "all"])
@pytest.mark.parametrize("dtype", ["bool", "int16", "int32", "uint64", "float16", "float64"])
@pytest.mark.parametrize("row", ROWS)
def test_searches(kind, op, dtype, row):
    roll = random()
    values = roll.integers(0, 3, (ITEMS, *row)).astype(dtype)
    values[OFFSETS[4] : OFFSETS[5]], values[OFFSETS[8] :] = 1, 0
    if "float" in dtype:
        values[[OFFSETS[7] + 4500, OFFSETS[7] + 4600]], values[-3] = np.nan, -0.0
    if op.startswith("arg"):
        expected = by_segment(values, lambda x, at: at + getattr(x, op)(0), -1, np.int64)
    else:
        expected = by_segment(values, lambda x, _: getattr(x, op)(0), op == "all", bool)
    offsets, order = kind.make(OFFSETS), roll.permutation(ITEMS)
    assert_same(kind.read(twinfold.segmented_reduce(kind.make(values), offsets, op)), expected)
    expected[SIZES == 0] = 9 if op.startswith("arg") else op == "any"
    found = twinfold.segmented_reduce(
        kind.make(values[order]),
        offsets,
        op,
        indices=kind.make(np.argsort(order)),
        if_empty=expected[0].flat[0].item(),
    )
    assert_same(kind.read(found), expected)


@pytest.mark.parametrize(
    ("dtype", "wide", "item"),
    [
        ("int32", "int64", -(2**31)),
        ("uint32", "uint64", 2**32 - 1),
        ("int32", "float64", 2**31 - 1),
        ("int8", "int32", -128),
        ("float16", "float32", 2047),
        ("float16", "float64", 60000),
        ("float32", "float64", 2**24 - 1),
    ],
)
@pytest.mark.parametrize("row", [(), (8,)])
def test_dtype_widens_a_sum(kind, dtype, wide, item, row):
    values = kind.make(np.full((ITEMS, *row), item, dtype))
    found = twinfold.segmented_reduce(values, kind.make(OFFSETS), dtype=wide)
    assert_same(kind.read(found).T, np.broadcast_to(SIZES * item, (*row, len(SIZES))).astype(wide))


@pytest.mark.parametrize(
    ("dtype", "lowest", "largest"), [("bool", 0, 1), ("int8", -128, 127), ("uint16", 0, 65535)]
)
def test_narrow_types_keep_their_own_identities(kind, dtype, lowest, largest):
    values = kind.make([0, 1], dtype)
    for op, identity in [("max", lowest), ("min", largest)]:
        for found in [
            twinfold.segmented_reduce(values, [0, 1, 1, 2], op),
            twinfold.scatter_reduce(values, [0, 2], 3, op),
        ]:
            assert kind.read(found).tolist() == [0, identity, 1]
        scanned = twinfold.segmented_exclusive_scan(values, [0, 2], op)
        assert kind.read(scanned).tolist() == [identity, 0]


@pytest.mark.parametrize(
    ("dtype", "error"), [("float16", 1e-3), ("float32", 1e-5), ("float64", 1e-13)]
)
@pytest.mark.parametrize("row", ROWS)
def test_softmax_and_logsumexp(kind, dtype, error, row):
    values = (900 + 3 * random().standard_normal((ITEMS, *row))).astype(dtype)
    values[2::7] = -np.inf
    exact = values.astype(np.longdouble)
    totals = by_segment(exact, lambda x, _: np.log(np.exp(x).sum(0)), -np.inf, np.longdouble)
    given, offsets = kind.make(values), kind.make(OFFSETS)
    found = kind.read(twinfold.segmented_reduce(given, offsets, "logsumexp"))
    assert found.dtype == dtype
    assert_allclose(found, totals.astype(float), rtol=2 * np.finfo(dtype).eps)
    found = kind.read(twinfold.segmented_softmax(given, offsets))
    expected = np.exp(exact - np.repeat(totals, SIZES, 0)).astype(float)
    assert_allclose(found, expected, rtol=error, atol=np.finfo(dtype).smallest_subnormal)


def test_softmax_of_what_is_not_finite(kind):
    inf, nan = np.inf, np.nan
    values, offsets = kind.make([-inf, -inf, inf, 0, nan, 1, nan, -inf, 5]), [0, 2, 4, 5, 7, 9]
    found = twinfold.segmented_reduce(values, offsets, "logsumexp")
    assert_array_equal(kind.read(found), [-inf, inf, nan, nan, 5])
    assert_array_equal(kind.read(twinfold.segmented_softmax(values, offsets)), [nan] * 7 + [0, 1])


@pytest.mark.parametrize(
    ("call", "arguments", "options", "message"),
    [
        ("scatter_reduce", [[1, 2], [0, 3], 3], {}, r"index\[1\] is 3, but there are 3 segments"),
        ("scatter_reduce", [[1, 2], [-1, 0], 3], {}, r"index\[0\] is -1"),
        ("scatter_reduce", [[1], [0], 0], {"check": False}, "there are 0 segments"),
        ("scatter_reduce", [[1, 2], [0], 3], {}, "`index` has 1 item but needs 2"),
        ("scatter_reduce", [[1], [0], -1], {}, "size cannot be -1"),
        ("scatter_reduce", [[1], [0], 1.5], {}, "size cannot be 1.5"),
        ("scatter_reduce", [[1], [0], 1], {"op": "argmax"}, "argmax needs sorted segments"),
        ("sort_by_segment", [[0, 2**32], 2], {}, r"index\[1\] is 4294967296"),
        ("segmented_reduce", [[1], [0, 1]], {"indices": [1]}, r"indices\[0\] is 1, but there is 1"),
        ("segmented_reduce", [[1], [0, 1]], {"indices": [0, 0]}, "the length of `indices` is 2"),
        ("segmented_reduce", [[1], [0, 1]], {"weights": [1, 1]}, "`weights` has 2 items"),
        ("segmented_reduce", [[1], [0, 1]], {"weights": [0.5]}, "`weights` holds float64"),
        ("segmented_reduce", [[[1, 2]], [0, 1]], {"weights": [[1, 2, 3]]}, "has the shape"),
        ("segmented_reduce", [[1], [0, 1]], {"weights": [[1]]}, "has the shape"),
        ("segmented_reduce", [[1], [0, 1]], {"dtype": "int32"}, "cannot be widened"),
        ("segmented_reduce", [[1], [0, 1]], {"weights": [1], "op": "max"}, "takes no weights"),
        ("segmented_reduce", [[1], [0, 1]], {"op": "logsumexp"}, "does not hold floats"),
        ("segmented_reduce", [[1.0], [0, 1]], {"dtype": "float32"}, "cannot be widened"),
        ("segmented_reduce", [[1.0], [0, 1]], {"dtype": "int64"}, "cannot be widened"),
        ("segmented_reduce", [[1], [0, 1]], {"dtype": "int64", "op": "min"}, "takes no dtype"),
        ("segmented_softmax", [[1], [0, 1]], {}, "does not hold floats"),
        ("segmented_softmax", [[1.0], [0, 2]], {}, "ends at 2"),
        ("segmented_scan", [[1], [0, 1]], {"op": "any"}, "any cannot be scanned"),
    ],
)
def test_inputs_are_checked(kind, call, arguments, options, message):
    arguments = [kind.make(each) if isinstance(each, list) else each for each in arguments]
    with pytest.raises(twinfold.UsageError, match=message):
        getattr(twinfold, call)(*arguments, **options)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize(("items", "row"), [(1_000_000, ()), (50_000, (3,)), (20_000, (4, 8))])
def test_both_devices_give_the_same_bits(dtype, items, row):
    kind, roll, size = Kind("cupy"), random(), items // 16
    ids = (size ** roll.random(items)).astype(np.int64) - 1
    values, weights = roll.normal(size=(items, *row)), roll.normal(size=(items, *row[:1]))

    def results(values, weights, ids):
        order, offsets = twinfold.sort_by_segment(ids, size)
        yield from (twinfold.scatter_reduce(values, ids, size, op) for op in ["sum", "mean", "max"])
        yield twinfold.segmented_reduce(values, offsets, "mean", indices=ids, weights=weights)
        yield twinfold.segmented_reduce(values, offsets, "logsumexp", indices=order)
        yield twinfold.segmented_reduce(values, offsets, dtype="float64")
        yield twinfold.segmented_softmax(values * 8, offsets)

    arrays = [values.astype(dtype), weights.astype(dtype), ids]
    for found, expected in zip(results(*map(kind.make, arrays)), results(*arrays), strict=True):
        assert_same(kind.read(found).view(np.uint8), expected.view(np.uint8))
