"""Real XGBoost reads our models, and we read its own."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xgboost
from tree_tables import houses, learn, write

FEATURES = ["area", "age", "city"]
OBJECTIVES = [
    ("price", "squared", "reg:squarederror"),
    ("sold", "logistic", "binary:logistic"),
    ("kind", "softmax", "multi:softprob"),
    ("visits", "poisson", "count:poisson"),
]


@pytest.fixture
def table(tmp_path):
    return write(tmp_path / "houses.csv", houses(800))


def matrix(frame, label=None):
    """Its categories are in another order than ours, so that only their names can match them."""
    frame = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "category"]):
        frame[name] = pd.Categorical(frame[name], sorted(set(frame[name].dropna()), reverse=True))
    return xgboost.DMatrix(frame, label, enable_categorical=True, nthread=1)


def our_values(twinfold, model, table):
    answers = pd.read_csv(io.BytesIO(twinfold("predict", model, table)))
    return answers.drop(columns="label", errors="ignore").to_numpy(np.float32).squeeze()


def assert_same_values(ours, theirs, objective):
    if objective == "squared":
        np.testing.assert_array_equal(ours, theirs)
    else:  # The two round exp differently.
        np.testing.assert_allclose(ours, theirs, rtol=1e-6)


@pytest.mark.parametrize(("target", "objective", "name"), OBJECTIVES)
@pytest.mark.parametrize("file", ["model.json", "model.ubj"])
def test_xgboost_predicts_as_we_do(twinfold, table, tmp_path, target, objective, name, file):
    model = tmp_path / file
    twinfold("train", table, *learn(target), "--objective", objective, "-o", model)
    booster = xgboost.Booster(model_file=model)
    assert booster.num_boosted_rounds() == 8
    assert name in booster.save_config()
    rows = matrix(pd.read_csv(table)[FEATURES])
    ours = our_values(twinfold, model, table)
    assert_same_values(ours, booster.predict(rows), objective)
    shares = booster.predict(rows, pred_contribs=True).sum(axis=-1)
    np.testing.assert_allclose(shares, booster.predict(rows, output_margin=True), atol=2e-3)

    booster.save_model(tmp_path / "again.json")
    assert twinfold("predict", tmp_path / "again.json", table) == twinfold("predict", model, table)


@pytest.mark.parametrize(("target", "objective", "name"), OBJECTIVES)
def test_we_predict_as_xgboost_does(twinfold, table, tmp_path, target, objective, name):
    frame = pd.read_csv(table)
    is_text = objective in ("logistic", "softmax")
    rows = matrix(frame[FEATURES], pd.factorize(frame[target])[0] if is_text else frame[target])
    settings = {"objective": name, "num_class": 3 if objective == "softmax" else 0, "nthread": 1}
    booster = xgboost.train(settings, rows, 8)
    for model in (tmp_path / "model.json", tmp_path / "model.ubj"):
        booster.save_model(model)
        assert_same_values(our_values(twinfold, model, table), booster.predict(rows), objective)


def as_later_versions_save_dart(text):
    whole = json.loads(text)
    dart = whole["learner"]["gradient_booster"]
    if "gbtree" not in dart:
        return text
    dart["gbtree"]["model"]["weight_drop"] = dart["weight_drop"]
    whole["learner"]["gradient_booster"] = dart["gbtree"]
    return json.dumps(whole)


@pytest.mark.parametrize("rewritten", [str, as_later_versions_save_dart])
def test_the_trees_of_dart_keep_their_weights(twinfold, table, tmp_path, rewritten):
    frame = pd.read_csv(table)
    rows = matrix(frame[FEATURES], frame["price"])
    booster = xgboost.train({"booster": "dart", "rate_drop": 0.5, "nthread": 1}, rows, 8)
    model = tmp_path / "model.json"
    model.write_text(rewritten(booster.save_raw("json").decode()))
    np.testing.assert_allclose(our_values(twinfold, model, table), booster.predict(rows), 1e-5)


@pytest.mark.parametrize("threshold", [-np.inf, np.inf])
def test_a_split_at_an_infinity_parts_the_missing_values(twinfold, tmp_path, threshold):
    largest = float(np.finfo(np.float32).max)
    rows = xgboost.DMatrix([[np.nan], [-3e38], [0], [3e38]], [9, 1, 1, 1], nthread=1)
    whole = json.loads(xgboost.train({"max_depth": 1, "nthread": 1}, rows, 1).save_raw("json"))
    (tree,) = whole["learner"]["gradient_booster"]["model"]["trees"]
    tree["split_conditions"][0], tree["default_left"][0] = threshold, int(threshold < 0)
    model = tmp_path / "model.json"
    model.write_text(json.dumps(whole))
    (tmp_path / "x.csv").write_text(f"f0\nNA\n{-largest}\n0\n{largest}\n")
    rows = xgboost.DMatrix([[np.nan], [-largest], [0], [largest]], nthread=1)
    ours = our_values(twinfold, model, tmp_path / "x.csv")
    np.testing.assert_array_equal(ours, xgboost.Booster(model_file=model).predict(rows))
    assert ours[0] != ours[1]


@pytest.mark.parametrize(
    "damaged",
    [
        b"",
        b"[" * 1_000_000,
        b"[$Z#L" + (2**60).to_bytes(8, "big"),
        b"SL" + (2**60).to_bytes(8, "big"),
    ],
    ids=["cut off", "deep", "long list", "long text"],
)
def test_damaged_ubjson_is_refused(twinfold, tmp_path, damaged):
    (tmp_path / "m.ubj").write_bytes(b"{i\7learner" + damaged)
    assert "not valid UBJSON" in twinfold.fails(1, "predict", tmp_path / "m.ubj", stdin=b"a\n1\n")


def test_a_pruned_model_without_names(twinfold, table, tmp_path):
    frame = pd.read_csv(table)
    rows = xgboost.DMatrix(frame[["area", "age"]].to_numpy(), frame["price"], nthread=1)
    booster = xgboost.train({"tree_method": "exact", "gamma": 1e5, "nthread": 1}, rows, 5)
    model = tmp_path / "model.json"
    booster.save_model(model)
    assert model.read_text().count('"num_deleted":"0"') < 5
    assert "with no names" in twinfold.fails(1, "predict", model, table)
    frame[["area", "age"]].to_csv(table, index=False)
    np.testing.assert_array_equal(our_values(twinfold, model, table), booster.predict(rows))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("settings", "name", "message"),
    [
        ({"objective": "survival:cox"}, "m.json", 'objective "survival:cox" is not supported'),
        ({"booster": "gblinear"}, "m.ubj", 'booster "gblinear" is not supported'),
    ],
)
def test_other_models_are_refused_by_name(twinfold, tmp_path, settings, name, message):
    rows = xgboost.DMatrix(np.eye(3), [1, 2, 3], nthread=1)
    xgboost.train(settings | {"nthread": 1}, rows, 1).save_model(tmp_path / name)
    assert message in twinfold.fails(1, "predict", tmp_path / name, stdin=b"a,b,c\n1,2,3\n")


def test_the_first_format_still_opens(twinfold, table):
    model = Path(__file__).parents[1] / "trees" / "data" / "model-v1.json"
    theirs = xgboost.Booster(model_file=model).predict(matrix(pd.read_csv(table)[FEATURES]))
    assert_same_values(our_values(twinfold, model, table), theirs, "logistic")


def test_a_real_table_is_learnt_as_well(twinfold, public_data, tmp_path):
    frame = pd.read_csv(public_data / "tables" / "diamonds.csv.gz")[::4].reset_index(drop=True)
    is_held = frame.index % 5 == 4
    frame[~is_held].to_csv(tmp_path / "train.csv", index=False)
    frame[is_held].to_csv(tmp_path / "test.csv", index=False)
    twinfold("train", tmp_path / "train.csv", "--target", "price", "-o", tmp_path / "m.json")
    price = frame.pop("price")
    booster = xgboost.train(
        {"eta": 0.1, "nthread": 1}, matrix(frame[~is_held], price[~is_held]), 100
    )

    def error(predicted):
        return np.sqrt(np.mean((predicted - price[is_held]) ** 2))

    ours = error(our_values(twinfold, tmp_path / "m.json", tmp_path / "test.csv"))
    assert ours < 1.03 * error(booster.predict(matrix(frame[is_held])))
