"""XGBoost is the reference for models, SHAP values, gradients and metrics."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from .estimator_tables import OBJECTIVES, estimator, examples, fitted, json_of

xgboost = pytest.importorskip("xgboost")


def values_of(model, X, **options):
    if not hasattr(model, "predict_proba"):
        return model.predict(X, **options)
    found = model.predict_proba(X, **options)
    return found[:, 1] if found.shape[1] == 2 else found


def assert_alike(ours, booster, X, output_margin=False):
    rows = xgboost.DMatrix(X, enable_categorical=True, nthread=1)
    assert_allclose(
        values_of(ours, X), booster.predict(rows, output_margin=output_margin), rtol=2e-6, atol=1e-6
    )
    assert_allclose(
        ours.predict(X, pred_contribs=True), booster.predict(rows, pred_contribs=True), atol=2e-5
    )
    assert_array_equal(ours.apply(X), booster.predict(rows, pred_leaf=True))


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_it_loads_our_models_and_we_load_its(objective, tmp_path):
    X, _, _ = examples(objective, seed=2)
    ours = fitted(objective, grow_policy="lossguide", max_leaves=12)
    ours.save_model(path := tmp_path / "m.ubj")
    booster = xgboost.Booster({"nthread": 1}, model_file=path)
    assert objective in booster.save_config()
    assert_alike(ours, booster, X, output_margin="quantile" in objective)  # 3.4 sorts quantiles.

    theirs = fitted(objective, xgboost, grow_policy="lossguide", max_leaves=12)
    theirs.save_model(path)
    assert_alike(ours.load_model(path), theirs.get_booster(), X)
    ours.save_model(path)
    assert_alike(ours.load_model(path), theirs.get_booster(), X)
    base = np.resize(X[:, 4].clip(-1, 1), ours.predict(X, output_margin=True).shape)
    for options in [{"iteration_range": (2, 5)}, {"base_margin": np.nan_to_num(base)}]:
        assert_allclose(
            values_of(ours, X, **options), values_of(theirs, X, **options), rtol=1e-5, atol=1e-6
        )


def test_many_categories_and_bins(tmp_path):
    X, y, _ = examples(rows=6000)
    shops = np.random.default_rng(3).integers(0, 700, len(y))
    frame = pd.DataFrame(X).add_prefix("x").assign(shop=pd.Categorical(shops.astype(str)))
    ours = estimator(max_bin=2000).fit(frame, y + 3 * np.sin(shops))
    assert ours.feature_importances_.argmax() == 5
    ours.save_model(path := tmp_path / "m.json")
    assert_alike(ours, xgboost.Booster({"nthread": 1}, model_file=path), frame)


def test_sparse_rows(tmp_path):
    X = sparse.random(400, 300, 0.1, "csc", np.float32, np.random.default_rng(1))
    ours = estimator().fit(X, X @ np.arange(300.0) / 100)
    ours.save_model(path := tmp_path / "m.json")
    assert_alike(ours, xgboost.Booster({"nthread": 1}, model_file=path), X.tocsr())


@pytest.mark.parametrize(
    ("objective", "parameters"),
    [
        ("reg:squarederror", {"reg_alpha": 3}),
        ("reg:squarederror", {"grow_policy": "lossguide", "max_leaves": 7}),
        ("reg:squarederror", {"max_leaves": 6}),
        ("reg:squarederror", {"monotone_constraints": (1, 0, -1, 1, 0)}),
        ("binary:logistic", {"scale_pos_weight": 3, "max_delta_step": 0.8}),
        ("multi:softprob", {}),
        ("count:poisson", {}),
        ("reg:pseudohubererror", {}),
        ("reg:gamma", {}),
        ("reg:tweedie", {}),
        ("rank:ndcg", {}),
        ("rank:ndcg", {"ndcg_exp_gain": False, "lambdarank_num_pair_per_sample": 5}),
        ("rank:map", {}),
        ("rank:pairwise", {"lambdarank_normalization": False}),
    ],
    ids=str,
)
def test_the_same_trees_grow_where_the_bins_are_the_same(objective, parameters):
    X, y, rest = examples(objective)
    X = np.nan_to_num(X).round()
    # Margins of their own leave no ties among a query's rows.
    base = np.random.default_rng(4).normal(0, 0.3, (len(y), 3) if "multi" in objective else len(y))
    ours, theirs = (
        estimator(objective, *library, n_estimators=3, max_depth=3, **parameters)
        .fit(X, y, base_margin=base, **rest)
        .predict(X, base_margin=base, output_margin=True)
        for library in ([], [xgboost])
    )
    assert_allclose(ours, theirs, atol=2e-5)


@pytest.mark.parametrize("objective", ["rank:ndcg", "rank:map", "rank:pairwise"])
def test_many_drawn_pairs_give_the_same_leaves(objective):
    X, y, rest = examples(objective)
    X = 1.0 * (X[:, [3]] > 0)  # One split, so that chance cannot pick another.
    base = np.random.default_rng(4).normal(0, 0.3, len(y))
    drawn = {"lambdarank_pair_method": "mean", "lambdarank_num_pair_per_sample": 5000}
    ours, theirs = (
        estimator(objective, *library, n_estimators=1, max_depth=1, **drawn)
        .fit(X, y, base_margin=base, **rest)
        .predict(X, base_margin=0 * base, output_margin=True)
        for library in ([], [xgboost])
    )
    assert np.ptp(theirs) > 0.05
    assert_allclose(ours, theirs, rtol=0.02)


@pytest.mark.parametrize(
    ("objective", "names"),
    [
        ("reg:gamma", ["rmse", "rmsle", "mae", "mape", "mphe", "gamma-deviance", "gamma-nloglik"]),
        ("binary:logistic", ["logloss", "error", "error@0.3", "auc", "aucpr", "rmse"]),
        ("multi:softprob", ["mlogloss", "merror", "auc"]),
        ("reg:tweedie", ["poisson-nloglik", "tweedie-nloglik@1.3"]),
        ("reg:quantileerror", ["quantile"]),
        ("rank:map", ["ndcg", "ndcg@3", "ndcg@3-", "map", "map@2"]),
    ],
)
def test_metrics(objective, names, tmp_path):
    X, y, rest = examples(objective)
    held, targets, _ = examples(objective, seed=2)
    weights = 1 + np.arange(30 if rest else len(y)) % 3
    base = np.random.default_rng(4).normal(size=len(y)) if rest else None
    apart = {"quantile_alpha": [0.02, 0.98]} if "quantile" in objective else {}  # None cross.
    ours = estimator(objective, eval_metric=names, **apart).fit(
        X,
        y,
        eval_set=[(held, targets)],
        sample_weight_eval_set=[weights],
        base_margin_eval_set=[base],
        **rest,
        **({"eval_qid": [rest["qid"]]} if rest else {}),
    )
    ours.save_model(path := tmp_path / "m.json")
    booster = xgboost.Booster(
        {"eval_metric": names, "nthread": 1, **OBJECTIVES[objective] | apart}, model_file=path
    )
    line = booster.eval(
        xgboost.DMatrix(held, targets, weight=weights, base_margin=base, nthread=1, **rest)
    )
    theirs = [float(part.partition(":")[2]) for part in line.split()[1:]]
    assert [each[-1] for each in ours.evals_result()["validation_0"].values()] == pytest.approx(
        theirs, rel=2e-5
    )


@pytest.mark.parametrize("objective", ["count:poisson", "binary:logistic", "multi:softprob"])
def test_its_model_keeps_its_base_score_through_us(objective, tmp_path):
    X, y, _ = examples(objective)
    base = np.random.default_rng(4).normal(size=(len(y), 3) if "multi" in objective else len(y))
    theirs = fitted(objective, xgboost)
    ours = estimator(objective).fit(X, y, base_margin=base, xgb_model=theirs)
    ours.save_model(path := tmp_path / "m.json")
    again = estimator(objective, xgboost)
    again.load_model(path)
    for given in ({"base_margin": base}, {}):
        found = again.predict(X, output_margin=True, **given)
        assert_allclose(found, ours.predict(X, output_margin=True, **given), atol=1e-5)
        assert_array_equal(
            again.predict(X, output_margin=True, iteration_range=(0, 6), **given),
            theirs.predict(X, output_margin=True, **given),
        )


@pytest.mark.parametrize("measure", ["gain", "total_gain", "cover", "total_cover", "weight"])
def test_importance(measure, tmp_path):
    theirs = fitted(library=xgboost, importance_type=measure)
    theirs.save_model(path := tmp_path / "m.json")
    ours = estimator(importance_type=measure).load_model(path)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, rtol=1e-5)


def test_its_own_parameters_callbacks_and_boosters_are_taken():
    X, y, _ = examples()
    theirs = fitted(library=xgboost)
    stop = xgboost.callback.EarlyStopping(rounds=2, save_best=True)
    ours = type(estimator())(**theirs.get_params() | {"n_estimators": 200, "callbacks": [stop]})
    ours.fit(X, y, eval_set=[examples(seed=2)[:2]], xgb_model=theirs.get_booster())
    assert ours.best_iteration == 6 + np.argmin(ours.evals_result()["validation_0"]["rmse"]) < 190
    assert_array_equal(ours.predict(X, iteration_range=(0, 6)), theirs.predict(X))


def test_a_forest_keeps_its_rounds(tmp_path):
    X, _, _ = examples()
    theirs = fitted("multi:softprob", xgboost, num_parallel_tree=2, subsample=0.7)
    theirs.save_model(path := tmp_path / "m.json")
    ours = estimator("multi:softprob").load_model(path)
    assert_allclose(
        ours.predict_proba(X, iteration_range=(1, 3)),
        theirs.predict_proba(X, iteration_range=(1, 3)),
        atol=1e-6,
    )
    assert (
        json.loads(json_of(ours))["learner"]["gradient_booster"]["model"]["iteration_indptr"][1]
        == 6
    )
