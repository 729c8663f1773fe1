"""Weights, columns and models that an estimator could take for something else."""

import warnings

import numpy as np
import pandas as pd
import pytest
import twinfold
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import metrics
from twinfold import TreeClassifier, TreeRanker, TreeRegressor

from .estimator_tables import OBJECTIVES, estimator, examples, fitted, json_of


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_bins_go_where_the_weight_is(form, scale):
    x = np.r_[np.linspace(0.001, 1, 1000), np.linspace(1, 100, 50_000)]
    weights = scale * np.where(np.arange(len(x)) < 1000, 1, 1e-6)
    model = TreeRegressor(reg_lambda=0, min_child_weight=0)
    model.fit(form(x[:, None]), np.sin(20 * x), weights)
    assert_allclose(model.predict(x[:1000, None]), np.sin(20 * x[:1000]), atol=0.1)


def test_whole_weights_give_the_trees_of_copies():
    X, y, _ = examples("binary:logistic", rows=3000)
    X[:1200, 1] = 0
    copies = np.random.default_rng(2).integers(1, 9, len(y))
    weighted = estimator("binary:logistic").fit(X, y, copies)
    repeated = estimator("binary:logistic").fit(X.repeat(copies, 0), y.repeat(copies))
    assert_array_equal(weighted.apply(X), repeated.apply(X))


def test_an_array_of_a_frames_own_codes_gets_a_warning():
    codes = np.arange(60) % 3
    frame = pd.DataFrame({"month": pd.Categorical.from_codes(codes, ["Jan", "Feb", "Mar"])})
    model = TreeRegressor().fit(frame, codes)
    assert model.categories_ == [["Feb", "Jan", "Mar"]]
    with pytest.warns(twinfold.InputWarning, match="like 0 for 'Feb'"):
        assert_allclose(model.predict([[0], [1], [2]]), [1, 0, 2], atol=0.01)


def test_categories_from_0_are_their_own_places():
    codes = np.arange(240) % 12
    model = TreeRegressor().fit(pd.DataFrame({"month": pd.Categorical(codes)}), codes)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert_allclose(model.predict(codes[:, None]), codes, atol=0.01)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
def test_a_missing_marker_that_no_float32_holds(form):
    X, y, _ = examples()
    marked = form(np.where(np.isnan(X), -999.9, X.astype(float)))
    assert json_of(estimator(missing=np.float64(-999.9)).fit(marked, y)) == json_of(fitted())


@pytest.mark.parametrize("labels", [[0, 1, 2, 3, 4], ["a", "b", "c", "d", 0]])
def test_columns_without_names_must_keep_their_order(labels):
    X, y, _ = examples()
    frame = pd.DataFrame(X, columns=labels)
    model = estimator().fit(frame, y)
    assert_array_equal(model.predict(frame), model.predict(X))
    with pytest.raises(twinfold.UsageError, match="in another order"):
        model.predict(frame[labels[::-1]])
    with pytest.raises(twinfold.UsageError, match="in another order"):
        model.fit(frame, y, eval_set=[(frame[labels[::-1]], y)])


def test_a_callable_starts_from_a_half():
    counts = np.random.default_rng(1).poisson(20, 600)
    model = TreeRegressor(objective=lambda y, m: (np.exp(m) - y, np.exp(m)), n_estimators=1)
    step = -(np.exp(0.5) - counts).sum() / (600 * np.exp(0.5) + 1)
    assert_allclose(model.fit(np.zeros((600, 1)), counts).predict([[0]]), 0.5 + 0.1 * step, 1e-6)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_a_model_passes_on_its_objective(objective):
    X, y, rest = examples(objective)
    first = fitted(objective)
    usual = {"n_estimators": 6, "max_depth": 4, "learning_rate": 0.3}
    further = type(first)(**usual).fit(X, y, xgb_model=first, **rest)
    assert json_of(further) == json_of(fitted(objective, n_estimators=12))
    loaded = type(first)(**usual).load_model(bytearray(json_of(first).encode()))
    assert json_of(loaded.fit(X, y, **rest)) == json_of(first)


def test_a_parameter_of_another_objective_gets_a_warning():
    with pytest.warns(twinfold.InputWarning, match="changes nothing in squared"):
        fitted(quantile_alpha=0.9)


def test_a_rankers_own_metric_sees_one_query_at_a_time():
    def top_five(y_true, scores):
        return metrics.ndcg_score([y_true], [scores], k=5)

    X, y, _ = examples("rank:ndcg")
    qid = np.arange(len(y)) % 30
    model = TreeRanker(n_estimators=2, eval_metric=top_five)
    model.fit(X, y, qid=qid, eval_set=[(X, y)], eval_group=[np.full(30, 20.0)])
    expected = metrics.ndcg_score(y.reshape(30, 20), model.predict(X).reshape(30, 20), k=5)
    assert model.evals_result()["validation_0"]["top_five"][-1] == pytest.approx(expected)


def test_several_targets_are_refused_as_such():
    with pytest.raises(twinfold.UsageError, match="several targets"):
        TreeClassifier().fit(np.eye(3), np.eye(3))
