"""Groups, counts and learns from data on CPU cores and a GPU together."""

import importlib
from typing import TYPE_CHECKING

from . import _core
from ._devices import Devices, Gpu, devices, release_memory
from ._errors import DeviceError, Error, InputError, InputWarning, OutputError, UsageError

if TYPE_CHECKING:
    from ._callbacks import EarlyStopping, TrainingCallback
    from ._estimators import TreeClassifier, TreeRanker, TreeRegressor
    from ._plans import (
        ComparedPlan,
        EvenCutBaseline,
        Op,
        Plan,
        PlanComparison,
        check_plan,
        compare_plans,
        named_schedules,
        plan,
    )
    from ._reductions import scatter_reduce, segmented_reduce, segmented_softmax, sort_by_segment
    from ._reports import count, describe, group
    from ._segments import (
        count_runs,
        offsets_from_sizes,
        repeat,
        run_counts,
        run_length_encode,
        segment_ids,
        segment_ids_from_offsets,
        segmented_exclusive_scan,
        segmented_scan,
        total_size,
    )
    from ._statistics import Phase, Statistics
    from ._table import Table

__version__: str = _core.version

__all__ = [
    "ComparedPlan",
    "DeviceError",
    "Devices",
    "EarlyStopping",
    "Error",
    "EvenCutBaseline",
    "Gpu",
    "InputError",
    "InputWarning",
    "Op",
    "OutputError",
    "Phase",
    "Plan",
    "PlanComparison",
    "Statistics",
    "Table",
    "TrainingCallback",
    "TreeClassifier",
    "TreeRanker",
    "TreeRegressor",
    "UsageError",
    "check_plan",
    "compare_plans",
    "count",
    "count_runs",
    "describe",
    "devices",
    "group",
    "named_schedules",
    "offsets_from_sizes",
    "plan",
    "release_memory",
    "repeat",
    "run_counts",
    "run_length_encode",
    "scatter_reduce",
    "segment_ids",
    "segment_ids_from_offsets",
    "segmented_exclusive_scan",
    "segmented_reduce",
    "segmented_scan",
    "segmented_softmax",
    "sort_by_segment",
    "total_size",
]

# Each is loaded at its first use, and the dearest last: importing NumPy starts threads, and
# scikit-learn takes a second.
_PARTS = [
    "_statistics",
    "_table",
    "_reports",
    "_plans",
    "_segments",
    "_reductions",
    "_callbacks",
    "_estimators",
]

if not TYPE_CHECKING:

    def __getattr__(name):
        if name == "torch":
            return importlib.import_module(".torch", __name__)
        for part in _PARTS if name in __all__ else []:
            if found := vars(importlib.import_module("." + part, __name__)).get(name):
                globals()[name] = found
                return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__} - {"TYPE_CHECKING", "importlib"})
