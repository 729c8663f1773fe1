"""The tutorial's project, with each way that the manual gives for taking Twinfold in."""

import os
import re
import shutil

import pytest

from .conftest import ARCHITECTURES, BUILD, HAS_CUDA, ROOT, STRICTNESS, check_main_job, mpi_of, run

AS_A_FOLDER = "add_subdirectory(twinfold EXCLUDE_FROM_ALL)\n"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def build_and_run(project, build, way, *flags, more="", settings=()):
    (lines,) = [block for block in blocks("install.md", "cmake") if way in block]
    shutil.copytree(ROOT / "examples/tutorial", project)
    script = (project / "CMakeLists.txt").read_text()
    assert AS_A_FOLDER in script
    (project / "CMakeLists.txt").write_text(script.replace(AS_A_FOLDER, lines) + more)
    flags += ("-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_CUDA_ARCHITECTURES={ARCHITECTURES}")
    run("cmake", "-S", project, "-B", build, "-G", "Ninja", *flags)
    run("cmake", "--build", build, settings=settings)

    visits, gaps, _ = blocks("tutorial.md", "text")
    (project / "visits.csv").write_text(visits)
    assert run(build / "gaps", cwd=project) == gaps
    gpu = run(BUILD / "twinfold", "devices").splitlines()[1]
    if gpu.endswith("ready") or os.environ.get("TWINFOLD_REQUIRE_GPU") == "1":
        assert run(build / "gaps", "gpu", cwd=project) == gaps
    else:
        assert "no GPU" in run(build / "gaps", "gpu", cwd=project, status=1)
    if HAS_CUDA:
        assert re.search(r"__device_stub\w*longest_gap", run("nm", build / "gaps"))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after the install, so that nothing may count on its place."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_the_installed_command(prefix, tmp_path):
    check_main_job(tmp_path, prefix / "bin/twinfold")
    assert mpi_of(prefix / "bin/twinfold") == mpi_of(BUILD / "twinfold")


def test_find_package(prefix, tmp_path):
    for script in prefix.glob("lib*/cmake/twinfold/*"):
        assert str(ROOT) not in script.read_text()
    more = ""
    if any(prefix.glob("lib*/libtwinfold_mpi.a")):
        more = f"""find_package(twinfold REQUIRED COMPONENTS mpi)
            add_executable(on_ranks {ROOT}/examples/on_ranks.cpp)
            target_link_libraries(on_ranks PRIVATE twinfold::mpi)
        """
    found = f"-DCMAKE_PREFIX_PATH={prefix}"
    build_and_run(tmp_path / "gaps", tmp_path / "build", "find_package", found, more=more)


def test_fetch_content(tree, tmp_path):
    flags = [f"-DFETCHCONTENT_SOURCE_DIR_TWINFOLD={tree}", STRICTNESS]
    if shutil.which("ccache"):
        flags += [f"-DCMAKE_{language}_COMPILER_LAUNCHER=ccache" for language in ("CXX", "CUDA")]
    settings = {"CCACHE_BASEDIR": str(tree)}
    build_and_run(tmp_path / "gaps", tree / "build", "FetchContent", *flags, settings=settings)
    assert not any((tree / "build").glob("**/twinfold_generate"))
