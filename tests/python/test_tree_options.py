"""The estimators' objectives, constraints and inputs, against what they are defined to give."""

import itertools
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import twinfold
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import metrics
from twinfold import TreeClassifier, TreeRanker, TreeRegressor

from .estimator_tables import OBJECTIVES, estimator, examples, fitted, json_of


@pytest.mark.parametrize(
    "objective", ["reg:squarederror", "binary:logistic", "reg:absoluteerror", "rank:ndcg"]
)
@pytest.mark.parametrize("bins", [256, 500])
def test_a_constrained_model_is_monotone_on_a_grid(objective, bins):
    model = fitted(objective, n_estimators=25, max_bin=bins, monotone_constraints="(1, -1, 1)")
    axes = 3 * [np.linspace(-3, 3, 13)] + 2 * [[np.nan, -1, 1]]
    grid = model.predict(list(itertools.product(*axes)), output_margin=True).reshape(
        13, 13, 13, 3, 3
    )
    for axis, direction in enumerate([1, -1, 1]):
        assert (direction * np.diff(grid, axis=axis) >= 0).all()
    assert np.diff(grid, axis=2).max() > 0


@pytest.mark.parametrize(("rows", "depth"), [(10, 1), (3000, 2), (9000, 13)])
@pytest.mark.parametrize("alpha", [0, 0.1, 0.5, 1])
def test_leaves_are_exact_quantiles(rows, depth, alpha):
    random = np.random.default_rng(1)
    X, y = random.normal(size=(rows, 3)), random.standard_cauchy(rows).astype(np.float32)
    copies = random.integers(1, 4, rows)
    model = TreeRegressor(
        objective="quantile",
        quantile_alpha=alpha,
        n_estimators=1,
        learning_rate=1,
        max_depth=depth,
        base_score=0,
        reg_lambda=0,
    ).fit(X, y, copies)
    found, leaves = model.predict(X), model.apply(X)[:, 0]
    for leaf in np.unique(leaves)[:: depth * depth]:
        own = np.repeat(y[leaves == leaf], copies[leaves == leaf]).astype(float)
        assert found[leaves == leaf][0] == pytest.approx(
            np.quantile(own, alpha, method="averaged_inverted_cdf"), rel=1e-6
        )


def test_more_leaves_than_are_weighed_at_once():
    X = np.array(list(itertools.product([0, 1], repeat=12)))
    y = np.random.default_rng(1).normal(size=len(X))
    X, y = np.tile(X, (3, 1)), np.concatenate([y - 1, y, y + 1]).astype(np.float32)
    model = TreeRegressor(
        objective="absolute",
        n_estimators=1,
        learning_rate=1,
        max_depth=12,
        base_score=0,
        reg_lambda=0,
    ).fit(X, y)
    leaves = model.apply(X)[:, 0]
    assert len(np.unique(leaves)) > 2048
    assert_allclose(model.predict(X), pd.Series(y).groupby(leaves).transform("median"), atol=1e-6)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix])
def test_a_sparse_matrix_is_its_dense_form_with_gaps(form):
    X, y, _ = examples()
    X[:, 4] = np.round(X[:, 4])
    present = np.nonzero(~np.isnan(X))
    rows = form((X[present], present), X.shape)
    weights = np.arange(len(y)) % 3
    ours, dense = (
        estimator(subsample=0.8).fit(each, y, weights, eval_set=[(each, y)]) for each in (rows, X)
    )
    assert json_of(ours) == json_of(dense)
    assert ours.evals_result() == dense.evals_result()
    assert_array_equal(ours.predict(rows), dense.predict(X))
    without_zeros = estimator(missing=0).fit(rows, y)
    assert json_of(without_zeros) == json_of(estimator(missing=0).fit(np.nan_to_num(X), y))


def test_a_sparse_matrix_is_never_made_dense():
    places = np.arange(40_000)
    X = sparse.csr_matrix(
        (np.ones(len(places)), (places, places % 4 * 50_000)), (len(places), 200_000)
    )
    tracemalloc.start()
    found = TreeClassifier(n_estimators=2, learning_rate=1).fit(X, places % 4 == 3).predict(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert_array_equal(found, places % 4 == 3)
    assert peak < 100e6


def test_a_model_of_millions_of_features_opens_again():
    width = 2**21 + 1
    X = sparse.csr_matrix(([1.0] * 9, ([*range(9)], [width - 1] * 9)), (20, width))
    model = TreeRegressor(n_estimators=1, max_depth=1, learning_rate=1, reg_lambda=0)
    assert_allclose(
        pickle.loads(pickle.dumps(model.fit(X, [5] * 9 + [1] * 11))).predict(X[8:10]), [5, 1]
    )


def test_threads_of_the_caller_train_side_by_side():
    X, y, _ = examples(rows=9000)
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(
            lambda _: json_of(estimator(n_jobs=3, n_estimators=20).fit(X, y)), range(8)
        )
    assert set(found) == {json_of(estimator(n_estimators=20).fit(X, y))}


def test_a_ranker_does_not_mind_where_the_rows_lie():
    X, y, rest = examples("rank:ndcg")
    order, weights = np.random.default_rng(1).permutation(len(y)), 1 + np.arange(30) % 4
    names = np.char.add("q", (100 + rest["qid"]).astype(str))
    ranker = TreeRanker(n_estimators=4, lambdarank_pair_method="mean", subsample=0.7)
    expected = json_of(ranker.fit(X, y, weights, **rest))
    assert json_of(ranker.fit(X[order], y[order], weights, qid=names[order])) == expected
    assert json_of(ranker.fit(X, y, weights[rest["qid"]], **rest)) == expected


def test_tied_rows_share_their_gains():
    X, y, rest = examples("rank:ndcg")
    ranker = TreeRanker(n_estimators=1, max_depth=1, eval_metric="ndcg@5").fit(X, y, **rest)
    expected = metrics.ndcg_score(
        (2**y - 1).reshape(-1, 20), ranker.predict(X).reshape(-1, 20), k=5
    )
    assert ranker.score(X, y, **rest) == pytest.approx(expected)


@pytest.mark.parametrize("takes_weights", [False, True])
def test_a_callable_that_is_softmax_gives_softmax(takes_weights):
    def softmax(y_true, margins):
        p = np.exp(margins) / np.exp(margins).sum(1, keepdims=True)
        return p - np.eye(3)[y_true.astype(int)], 2 * p * (1 - p)

    def weighted(y_true, margins, sample_weight):
        return [each * sample_weight[:, None] for each in softmax(y_true, margins)]

    X, y, _ = examples("multi:softprob")
    weights = np.random.default_rng(1).uniform(0.5, 2, len(y))
    own, built_in = (
        TreeClassifier(objective=each, base_score=0.5, n_estimators=3, max_depth=2)
        .fit(X, y, weights)
        .predict_proba(X)
        for each in (weighted if takes_weights else softmax, None)
    )
    assert_allclose(own, built_in, atol=1e-5)


def test_thousands_of_categories_are_learnt_and_ids_are_not():
    random = np.random.default_rng(1)
    shops, ids = random.integers(0, 1000, (2, 20_000))
    X = pd.DataFrame({"shop": shops.astype(str), "id": ids.astype(str)})
    y = random.normal(size=1000)[shops] + random.normal(0, 0.3, len(X))
    model = TreeRegressor(learning_rate=0.3, n_estimators=60).fit(X[:16_000], y[:16_000])
    assert model.score(X[16_000:], y[16_000:]) > 0.85
    assert model.feature_importances_[1] < 0.03


def test_too_many_categories_are_warned_of():
    X = pd.DataFrame({"id": np.arange(65_537).astype(str)})
    with pytest.warns(
        twinfold.InputWarning, match='"id" has over 65535 categories, so the rarest 2 count'
    ):
        TreeRegressor(n_estimators=1).fit(X, np.arange(len(X)))


def test_going_on_adds_categories_and_keeps_classes():
    towns = pd.DataFrame({"town": ["Oslo", "Bern", "Graz"] * 20})
    first = TreeClassifier(n_estimators=3).fit(towns, ["n", "s", "e"] * 20)
    later = pd.DataFrame({"town": ["Aarau", "Oslo"] * 30})
    model = TreeClassifier(n_estimators=20).fit(later, ["s", "n"] * 30, xgb_model=first)
    assert model.predict(later[:2]).tolist() == ["s", "n"]
    assert_array_equal(
        model.predict_proba(towns, iteration_range=(0, 3)), first.predict_proba(towns)
    )


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_the_gpu_gives_the_same(gpu, objective):
    X, y, rest = examples(objective)
    on_cpu, on_gpu = (fitted(objective, device=device, subsample=0.9) for device in ("cpu", "cuda"))
    assert json_of(on_gpu) == json_of(on_cpu)
    rows = sparse.csr_matrix(np.nan_to_num(X))
    base = on_cpu.predict(X, output_margin=True)
    for options in [
        {"pred_contribs": True},
        {"pred_leaf": True},
        {"base_margin": base, "iteration_range": (1, 4)},
    ]:
        assert_array_equal(on_gpu.predict(X, **options), on_cpu.predict(X, **options))
    assert json_of(on_gpu.fit(rows, y, **rest)) == json_of(on_cpu.fit(rows, y, **rest))


def test_new_arguments_with_arrays_on_any_device(kind):
    X, y, _ = examples()
    base, X = X[:, 4].clip(0) > 0, np.nan_to_num(X, nan=-9)
    models = [
        TreeRegressor(
            objective=lambda y, margins: (margins - y, np.ones_like(y)), missing=-9, n_estimators=3
        ).fit(make(X), make(y), base_margin=make(base), xgb_model=fitted(), eval_set=[(make(X), y)])
        for make in (np.asarray, kind.make)
    ]
    assert json_of(models[0]) == json_of(models[1])
    found = models[1].predict(kind.make(X), pred_contribs=True, base_margin=kind.make(base))
    assert_array_equal(kind.read(found), models[0].predict(X, pred_contribs=True, base_margin=base))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"booster": "dart"}, "does not support booster='dart'"),
        ({"interaction_constraints": [[0, 1]]}, "does not support interaction_constraints"),
        ({"max_dept": 3}, "'max_dept'.*\n.*max_depth"),
        ({"tree_method": "exact"}, "tree_method cannot be 'exact'"),
        ({"reg_alpha": -1}, "reg_alpha cannot be -1"),
        ({"max_depth": 0}, "0 beside max_leaves"),
        ({"eval_metric": "cox-nloglik"}, 'eval_metric cannot be "cox-nloglik"'),
        ({"eval_metric": "ndcg"}, "does not suit the objective squared"),
        ({"eval_metric": "auc"}, "whole numbers from 0 to 1"),
        ({"eval_metric": "gamma-deviance"}, "no finite value on the validation rows"),
        ({"objective": "reg:gamma"}, "targets above 0"),
        (
            {"objective": "reg:quantileerror", "quantile_alpha": [0.5, 2]},
            "quantile_alpha cannot be 2",
        ),
        ({"objective": lambda y, p: (p * np.nan, p)}, "gradient .* not finite"),
        ({"objective": lambda y, p: (p, p[1:])}, r"hessian of the shape \(599,\)"),
        ({"scale_pos_weight": 2}, "is for two classes"),
        ({"monotone_constraints": {"age": 1}}, "'age', which is no feature"),
        ({"monotone_constraints": [1] * 6}, "lists 6 features"),
        ({"monotone_constraints": [2]}, "monotone_constraints cannot be 2"),
    ],
)
def test_what_is_not_supported_is_named(parameters, message):
    X, y, _ = examples()
    with pytest.raises(twinfold.Error, match=message):
        TreeRegressor(n_estimators=1, **parameters).fit(X, y, eval_set=[(X, y)])


def test_wrong_arguments():
    X, y, rest = examples("rank:ndcg")
    model, broken = fitted(), sparse.csr_matrix(np.eye(5))
    broken.data[3] = np.inf
    for call, message in [
        (lambda: TreeRanker().fit(X, y), "either qid or group"),
        (lambda: TreeRanker().fit(X, y, group=[7]), "have 7 rows"),
        (lambda: TreeRanker().fit(X, y / 2, **rest), "ndcg_exp_gain false"),
        (lambda: TreeRanker().fit(X, y, 1 + np.arange(600), **rest), "one query have the weights"),
        (lambda: model.predict(X, iteration_range=(2, 7)), "from 2 to 7 in a model of 6 rounds"),
        (lambda: model.predict(X, base_margin=[1]), "base_margin has the shape"),
        (lambda: model.fit(broken, y[:5]), "row at index 3 has the feature inf at index 3"),
        (lambda: model.fit(X, y, base_margin=y + np.nan), "has the base margin nan"),
        (
            lambda: estimator("count:poisson").fit(X, y, xgb_model=model),
            "has the objective squared",
        ),
        (lambda: model.fit(X, y, eval_set=[(X, y)], sample_weight_eval_set=[]), "has 0 entries"),
    ]:
        with pytest.raises(twinfold.Error, match=message):
            call()
