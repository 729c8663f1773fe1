import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios
from xml.etree import ElementTree

import pytest

SMALL = "plan --ranks 4 --microbatches 8 --forward 2 --backward-input 3 --comm 0.5".split()
SCHEDULES = "gpipe 1f1b interleaved zb-h1 zb-h2 paired zb-v v-half v-min".split()
SCHEDULES += ["interleaved-zb", "dualpipev"]
SVG = "{http://www.w3.org/2000/svg}"


def planned(twinfold, *arguments):
    return json.loads(twinfold(*arguments, "--format", "json"))


def on_terminal(command, columns, **variables):
    reader, writer = pty.openpty()
    fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    quiet = {"COLUMNS": "", "NO_COLOR": "", "TERM": "xterm"}
    with subprocess.Popen(command, stdout=writer, env={**os.environ, **quiet, **variables}):
        os.close(writer)
        shown = b""
        try:
            while piece := os.read(reader, 4096):
                shown += piece
        except OSError:  # How a terminal ends.
            os.close(reader)
    return shown.decode()


def test_the_table_has_the_figures_and_a_timeline(twinfold):
    flags = "plan --ranks 2 --microbatches 2 --schedule zb-h1".split()
    assert twinfold(*flags, env={**os.environ, "COLUMNS": "40"}).decode().splitlines() == [
        "zb-h1: 2 ranks, 2 microbatches, straight placement",
        "",
        "costs        F 1, B 1, W 1 for a rank, comm 0",
        "bubble       0.1429",
        "makespan     7",
        "span         7",
        "lower bound  7 on the makespan: the plan is optimal among",
        "             plans of these stages, in",
        "             this memory",
        "peak memory  2.00 microbatches",
        "",
        "rank memory 0                          7",
        "   0   2.00 FFFFFFFF....BBBBWWWWBBBBWWWW",
        "   1   2.00 ....FFFFBBBBFFFFBBBBWWWWWWWW",
        "",
        "F forward  B input gradient",
        "W weight gradient  . idle",
    ]


@pytest.mark.parametrize("columns", [60, 173])
def test_the_timeline_fits_the_terminal_in_colour(twinfold, columns):
    shown = on_terminal(twinfold.line(*SMALL), columns)
    plain = on_terminal(twinfold.line(*SMALL), columns, NO_COLOR="1")
    assert "\x1b[" in shown
    assert re.sub(r"\x1b\[[\d;]*m", "", shown) == plain
    assert max(map(len, plain.splitlines())) == columns


def test_a_cost_list_gives_each_stage_its_own_and_sets_the_placement(twinfold):
    flags = "plan --ranks 2 --microbatches 1 --backward-input 4 --forward".split()
    for costs, placement, backward in (([1, 5], "straight", 4), ([1, 2, 3, 7], "v", 2)):
        plan = planned(twinfold, *flags, ",".join(map(str, costs)))
        assert plan["placement"] == placement
        for op in (op for order in plan["orders"] for op in order):
            expected = {"forward": costs[op["stage"]], "backward_input": backward}
            assert op["end"] - op["start"] == expected.get(op["kind"], backward / 4)


@pytest.mark.parametrize("schedule", ["auto", *SCHEDULES])
def test_a_plan_checks_the_same_as_json_and_as_csv(twinfold, tmp_path, schedule):
    flags = [*SMALL, "--schedule", schedule, *(["--placement", "v"] if schedule == "auto" else [])]
    twinfold(*flags, "-o", tmp_path / "plan.json")
    twinfold(*flags, "-o", tmp_path / "plan.csv")
    text = (tmp_path / "plan.csv").read_bytes()
    assert (b"B" in text) == (schedule in ("gpipe", "1f1b", "interleaved", "dualpipev"))
    assert len(text.split(b"\n")) == 5

    made = json.loads((tmp_path / "plan.json").read_text())
    from_json = planned(twinfold, "plan", "--check", tmp_path / "plan.json")
    from_csv = json.loads(twinfold(*SMALL, "--check", "-", "--format", "json", stdin=text))
    assert from_json["orders"] == made["orders"]
    for op in (op for order in made["orders"] + from_json["orders"] for op in order):
        op.pop("overlaps_next", None)  # A CSV's pairs count only with --overlapped.
    for name in ("orders", "makespan", "span", "bubble", "peak_activations", "placement"):
        assert from_json[name] == from_csv[name] == made[name]


def test_a_plan_longer_than_one_read_checks(twinfold, tmp_path):
    text = twinfold(*"plan --ranks 8 --microbatches 200 --schedule zb-v --format json".split())
    (tmp_path / "plan.json").write_bytes(text)
    expected = twinfold("plan", "--check", "-", stdin=text)
    assert b"checked: 8 ranks, 200 microbatches" in expected
    assert twinfold("plan", "--check", tmp_path / "plan.json") == expected


def test_a_bad_file_exits_with_1_and_keeps_the_old_output(twinfold, tmp_path):
    (tmp_path / "bad.csv").write_text("0F0,0B0\n1B0,1F0\n")
    (tmp_path / "kept.json").write_text("old")
    message = twinfold.fails(
        1, "plan", "--check", tmp_path / "bad.csv", "-o", tmp_path / "kept.json"
    )
    assert re.search(r"bad.csv:2: 1B0 .* is deadlocked", message)
    assert (tmp_path / "kept.json").read_text() == "old"
    assert "cannot be read" in twinfold.fails(1, "plan", "--check", tmp_path / "absent.csv")
    trace = twinfold(*"plan --ranks 2 --microbatches 9000 --schedule 1f1b --format trace".split())
    assert "is not a plan" in twinfold.fails(1, "plan", "--check", "-", stdin=trace)
    assert "not UTF-8" in twinfold.fails(1, "plan", "--check", "-", stdin="0F0".encode("utf-16"))


def test_the_svg_has_every_op_and_each_ranks_memory(twinfold):
    plan = planned(twinfold, *SMALL)
    picture = ElementTree.fromstring(twinfold(*SMALL, "--format", "svg"))
    boxes = {box[0].text: box for box in picture.iter(SVG + "rect") if len(box)}
    letters = {"forward": "F", "backward_input": "I", "backward_weight": "W"}
    for order in plan["orders"]:
        row = [boxes.pop(f"{op['stage']}{letters[op['kind']]}{op['microbatch']}") for op in order]
        assert len({box.get("y") for box in row}) == 1
        assert row == sorted(row, key=lambda box: float(box.get("x")))
    assert not boxes
    assert len(picture.findall(SVG + "path[@class='memory']")) == 4 + 1  # And one in the legend.


@pytest.mark.parametrize(
    "flags",
    [
        "--ranks 3 --microbatches 3000 --schedule zb-v",
        "--ranks 1 --microbatches 1",
        "--ranks 3 --microbatches 4 --forward 0 --backward-input 0 --backward-weight -0",
        "--ranks 3 --microbatches 4 --forward 1e-320 --backward-input 0 --backward-weight 0",
        "--ranks 3 --microbatches 4 --forward 1e18 --comm 1e-18 --max-activations 1e300",
    ],
)
def test_extremes_can_be_written_in_every_format(twinfold, flags):
    line = ["plan", "--effort", "0.01", *flags.split()]
    for form, parse in (
        ("svg", ElementTree.fromstring),
        ("json", json.loads),
        ("trace", json.loads),
    ):
        text = twinfold(*line, "--format", form)
        assert not re.search(rb"\b(nan|inf)\b", text)
        parse(text)
    assert len(twinfold(*line, "--format", "svg")) < 1e6
    assert b"lower bound" in twinfold(*line)


def test_the_trace_has_every_op_and_none_overlap(twinfold, tmp_path):
    flags = [*SMALL, "--forward", "0.1234567", "--kept-for-weight", "0.5"]
    plan = planned(twinfold, *flags)
    twinfold(*flags, "-o", tmp_path / "plan.trace.json")
    events = json.loads((tmp_path / "plan.trace.json").read_text())["traceEvents"]
    for rank, order in enumerate(plan["orders"]):
        own = [event for event in events if event["pid"] == rank + 1]
        assert own[0]["args"] == {"name": f"rank {rank}"}
        slices = [event for event in own if event["ph"] == "X"]
        starts = [1000 * op["start"] for op in order]
        assert [each["ts"] for each in slices] == pytest.approx(starts, abs=0.001)
        assert all(a["ts"] + a["dur"] < b["ts"] + 1e-6 for a, b in zip(slices, slices[1:]))
        memory = [event["args"]["activations"] for event in own if event["ph"] == "C"]
        assert (max(memory), memory[-1]) == (plan["peak_activations"][rank], 0)


def test_compare_lists_every_schedule(twinfold):
    flags = [*SMALL, "--max-activations", "3", "--effort", "0", "--compare"]
    searched, *named = planned(twinfold, *flags)["schedules"]
    assert [row["schedule"] for row in named] == SCHEDULES
    assert [row["schedule"] for row in named if row["fits"]] == ["v-half", "v-min"]
    for row in named:
        assert (
            row["makespan"] == planned(twinfold, *SMALL, "--schedule", row["schedule"])["makespan"]
        )

    lines = twinfold(*flags).decode().splitlines()
    assert lines[1].split()[:3] == ["auto", "v", f"{searched['bubble']:.4f}"]
    picture = ElementTree.fromstring(twinfold(*flags, "--format", "svg"))
    assert {"auto", *SCHEDULES} <= {text.text for text in picture.iter(SVG + "text")}


def test_compare_says_why_a_schedule_is_left_out(twinfold):
    flags = "plan --ranks 2 --microbatches 5 --forward 1,2 --effort 0 --compare".split()
    rows = {row["schedule"]: row for row in planned(twinfold, *flags)["schedules"]}
    assert "unequal" in rows["interleaved"]["obstacle"]
    assert "zb-v has 4 stages" in rows["zb-v"]["obstacle"]
    assert "obstacle" not in rows["paired"]
    picture = twinfold(*flags, "--minimize", "span", "--format", "svg").decode()
    assert "The span against memory" in picture
    assert f"zb-v is left out: {rows['zb-v']['obstacle']}" in picture


def test_the_search_takes_dualpipev_where_overlapping_pays(twinfold):
    flags = [*SMALL, "--microbatches", 32, "--max-activations", 5, "--effort", 0, "--overlapped"]
    for overlapped, pays in ((3, True), (6, False)):
        plan = planned(twinfold, *flags, overlapped)
        assert any("overlaps_next" in op for op in plan["orders"][0]) == pays
        assert (plan["makespan"] < 32 * 6) == pays
        assert 0 < plan["lower_bound"] <= plan["makespan"]


def test_costs_say_whether_they_are_a_ranks_or_a_stages(twinfold):
    text = twinfold(*"plan --ranks 2 --microbatches 2 --forward 1,1,1,3 --effort 0".split())
    assert b"F 1..3 for a stage, B 1, W 1 for a rank" in text
    assert b"if all stages hold equal memory" in text


@pytest.mark.parametrize(("links", "delays"), [("1,2", 1 + 2 + 2 + 1 + 2), ("1,2,9", 15)])
def test_each_link_has_its_own_delay(twinfold, links, delays):
    flags = "plan --ranks 3 --microbatches 1 --schedule interleaved --comm".split()
    assert planned(twinfold, *flags, links)["makespan"] == 3 * 3 + 2 * delays


def test_the_least_limit_that_an_error_names_is_enough(twinfold):
    flags = [*SMALL, "--schedule", "paired", "--kept-for-weight", "0.3333333", "--max-activations"]
    least = re.search(r"at least ([\d.]+)\.\n", twinfold.fails(2, *flags, "1"))[1]
    assert max(planned(twinfold, *flags, least)["peak_activations"]) > float(least) - 1e-4


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--forward -1", '--forward cannot be "-1"'),
        ("--backward-input nan", "--backward-input cannot be nan"),
        ("--backward-weight 1,inf,1,1", "--backward-weight cannot be inf"),
        ("--forward 1,,1,1", '--forward cannot be ""'),
        ("--comm 1e300", "--comm cannot be"),
        ("--kept-for-weight 1.5", "from 0 to 1"),
        ("--comm 1,2", "the ranks have 3 links"),
        ("--overlapped 2.99", "at best halves the 6"),
        ("--memory 1G", "--memory needs --layers"),
        ("--format megatron", "needs --layers"),
        ("--stages-per-rank 33", "from 1 to 32"),
        ("--schedule dualpipev --microbatches 7", "--microbatches 8 or more"),
        ("--effort nan", "--effort"),
        ("--forward 1,2,3", "--forward has 3 values"),
        ("--forward 1,2,3,4 --placement v", "the V has 8 stages"),
        ("--forward 1,2,3,4 --schedule v-min", "v-min has 8 stages"),
        ("--forward 1,2,3,4 --backward-input 1,2,3,4,5,6,7,8", "--backward-input has 8"),
        ("--max-activations 0.9", "at least 1."),
        ("--max-activations inf", "--max-activations cannot be inf"),
        ("--max-activations 3 --schedule 1f1b", "at least 4."),
        ("--ranks 0", "--ranks"),
        ("--ranks 1025", "from 1 to 1024"),
        ("--microbatches 1048577", "from 1 to 1048576"),
        ("--microbatches 99999999999", "--microbatches"),
        ("--schedule best", "zb-h1"),
        ("--schedule zb-v --placement straight", "its own placement"),
        ("--schedule interleaved --microbatches 9", "8 or 12"),
        ("--format torch", "--placement straight or v"),
        ("--format torch --schedule auto --placement any", "--placement straight or v"),
        ("--compare --format trace", "table, json or svg"),
        ("--compare --schedule 1f1b", "--schedule"),
        ("--compare --check -", "--check"),
        ("--check - --schedule 1f1b", "--schedule"),
    ],
)
def test_wrong_usage_exits_with_2(twinfold, flags, said):
    assert said in twinfold.fails(2, *SMALL, *flags.split())


def test_the_size_is_needed(twinfold):
    assert "--ranks is needed" in twinfold.fails(2, "plan")
    assert "--microbatches is needed" in twinfold.fails(2, "plan", "--ranks", "2")
