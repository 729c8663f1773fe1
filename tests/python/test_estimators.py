import io
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import twinfold
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)
from twinfold import TreeClassifier, TreeRegressor

from .estimator_tables import json_of


@parametrize_with_checks([TreeRegressor(), TreeClassifier()])
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [TreeRegressor, TreeClassifier])
def test_column_names_are_checked(estimator):
    check_dataframe_column_names_consistency(estimator.__name__, estimator())


@pytest.fixture
def houses():
    roll = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "area": roll.integers(20, 200, 600).astype(float),
            "town": roll.choice(["Zürich", "Bern", "Oslo"], 600),
            "rooms": roll.integers(1, 6, 600),
        }
    )
    frame["price"] = frame["area"] * np.where(frame["town"] == "Oslo", 3, 1) + roll.integers(
        0, 9, 600
    )
    frame["band"] = np.select([frame["price"] < 100, frame["price"] < 250], ["low", "mid"], "top")
    frame["is_dear"] = (frame["price"] > 150) * 7
    frame.loc[::17, "area"] = np.nan
    frame.loc[::23, "town"] = None
    return frame


FEATURES = ["area", "town", "rooms"]


def numbers(rows=500):
    X = np.random.default_rng(1).normal(size=(rows, 4)).astype(np.float32)
    return X, X[:, 0] * X[:, 1] + X[:, 2]


@pytest.mark.parametrize(
    ("estimator", "target", "parameters", "flags"),
    [
        (TreeRegressor, "price", {}, ""),
        (TreeClassifier, "band", {}, ""),
        (TreeClassifier, "is_dear", {}, ""),
        (
            TreeRegressor,
            "price",
            {
                "n_estimators": 7,
                "max_depth": 3,
                "learning_rate": 0.5,
                "max_bin": 16,
                "reg_lambda": 90,
                "min_child_weight": 5000,
                "gamma": 20,
                "subsample": 0.7,
                "colsample_bytree": 0.7,
                "random_state": 5,
                "objective": "count:poisson",
            },
            "--rounds 7 --max-depth 3 --learning-rate 0.5 --bins 16 --l2 90 "
            "--min-child-weight 5000 --min-gain 20 --subsample 0.7 --column-sample 0.7 --seed 5 "
            "--objective poisson",
        ),
        (
            TreeRegressor,
            "price",
            {
                "objective": "reg:tweedie",
                "tweedie_variance_power": 1.2,
                "reg_alpha": 0.5,
                "max_delta_step": 0.4,
                "max_leaves": 5,
                "grow_policy": "lossguide",
                "colsample_bylevel": 0.9,
                "colsample_bynode": 0.6,
                "base_score": 99,
                "monotone_constraints": {"rooms": -1},
                "max_cat_to_onehot": 1,
                "max_cat_threshold": 1,
            },
            "--objective tweedie --tweedie-variance-power 1.2 --l1 0.5 --max-delta-step 0.4 "
            "--max-leaves 5 --grow-policy lossguide --colsample-bylevel 0.9 --colsample-bynode 0.6 "
            "--base-score 99 --monotone-constraints rooms:-1 --max-cat-to-onehot 1 "
            "--max-cat-threshold 1",
        ),
        (
            TreeRegressor,
            "price",
            {"objective": "huber", "huber_slope": 30, "monotone_constraints": [1, 0, 1]},
            "--objective reg:pseudohubererror --huber-slope 30 --monotone-constraints (1,0,1)",
        ),
        (
            TreeRegressor,
            "price",
            {"objective": "quantile", "quantile_alpha": 0.8},
            "--objective quantile --quantile-alpha 0.8",
        ),
        (TreeClassifier, "is_dear", {"scale_pos_weight": 4}, "--scale-pos-weight 4"),
    ],
)
def test_models_are_those_of_the_command(
    houses, command, tmp_path, estimator, target, parameters, flags
):
    table, theirs, ours = tmp_path / "houses.csv", tmp_path / "theirs.json", tmp_path / "ours.json"
    houses[[*FEATURES, target]].to_csv(table, index=False)
    command("train", table, "--target", target, "-o", theirs, *flags.split())
    estimator(**parameters).fit(houses[FEATURES], houses[target]).save_model(ours)
    assert ours.read_bytes() == theirs.read_bytes()

    expected = pd.read_csv(io.StringIO(command("predict", ours, table))).iloc[:, 0].to_numpy()
    found = estimator().load_model(theirs).predict(houses[FEATURES])
    assert_array_equal(found, expected.astype(np.float32) if target == "price" else expected)


def test_all_kinds_of_frame_give_one_model(houses):
    X, y = houses[FEATURES], houses["price"]
    polars = pytest.importorskip("polars")
    model = TreeRegressor(n_estimators=30).fit(X, y)
    assert model.score(X, y) > 0.9
    categorical = X.astype({"town": pd.CategoricalDtype(["Oslo", "unused", "Zürich", "Bern"])})
    for frame in [
        categorical,
        X.astype({"town": object, "rooms": object}),
        X.convert_dtypes(),
        pa.table(categorical),
        polars.from_pandas(X),
    ]:
        assert json_of(TreeRegressor(n_estimators=30).fit(frame, y)) == json_of(model)
        assert_array_equal(model.predict(frame), model.predict(X))


def test_a_ranker_is_that_of_the_command(houses, command, tmp_path):
    frame = houses[FEATURES].assign(
        qid=np.arange(600) % 37, grade=houses["price"] // 150, start=houses["rooms"] / 4
    )
    frame.to_csv(table := tmp_path / "t.csv", index=False)
    flags = "--target grade --qid qid --base-margin start --rounds 4 --lambdarank-pair-method mean"
    flags += " --lambdarank-num-pair-per-sample 2 --ndcg-exp-gain false"
    ranker = twinfold.TreeRanker(
        n_estimators=4,
        lambdarank_pair_method="mean",
        lambdarank_num_pair_per_sample=2,
        ndcg_exp_gain=False,
    )
    ranker.fit(frame[[*FEATURES, "qid"]], frame["grade"], base_margin=frame["start"])
    assert command("train", table, *flags.split()) == json_of(ranker)


def test_an_unseen_category_is_missing(houses):
    model = TreeRegressor(n_estimators=9).fit(houses[FEATURES], houses["price"])
    missing, seen = (model.predict(houses[FEATURES].assign(town=town)) for town in [None, "Oslo"])
    with pytest.warns(twinfold.InputWarning, match=f"'town' has {len(houses)} cells .* 'Rome'"):
        unseen = model.predict(houses[FEATURES].assign(town="Rome"))
    assert_array_equal(unseen, missing)
    assert (unseen != seen).any()


def test_numbers_as_categories(houses):
    X = houses[["rooms"]]
    model = TreeClassifier().fit(X.astype("category"), X["rooms"] % 2 == 0)
    assert model.predict(pd.DataFrame({"rooms": [2.0, 3.0, 4.0]})).tolist() == [True, False, True]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "values",
    [[123456789, 123456790], np.array([10, 9], np.int16), [True, False], [1.5, 2.0]],
    ids=str,
)
def test_a_category_matches_in_any_type_and_in_text(command, tmp_path, values):
    X, y = pd.DataFrame({"c": np.tile(values, 50)}), [0.0, 10.0] * 50
    X.assign(y=y).to_csv(table := tmp_path / "t.csv", index=False)
    model = TreeRegressor().fit(X.astype("category"), y)
    assert_allclose(model.predict(X), y, atol=0.01)
    model.save_model(path := tmp_path / "m.json")
    assert_allclose(
        pd.read_csv(io.StringIO(command("predict", path, table)))["prediction"], y, atol=0.01
    )
    command("train", table, "--target", "y", "--categorical", "c,y", "--quiet", "-o", path)
    assert TreeClassifier().load_model(path).predict(X).astype(float).tolist() == y


@pytest.mark.parametrize("kind", ["int8", "int32", "int64"])
def test_integer_categories(tmp_path, kind):
    xgboost = pytest.importorskip("xgboost")
    X = pd.DataFrame({"month": pd.Categorical(np.array([2, 9, 10, -1] * 30, kind))})
    model = TreeRegressor(n_estimators=9).fit(X, [10.0, 20, 30, 40] * 30)
    model.save_model(tmp_path / "m.json")
    TreeRegressor().load_model(tmp_path / "m.json").save_model(tmp_path / "again.ubj")
    rows = xgboost.DMatrix(X, enable_categorical=True)
    for name in ("m.json", "again.ubj"):
        assert_array_equal(
            xgboost.Booster(model_file=tmp_path / name).predict(rows), model.predict(X)
        )
    with pytest.warns(twinfold.InputWarning, match="holds places among .* like 0 for '-1'"):
        model.predict(X.to_numpy())


@pytest.mark.parametrize("labels", [["10", "20"], ["false", "true"], [10, 20], [False, True]])
def test_classes_keep_their_type(tmp_path, labels):
    X = np.arange(40.0)[:, None]
    TreeClassifier().fit(X, np.repeat(labels, 20)).save_model(tmp_path / "m.json")
    found = TreeClassifier().load_model(tmp_path / "m.json").predict(X[[0, -1]]).tolist()
    assert repr(found) == repr(labels)


@pytest.mark.parametrize("forest", [1, 3])
def test_a_loaded_model_ends_at_its_best_iteration(tmp_path, forest):
    xgboost = pytest.importorskip("xgboost")
    X, y = numbers()
    y = np.random.default_rng(0).permutation(np.digitize(y, [-1, 1]))
    theirs = xgboost.XGBClassifier(early_stopping_rounds=4, num_parallel_tree=forest, n_jobs=1)
    theirs.fit(X[::2], y[::2], eval_set=[(X[1::2], y[1::2])], verbose=False)
    theirs.save_model(tmp_path / "m.ubj")
    ours = TreeClassifier().load_model(tmp_path / "m.ubj")
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)


def test_omp_num_threads_limits_the_threads(fresh_python):
    printed = fresh_python("""
        import os, numpy as np, twinfold
        os.environ["OMP_NUM_THREADS"] = "1"
        X = np.arange(1e6).reshape(-1, 10)
        model = twinfold.TreeRegressor(n_estimators=1, device="cpu")
        before = len(os.listdir("/proc/self/task"))
        model.fit(X, X[:, 0]).predict(X)
        print(len(os.listdir("/proc/self/task")) - before)
    """)
    assert printed == "0\n"


def test_xgboost_agrees(houses, tmp_path):
    xgboost = pytest.importorskip("xgboost")
    X, y = numbers()
    theirs = xgboost.XGBClassifier(n_estimators=5).fit(X, y > 0)
    theirs.save_model(tmp_path / "theirs.json")
    ours = TreeClassifier().load_model(tmp_path / "theirs.json")
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)
    assert_allclose(
        ours.predict(X, output_margin=True), theirs.predict(X, output_margin=True), atol=1e-5
    )
    assert set(TreeClassifier().get_params()) <= set(theirs.get_params())


def test_early_stopping(capsys):
    X, y = numbers()
    y = y + np.random.default_rng(2).normal(size=len(y))
    training, held = (X[:300], y[:300]), (X[300:], y[300:])
    weights = np.arange(200)
    model = TreeRegressor(n_estimators=500, early_stopping_rounds=5)
    model.fit(
        *training, eval_set=[training, held], sample_weight_eval_set=[None, weights], verbose=1000
    )
    losses = model.evals_result()["validation_1"]["rmse"]
    assert model.best_iteration == np.argmin(losses) == len(losses) - 6
    error = np.average((model.predict(held[0]) - held[1]) ** 2, weights=weights) ** 0.5
    assert model.best_score == pytest.approx(error, rel=1e-5)
    assert model.evals_result()["validation_0"]["rmse"][-1] < error
    assert capsys.readouterr().out.startswith("[0]\trmse: training")


def test_in_a_search_over_a_pipeline():
    X, y = numbers()
    steps = make_pipeline(StandardScaler(), TreeClassifier(n_estimators=20))
    search = GridSearchCV(steps, {"treeclassifier__max_depth": [1, 5]}, cv=3).fit(X, y > 0)
    assert search.best_params_ == {"treeclassifier__max_depth": 5}
    assert search.best_estimator_[-1].feature_importances_.argmin() == 3


def test_a_pickle_of_the_first_release():
    model = pickle.loads((Path(__file__).parent / "data/classifier-v1.pickle").read_bytes())
    assert model.predict(pd.DataFrame({"town": ["Oslo", "Bern"]})).tolist() == ["north", "south"]
    assert model.get_params()["n_estimators"] == 2


def test_arrays_stay_on_their_device(kind):
    X, y = numbers()
    weights = np.arange(len(y)) % 3
    for estimator, targets in [
        (TreeRegressor, y),
        (TreeClassifier, (y > 0) * 5),
        (TreeClassifier, y.round().clip(-1, 1)),
    ]:
        expected = estimator(n_estimators=5, device="cpu").fit(X, targets, weights)
        given = [kind.make(each) for each in [X.astype(float), targets, weights]]
        model = estimator(n_estimators=5).fit(*given, eval_set=[(X, targets)])
        assert json_of(model) == json_of(expected)
        for each in [model, expected]:
            assert_array_equal(kind.read(each.predict(given[0])), expected.predict(X))
        if estimator is TreeClassifier:
            assert_array_equal(kind.read(model.predict_proba(given[0])), expected.predict_proba(X))


def test_host_arrays_on_the_gpu(gpu, houses):
    X, y = houses[FEATURES], houses["band"]
    on_cpu, on_gpu = (
        TreeClassifier(max_depth=8, device=device).fit(X, y) for device in ["cpu", "cuda"]
    )
    assert json_of(on_gpu) == json_of(on_cpu)
    assert_array_equal(on_gpu.predict_proba(X), on_cpu.predict_proba(X))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_estimators": 0}, "n_estimators cannot be 0"),
        ({"max_depth": -1}, "max_depth cannot be -1"),
        ({"colsample_bytree": 2}, "colsample_bytree cannot be 2"),
        ({"early_stopping_rounds": 3}, "Give an eval_set too"),
        ({"objective": "binary:logistic"}, "one of squared, poisson"),
        ({"device": "cuda:1"}, "CUDA_VISIBLE_DEVICES"),
    ],
)
def test_wrong_parameters(parameters, message):
    with pytest.raises(twinfold.UsageError, match=message):
        TreeRegressor(**parameters).fit(*numbers(9))


def test_wrong_data(houses, tmp_path):
    X, y = houses[FEATURES], houses["band"]
    model = TreeClassifier(n_estimators=1).fit(X, y)
    model.save_model(tmp_path / "model.json")
    dated = X.assign(area=pd.Timestamp(2026, 1, 31))
    for call, message in [
        (lambda: model.predict(X.assign(area="big")), "'area' of X holds text"),
        (lambda: model.predict(dated), "'area' of X holds datetime"),
        (lambda: model.predict(pa.table(dated)), "'area' of X holds dates"),
        (lambda: model.fit(X.assign(area=np.inf), y), "index 0 has the feature inf"),
        (lambda: model.fit(X, y.where(y != "low")), "missing values"),
        (lambda: model.fit(X, y, eval_set=[(X, y + "!")]), "which y lacks"),
        (lambda: model.fit(X, y, sample_weight=-1), "weight -1"),
        (lambda: TreeRegressor().load_model(tmp_path / "model.json"), "into a TreeClassifier"),
    ]:
        with pytest.raises(twinfold.Error, match=message):
            call()


def test_with_only_numpy(fresh_python):
    assert (
        fresh_python("""
        import pickle, sys, twinfold
        sys.modules.update(dict.fromkeys(["sklearn", "pandas", "pyarrow", "scipy"]))
        X, y = [[0], [1]] * 20, [0, 1] * 20
        for estimator in [twinfold.TreeClassifier, twinfold.TreeRegressor]:
            model = pickle.loads(pickle.dumps(estimator().set_params(max_depth=2).fit(X, y)))
            print(round(model.score(X, y), 3), model.get_params()["max_depth"])
    """)
        == "1.0 2\n1.0 2\n"
    )
