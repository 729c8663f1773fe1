"""The primitives, on every kind of array, against plain loops."""

import itertools
import tracemalloc

import numpy as np
import pytest
import twinfold
from numpy.testing import assert_array_equal

from .conftest import Kind

SIZES = {
    "none": [],
    "empty": [0, 0],
    "few": [2, 0, 3],
    "many": np.random.default_rng(1).integers(0, 90, 2000),
}
ROW_SHAPES = [(), (3,), (2, 2), (0,)]


@pytest.fixture(params=SIZES)
def sizes(request):
    return np.array(SIZES[request.param], np.int64)


def offsets_of(sizes):
    return np.concatenate([[0], np.cumsum(sizes)])


def whole_numbers(shape, dtype, most=9):
    return np.random.default_rng(2).integers(0, most, shape).astype(dtype)


def assert_same(found, expected):
    assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_ids_and_offsets(kind, sizes, dtype):
    ids = np.repeat(np.arange(len(sizes), dtype=dtype), sizes)
    given = kind.make(sizes, dtype)
    assert twinfold.total_size(given) == len(ids)
    assert_same(kind.read(twinfold.offsets_from_sizes(given)), offsets_of(sizes))
    assert_same(kind.read(twinfold.segment_ids(given)), ids)
    assert_same(kind.read(twinfold.segment_ids(given, output_size=len(ids), check=False)), ids)
    assert_same(kind.read(twinfold.segment_ids(given, dtype="int32")), ids.astype("int32"))
    assert_same(
        kind.read(twinfold.segment_ids_from_offsets(kind.make(offsets_of(sizes), dtype))), ids
    )


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "float32", "complex128"])
@pytest.mark.parametrize("row", ROW_SHAPES)
def test_repeat(kind, sizes, dtype, row):
    values = whole_numbers((len(sizes), *row), dtype)
    found = twinfold.repeat(kind.make(values), kind.make(sizes))
    assert_same(kind.read(found), np.repeat(values, sizes, axis=0))


@pytest.mark.parametrize("dtype", ["U3", "datetime64[s]", "i4,f8", ">i4", "longdouble"])
def test_repeat_takes_the_types_that_only_numpy_has(dtype):
    values = np.arange(3).astype(dtype)
    assert twinfold.repeat(values, [2, 0, 1]).tolist() == values[[0, 0, 2]].tolist()


@pytest.mark.parametrize("dtype", ["bool", "int16", "int32", "float16", "float64"])
@pytest.mark.parametrize("shape", [(0,), (1,), (5000,), (0, 2), (5000, 2)])
def test_runs(kind, dtype, shape):
    values = whole_numbers(shape, dtype, most=2)
    lengths = [len(list(run)) for _, run in itertools.groupby(values.tolist())]
    offsets = offsets_of(np.array(lengths, np.int64))
    given = kind.make(values)
    assert twinfold.count_runs(given) == len(lengths)
    assert_same(kind.read(twinfold.run_counts(given)), np.repeat(lengths, lengths).astype(np.int64))
    firsts, found = map(kind.read, twinfold.run_length_encode(given))
    assert_same(firsts, values[offsets[:-1]])
    assert_same(found, offsets)

    firsts, found = twinfold.run_length_encode(given, output_size=len(lengths) + 2, check=False)
    assert_same(kind.read(twinfold.repeat(firsts, found[1:] - found[:-1])), values)


@pytest.mark.parametrize("op", ["sum", "min", "max", "mean"])
@pytest.mark.parametrize("dtype", ["int32", "float16", "float64"])
@pytest.mark.parametrize("row", ROW_SHAPES)
def test_reduce(kind, sizes, op, dtype, row):
    sizes = sizes[:400]
    values, offsets = whole_numbers((sizes.sum(), *row), dtype), offsets_of(sizes)
    expected = np.full(
        (len(sizes), *row), -1, "float64" if (op, dtype) == ("mean", "int32") else dtype
    )
    for segment in np.flatnonzero(sizes):
        expected[segment] = getattr(values[offsets[segment] : offsets[segment + 1]], op)(axis=0)
    found = twinfold.segmented_reduce(kind.make(values), kind.make(offsets), op=op, if_empty=-1)
    assert_same(kind.read(found), expected)


@pytest.mark.parametrize(("op", "ufunc"), [("sum", np.add), ("max", np.maximum)])
@pytest.mark.parametrize("dtype", ["int64", "float16", "float32"])
@pytest.mark.parametrize("row", ROW_SHAPES)
def test_scans(kind, sizes, op, ufunc, dtype, row):
    values, offsets = whole_numbers((sizes.sum(), *row), dtype), offsets_of(sizes)
    inclusive, exclusive = np.empty_like(values), np.full_like(values, 4)
    for begin, end in itertools.pairwise(offsets):
        inclusive[begin:end] = ufunc.accumulate(values[begin:end])
        exclusive[begin + 1 : end] = ufunc(4, inclusive[begin:end][:-1])
    given, bounds = kind.make(values), kind.make(offsets)
    assert_same(
        kind.read(twinfold.segmented_exclusive_scan(given, bounds, op, initial=4)), exclusive
    )
    assert twinfold.segmented_scan(given, bounds, op, out=given) is given
    assert_same(kind.read(given), inclusive)


def test_narrow_integers_do_not_wrap(kind):
    found = twinfold.segmented_reduce(
        kind.make([100, 100, 100], "int8"), kind.make([0, 3], "uint8")
    )
    assert_same(kind.read(found), np.array([300]))


def test_lists_go_where_the_values_are(kind):
    assert kind.read(twinfold.repeat(kind.make([7, 8]), [2, 1])).tolist() == [7, 7, 8]
    assert twinfold.segment_ids([2, 0, 3]).tolist() == [0, 0, 2, 2, 2]
    assert twinfold.segment_ids([]).tolist() == []


def test_strided_arrays(kind):
    values, counts = kind.make(np.arange(6).reshape(2, 3)).T, kind.make([2, 9, 0, 9, 1])[::2]
    room = kind.make(np.full((3, 4), -1))
    out = room[:, ::2]
    assert twinfold.repeat(values, counts, out=out) is out
    assert kind.read(room).tolist() == [[0, -1, 3, -1], [0, -1, 3, -1], [2, -1, 5, -1]]


def test_read_only_reversed_and_unaligned_arrays():
    frozen = np.frombuffer(np.array([1, 2]).tobytes(), np.int64)
    unaligned = np.frombuffer(b"\0" + frozen.tobytes(), np.int64, offset=1)
    for sizes in [frozen, unaligned, np.array([2, 1])[::-1]]:
        assert twinfold.segment_ids(sizes).tolist() == [0, 1, 1]
    assert twinfold.run_counts(np.broadcast_to(7, 3)).tolist() == [3, 3, 3]
    with pytest.raises(twinfold.UsageError, match="read-only"):
        twinfold.segment_ids([1, 1], out=frozen)


def test_arrays_are_not_copied():
    values, offsets, out = np.ones(10**6), np.arange(10**6 + 1), np.empty(10**6)
    tracemalloc.start()
    twinfold.segmented_reduce(values, offsets, out=out)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10**5
    assert out.min() == 1


@pytest.mark.parametrize(
    ("call", "arrays", "options", "message"),
    [
        ("segment_ids", [[2, -1]], {}, r"sizes\[1\] is -1"),
        ("segment_ids", [[2, 1]], {"output_size": 4}, "adds up to 3"),
        ("segment_ids", [[2, 1]], {"output_size": -1}, "cannot be -1"),
        ("segment_ids", [[1.5]], {}, "`sizes` holds float64"),
        ("segment_ids", [[[1]]], {}, "has 2 axes"),
        ("segment_ids", [[1]], {"dtype": "int8"}, "cannot hold int8"),
        ("segment_ids_from_offsets", [[0, 3, -2]], {}, r"offsets\[2\] is -2"),
        ("repeat", [[1, 2], [1]], {}, "`counts` has 1 item but needs 2"),
        ("repeat", [[1, 2], [1, -1]], {}, r"counts\[1\] is -1"),
        ("repeat", [5, [1]], {}, "has no axis"),
        ("repeat", [[1], [1]], {"out": [0.0]}, "`out` holds float64"),
        ("repeat", [[[1, 2]], [2]], {"out": [0, 0]}, "the rows of `values`"),
        ("run_counts", [[1, 1]], {"out": [0]}, "the result's length"),
        ("run_length_encode", [[1, 2]], {"output_size": 1}, "room for 1 run but there are 2"),
        ("segmented_reduce", [[1, 2], [0, 2, 1, 2]], {}, r"offsets\[2\] is 1, after 2"),
        ("segmented_reduce", [[1, 2], [0, 3]], {}, "ends at 3"),
        ("segmented_reduce", [[1], []], {}, "`offsets` is empty"),
        ("segmented_reduce", [[1j], [0, 1]], {}, "holds complex128"),
        ("segmented_reduce", [[1], [0, 1]], {"op": "prod"}, "op cannot be 'prod'"),
        ("segmented_reduce", [[1], [0, 1]], {"if_empty": 0.5}, "if_empty cannot be 0.5"),
        ("segmented_scan", [[[1, 2]], [0, 2]], {}, "ends at 2"),
        ("segmented_scan", [[1], [0, 1]], {"op": "mean"}, "a mean cannot be scanned"),
    ],
)
def test_inputs_are_checked(kind, call, arrays, options, message):
    options = {
        name: kind.make(value) if name == "out" else value for name, value in options.items()
    }
    with pytest.raises(twinfold.UsageError, match=message):
        getattr(twinfold, call)(*map(kind.make, arrays), **options)


def test_what_would_be_lost_is_refused():
    with pytest.raises(TypeError, match="has a mask"):
        twinfold.run_counts(np.ma.array([1, 1], mask=[0, 1]))
    with pytest.raises(TypeError, match="Python objects"):
        twinfold.repeat(np.array([None]), [1])
    with pytest.raises(TypeError, match="same kind of array"):
        twinfold.segment_ids([1], out=[0])


def test_libraries_mix_on_one_device():
    torch, cupy = Kind("torch-cuda"), Kind("cupy")
    for values, counts in itertools.permutations([torch, cupy]):
        assert values.read(twinfold.repeat(values.make([7, 8]), counts.make([2, 1]))).tolist() == [
            7,
            7,
            8,
        ]
        for pair in [(values.make([7]), np.array([1])), (np.array([7]), counts.make([1]))]:
            with pytest.raises(twinfold.UsageError, match="on one device"):
                twinfold.repeat(*pair)


def unwaited_calls(values, sizes, offsets):
    return [
        twinfold.offsets_from_sizes(sizes, check=False),
        twinfold.segment_ids(sizes, output_size=5, check=False),
        twinfold.segment_ids_from_offsets(offsets, output_size=5, check=False),
        twinfold.repeat(sizes, sizes, output_size=5, check=False),
        twinfold.run_counts(values),
        *twinfold.run_length_encode(values, output_size=3, check=False),
        twinfold.segmented_reduce(values, offsets, check=False),
        twinfold.segmented_scan(values, offsets, check=False),
        twinfold.segmented_exclusive_scan(values, offsets, check=False),
    ]


@pytest.mark.parametrize("name", ["torch-cuda", "cupy"])
def test_calls_queue_on_the_current_stream_and_do_not_wait(name):
    kind, torch = Kind(name), pytest.importorskip("torch")
    arrays = [np.array(each) for each in [[7, 7, 9, 9, 4], [2, 0, 3], [0, 2, 2, 5]]]
    ready, late = [*map(kind.make, arrays)], [kind.make(0 * each) for each in arrays]
    stream = (
        torch.cuda.Stream() if name == "torch-cuda" else kind.module.cuda.Stream(non_blocking=True)
    )
    as_torch = stream if name == "torch-cuda" else torch.cuda.ExternalStream(stream.ptr)
    with stream:
        ready[0][...] = ready[0] + 0
        unwaited_calls(*ready)  # Loading kernels and growing pools may wait.
        torch.cuda.synchronize()
        with torch.cuda.stream(as_torch):
            torch.cuda._sleep(10**9)
        for target, source in zip(late, ready):
            target[...] = source
        results = unwaited_calls(*late)
        assert not as_torch.query()
    stream.synchronize()
    for found, expected in zip(results, unwaited_calls(*arrays), strict=True):
        assert_same(kind.read(found), expected)


def test_both_devices_give_the_same_bits():
    kind, roll = Kind("cupy"), np.random.default_rng(1)
    offsets = offsets_of(roll.integers(0, 5000, 300))
    values = roll.normal(size=offsets[-1]).astype(np.float32)
    found = twinfold.segmented_reduce(kind.make(values), kind.make(offsets))
    assert_same(kind.read(found), twinfold.segmented_reduce(values, offsets))
