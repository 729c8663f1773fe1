"""`plan --layers`, and the settings that it writes for trainers."""

import json
import os
import re
from xml.etree import ElementTree

import pytest
import tomllib

TABLE = """name,count,forward,backward_input,backward_weight,activation,kept,input,weights
embedding,1,0,0,0.5,0,1M,0,30M
block,6,1,1,1,10M,8M,1M,20M
head,1,2,2,2,15M,15M,8M,30M
"""
SVG = "{http://www.w3.org/2000/svg}"
MIB = 1 << 20


@pytest.fixture
def flags(tmp_path):
    (tmp_path / "layers.csv").write_text(TABLE)
    size = "--ranks 2 --microbatches 4 --effort 0.01".split()
    return ["plan", "--layers", tmp_path / "layers.csv", *size]


def planned(twinfold, *arguments):
    return json.loads(twinfold(*arguments, "--format", "json"))


def test_the_table_shows_the_cut_and_each_ranks_bytes(twinfold, flags):
    fixed = "--schedule 1f1b --cut 5,3 --recompute 1,0 --memory 1G".split()
    lines = twinfold(*flags, *fixed, env={**os.environ, "COLUMNS": "80"}).decode().splitlines()
    assert lines[3:6] == ["cut          5,3", "recompute    1 of 2 stages", "backward     fused"]
    first = (110 + 2 * 4 + 10 - 1) * MIB  # Weights, two microbatches' inputs, and a rebuilt block.
    assert [str(first), "0-4*"] in [line.split()[1:] for line in lines]
    assert [str((70 + 35) * MIB), "5-7"] in [line.split()[1:] for line in lines]


def test_the_gain_is_over_the_best_named_schedule_on_an_even_cut(twinfold, flags):
    flags += "--stages-per-rank 1 --recompute none --memory 160M".split()
    plan = planned(twinfold, *flags)
    even = planned(twinfold, *flags, "--cut", "4,4", "--compare")["schedules"][1:]
    best = min(row["makespan"] for row in even if row["fits"])
    assert (plan["baseline"]["cut"], plan["baseline"]["time"]) == ([4, 4], best)
    assert f"{1 - plan['makespan'] / best:.1%} less than {best:g}" in twinfold(*flags).decode()


def test_a_plan_with_layers_checks_the_same_as_json_and_as_csv(twinfold, flags, tmp_path):
    flags += ["--memory", "130M"]
    twinfold(*flags, "-o", tmp_path / "plan.json")
    made = json.loads((tmp_path / "plan.json").read_text())
    assert (made["version"], sum(made["cut"]), any(made["recompute"])) == (2, 8, True)
    text, remark = twinfold.told(*flags, "--format", "torch")
    stated = re.search(r"(--cut \S+) and (--recompute \S+)", remark).expand(r"\1 \2").split()

    from_json = planned(twinfold, "plan", "--check", tmp_path / "plan.json")
    from_csv = json.loads(twinfold(*flags, *stated, "--check", "-", "--format=json", stdin=text))
    for name in ("orders", "cut", "recompute", "peak_memory"):
        assert from_json[name] == from_csv[name] == made[name]
    assert "Give --cut" in twinfold.fails(2, *flags, "--check", "-", stdin=text)
    less = max(made["peak_memory"]) - 1
    assert "at least" in twinfold.fails(
        1, "plan", "--check", tmp_path / "plan.json", "--memory", less
    )


@pytest.mark.parametrize("more", ["", "--schedule zb-v", "--format megatron", "--recompute none"])
def test_the_least_memory_that_an_error_names_is_enough(twinfold, flags, more):
    flags += [*more.split(), "--memory"]
    needed, least = re.search(
        r"needs (\d+) bytes\n  Give it at least (\S+)\.\n", twinfold.fails(2, *flags, "1M")
    ).groups()
    assert twinfold(*flags, least)
    assert twinfold(*flags, needed)
    assert "cannot keep within" in twinfold.fails(2, *flags, int(needed) - 1)


def test_the_picture_shows_the_cut_and_tells_a_ranks_stages_apart(twinfold, flags):
    fixed = "--cut 2,1,1,1,1,2 --placement looped --recompute 1,0,0,0,0,0 --format svg".split()
    picture = ElementTree.fromstring(twinfold(*flags, *fixed))
    colours = {box[0].text: box.get("fill") for box in picture.iter(SVG + "rect") if len(box)}
    assert colours["stage 0 on rank 0: layers 0-1, recomputed"] == colours["0F0"]
    assert colours["stage 5 on rank 1: layers 6-7"] == colours["5F0"]
    assert len({colours["0F0"], colours["2F0"], colours["4F0"]}) == 3


def test_a_comparison_is_in_bytes_and_says_why_a_schedule_is_out(twinfold, flags):
    flags += "--compare --backward fused --memory 150M --recompute none".split()
    rows = {row["schedule"]: row for row in planned(twinfold, *flags)["schedules"]}
    assert (rows["gpipe"]["fits"], rows["gpipe"]["misfit"]) == (False, "too much memory")
    assert (rows["1f1b"]["fits"], rows["1f1b"]["peak_memory"]) == (True, 150 * MIB)
    assert rows["zb-v"]["misfit"] == "splits the backward"
    assert b"in GiB" in twinfold(*flags, "--format", "svg")


@pytest.mark.parametrize(
    ("more", "schedule", "parts"),
    [
        ("--cut 5,3", "1F1B", ["tok_embeddings 0 1 2 3", "4 5 norm lm_head"]),
        (
            "--cut 1,3,3,1 --placement v",
            "ZBVZeroBubble",
            ["tok_embeddings", "0 1 2", "3 4 5", "norm lm_head"],
        ),
        (
            "--cut 2,2,2,2 --placement looped",
            "Interleaved1F1B",
            ["tok_embeddings 0", "1 2", "3 4", "5 norm lm_head"],
        ),
    ],
)
def test_torchtitan(twinfold, flags, tmp_path, more, schedule, parts):
    flags += [*more.split(), "--recompute", "all", "--trainer", "torchtitan"]
    twinfold(*flags, "--format", "torchtitan", "-o", tmp_path / "run.toml")
    settings = tomllib.loads((tmp_path / "run.toml").read_text())
    assert settings["parallelism"] == {
        "pipeline_parallel_degree": 2,
        "num_pp_microbatches": 4,
        "pipeline_parallel_schedule": schedule,
        "pipeline_parallel_schedule_csv": str(tmp_path / "run.schedule.csv"),
        "pipeline_parallel_module_fqns_per_model_part": [
            re.sub(r"\d", r"layers.\g<0>", part).split() for part in parts
        ],
    }
    assert settings["plan"] == {"recompute": True}
    csv = twinfold(*flags, "--format", "torch").decode()
    assert (tmp_path / "run.schedule.csv").read_text() == csv
    piped = tomllib.loads(twinfold(*flags, "--format", "torchtitan").decode())
    assert piped["plan"]["schedule_csv"] == csv


def test_megatron(twinfold, flags):
    flags += ["--format", "megatron"]
    common = ["--num-layers 6", "--pipeline-model-parallel-size 2"]
    assert twinfold(*flags, "--cut", "5,3").decode().splitlines() == [
        *common,
        '--pipeline-model-parallel-layout "Et*4|t*2L"',
    ]
    assert twinfold(*flags, "--cut", "1,4,1,2", "--recompute", "all").decode().splitlines() == [
        *common,
        '--pipeline-model-parallel-layout "E|t*4|t|tL"',
        "--microbatch-group-size-per-virtual-pipeline-stage 2",
        "--recompute-granularity full",
        "--recompute-method uniform",
        "--recompute-num-layers 1",
    ]


@pytest.mark.parametrize(
    ("made_with", "trainer", "said"),
    [
        ("--schedule zb-h1", "megatron", "is half a backward"),
        ("--schedule gpipe", "megatron", "its order is not that of 1f1b"),
        ("--placement v --backward fused", "megatron", "its placement is v"),
        ("--placement zigzag --stages-per-rank 3", "torchtitan", "its placement is zigzag"),
        ("--cut 4,4 --recompute 1,0", "torchtitan", "some blocks and not others"),
    ],
)
def test_a_plan_that_a_trainer_cannot_run_is_refused(
    twinfold, flags, tmp_path, made_with, trainer, said
):
    text = twinfold(*flags, *made_with.split(), "--format", "json")
    done = twinfold.run(
        "plan", "--check", "-", "--format", trainer, "-o", tmp_path / "out.toml", stdin=text
    )
    assert (done.returncode != 0, said in done.stderr.decode()) == (True, True), done.stderr
    assert not list(tmp_path.glob("out*"))


def test_a_trainer_needs_to_know_the_head_from_a_block(twinfold, flags, tmp_path):
    (tmp_path / "layers.csv").write_text(TABLE.replace("head", "Linear"))
    assert 'Put "head"' in twinfold.fails(2, *flags, "--format", "megatron")


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ("--cut 4,3", "--cut has 7 layers, but the model has 8"),
        ("--cut 4,0,4", '--cut cannot be "0"'),
        ("--cut 4,2,2", "3 stages cannot be shared by 2 ranks"),
        ("--cut 4,4 --stages-per-rank 2", "--cut has 2 values"),
        ("--cut 4,4 --recompute 1,0,0,0", "--recompute has 4 values"),
        ("--recompute some", "auto, none, all"),
        ("--stages-per-rank 5", "8 layers cannot fill 10 stages"),
        ("--stages-per-rank 3 --placement v", "at odds"),
        ("--ranks 9", "8 layers cannot fill 9 stages"),
        ("--memory lots", "--memory cannot be"),
        ("--forward 2", "--forward cannot go with --layers"),
        ("--max-activations 2", "--max-activations cannot go with --layers"),
        ("--backward fused --schedule zb-v", "zb-v splits the backward"),
        ("--format megatron --schedule zb-v", "Megatron cannot run zb-v"),
        ("--format megatron --placement v", "Megatron cannot place"),
    ],
)
def test_wrong_usage_exits_with_2(twinfold, flags, more, said):
    assert said in twinfold.fails(2, *flags, *more.split())
