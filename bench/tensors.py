"""`twinfold.group` on columns that are on the GPU: a sum and a count by an int32 key.

Beside it are the time to read the columns, and CUB's radix sort followed by its reduce-by-key, both
from sort_reduce.cu. CUB's memory is allocated beforehand, and it is timed with all 32 bits of a key
and also told how many are in use.
"""

import ctypes
import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

from harness import Harness, print_row, print_table

ROWS = 1 << 28
MANY_KEYS = 500_000
KEY_PATTERNS = ("few-keys", "many-keys", "hot-key", "distinct-keys")


def make_keys(cupy: Any, pattern: str, rows: int) -> Any:
    if pattern == "distinct-keys":
        return cupy.random.permutation(rows).astype("int32")
    keys = cupy.random.randint(0, 100 if pattern == "few-keys" else MANY_KEYS, rows, dtype="int32")
    if pattern == "hot-key":
        is_hot = cupy.random.randint(0, 2, rows, dtype="int32") == 0
        return cupy.where(is_hot, keys[0], keys)
    return keys


def address(array: Any) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.data.ptr)


def check_status(status: int) -> None:
    if status != 0:
        raise SystemExit(f"sort_reduce.cu failed with CUDA's error {status}")


class SortReduce:
    """CUB's two steps on one pair of columns, with all the memory that they need."""

    def __init__(self, cupy: Any, library: ctypes.CDLL, keys: Any, values: Any) -> None:
        self.function = library[f"sort_reduce_{values.dtype.name}"]
        self.rows = len(keys)
        self.group_keys = cupy.empty_like(keys)
        self.totals = cupy.empty(2 * self.rows, values.dtype)  # A sum, then a count's 64 bits.
        self.groups = cupy.zeros(1, "int32")
        self.arrays = [keys, values, cupy.empty_like(keys), cupy.empty_like(values)]
        self.arrays += [self.group_keys, self.totals, self.groups]
        self.scratch_size = ctypes.c_size_t()
        self.call(None, 32)
        self.scratch = cupy.empty(self.scratch_size.value, "uint8")

    def call(self, scratch: ctypes.c_void_p | None, key_bits: int) -> None:
        size = ctypes.byref(self.scratch_size)
        check_status(self.function(scratch, size, self.rows, key_bits, *map(address, self.arrays)))

    def run(self, key_bits: int) -> None:
        self.call(address(self.scratch), key_bits)

    def answer(self) -> tuple[Any, Any, Any]:
        groups = int(self.groups[0])
        totals = self.totals[: 2 * groups]
        return self.group_keys[:groups], totals[::2], totals.view("int64")[1::2]


def expected_answer(cupy: Any, keys: Any, units: Any, divisor: int) -> tuple[Any, Any, Any]:
    """Sums of whole units are exact in doubles, so one division rounds the exact sum once."""
    counts = cupy.bincount(keys, weights=cupy.ones(len(keys)))  # Unweighted, it would use CUB.
    sums = cupy.bincount(keys, weights=units.astype("float64")) / divisor
    present = cupy.flatnonzero(counts)
    return present, sums[present], counts[present]


def check_answer(whose: str, found: Any, expected: Any, tolerance: float = 0) -> None:
    for name, got, wanted in zip(("keys", "sums", "counts"), found, expected):
        allowed = tolerance * abs(wanted) if name == "sums" else 0
        if got.shape != wanted.shape or not bool((abs(got - wanted) <= allowed).all()):
            raise SystemExit(f"{whose} has other {name} than CuPy")


def time_columns(
    harness: Harness, library: ctypes.CDLL, keys: Any, units: Any, value_type: str
) -> dict[str, float]:
    twinfold, cupy = map(importlib.import_module, ["twinfold", "cupy"])
    divisor = 100 if value_type == "float64" else 1
    values = units / divisor if value_type == "float64" else units
    expected = expected_answer(cupy, keys, units, divisor)

    group = partial(twinfold.group, {"k": keys, "v": values}, by="k", sum="v", count=True)
    table = group()
    found = [cupy.from_dlpack(table.array(name)) for name in ("k", "sum_v", "count")]
    check_answer("twinfold", found, expected)
    del table, found

    cub = SortReduce(cupy, library, keys, values)
    used_bits = int(keys.max()).bit_length()
    for key_bits in (32, used_bits):
        cub.run(key_bits)
        check_answer("CUB", cub.answer(), expected, tolerance=1e-9)

    def read() -> None:
        check_status(library.read_columns(len(keys), *map(address, (keys, values, cub.groups))))

    def finished(work: Callable[[], object]) -> Callable[[], object]:
        return lambda: (work(), cupy.cuda.runtime.deviceSynchronize())

    finished(read)()
    return harness.median_seconds(
        {
            "twinfold": finished(group),
            "read": finished(read),
            "cub": finished(partial(cub.run, 32)),
            "cub-used-bits": finished(partial(cub.run, used_bits)),
        }
    )


def on_device(harness: Harness) -> None:
    """Each pattern of keys, with whole values and with values of two decimals."""
    cupy = importlib.import_module("cupy")
    path = harness.build / "bench/libtwinfold_sort_reduce.so"
    if not path.exists():
        raise SystemExit(f"there is no {path}\n  Build the target twinfold_sort_reduce.")
    library = ctypes.CDLL(str(path.resolve()))
    rows = int(harness.scale * ROWS) // 4 * 4  # The columns are read 16 bytes at a time.
    if rows >= 1 << 31:
        raise SystemExit("CUB counts these rows in 32 bits\n  Give --scale less than 8.")

    peers = ("CUB", "CUB on the used bits")
    ratios = ("of the read rate", "over CUB", "over CUB on the used bits")
    print_table("keys", "values", "rows", "twinfold", "read", *peers, *ratios)
    for pattern in filter(harness.wants, KEY_PATTERNS):
        cupy.random.seed(1)
        keys = make_keys(cupy, pattern, rows)
        units = cupy.random.randint(0, 100_000, rows, dtype="int32").astype("int64")
        for value_type in ("int64", "float64"):
            cupy.get_default_memory_pool().free_all_blocks()
            seconds = time_columns(harness, library, keys, units, value_type)
            ours, read, cub, cub_used_bits = seconds.values()
            print_row(
                *(pattern, value_type, f"{rows:,}"),
                *(f"{1000 * each:.2f} ms" for each in seconds.values()),
                *(f"{read / ours:.0%}", f"{cub / ours:.2f}x", f"{cub_used_bits / ours:.2f}x"),
            )
            harness.save("tensors", f"{pattern} {value_type}", rows, seconds)
