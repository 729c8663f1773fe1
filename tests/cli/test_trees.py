"""`train` and `predict` on tables."""

import gzip
import json
import math
import random
from pathlib import Path

import pytest
from tree_tables import houses, learn, read, write

STORED = Path(__file__).parents[1] / "trees" / "data"


@pytest.fixture
def table(tmp_path):
    return write(tmp_path / "houses.csv", houses(600))


def trained(twinfold, tmp_path, text, *flags):
    """A model that fits the column y of a small table exactly."""
    exact = ["--learning-rate", 1, "--l2", 0, "--min-child-weight", 0, "--rounds", 3]
    twinfold("train", "--target", "y", *exact, *flags, "-o", tmp_path / "m.json", stdin=text)
    return tmp_path / "m.json"


@pytest.mark.parametrize(
    ("target", "objective", "columns"),
    [
        ("price", "squared", "prediction"),
        ("sold", "logistic", "label,probability"),
        ("kind", "softmax", "label,probability_flat,probability_hütte,probability_villa"),
    ],
)
def test_infers_the_objective_and_learns(twinfold, table, tmp_path, target, objective, columns):
    model = tmp_path / "model.json"
    _, told = twinfold.told("train", table, *learn(target, 40), "-o", model)
    assert f"the objective is {objective}" in told
    assert told.split("gain  feature\n")[1].split()[1] == "area"

    output = twinfold("predict", model, table, "--keep", f"id,{target}")
    assert output.decode().startswith(f"id,{target},{columns}\n")
    rows = read(output)
    assert [row["id"] for row in rows] == [f"h{i}" for i in range(600)]
    shown = next(float(line.split()[1]) for line in told.splitlines() if line.startswith("    40"))
    if target == "price":
        loss = math.sqrt(sum((float(r["price"]) - float(r["prediction"])) ** 2 for r in rows) / 600)
        assert loss < 40
    else:
        assert sum(row["label"] == row[target] for row in rows) > 580
        for row in rows if target == "sold" else []:
            row["probability_yes"] = row["probability"]
            row["probability_no"] = 1 - float(row["probability"])
        loss = -sum(math.log(float(row[f"probability_{row[target]}"])) for row in rows) / 600
    assert shown == pytest.approx(loss, rel=1e-4)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_one_file_from_any_form_of_the_rows(twinfold, tmp_path, request, device):
    if device == "gpu":
        request.getfixturevalue("gpu")
    rows = houses(9000)
    flags = [*learn("kind", 2), "--subsample", 0.6, "--column-sample", 0.7]
    whole = write(tmp_path / "all.csv", rows)
    expected = twinfold("train", whole, *flags, "--threads", 1, "--device", "cpu")
    assert twinfold("train", whole, *flags, "--seed", 1) != expected

    flags += ["--device", device, "--threads", 3]
    random.Random(2).shuffle(rows)
    first = write(tmp_path / "a.csv", rows[:7000])
    second = write(tmp_path / "b.csv", [dict(reversed(row.items())) for row in rows[7000:]])
    assert (
        twinfold("train", first, "-", *flags, stdin=gzip.compress(second.read_bytes())) == expected
    )

    model = tmp_path / "model.json"
    model.write_bytes(expected)
    answers = twinfold("predict", model, whole, "--device", "cpu", "--threads", 1).splitlines()
    thrice = twinfold("predict", model, whole, whole, whole, "--device", device, "--threads", 3)
    assert thrice.splitlines() == answers + 2 * answers[1:]


def test_answers_every_row(twinfold, tmp_path):
    model = trained(twinfold, tmp_path, b"a,b,y\n" + 2 * b"1,red,10\n2,red,20\n,,70\n1,blue,40\n")
    output, told = twinfold.told("predict", model, stdin=b"B,a\nred,2\n,\n\nblue,1\nNA,NA\npink,\n")
    assert output == b"prediction\n20\n70\n40\n70\n70\n"
    assert 'column "b" has 1 cell whose category the model has not seen' in told
    assert twinfold("predict", model, stdin=b"a,b\n") == b"prediction\n"

    model = trained(twinfold, tmp_path, b"a,y\n1,10\n2,20\n,70\n")
    assert twinfold("predict", model, stdin=b"a\n1\n\n1\n") == b"prediction\n10\n70\n10\n"

    twinfold("train", "--no-header", "--target", 3, "-o", model, stdin=b"1,2,3\n4,5,7\n6,7,9\n")
    assert len(read(twinfold("predict", model, "--no-header", stdin=b",\n1,2\n,\n"))) == 3


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_answers_keep_their_order_up_to_the_first_bad_row(twinfold, tmp_path, request, device):
    if device == "gpu":
        request.getfixturevalue("gpu")
    model = trained(twinfold, tmp_path, b"a,y\n1,10\n2,9\n")
    lines = [b"id,a\n", *(b"%d,%d\n" % (i, 1 + i % 2) for i in range(1_500_000))]
    expected = b"id,label\n" + b"".join(b"%d,%d\n" % (i, 10 - i % 2) for i in range(1_500_000))
    flags = ["predict", model, "--keep", "id", "--only", "label", "--threads", 8]
    flags += ["--device", device]
    assert twinfold(*flags, stdin=b"".join(lines)) == expected

    lines[1_000_001] = lines[1_100_001] = b"bad,word\n"
    (tmp_path / "bad.csv").write_bytes(b"".join(lines))
    done = twinfold.run(*flags, tmp_path / "bad.csv")
    assert done.returncode == 1
    assert b"bad.csv:1000002:" in done.stderr
    assert 500_000 < done.stdout.count(b"\n") <= 1_000_001
    assert expected.startswith(done.stdout)


def test_labels_are_in_sorted_order(twinfold, tmp_path):
    model = trained(twinfold, tmp_path, b"a,y\n1,10\n2,9\n")
    assert twinfold("predict", model, "--only", "label", stdin=b"a\n1\n2\n") == b"label\n10\n9\n"
    output = twinfold(
        "predict", model, "--only", "probability", "--format", "json", stdin=b"a\n1\n"
    )
    assert json.loads(output) == [{"probability": pytest.approx(1, abs=0.05)}]
    attributes = json.loads(model.read_text())["learner"]["attributes"]
    assert attributes == {"twinfold_classes": '["9","10"]', "twinfold_format": "1"}


def test_category_names_are_stored_as_xgboost_sorts_them(twinfold, tmp_path):
    model = trained(twinfold, tmp_path, b"c,y\n" + 2 * "é,1\na,2\n".encode())
    stored = json.loads(model.read_text())["learner"]["gradient_booster"]["model"]["cats"]
    assert stored["enc"] == [{"offsets": [0, 1, 3], "values": [97, -61, -87]}]
    assert stored["sorted_idx"] == [1, 0]
    assert twinfold("predict", model, "--only", "label", stdin="c\né\n".encode()) == b"label\n1\n"


def test_weights_and_more_categories_than_bins(twinfold, tmp_path):
    text = b"c,w,y\n" + 3 * b"a,1,10\nb,3,20\nb,1,40\n" + b"c,1,100\n,1,200\n"
    flags = ["--sample-weight", "w", "--bins", 2]
    output = twinfold("predict", trained(twinfold, tmp_path, text, *flags), stdin=b"c\na\nb\nc\n")
    assert output == b"prediction\n10\n25\n100\n"


def test_numbers_become_the_nearest_floats(twinfold, tmp_path):
    for text, nearest in [
        ("16777217", "16777216"),
        ("16777219", "16777220"),
        ("-0.000001", "-0.000001"),
        ("1e-30", f"0.{29 * '0'}1"),
        (f"0.{50 * '3'}", "0.33333334"),
    ]:
        model = trained(twinfold, tmp_path, f"a,y\n1,{text}\n".encode(), "--objective", "squared")
        assert twinfold("predict", model, stdin=b"a\n1\n").decode() == f"prediction\n{nearest}\n"


def test_stops_early(twinfold, table, tmp_path):
    held = write(tmp_path / "held.csv", houses(300, seed=2))
    flags = ["--learning-rate", 0.6, "--report-every", 1]
    model, told = twinfold.told(
        "train", table, *learn("sold", 100), *flags, "--validation", held, "--early-stopping", 4
    )
    losses = [float(line.split()[2]) for line in told.split("\n\n")[0].splitlines()[2:]]
    best = losses.index(min(losses)) + 1
    assert len(losses) == best + 4
    assert f"round {best} was best" in told
    assert model == twinfold("train", table, *learn("sold", best), *flags)


@pytest.mark.parametrize(
    ("text", "flags", "status", "parts"),
    [
        ("a,y\n1,1\n?,2\n3,3\n", [], 1, [':3:1: column "a" holds "?"', "--missing"]),
        ("a,y\n1,1\n?,2\n?,3\n?,4\n", [], 1, [':3:1: column "a" holds "?"']),
        ("a,y\nx,1\n2,2\n3,3\n", [], 1, [':2:1: column "a" holds "x"', "--categorical"]),
        ("a,y\np,1\nq,2\nr,3\nr,4\n", [], 1, ["3 different", "--ignore", "--categorical"]),
        ("a,y\n1,1\n2,\n3,3\n", [], 1, [":3:3:", "the target is missing"]),
        ("a,y\n1,no\n2,NA\n3,yes\n", [], 1, [":3:3:", "the target is missing"]),
        ("a,y\n1,1\n2,inf\n3,3\n", [], 1, [":3:3:", "not a finite number"]),
        ("a,y\n1,1\n2,1e39\n3,3\n", [], 1, [":3:3:", "out of range"]),
        ("a,y\n1,yes\n2,yes\n", [], 1, ['a single class, "yes"']),
        ("a,y\n1,1\n2,2\n3,3\n", ["--objective", "logistic"], 1, ["3 classes", "softmax"]),
        ("a,y\n1,1\n2,-2\n", ["--objective", "poisson"], 1, [":3:3:", "cannot be negative"]),
        ("a,w,y\n1,1,1\n2,-1,2\n", ["--sample-weight", "w"], 1, [":3:3:", "cannot be negative"]),
        ("a,y\n", [], 1, ["has no rows"]),
        ("", [], 1, ["the table is empty"]),
        ("a,z\n1,2\n", [], 1, ['"y"']),
        ("a,y\n1,1\n", ["--ignore", "a"], 1, ["no column is left"]),
        ("a,y\n1,1\n", ["--early-stopping", 3], 2, ["--validation"]),
        ("a,y\n1,1\n", ["--bins", 65536], 2, ["--bins cannot be 65536"]),
        ("a,y\n1,1\n", ["--subsample", "nan"], 2, ["--subsample cannot be nan"]),
    ],
)
def test_train_refuses(twinfold, tmp_path, text, flags, status, parts):
    model = tmp_path / "old.json"
    model.write_text("old")
    told = twinfold.fails(
        status, "train", "--target", "y", *flags, "-o", model, stdin=text.encode()
    )
    assert all(part in told for part in parts), told
    assert model.read_text() == "old"


def test_the_remedies_work(twinfold, tmp_path):
    text = b"a,b,y\n1,p,1\n?,q,2\n3,r,\n4,s,4\n"
    flags = ["--missing", "?", "--categorical", "b", "--skip-bad-rows"]
    model = trained(twinfold, tmp_path, text, *flags)
    assert twinfold("predict", model, "--missing", "?", stdin=b"a,b\n?,q\n") == b"prediction\n2\n"


def test_warns_of_texts_that_look_alike(twinfold):
    text = b"c,y\n" + 3 * b"red,yes\nRed ,no\nred,Yes\n"
    _, told = twinfold.told("train", "--target", "y", "--rounds", 1, stdin=text)
    assert 'column "c" holds both "Red " and "red"' in told
    assert 'column "y" holds both "Yes" and "yes"' in told


def test_predict_refuses(twinfold, tmp_path):
    model = trained(twinfold, tmp_path, b"a,b,y\n1,1,10\n2,1,20\n3,1,40\n")
    assert '"b"' in twinfold.fails(1, "predict", model, stdin=b"a,c\n1,2\n")
    assert ':2:3: column "b"' in twinfold.fails(1, "predict", model, stdin=b"a,b\n1,?\n")
    assert "classifiers" in twinfold.fails(2, "predict", model, "--only", "label", stdin=b"a,b\n")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":[3,1,0]}', "", "the model is cut off"),
        ('"left_children":[1,', '"left_children":[99,', "child 99, which is out of range"),
        ('"left_children":[1,3', '"left_children":[1,0', "makes a cycle"),
        ('"split_indices":[0', '"split_indices":[3', "feature 3, which is out of range"),
        ('"categories":[', '"categories":[70', "out of range"),
        ('"default_left":[', '"default_left":[0,', "8 entries for 7 nodes"),
        ('"tree_info":[0', '"tree_info":[1', "tree_info[0] is out of range"),
        ('"base_score":"0.5"', '"base_score":"1"', "base_score is out of"),
        ('"twinfold_format":"1"', '"twinfold_format":"2"', "a later release"),
        ("binary:logistic", "survival:cox", 'the objective "survival:cox" is not supported'),
        ('"gbtree"', '"gbtree","weight_drop":[0.5,1.0,1.0]', "weight_drop does not list"),
        ('"learner"', '"plan"', "not a model"),
    ],
)
def test_a_damaged_model_is_named(twinfold, tmp_path, old, new, message):
    text = (STORED / "model-v1.json").read_text()
    assert old in text
    (tmp_path / "bad.json").write_text(text.replace(old, new, 1))
    told = twinfold.fails(1, "predict", tmp_path / "bad.json", stdin=b"area,age,city\n1,2,Oslo\n")
    assert "bad.json" in told
    assert message in told
