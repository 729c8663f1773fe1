"""`train` and `predict` beyond the plain case: metrics, explanations, and going on from a model."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from tree_tables import houses, learn, write


@pytest.fixture
def table(tmp_path):
    return write(tmp_path / "houses.csv", houses(600))


def frame_of(output):
    return pd.read_csv(io.BytesIO(output))


@pytest.mark.parametrize(
    ("target", "flags", "suffixes"),
    [
        ("sold", [], [""]),
        ("kind", [], ["_flat", "_hütte", "_villa"]),
        ("price", ["--objective", "quantile", "--quantile-alpha", "0.1,0.9"], ["_0.1", "_0.9"]),
    ],
)
@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_explanations_add_up_to_the_margin(
    twinfold, table, tmp_path, request, device, target, flags, suffixes
):
    if device == "gpu":
        request.getfixturevalue("gpu")
    twinfold("train", table, *learn(target), *flags, "-o", model := tmp_path / "m.json")
    margins = frame_of(twinfold("predict", model, table, "--output-margin"))
    shares = frame_of(twinfold("predict", model, table, "--explain", "--device", device))
    assert list(margins) == [f"margin{each}" for each in suffixes]
    names = ["shap{}_area", "shap{}_age", "shap{}_city", "bias{}"]
    assert list(shares) == [name.format(each) for each in suffixes for name in names]
    assert_allclose(shares.to_numpy().reshape(600, -1, 4).sum(2), margins, rtol=1e-5, atol=1e-5)


def test_going_on_and_a_range_of_rounds(twinfold, table, tmp_path):
    first, whole = tmp_path / "first.ubj", tmp_path / "whole.json"
    twinfold("train", table, *learn("kind", 3), "-o", first)
    twinfold("train", table, *learn("kind", 8), "-o", whole)
    assert (
        twinfold("train", table, "--target", "kind", "--rounds", 5, "--initial-model", first)
        == whole.read_bytes()
    )
    for flags in ([], ["--apply"]):
        expected = twinfold("predict", first, table, *flags)
        assert twinfold("predict", whole, table, "--iteration-range", "0,3", *flags) == expected
    assert expected.startswith(b"leaf_0,leaf_1,")
    assert "of 8 rounds" in twinfold.fails(2, "predict", whole, table, "--iteration-range", "0,9")


def test_a_base_margin_replaces_the_base_score(twinfold, tmp_path):
    text = b"a,start,y\n" + 3 * b"1,100,101\n1,200,201\n2,100,105\n2,300,305\n"
    flags = ["--target", "y", "--learning-rate", 1, "--l2", 0, "--rounds", 1]
    twinfold(
        "train", *flags, "--base-margin", "start", "-o", model := tmp_path / "m.json", stdin=text
    )
    rows = b"start,a,id\n10,1,p\n20,2,q\n"
    assert (
        twinfold("predict", model, "--base-margin", "start", "--keep", "id", stdin=rows)
        == b"id,prediction\np,11\nq,25\n"
    )
    twinfold("train", *flags, "--ignore", "start", "-o", model, stdin=text)
    assert (
        twinfold("predict", model, "--base-margin", "start", stdin=rows) == b"prediction\n-17\n47\n"
    )


def test_the_last_metric_stops_the_training(twinfold, table, tmp_path):
    held = write(tmp_path / "held.csv", houses(300, seed=2))
    flags = [
        "--validation",
        held,
        "--eval-metric",
        "error,auc",
        "--early-stopping",
        3,
        "--report-every",
        1,
    ]
    _, told = twinfold.told(
        "train", table, *learn("sold", 100), *flags, "-o", model := tmp_path / "m.json"
    )
    heading, *lines = told.split("\n\n")[0].splitlines()[1:]
    assert heading.split() == ["round", "log", "loss", "validation", "error", "auc"]
    areas = [float(line.split()[-1]) for line in lines]
    assert f"round {np.argmax(areas) + 1} was best" in told
    found = frame_of(twinfold("predict", model, held, "--keep", "sold"))
    assert max(areas) == pytest.approx(
        metrics.roc_auc_score(found["sold"], found["probability"]), abs=1e-6
    )


def test_na_can_be_a_category(twinfold, tmp_path):
    text = b"land,y\n" + 4 * b"NA,10\nEU,20\n,40\n"
    flags = [
        "train",
        "--target",
        "y",
        "--learning-rate",
        1,
        "--l2",
        0,
        "-o",
        model := tmp_path / "m.json",
    ]
    for more, expected in [([], b"25\n25\n"), (["--as-category", "NA"], b"10\n40\n")]:
        twinfold(*flags, *more, stdin=text)
        assert twinfold("predict", model, stdin=b"land\nNA\nnull\n") == b"prediction\n" + expected


@pytest.mark.parametrize("words_first", [False, True])
def test_a_wrong_guess_from_the_first_rows_changes_nothing(twinfold, tmp_path, words_first):
    numbers, words = [b"007,1\n", b"7,2\n"] * 40_000, [b"x,3\n", b",4\n"] * 90_000
    if words_first:
        words = [b"?,3\n"] * 90_000
    rows = words + numbers if words_first else numbers + words
    flags = ["train", "--target", "y", "--rounds", 1, "--skip-bad-rows"]
    model = twinfold(*flags, stdin=b"a,y\n" + b"".join(rows))
    assert model == twinfold(*flags, stdin=b"a,y\n" + b"".join(reversed(rows)))
    assert (b'"feature_types":["c"]' in model) != words_first


def test_ranks_read_their_own_shares_once(twinfold, mpirun, tmp_path):
    rows = [dict(row, query=row["id"][-2:]) for row in houses(3000)] * 100
    table = write(tmp_path / "t.csv", rows)
    flags = ["train", table, *learn("visits", 1), "--qid", "query", "--max-depth", 2, "--quiet"]
    counter = tmp_path / "count.sh"
    counter.write_text('#!/bin/sh\n"$@" && grep rchar /proc/$$/io\n')
    counter.chmod(0o755)
    mpirun.command.line = lambda *parts: [str(each) for each in (counter, twinfold.program, *parts)]
    done = mpirun((3, *flags, "-o", tmp_path / "m.json"))
    del mpirun.command.line
    assert (tmp_path / "m.json").read_bytes() == twinfold(*flags)
    counts = [int(line.split()[1]) for line in done.stdout.splitlines()]
    assert len(counts) == 3
    assert max(counts) < 0.8 * table.stat().st_size  # A third, and what any process reads.


def test_wide_tables_and_many_classes_take_little_memory(twinfold, peak_memory, tmp_path):
    table = tmp_path / "t.csv"
    line = twinfold.line(
        "train",
        table,
        "--target",
        "c0",
        "--categorical",
        "c0",
        "--rounds",
        1,
        "--quiet",
        "--threads",
        2,
        "--device",
        "cpu",
    )
    pd.DataFrame(np.arange(30 * 20_000).reshape(30, -1) % 7).add_prefix("c").to_csv(
        table, index=False
    )
    assert peak_memory(line) < 150e6
    pd.DataFrame({"c0": np.arange(10_000) % 2000, "x": np.arange(10_000) % 9}).to_csv(
        table, index=False
    )
    assert peak_memory(line) < 150e6


def test_the_model_never_replaces_its_table(twinfold, table):
    before = table.read_bytes()
    assert "would replace" in twinfold.fails(2, "train", table, *learn("price"), "-o", table)
    assert table.read_bytes() == before


def test_flags_are_0_and_1_in_a_feature_of_numbers(twinfold, tmp_path):
    table = write(tmp_path / "t.csv", [{"x": i % 2, "y": 7 * (i % 2)} for i in range(40)])
    twinfold("train", table, "--target", "y", "-o", model := tmp_path / "m.json")
    assert frame_of(twinfold("predict", model, stdin=b"x\nTrue\nfalse\n")).label.tolist() == [7, 0]


def test_whole_numbers_as_categories_are_in_the_order_of_their_values(twinfold, tmp_path):
    table = write(tmp_path / "t.csv", [{"x": x, "y": x} for x in [10, 9, -1, -20]])
    model = json.loads(twinfold("train", table, "--target", "y", "--categorical", "x"))
    (names,) = model["learner"]["gradient_booster"]["model"]["cats"]["enc"]
    assert bytes(names["values"]) == b"-20-1910"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--monotone-constraints", "city:1"], "whose categories have no order"),
        (["--monotone-constraints", "id:1"], "which is no feature"),
        (["--monotone-constraints", "area"], "like area:1,age:-1"),
        (["--objective", "rank-ndcg"], "give --qid for each row"),
        (["--objective", "squared", "--qid", "id"], "--qid is for ranking"),
        (["--objective", "poisson", "--base-score", 0], "--base-score cannot be 0"),
        (["--objective", "cox"], "one of squared, logistic"),
        (["--eval-metric", "ndcg@0"], "or like error@0.7"),
    ],
)
def test_wrong_flags(twinfold, table, flags, message):
    assert message in twinfold.fails(2, "train", table, *learn("visits"), *flags)
