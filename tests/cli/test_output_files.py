"""What -o keeps of the file, link or descriptor that it names."""

import os
import shutil
import subprocess

import pytest

COUNT = "count\n4\n"


def test_the_owner_and_group_are_kept(twinfold, trips, tmp_path):
    if os.geteuid() != 0:
        pytest.skip("only root may give a file away")
    path = tmp_path / "out.csv"
    path.write_text("old")
    os.chown(path, 1000, 1234)
    twinfold("group", trips, "-o", path)
    assert (path.read_text(), path.stat().st_uid, path.stat().st_gid) == (COUNT, 1000, 1234)


def test_links_to_a_new_file_are_followed(twinfold, trips, tmp_path):
    (tmp_path / "results").mkdir()
    (tmp_path / "results/latest").symlink_to("new.csv")
    (tmp_path / "link").symlink_to("results/latest")
    twinfold("group", trips, "-o", tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "results/new.csv").read_text() == COUNT
    (tmp_path / "loop").symlink_to("loop")
    assert "symbolic links" in twinfold.fails(1, "group", trips, "-o", tmp_path / "loop")


@pytest.mark.parametrize(
    ("name", "number"), [("/dev/stderr", 2), ("/dev/fd/3", 3), ("/proc/self/fd/7", 7)]
)
@pytest.mark.parametrize("opening", [">>", ">"])
def test_a_descriptor_is_written_where_it_stands(twinfold, trips, tmp_path, name, number, opening):
    script = f'{{ echo before >&{number}; "$@"; echo after >&{number}; }} {number}{opening} log'
    line = twinfold.line("group", trips, "-o", name)
    subprocess.run(["sh", "-c", script, "sh", *line], cwd=tmp_path, check=True)
    assert (tmp_path / "log").read_text() == f"before\n{COUNT}after\n"


@pytest.mark.parametrize("folder_mode", ["rw", "ro"])
def test_a_mounted_file_is_written(twinfold, trips, tmp_path, folder_mode):
    if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode != 0:
        pytest.skip("this user may not mount")
    (tmp_path / "host.csv").write_text("an old result that is longer than the new")
    (tmp_path / "box").mkdir()
    (tmp_path / "box/out.csv").touch()
    script = f'mount --bind -o {folder_mode} box box && mount --bind host.csv box/out.csv && "$@"'
    line = twinfold.line("group", trips, "-o", "box/out.csv")
    subprocess.run(["unshare", "-m", "sh", "-c", script, "sh", *line], cwd=tmp_path, check=True)
    assert (tmp_path / "host.csv").read_text() == COUNT
    assert os.listdir(tmp_path / "box") == ["out.csv"]


def test_the_data_is_synced_before_it_gets_its_name(twinfold, trips, tmp_path, is_sanitized):
    if is_sanitized or not shutil.which("strace"):
        pytest.skip("it needs strace, under which the sanitizer does not run")
    line = twinfold.line("group", trips, "-o", tmp_path / "out.csv")
    calls = subprocess.run(
        ["strace", "-e", "trace=fsync,/rename", *line], capture_output=True
    ).stderr
    assert calls.index(b"fsync(") < calls.index(b"rename")


@pytest.mark.parametrize("control", ["\0", "\x01", " \x1b", "\x7f"])
def test_excel_guards_any_control_character(twinfold, control):
    data = f"k\nfirst\n{control}=1+1\n".encode()
    assert f"\n'{control}=1+1,1".encode() in twinfold(
        "group", "--by", "k", "--format", "excel", stdin=data
    )
