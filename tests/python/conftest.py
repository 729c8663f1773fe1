"""Fixtures for the tests of the package, which is that of the build folder in TWINFOLD_BUILD."""

import functools
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

BUILD = Path(os.environ.get("TWINFOLD_BUILD", Path(__file__).parents[2] / "build")).resolve()
sys.path.insert(0, str(BUILD / "python"))


@functools.cache
def why_no_gpu():
    import twinfold

    found = twinfold.devices()
    return found.gpus[0].problem if found.gpus else found.why_no_gpu


def need_gpu():
    if why_no_gpu():
        (pytest.fail if os.environ.get("TWINFOLD_REQUIRE_GPU") == "1" else pytest.skip)(
            why_no_gpu()
        )


@pytest.fixture
def gpu():
    need_gpu()


@pytest.fixture(params=["cpu", "gpu", "both"])
def running(request):
    """The keywords that put a job on each device, in many small chunks."""
    if request.param != "cpu":
        need_gpu()
    share = {"gpu_share": 0.5} if request.param == "both" else {}
    return {"device": request.param, "chunk_size": "4K", "threads": 3, **share}


class Kind:
    """One library's arrays on one device."""

    def __init__(self, name):
        self.is_gpu = name in ("torch-cuda", "cupy")
        if self.is_gpu:
            need_gpu()
        self.module = pytest.importorskip(name.partition("-")[0])
        self.options = {"device": "cuda"} if name == "torch-cuda" else {}
        self.type = type(self.make([0]))

    def make(self, values, dtype=None):
        return self.module.asarray(np.array(values, dtype), **self.options)

    def read(self, array):
        assert type(array) is self.type
        if hasattr(array, "cpu"):
            assert array.is_cuda == self.is_gpu
            return array.cpu().numpy()
        return array.get() if self.is_gpu else array


@pytest.fixture(params=["numpy", "torch", "torch-cuda", "cupy"])
def kind(request):
    return Kind(request.param)


@pytest.fixture
def command():
    def run(*arguments, status=0):
        done = subprocess.run(
            [BUILD / "twinfold", *map(str, arguments)], capture_output=True, text=True, timeout=300
        )
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


@pytest.fixture
def fresh_python(tmp_path):
    """Runs code in a new interpreter, and gives its output."""

    def run(code):
        done = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(code)],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def trips(tmp_path):
    path = tmp_path / "trips.csv"
    path.write_text(
        "city,vendor,ts,fare,tip\n"
        "Oslo,a,2026-01-31,10.5,1\n"
        "Bern,b,2026-02-01,7,\n"
        "Oslo,a,2026-02-02,0.1,2\n"
        "Oslo,b,2025-12-24,0.2,0\n"
    )
    return path
