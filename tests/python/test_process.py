"""Imports, threads, signals and forks."""

import inspect
import io
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import twinfold
from twinfold import release_memory


def test_import_starts_nothing(fresh_python):
    assert (
        fresh_python("""
        import os, sys, twinfold
        twinfold.group, twinfold.plan
        print(len(os.listdir("/proc/self/task")), "libcuda" in open("/proc/self/maps").read())
        print({"numpy", "sklearn", "torch", "pyarrow"} & set(sys.modules))
    """)
        == "1 False\nset()\n"
    )


def test_parquet_needs_no_pyarrow(fresh_python, tmp_path):
    given, written = tmp_path / "given.parquet", tmp_path / "written.parquet"
    pa.parquet.write_table(pa.table({"k": [7, 10, 7], "x": [0.5, 2, 4]}), given)
    printed = fresh_python(f"""
        import sys, twinfold
        sys.modules["pyarrow"] = None
        twinfold.group({str(given)!r}, by="k", sum="x", output={str(written)!r})
        print(*twinfold.group({str(written)!r}, max="sum_x")["max_sum_x"])
    """)
    assert printed == "4.5\n"
    assert pa.parquet.read_table(written).to_pydict() == {"k": [7, 10], "sum_x": [4.5, 2]}


def test_public_names_have_docs_and_stay_put():
    for name in twinfold.__all__:
        thing = getattr(twinfold, name)
        assert (thing.__module__, thing.__name__) == ("twinfold", name)
        assert inspect.getdoc(thing)
    assert not hasattr(twinfold, "Path")


def test_version(command):
    assert command("--version") == f"twinfold {twinfold.__version__}\n"


def test_other_threads_run_during_a_call(tmp_path):
    """The call can end only if this thread gets to feed its pipe."""
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Timer(0.05, (tmp_path / "pipe").write_text, ["x\n1\n2\n"])
    writer.start()
    assert twinfold.group(tmp_path / "pipe", sum="x")["sum_x"] == [3]


def test_calls_from_many_threads(running):
    def work(n):
        ones = np.ones(100_000, np.int64)
        model = twinfold.TreeRegressor(
            n_estimators=3, device="cpu" if running["device"] == "cpu" else "cuda"
        )
        return [
            twinfold.group(io.StringIO("x\n" + f"{n}\n" * 9000), sum="x", **running)["sum_x"][0]
            / 9000,
            twinfold.group(pa.table({"x": n * ones}), max="x", **running)["max_x"][0],
            len(twinfold.segment_ids(n * ones)) / len(ones),
            model.fit(ones[:99, None], n * ones[:99]).predict([[1]])[0],
            twinfold.plan(1, n, schedule="gpipe").makespan / 3,
        ]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(1, 13))) == [[n] * 5 for n in range(1, 13)]


def test_threads_last_from_call_to_call(fresh_python):
    """More than the cores, since oneTBB ends those with the last context that asked for them."""
    assert (
        fresh_python("""
        import os, twinfold
        open("x.csv", "w").write("x\\n" + "1\\n" * 500_000)
        threads = os.cpu_count() + 2
        seen = set()
        for _ in range(30):
            twinfold.group("x.csv", sum="x", device="cpu", threads=threads, chunk_size="4K")
            seen |= set(os.listdir("/proc/self/task"))
        print(1 < len(seen) <= threads)
    """)
        == "True\n"
    )


def test_calls_with_ever_new_options(trips, tmp_path):
    """More than are kept, and while other threads use the contexts that make way."""

    def work(n):
        if n % 7 == 0:
            release_memory()
        table = twinfold.group(trips, by="city", threads=1 + n % 3, memory=f"{64 + n % 5}M")
        return table["count"].tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(60))) == [[1, 3]] * 60


def test_a_limit_binds_only_the_calls_that_give_it():
    row = "k\n" + "x" * (1 << 20) + "\n"
    for _ in range(2):
        assert len(twinfold.group(io.StringIO(row), by="k", device="cpu")) == 1
        with pytest.raises(twinfold.Error, match="memory"):
            twinfold.group(io.StringIO(row), by="k", device="cpu", memory="1M")


def test_gpu_memory_is_kept_until_it_is_released(gpu, fresh_python):
    pytest.importorskip("cupy")
    assert (
        fresh_python("""
        import cupy, twinfold
        from twinfold import release_memory
        open("x.csv", "w").write("x\\n" + "1\\n" * 50_000_000)
        twinfold.group("x.csv", sum="x", device="gpu")
        free = cupy.cuda.runtime.memGetInfo()[0]
        release_memory()
        print(cupy.cuda.runtime.memGetInfo()[0] - free > 100 << 20)
        print(twinfold.group("x.csv", sum="x", device="gpu")["sum_x"][0])
    """)
        == "True\n50000000.0\n"
    )


def test_exit_while_a_daemon_thread_is_in_a_call(fresh_python):
    assert (
        fresh_python("""
        import os, threading, twinfold
        open("x.csv", "w").write("x\\n" + "1\\n" * 500_000)
        print(twinfold.group("x.csv", sum="x", threads=3)["sum_x"][0])
        os.mkfifo("pipe")
        call = dict(target=twinfold.group, args=["pipe"], kwargs={"threads": 3}, daemon=True)
        threading.Thread(**call).start()
        writer = os.open("pipe", os.O_WRONLY)
    """)
        == "500000.0\n"
    )


# None of these would end by itself.
ENDLESS = {
    "text": "twinfold.count(f'/dev/fd/{feeder([\"yes\"])}', threads=3)",
    "silent pipe": "twinfold.group(f'/dev/fd/{os.pipe()[0]}')",
    "stream": "twinfold.group(endless_stream, sum='x', threads=3)",
    "training": "model.fit(X, X[:, 0])",
    "search": "twinfold.plan(16, 48, forward=1.3, comm=0.1, max_activations=6, effort=1e5)",
}


@pytest.mark.parametrize("call", ENDLESS.values(), ids=ENDLESS)
def test_ctrl_c(fresh_python, call):
    assert (
        fresh_python(f"""
        import itertools, os, signal, subprocess, threading, twinfold
        signal.signal(signal.SIGINT, signal.default_int_handler)

        def feeder(command):
            global child
            child = subprocess.Popen(command, stdout=subprocess.PIPE)
            return child.stdout.fileno()

        if {"stream" in call}:
            import pyarrow as pa
            batch = pa.record_batch([pa.repeat(1, 1000)], ["x"])
            batches = (batch for _ in itertools.count())
            endless_stream = pa.RecordBatchReader.from_batches(batch.schema, batches)
        if {"model" in call}:
            import numpy
            X = numpy.random.default_rng(1).random((20_000, 9))
            model = twinfold.TreeRegressor(n_estimators=10**9, device="cpu")
        try:
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
            {call}
        except KeyboardInterrupt:
            print("stopped", twinfold.plan(1, 1).makespan)
    """)
        == "stopped 3.0\n"
    )


FORKS = """
    import multiprocessing, numpy, twinfold
    open("x.csv", "w").write("x\\n" + "1\\n" * 500_000)

    def work(device):
        X = numpy.arange(9000.0)[:, None]
        model = twinfold.TreeClassifier(n_estimators=3, device=device)
        try:
            return (
                int(twinfold.group("x.csv", sum="x", device=device, threads=3)["sum_x"][0]),
                len(twinfold.segment_ids(numpy.full(1000, 1000))),
                model.fit(X, X[:, 0] > 99).score(X[:9], [0] * 9),
            )
        except twinfold.DeviceError as error:
            return "forked" in str(error)

    def in_children(device):
        with multiprocessing.get_context("fork").Pool(2) as pool:
            return set(pool.map(work, [device] * 2))
"""
DONE = "{(500000, 1000000, 1.0)}\n"


def test_a_forked_child(fresh_python):
    code = (
        FORKS
        + """
    print(in_children("auto"))
    print({work("cpu")})
    print(in_children("auto"))
    """
    )
    assert fresh_python(code) == 3 * DONE


@pytest.mark.parametrize("start", ["work('gpu')", "import cupy; cupy.ones(1)"])
def test_a_fork_after_cuda_has_started(gpu, fresh_python, start):
    code = (
        FORKS
        + f"""
    print(in_children("gpu"))
    {start}
    print(in_children("auto"))
    print(in_children("gpu"))
    """
    )
    assert fresh_python(code) == 2 * DONE + "{True}\n"
