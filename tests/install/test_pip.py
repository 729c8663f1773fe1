import sys
from pathlib import Path

from .conftest import LIKE_THE_BUILD, check_main_job, libraries_of, mpi_of, run

# What the manylinux standard lets a wheel count on.
ON_ANY_LINUX = {"libc", "libm", "libstdc++", "libgcc_s", "libz", "libdl", "librt", "libpthread"}

USES = """
import importlib.metadata, pickle, numpy, twinfold
assert twinfold.__version__ == importlib.metadata.version("twinfold")
assert twinfold.group("trips.csv", by="city", sum="fare")["sum_fare"].tolist() == [7, 0.3]
assert twinfold.segment_ids(numpy.array([2, 0, 1])).tolist() == [0, 0, 2]
X, y = numpy.arange(40.0)[:, None], ["low"] * 20 + ["high"] * 20
assert pickle.loads(pickle.dumps(twinfold.TreeClassifier().fit(X, y))).predict(X).tolist() == y
assert twinfold.plan(4, 8, schedule="gpipe").makespan == (4 + 8 - 1) * 3
print(twinfold._core.__file__)
"""


def install_and_use(wheel, folder):
    """In a new environment. Gives the command and the compiled module."""
    programs = folder / "environment/bin"
    run(sys.executable, "-m", "venv", programs.parent)
    run(programs / "pip", "install", wheel)
    listed = run(programs / "pip", "freeze").splitlines()
    assert [line.replace("==", " ").split()[0] for line in listed] == ["numpy", "twinfold"]

    check_main_job(folder, programs / "twinfold")
    module = Path(run(programs / "python", "-c", USES, cwd=folder).strip())
    assert module.is_relative_to(folder)
    assert module.with_name("py.typed").exists()
    assert module.with_name("_core.pyi").exists()
    return programs / "twinfold", module


def test_a_wheel_carries_what_it_needs(tree, tmp_path):
    """pip builds it as from a git URL: in a clone, with only what pyproject.toml asks for."""
    run("git", "clone", tree, tmp_path / "clone")
    make_wheel = tmp_path / "clone/scripts/make-wheel"
    run(make_wheel, sys.prefix, tmp_path / "wheels", settings=LIKE_THE_BUILD)
    (wheel,) = (tmp_path / "wheels").iterdir()
    assert "manylinux" in wheel.name

    command, module = install_and_use(wheel, tmp_path)
    assert mpi_of(command).split()[:2] == ["mpi", "none:"]
    # auditwheel moves the program, and leaves a script in its place.
    (program,) = tmp_path.glob("environment/lib/*/site-packages/twinfold.scripts/twinfold")
    for binary in (program, module):
        found = libraries_of(binary)
        foreign = {name.split(".")[0] for name in found if str(tmp_path) not in found[name]}
        assert "libc" in foreign
        assert foreign <= ON_ANY_LINUX
