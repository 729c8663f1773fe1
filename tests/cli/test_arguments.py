import json
import os

import pytest


def test_aggregates_come_in_the_order_asked(twinfold, trips):
    flags = "--max fare --by city --count --sum fare,4 --by vendor --mean tip --max tip".split()
    assert twinfold("group", *flags, trips).decode().splitlines() == [
        "city,vendor,max_fare,count,sum_fare,sum_tip,mean_tip,max_tip",
        "Bern,b,7,1,7,,,",
        "Oslo,a,10.5,2,12.5,3,1.5,2",
        "Oslo,b,4,1,4,0,0,0",
    ]


def test_a_column_flag_takes_one_argument(twinfold, trips):
    assert twinfold("group", "--by", "city", trips, trips) == b"city,count\nBern,2\nOslo,6\n"


def test_top_and_round(twinfold, trips):
    flags = "--by city --sum fare --top 1 --round 0".split()
    assert twinfold("group", trips, *flags) == b"city,sum_fare\nOslo,17\n"


def test_reading_flags(twinfold):
    flags = "--no-header --delimiter : --quote none --by 1 --sum 2".split()
    assert twinfold("group", *flags, stdin=b'"a,b:1\n"a,b:2') == b'1,sum_2\n"""a,b",3\n'
    assert twinfold("group", "--delimiter", "tab", "--by", "a;b", stdin=b"a;b\n1;2\n") == (
        b'"a;b",count\n1;2,1\n'
    )


def test_standard_input_may_be_a_file_already_begun(twinfold, trips):
    with open(trips, "rb", buffering=0) as file:
        file.read(len("city,vendor,"))
        assert twinfold("count", "--top", "1", stdin=file) == b'line,count\n"Bern,b,7,",1\n'
        assert b'\n"fare,tip",1' in twinfold("count", "-", stdin=file)


def test_bare_delimiters_are_counted_on_standard_error(on_device):
    done = on_device.run("group", stdin=b",\na,b\n,\n\n1,2\n,,,\r\n")
    assert done.stdout == b"count\n1\n"
    assert done.stderr == b"twinfold: skipped 3 rows with nothing but delimiters\n"


def test_stats_cover_each_phase_and_device(on_device, tmp_path):
    path = tmp_path / "words.txt"
    path.write_text("to be or not to be\n" * 1000)
    output, phases = on_device.phases("count", "--words", path)
    maps = {device: row for (phase, device), row in phases.items() if phase == "map"}
    assert set(maps) == ({"cpu", "gpu"} if on_device.device == "both" else {on_device.device})
    assert all(row["groups"] == "4" for row in maps.values())
    for count, total in (("bytes", 19000), ("records", 6000), ("pairs", 6000)):
        assert sum(int(row[count]) for row in maps.values()) == total
    assert phases["order", "gpu" if on_device.device == "gpu" else "cpu"]["groups"] == "4"
    assert phases["write", "cpu"]["bytes"] == str(len(output))


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("", "no command"),
        ("frobnicate", "frobnicate"),
        ("group --mode x", "--mode"),
        ("group --by", "--by"),
        ("count --by x", "--by"),
        ("group --top -1", "--top"),
        ("group --round 1.5", "--round"),
        ("group --threads 0", "--threads"),
        ("group --format xml", "csv|tsv|json|jsonl|table"),
        ("group --device tpu", "auto|cpu|gpu|both"),
        ("group --delimiter ab", "--delimiter"),
        ('group --delimiter "', "--delimiter"),
        ("group --gpu-share 2", "--gpu-share"),
        ("group --gpu-share nan", "--gpu-share"),
        ("group --gpu-share 0.5 --device cpu", "--device both"),
        ("count --chunk-size 65M", "--chunk-size"),
    ],
)
def test_wrong_usage_exits_with_2(twinfold, arguments, said):
    assert said in twinfold.fails(2, *arguments.split())


@pytest.mark.parametrize("command", ["", "group", "count", "plan"])
def test_help_has_examples(twinfold, command):
    assert f"Examples:\n  twinfold {command}".encode() in twinfold(*command.split(), "--help")


def test_unreadable_files_exit_with_1(twinfold, trips, tmp_path):
    message = twinfold.fails(1, "group", trips, tmp_path / "absent.csv")
    assert "absent.csv: cannot be read: No such file" in message
    assert "<stdin>: cannot be read" in twinfold.fails(1, "group", preexec_fn=lambda: os.close(0))


def test_bad_input_prints_no_result(on_device, trips):
    assert f'{trips}:2:6: column "vendor"' in on_device.fails(1, "group", trips, "--sum", "vendor")


def test_a_gpu_that_was_asked_for_is_never_left_out(twinfold, trips):
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    why = twinfold("devices", env=hidden).decode().splitlines()[1].split("none: ")[1]
    for flags in (["--device", "gpu"], ["--device", "both"], ["--gpu-share", "0.1"]):
        assert f"no GPU can be used: {why}" in twinfold.fails(1, "group", trips, *flags, env=hidden)
    assert json.loads(twinfold("group", trips, "--format", "json", env=hidden)) == [{"count": 4}]


def test_threads_follow_the_affinity_mask(twinfold):
    core = min(os.sched_getaffinity(0))
    listed = twinfold("devices", preexec_fn=lambda: os.sched_setaffinity(0, {core}))
    assert listed.startswith(b"cpu    1 thread,")


def test_devices_names_the_mpi_that_was_built(twinfold):
    listed = twinfold("devices").decode().splitlines()[-1]
    assert listed.startswith("mpi ")
    assert ("none" not in listed) == twinfold.program.with_name("twinfold-mpi.so").exists()
