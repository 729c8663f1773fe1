"""Scripts as XGBoost's users write them. Each runs on it, and on us with other imports."""

import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import twinfold
from sklearn import datasets, metrics
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline


@pytest.fixture(params=["xgboost", "twinfold"])
def xgb(request, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    if request.param == "xgboost":
        module = pytest.importorskip("xgboost")
        with module.config_context(nthread=1):
            yield module
        return
    yield SimpleNamespace(
        XGBClassifier=twinfold.TreeClassifier,
        XGBRegressor=twinfold.TreeRegressor,
        XGBRanker=twinfold.TreeRanker,
        callback=twinfold,
    )


@pytest.fixture
def cancer():
    return train_test_split(*datasets.load_breast_cancer(return_X_y=True), random_state=1)


@pytest.fixture
def random():
    return np.random.default_rng(1)


def test_early_stopping_on_several_metrics(xgb, cancer):
    X, X_test, y, y_test = cancer
    model = xgb.XGBClassifier(
        n_estimators=300,
        tree_method="hist",
        eval_metric=["error", "auc", "logloss"],
        early_stopping_rounds=5,
        verbosity=0,
        n_jobs=1,
        learning_rate=0.3,
    )
    model.fit(X, y, eval_set=[(X, y), (X_test, y_test)], verbose=False)
    history = model.evals_result()["validation_1"]
    assert model.best_iteration == np.argmin(history["logloss"]) < 290
    found = metrics.roc_auc_score(y_test, model.predict_proba(X_test)[:, 1])
    assert history["auc"][model.best_iteration] == pytest.approx(found)
    assert model.best_score == pytest.approx(min(history["logloss"]))


def test_a_grid_search_then_a_pickle(xgb):
    X, y = datasets.load_diabetes(return_X_y=True)
    grid = {"max_depth": [1, 8], "reg_alpha": [0, 10], "grow_policy": ["lossguide"]}
    search = GridSearchCV(
        xgb.XGBRegressor(n_estimators=30, eta=0.2, max_leaves=20, n_jobs=1), grid, cv=2
    )
    again = pickle.loads(pickle.dumps(search.fit(X, y)))
    assert search.best_params_["max_depth"] == 1
    np.testing.assert_array_equal(again.predict(X), search.predict(X))


def test_rare_positives_and_calibration(xgb):
    X, y = datasets.make_classification(1500, 8, weights=[0.95], random_state=1)
    settings = {
        "n_estimators": 15,
        "max_depth": 2,
        "eval_metric": "aucpr",
        "max_delta_step": 1,
        "n_jobs": 1,
    }
    plain, weighted = (xgb.XGBClassifier(**settings, scale_pos_weight=weight) for weight in (1, 19))
    recalls = [
        cross_val_score(each, X, y, scoring="recall", cv=3).mean() for each in (plain, weighted)
    ]
    assert recalls[1] > recalls[0]
    calibrated = CalibratedClassifierCV(weighted, cv=2).fit(X, y).predict_proba(X)[:, 1]
    assert calibrated.mean() == pytest.approx(y.mean(), abs=0.02)


def test_a_prediction_interval(xgb, random):
    x = random.uniform(0, 10, (4000, 1))
    y = np.sin(x[:, 0]) + random.normal(0, 0.1 + x[:, 0] / 10)
    model = xgb.XGBRegressor(
        objective="reg:quantileerror",
        quantile_alpha=np.array([0.05, 0.5, 0.95]),
        n_estimators=60,
        max_depth=3,
        learning_rate=0.2,
        n_jobs=1,
    )
    low, middle, high = model.fit(x[::2], y[::2]).predict(x[1::2]).T
    assert np.mean((low < y[1::2]) & (y[1::2] < high)) == pytest.approx(0.89, abs=0.03)
    assert np.mean(middle < y[1::2]) == pytest.approx(0.5, abs=0.04)


def test_claims_with_exposure_categories_and_a_constraint(xgb, random):
    frame = pd.DataFrame(
        {
            "power": random.uniform(0, 2, 4000),
            "area": pd.Categorical(random.choice(list("abcdef"), 4000)),
        }
    )
    exposure = random.uniform(0.2, 3, 4000)
    claims = random.poisson(exposure * np.exp(frame["power"] / 2 - (frame["area"] == "c")))
    model = xgb.XGBRegressor(
        objective="count:poisson",
        enable_categorical=True,
        max_cat_to_onehot=1,
        max_depth=2,
        learning_rate=0.3,
        n_estimators=40,
        monotone_constraints={"power": 1},
        n_jobs=1,
    )
    model.fit(frame, claims, base_margin=np.log(exposure))
    assert model.predict(frame, base_margin=np.log(exposure)).sum() == pytest.approx(
        claims.sum(), rel=0.02
    )
    in_c = frame[frame["area"] == "c"].sort_values("power")
    rates = model.predict(in_c, base_margin=np.zeros(len(in_c)))
    assert (np.diff(rates) >= 0).all()
    assert rates.mean() == pytest.approx((np.e - 1) / np.e, rel=0.15)


def test_learning_to_rank(xgb, random):
    X = pd.DataFrame(random.normal(size=(1500, 3)), columns=["a", "b", "c"]).assign(
        qid=np.arange(1500) // 15
    )
    y = np.digitize(X["a"] - X["b"] + random.normal(0, 0.3, 1500), [0, 1, 2])
    ranker = xgb.XGBRanker(
        objective="rank:ndcg",
        lambdarank_num_pair_per_sample=8,
        lambdarank_pair_method="topk",
        eval_metric=["ndcg@1", "ndcg@8"],
        n_estimators=30,
        n_jobs=1,
    )
    ranker.fit(X[:900], y[:900], eval_set=[(X[900:], y[900:])], verbose=False)
    assert ranker.evals_result()["validation_0"]["ndcg@8"][-1] > 0.9
    assert ranker.score(X[900:], y[900:]) > 0.9
    features = X[["a", "b", "c"]].to_numpy()
    by_ids = ranker.fit(features, y, qid=X["qid"]).predict(features)
    np.testing.assert_array_equal(
        ranker.fit(features, y, group=[15] * 100).predict(features), by_ids
    )


def test_an_objective_and_a_metric_of_ones_own(xgb, random):
    def costly_shortfall(y_true, y_pred):
        weight = np.where(y_pred < y_true, 10.0, 1.0)
        return weight * (y_pred - y_true), weight

    X = random.normal(size=(1000, 2))
    y = X[:, 0] + random.normal(size=1000)
    model = xgb.XGBRegressor(
        objective=costly_shortfall,
        eval_metric=metrics.mean_absolute_error,
        max_depth=2,
        n_estimators=40,
        base_score=0,
        n_jobs=1,
    )
    model.fit(X, y, eval_set=[(X, y)], verbose=False)
    assert np.mean(model.predict(X) > y) > 0.75
    last = model.evals_result()["validation_0"]["mean_absolute_error"][-1]
    assert last == pytest.approx(metrics.mean_absolute_error(y, model.predict(X)), rel=1e-4)


def test_callbacks(xgb, cancer):
    class Recorder(xgb.callback.TrainingCallback):
        def after_iteration(self, model, epoch, evals_log):
            seen.append((epoch, len(evals_log["validation_0"]["auc"])))
            return False

    X, X_test, y, y_test = cancer
    seen = []
    stop = xgb.callback.EarlyStopping(
        rounds=3,
        metric_name="auc",
        data_name="validation_0",
        maximize=True,
        save_best=True,
        min_delta=1e-3,
    )
    model = xgb.XGBClassifier(eval_metric=["auc", "error"], callbacks=[Recorder(), stop], n_jobs=1)
    model.fit(X, y, eval_set=[(X_test, y_test), (X, y)], verbose=False)
    assert seen == [(epoch, epoch + 1) for epoch in range(model.best_iteration + 4)]


def test_pruning_with_optuna(xgb, cancer):
    optuna = pytest.importorskip("optuna")
    pruning = pytest.importorskip("optuna_integration").XGBoostPruningCallback
    X, X_test, y, y_test = cancer

    def objective(trial):
        model = xgb.XGBClassifier(
            n_estimators=12,
            learning_rate=trial.suggest_float("eta", 1e-3, 0.5),
            callbacks=[pruning(trial, "validation_0-logloss")],
            n_jobs=1,
        )
        model.fit(X, y, eval_set=[(X_test, y_test)], verbose=False)
        return metrics.log_loss(y_test, model.predict_proba(X_test))

    study = optuna.create_study(pruner=optuna.pruners.MedianPruner(1, 2))
    for rate in (0.3, 1e-3):
        study.enqueue_trial({"eta": rate})
    study.optimize(objective, n_trials=2)
    assert [(each.state.name, len(each.intermediate_values)) for each in study.trials] == [
        ("COMPLETE", 12),
        ("PRUNED", 3),
    ]


def test_going_on_from_a_saved_model(xgb, cancer, tmp_path):
    X, X_test, y, _ = cancer
    whole = xgb.XGBClassifier(n_estimators=12, n_jobs=1).fit(X, y)
    first = xgb.XGBClassifier(n_estimators=5, n_jobs=1).fit(X, y)
    first.save_model(path := tmp_path / "first.ubj")
    for start in (path, first):
        more = xgb.XGBClassifier(n_estimators=7, n_jobs=1).fit(X, y, xgb_model=start)
        np.testing.assert_allclose(
            more.predict_proba(X_test), whole.predict_proba(X_test), atol=1e-6
        )
    np.testing.assert_allclose(
        whole.predict_proba(X_test, iteration_range=(0, 5)), first.predict_proba(X_test)
    )
    assert whole.apply(X_test).shape == (len(X_test), 12)


def test_text_in_a_pipeline(xgb, random):
    topics = random.integers(0, 3, 300)
    texts = [
        " ".join([f"topic{each}", *(f"w{n}" for n in random.integers(0, 900, 9))])
        for each in topics
    ]
    model = xgb.XGBClassifier(
        objective="multi:softprob", num_class=3, n_estimators=8, colsample_bynode=0.8, n_jobs=1
    )
    assert (
        make_pipeline(TfidfVectorizer(), model)
        .fit(texts[:200], topics[:200])
        .score(texts[200:], topics[200:])
        > 0.95
    )


def test_choosing_features_with_a_mark_for_missing(xgb, random):
    X = random.normal(size=(600, 5))
    y = X[:, 1] + X[:, 3]
    X[::7, 1] = -999
    model = xgb.XGBRegressor(
        importance_type="total_gain", missing=-999, n_estimators=20, booster="gbtree", n_jobs=1
    )
    chosen = SelectFromModel(model, threshold=0.2).fit(X, y)
    assert chosen.get_support(indices=True).tolist() == [1, 3]
    np.testing.assert_array_equal(
        chosen.estimator_.predict(X), chosen.estimator_.predict(np.where(X == -999, np.nan, X))
    )
