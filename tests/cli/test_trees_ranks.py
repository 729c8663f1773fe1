"""`train` and `predict` under a launcher."""

import pytest
from tree_tables import houses, learn, write


@pytest.fixture
def parts(tmp_path):
    rows = houses(1500)
    return [write(tmp_path / f"part-{i}.csv", rows[500 * i : 500 * (i + 1)]) for i in range(3)]


@pytest.mark.parametrize(
    ("ranks", "device"), [(1, "cpu"), (2, "cpu"), (3, "cpu"), (7, "cpu"), (3, "gpu")]
)
def test_ranks_give_the_plain_run(twinfold, mpirun, parts, tmp_path, request, ranks, device):
    if device == "gpu":
        request.getfixturevalue("gpu")
    flags = [*parts[:2], *learn("kind", 3), "--subsample", 0.8, "--validation", parts[2]]
    model, told = twinfold.told("train", *flags, "--device", "cpu")
    done = mpirun((ranks, "train", *flags, "--device", device, "-o", tmp_path / "m.json"))
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "m.json").read_bytes() == model
    assert told[: told.rindex("twinfold:")] in done.stderr
    assert done.stderr.count("trees from 1000 rows") == 1
    assert (f"with {ranks} ranks" in done.stderr) == (ranks > 1)


def test_the_first_bad_row_ends_all_with_one_message(twinfold, mpirun, tmp_path):
    rows = houses(1500)
    for row in rows[700::90]:
        row["price"] = ""
    flags = [write(tmp_path / "bad.csv", rows), *learn("price"), "-o", tmp_path / "m.json"]
    done = mpirun((3, "train", *flags))
    assert done.returncode == 1
    assert done.stderr.count("twinfold: ") == 1
    assert "bad.csv:702:" in done.stderr
    assert twinfold.fails(1, "train", *flags) in done.stderr
    assert not (tmp_path / "m.json").exists()


def test_one_rank_that_fails_alone_ends_all(mpirun, parts, tmp_path):
    flags = ["train", *parts, *learn("price"), "-o", tmp_path / "m.json"]
    done = mpirun((2, *flags), (1, *flags, "--threads", 5000))
    assert done.returncode == 2
    assert not (tmp_path / "m.json").exists()
    assert done.stderr.count("twinfold: ") == done.stderr.count("5000 threads") == 1


def test_wrong_usage_is_told_once(mpirun, parts):
    done = mpirun((3, "train", *parts, "--rounds", "many"))
    assert done.returncode == 2
    assert done.stderr.count("twinfold: ") == done.stderr.count("--rounds cannot be") == 1


def test_predict_answers_once(twinfold, mpirun, parts, tmp_path):
    twinfold("train", *parts, *learn("price"), "-o", tmp_path / "m.json")
    done = mpirun((2, "predict", tmp_path / "m.json", *parts))
    assert done.stdout == twinfold("predict", tmp_path / "m.json", *parts).decode()
