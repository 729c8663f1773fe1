"""Tables for the tests of the estimators."""

import numpy as np
import twinfold

OBJECTIVES = {
    "reg:squarederror": {},
    "binary:logistic": {},
    "multi:softprob": {},
    "count:poisson": {},
    "reg:absoluteerror": {},
    "reg:quantileerror": {"quantile_alpha": [0.2, 0.7]},
    "reg:pseudohubererror": {"huber_slope": 1.5},
    "reg:gamma": {},
    "reg:tweedie": {"tweedie_variance_power": 1.3},
    "rank:ndcg": {},
    "rank:map": {},
    "rank:pairwise": {},
}


def examples(objective="reg:squarederror", rows=600, seed=1):
    """Features with gaps, targets that suit the objective, and the other arguments of fit."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 5)).astype(np.float32)
    y = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3] + random.normal(0, 0.3, rows)
    X[random.random(X.shape) < 0.1] = np.nan
    if objective in ("binary:logistic", "rank:map"):
        y = (y > 0.5) * 1
    elif objective == "reg:gamma":
        y = np.exp(y / 2)
    elif objective.startswith(("multi", "count", "rank", "reg:tweedie")):
        y = np.digitize(y, [0, 1.5])
    return X, y, {"qid": np.arange(rows) // 20} if objective.startswith("rank") else {}


def estimator(objective="reg:squarederror", library=twinfold, **parameters):
    family = objective.partition(":")[0]
    kind = {"binary": "Classifier", "multi": "Classifier", "rank": "Ranker"}.get(
        family, "Regressor"
    )
    made = getattr(library, ("Tree" if library is twinfold else "XGB") + kind)
    usual = {"n_estimators": 6, "max_depth": 4, "learning_rate": 0.3, "n_jobs": 1}
    return made(objective=objective, **usual | OBJECTIVES[objective] | parameters)


def fitted(objective="reg:squarederror", library=twinfold, **parameters):
    X, y, rest = examples(objective)
    return estimator(objective, library, **parameters).fit(X, y, **rest)


def json_of(model):
    return model.__getstate__()["_model"]
