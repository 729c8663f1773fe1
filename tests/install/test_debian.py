import re
import shutil

import pytest

from .conftest import (
    BUILD,
    HAS_CUDA,
    LIKE_THE_BUILD,
    STRICTNESS,
    check_main_job,
    libraries_of,
    mpi_of,
    run,
)

pytestmark = pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="this is not Debian or Ubuntu")


@pytest.fixture(scope="module")
def packages(tree):
    flags = ["PRESET=release", f"CMAKE_FLAGS={STRICTNESS}"]
    run("make", "package", *flags, cwd=tree, settings=LIKE_THE_BUILD)
    return {path.name.split("_")[0]: path for path in (tree / "build/packages").glob("*.deb")}


@pytest.fixture(scope="module")
def usr(packages, tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    for package in packages.values():
        run("dpkg-deb", "--extract", package, root)
    return root / "usr"


def test_the_command_runs(usr, tmp_path):
    check_main_job(tmp_path, usr / "bin/twinfold")
    assert mpi_of(usr / "bin/twinfold") == mpi_of(BUILD / "twinfold")


def test_on_the_first_x86_64_processors(usr, tmp_path):
    """They have SSE2, and no POPCNT."""
    oldest = ["qemu-x86_64", "-cpu", "Opteron_G1", usr / "bin/twinfold"]
    check_main_job(tmp_path, *oldest)
    rows = (f"{i % 7},{i * i % 1009}.5,k{i % 300}\n" for i in range(3000))
    (tmp_path / "table.csv").write_text("a,b,c\n" + "".join(rows))
    for line in [
        "group table.csv --by c --median b --stddev b --max a --sort max_a",
        "count table.csv",
        "train table.csv --target b --rounds 5 --quiet -o /dev/stdout",
        "plan --ranks 4 --microbatches 8 --max-activations 3 --effort 0.01",
    ]:
        expected = run(usr / "bin/twinfold", *line.split(), cwd=tmp_path)
        assert expected
        assert run(*oldest, *line.split(), cwd=tmp_path).endswith(expected)


def test_it_depends_on_what_it_loads(packages, usr):
    paths = []
    for binary in [usr / "bin/twinfold", *usr.glob("lib/twinfold/*.so")]:
        needed = re.findall(r"NEEDED +(\S+)", run("objdump", "-p", binary))
        paths += [path for name, path in libraries_of(binary).items() if name in needed]
    owners = {run("dpkg", "-S", "*" + path.removeprefix("/usr")).split(":")[0] for path in paths}
    depends = run("dpkg-deb", "--field", packages["twinfold"], "Depends").split(",")
    assert {each.split()[0] for each in depends} == owners
    assert set(packages) == {"twinfold", "libtwinfold-dev"}
    run("apt-get", "install", "--simulate", *packages.values())


def test_the_man_page_has_every_flag(usr):
    page = run("man", "--warnings", "-l", usr / "share/man/man1/twinfold.1.gz")
    assert "warning:" not in page
    for command in ("group", "count", "describe", "train", "predict", "plan"):
        section = re.search(rf"^{command.upper()}\n(.*?)^[A-Z]", page, re.S | re.M)[1]
        flags = re.findall(r"--[a-z0-9-]+", run(usr / "bin/twinfold", command, "--help-all"))
        assert flags
        assert [flag for flag in flags if flag not in section] == []


# Each gets the script and then the words, and prints the choices. The stand-ins for zsh's own
# functions print what would be offered, since those work only at a prompt.
COMPLETERS = {
    "bash": """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _twinfold "$1"
               printf '%s\\n' "${COMPREPLY[@]}" """,
    "zsh": """compadd() { print -l -- ${(M)${(P)2}:#$PREFIX*} }; _files() { }
              words=("$@"); CURRENT=$#; PREFIX=$@[-1]; . "$0" """,
}
SCRIPTS = {
    "bash": "bash-completion/completions/twinfold",
    "zsh": "zsh/vendor-completions/_twinfold",
}


@pytest.mark.parametrize("shell", COMPLETERS)
@pytest.mark.parametrize(
    ("typed", "choices"),
    [
        (["p"], {"plan", "predict"}),
        (["group", "--me"], {"--mean", "--median", "--memory"}),
        (["count", "--out"], {"--output"}),
        (["group", "--device", ""], {"auto", "cpu", "gpu", "both"}),
        (["group", "tri"], set()),
    ],
)
def test_completion(usr, shell, typed, choices):
    script = usr / "share" / SCRIPTS[shell]
    offered = run(shell, "-c", COMPLETERS[shell], script, usr / "bin/twinfold", *typed)
    assert set(offered.split()) == choices


@pytest.mark.skipif(not HAS_CUDA, reason="this build has no CUDA")
def test_a_release_is_compiled_for_every_gpu(tree):
    run("cmake", "--preset", "dist", cwd=tree)
    commands = (tree / "build/dist/compile_commands.json").read_text()
    targets = set(re.findall(r"(?:sm|compute)_\d+", " ".join(re.findall(r"code=\S+", commands))))
    assert targets >= {"sm_75", "sm_80", "sm_90", "compute_90"}
    assert "-march" not in commands
