import subprocess

import pytest

MIB = 1 << 20


def sparse_file(path, pieces):
    """Pieces are bytes, or a number of zero bytes that take no room on the disk."""
    with open(path, "wb") as file:
        for piece in pieces:
            if isinstance(piece, int):
                file.seek(piece, 1)
            else:
                file.write(piece)
    return path


@pytest.fixture(scope="module")
def over_4_gib(tmp_path_factory):
    pieces = [b"k,filler,v\n"]
    for row in range(4200):
        pieces += [b"%d," % (row % 3), 1_040_000, b",%d\n" % row]
    path = sparse_file(tmp_path_factory.mktemp("large") / "large.csv", pieces)
    assert path.stat().st_size > 4 << 30
    yield path
    path.unlink()


def test_a_file_over_4_gib(on_device, over_4_gib):
    output, phases = on_device.phases("group", over_4_gib, "--by", "k", "--sum", "v")
    expected = [f"{key},{sum(range(key, 4200, 3))}" for key in range(3)]
    assert output.decode().split() == ["k,sum_v", *expected]
    assert all(int(row["records"]) > 0 for (phase, _), row in phases.items() if phase == "map")


@pytest.mark.usefixtures("gpu")
def test_both_devices_take_from_one_queue(twinfold, over_4_gib):
    # One thread starts the GPU while the other maps, and there is far more than it can finish.
    files = [over_4_gib] * 4
    output, phases = twinfold.phases("group", *files, "--device", "both", "--threads", "2")
    assert output == b"count\n16800\n"
    assert int(phases["map", "cpu"]["records"]) > 0
    assert int(phases["map", "gpu"]["records"]) > 0


@pytest.mark.usefixtures("gpu")
def test_auto_orders_very_many_groups_on_the_gpu(twinfold, build, tmp_path):
    table = tmp_path / "table.csv"
    subprocess.check_call([build / "bench/twinfold_generate", "table", "8e8", table])
    query = ["group", table, "--by", "id1,id2,id3,id6", "--sum", "v3", "--top", 1000]
    output, phases = twinfold.phases(*query, "--threads", 2)
    assert ("order", "gpu") in phases
    assert output == twinfold(*query, "--device", "cpu")


def test_memory_does_not_grow_with_the_file(twinfold, over_4_gib, peak_memory):
    line = twinfold.line("group", over_4_gib, "--by", "k", "--threads", "2", "--device", "cpu")
    assert peak_memory(line) < (32 + 2 * 16) * MIB


def test_a_row_may_have_256_mib_and_no_more(on_device, tmp_path):
    def with_row_of(size):
        return sparse_file(tmp_path / "row.csv", [b"a,b\n1,2\n1,", size - 2, b"\n1,2\n"])

    assert on_device("group", with_row_of(256 * MIB), "--by", "a") == b"a,count\n1,3\n"
    message = on_device.fails(1, "group", with_row_of(256 * MIB + 1))
    assert "row.csv:3: the row is longer than the limit of 256 MiB" in message


def test_an_unclosed_quote_in_a_large_file_is_named(on_device, tmp_path):
    path = sparse_file(tmp_path / "open.csv", [b'a,b\n1,2\n1,"2\n', 600 * MIB, b"\n"])
    message = on_device.fails(1, "group", path)
    assert "open.csv:3:3: " in message
    assert 'the quote that opens column "b" is still not closed' in message
