import csv
import json
import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
import twinfold

OPTIONS = {
    "ranks": 4,
    "microbatches": 8,
    "forward": 2,
    "backward_input": [2, 2, 2, 3],
    "comm": 0.25,
    "kept_for_weight": 0.5,
    "max_activations": 3,
    "placement": "straight",
    "minimize": "span",
    "effort": 0.01,
}
FLAGS = [f"--{name.replace('_', '-')}={str(value).strip('[]')}" for name, value in OPTIONS.items()]


@pytest.mark.parametrize(
    ("format", "name"),
    [
        ("table", "p.txt"),
        ("json", "p.json"),
        ("svg", "p.SVG"),
        ("trace", "p.trace.json"),
        ("torch", "p.csv"),
    ],
)
def test_every_format_is_that_of_the_command(command, tmp_path, monkeypatch, format, name):
    monkeypatch.setenv("COLUMNS", "100")
    expected = command("plan", *FLAGS, "--format", format)
    plan = twinfold.plan(**OPTIONS)
    plan.write(tmp_path / name)
    assert plan.to_string(format) == (tmp_path / name).read_text() == expected


def test_figures_of_a_named_schedule():
    plan = twinfold.plan(2, 3, schedule="gpipe")
    assert (plan.makespan, plan.span, plan.bubble) == (12, 12, 0.25)
    assert (plan.placement, plan.stage_ranks, plan.peak_activations) == ("straight", [0, 1], [3, 3])
    assert plan.ops(1)[0] == twinfold.Op("forward", stage=1, microbatch=0, start=1, end=2)
    assert [op.kind for op in plan.ops(0)] == ["forward"] * 3 + ["backward"] * 3
    assert plan.gap == pytest.approx(plan.makespan / plan.lower_bound - 1)
    with pytest.raises(IndexError):
        plan.ops(2)


def test_in_a_notebook():
    for drawn in [twinfold.plan(**OPTIONS), twinfold.compare_plans(2, 4, effort=0)]:
        assert ElementTree.fromstring(drawn._repr_svg_()).tag.endswith("svg")
        assert "bubble" in repr(drawn)


def test_comparison(command):
    comparison = twinfold.compare_plans(**OPTIONS)
    assert json.loads(comparison.to_string("json")) == json.loads(
        command("plan", *FLAGS, "--compare", "--format", "json")
    )
    assert [row.schedule for row in comparison.rows] == ["auto", *twinfold.named_schedules()]
    assert comparison.searched.span == min(row.span for row in comparison.rows if row.fits)


def test_plans_are_read_back(tmp_path):
    plan = twinfold.plan(**OPTIONS)
    plan.write(tmp_path / "plan.json")
    for again in [twinfold.check_plan(tmp_path / "plan.json"), pickle.loads(pickle.dumps(plan))]:
        assert (again.span, again.ops(3)) == (plan.span, plan.ops(3))
    assert twinfold.check_plan(tmp_path / "plan.json", comm=9).span > plan.span

    (tmp_path / "bad.csv").write_text("0B0,0F0\n")
    with pytest.raises(twinfold.InputError, match="0B0 .* is deadlocked"):
        twinfold.check_plan(tmp_path / "bad.csv")


@pytest.mark.parametrize(
    "wrong",
    [
        {"ranks": -1},
        {"ranks": 2.5},
        {"forward": -1},
        {"forward": "fast"},
        {"comm": float("nan")},
        {"effort": -1},
        {"placement": "w"},
        {"schedule": "none"},
        {"max_activations": 0.5},
    ],
)
def test_wrong_options(wrong):
    with pytest.raises(twinfold.UsageError, match=next(iter(wrong)).replace("_", ".")):
        twinfold.plan(**{**OPTIONS, **wrong})


LAYERS = [
    {"name": "embedding", "forward": 0, "backward_input": 0, "backward_weight": 1, "activation": 0},
    {"name": "block", "count": 5, "forward": 1, "backward_input": 1, "backward_weight": 0.5}
    | {"activation": "1.5K", "kept": 1000, "input": 1e2, "weights": "2K", "workspace": 7},
    {"name": "head", "forward": 2, "backward_input": 2, "backward_weight": 2, "activation": 3000},
]
MODEL = {"ranks": 3, "microbatches": 6, "memory": "10K", "comm": [0.1, 0.2], "effort": 0.01}


def test_layers_as_dicts_and_as_a_file_are_those_of_the_command(command, tmp_path):
    with open(tmp_path / "layers.csv", "w") as file:
        writer = csv.DictWriter(file, list(LAYERS[1]))
        writer.writeheader()
        writer.writerows(LAYERS)
    flags = [f"--{name}={str(value).strip('[]')}" for name, value in MODEL.items()]
    expected = command("plan", "--layers", tmp_path / "layers.csv", *flags, "--format", "json")
    for layers in [LAYERS, iter(LAYERS), tmp_path / "layers.csv"]:
        plan = twinfold.plan(layers=layers, **MODEL)
        assert plan.to_string("json") == expected
    for again in [plan, pickle.loads(pickle.dumps(plan))]:
        for name in ("cut", "recompute", "peak_memory", "bound_range", "lower_bound"):
            assert getattr(again, name) == json.loads(expected)[name]
        assert again.baseline._asdict() == json.loads(expected)["baseline"]


def test_a_fixed_cut_for_a_trainer(tmp_path):
    fixed = {"layers": LAYERS, "cut": np.array([3, 4]), "recompute": (True, True)}
    plan = twinfold.plan(2, 4, trainer="megatron", **fixed)
    assert '"Et*2|t*3L"' in plan.to_string("megatron")
    plan.write(tmp_path / "run.toml", "torchtitan")
    checked = twinfold.check_plan(tmp_path / "run.schedule.csv", trainer="megatron", **fixed)
    assert (checked.peak_memory, checked.recompute) == (plan.peak_memory, [True, True])
    with pytest.raises(twinfold.UsageError, match="Plan with --trainer megatron"):
        twinfold.plan(2, 4, **fixed).to_string("megatron")


def test_a_compared_plan_still_unpacks_into_eight():
    rows = twinfold.compare_plans(layers=LAYERS, recompute="none", **MODEL).rows
    name, *_, fits = gpipe = rows[1]
    assert (len(gpipe), name, fits, gpipe.misfit) == (8, "gpipe", False, "too much memory")
    assert gpipe.peak_memory > 10 * 1024 >= rows[0].peak_memory


@pytest.mark.parametrize(
    ("layers", "said"),
    [
        ([], "layers is empty"),
        (7, "layers cannot be 7"),
        (["block"], r"layers\[0\] is a str"),
        ([LAYERS[0] | {"weight": 1}], "has the key 'weight'"),
        ([LAYERS[0], {"forward": 1}], r"layers\[1\] has no 'backward_input'"),
        ([LAYERS[1] | {"kept": -1}], 'layer "block": kept cannot be -1'),
        ([LAYERS[1] | {"forward": "slow"}], "forward cannot be 'slow'"),
        ([LAYERS[1] | {"forward": float("nan")}], "forward cannot be nan"),
        ([LAYERS[1] | {"count": 0}], "count cannot be 0"),
    ],
)
def test_wrong_layers(layers, said):
    with pytest.raises(twinfold.UsageError, match=said):
        twinfold.plan(1, 1, layers=layers)
