"""Each test builds a copy of the tree, installs it elsewhere, and uses it there.

The copies take the flags of the build in TWINFOLD_BUILD, and like it are built in a folder just
below their top. So ccache, where it is installed, has nearly all of their objects.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("TWINFOLD_BUILD", ROOT / "build")).resolve()

TRIPS = "city,fare\nOslo,0.1\nBern,7\nOslo,0.2\n"
TOTALS = "city,sum_fare\nBern,7\nOslo,0.3\n"


def cache_of(build):
    return dict(re.findall(r"^(\w+):\w+=(.*)$", (build / "CMakeCache.txt").read_text(), re.M))


SETTINGS = cache_of(BUILD)
HAS_CUDA = SETTINGS["TWINFOLD_HAS_CUDA"] in ("ON", "TRUE")
STRICTNESS = f"-DTWINFOLD_WARNINGS_AS_ERRORS={SETTINGS['TWINFOLD_WARNINGS_AS_ERRORS']}"
ARCHITECTURES = SETTINGS.get("CMAKE_CUDA_ARCHITECTURES", "")
LIKE_THE_BUILD = {
    "CMAKE_ARGS": STRICTNESS,
    "CXX": SETTINGS["CMAKE_CXX_COMPILER"],
    "CUDAARCHS": ARCHITECTURES,
    "SKBUILD_BUILD_DIR": "build",
}
_NOT_PASSED_ON = {"PYTHONPATH", "LD_LIBRARY_PATH", "MAKEFLAGS", "MAKELEVEL", "CUDAARCHS"}


def run(*line, cwd=None, settings=(), status=0):
    """The output, with the errors after it."""
    usual = {name: value for name, value in os.environ.items() if name not in _NOT_PASSED_ON}
    done = subprocess.run(
        list(map(str, line)), cwd=cwd, env=usual | dict(settings), capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout + done.stderr


def libraries_of(program):
    """The name and the path of each shared library that it loads."""
    return dict(re.findall(r"(\S+) => (\S+)", run("ldd", program)))


def mpi_of(command):
    return run(command, "devices").splitlines()[-1]


def check_main_job(folder, *command):
    (folder / "trips.csv").write_text(TRIPS)
    assert (
        run(*command, "group", "trips.csv", "--by", "city", "--sum", "fare", cwd=folder) == TOTALS
    )


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """A repository of its own, with the files as they are now."""
    copy = tmp_path_factory.mktemp("tree")
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, copy / name)
    run("git", "init", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Copy", cwd=copy)
    return copy
