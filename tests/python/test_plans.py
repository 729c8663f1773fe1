import json
import pickle
from xml.etree import ElementTree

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
