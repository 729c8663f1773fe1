"""Runs the examples of the README and the manual, and follows their links."""

import doctest
import gzip
import os
import re
import subprocess
from pathlib import Path

import pytest
from cli.conftest import LAUNCHER_SETTINGS, has_mpi
from python.conftest import BUILD

from .samples import write_samples

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These build, or run what was built; tests/install and tests/cli/test_examples.py do the same.
TRIED_ELSEWHERE = ("cmake ", "build/", "pip ", "TWINFOLD_REQUIRE_GPU", "RC_PARAMS")


def blocks_of(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.S | re.M)
    return [(language, code) for language, code in found if not languages or language in languages]


def pages_with(*languages):
    pages = [page for page in PAGES if blocks_of(page, *languages)]
    assert pages
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def shell(tmp_path):
    """Runs a line among the samples, as on a terminal of 96 columns, and gives what it shows."""
    write_samples(tmp_path)
    settings = {"PATH": f"{BUILD}:{os.environ['PATH']}", "COLUMNS": "96", "NO_COLOR": "1"}

    def run(line):
        done = subprocess.run(
            ["script", "--quiet", "--return", "--command", line, "/dev/null"],
            cwd=tmp_path,
            env=os.environ | LAUNCHER_SETTINGS | settings | {"SHELL": "/bin/bash"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, (line, done.stdout)
        return done.stdout

    return run


def test_every_block_is_of_a_kind_that_is_tested():
    kinds = {language for page in PAGES for language, _ in blocks_of(page)}
    assert kinds == {"sh", "console", "python", "pycon", "cpp", "cmake", "text"}


@pages_with("sh")
def test_commands(page, shell):
    for _, code in blocks_of(page, "sh"):
        for line in code.replace("\\\n", " ").splitlines():
            line = re.sub(r"^srun( --\S+)*", "mpirun -n 2", line)
            if line.startswith("make "):
                shell(f"cd {ROOT} && " + line.replace("-C twinfold", "").replace("make", "make -n"))
            elif not line.startswith(TRIED_ELSEWHERE) and (has_mpi() or "mpirun" not in line):
                shell(line or "true")


@pages_with("console")
def test_sessions(page, shell, tmp_path):
    if "diamonds.csv" in page.read_text():
        if not (data := os.environ.get("TWINFOLD_TEST_DATA")):
            pytest.skip("TWINFOLD_TEST_DATA is not set")
        packed = Path(data, "tables/diamonds.csv.gz").read_bytes()
        (tmp_path / "diamonds.csv").write_bytes(gzip.decompress(packed))
    for _, session in blocks_of(page, "console"):
        for step in re.split(r"^\$ ", session.replace("\\\n", " "), flags=re.M)[1:]:
            line, _, shown = step.partition("\n")
            assert shell(line) == shown


@pages_with("python", "pycon")
def test_python(page, tmp_path, monkeypatch, shell):
    monkeypatch.chdir(tmp_path)
    shell("twinfold train houses.csv --target price -o model.json")
    names = {}
    for language, code in blocks_of(page, "python", "pycon"):
        if language == "pycon":
            session = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            assert doctest.DocTestRunner().run(session, clear_globs=False).failed == 0
            names = session.globs
        elif "torch" not in code:
            exec(code, names)


def test_python_with_torch():
    import twinfold

    pytest.importorskip("torch")
    names = {"twinfold": twinfold}
    for _, code in blocks_of(ROOT / "docs/python.md", "python"):
        if "torch" in code:
            exec(code, names)
    assert names["totals"].tolist() == [2, 1.75]
    assert names["edges"].grad[:, 0].tolist() == [2, 2, 3, 3, 3]


def test_the_rest_is_cut_from_programs_that_are_run():
    """Paragraph by paragraph, whatever the white space."""
    programs = [*ROOT.glob("tests/**/*.cpp"), *ROOT.glob("examples/**/*.[chp][py]*")]
    run = "".join("".join(path.read_text() for path in programs if path.suffix != ".pyc").split())
    shown = [code for page in PAGES for _, code in blocks_of(page, "cpp")]
    shown += [code for _, code in blocks_of(ROOT / "docs/plan-layers.md", "python")]
    paragraphs = [each for code in shown for each in code.split("\n\n")]
    assert [each for each in paragraphs if "".join(each.split()) not in run] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target in re.findall(r"\]\((?!https:)([^)]+)\)", page.read_text()):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
