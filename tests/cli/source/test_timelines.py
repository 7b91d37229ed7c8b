"""Reading timelines: files from a writer of the tests' own, tails, and damage."""

import json
from pathlib import Path

import pytest

from support import evz
from support.csvjob import START, application, loop, write_job
from support.evz import Block, encode, key
from support.programs import export, replay, replay_unprivileged

POWER, CYCLES, GPU_POWER = key(10), key(13), 51
EVENT_TYPE, EVENT_VALUE, ARRAY_JOB, ARRAY_TASK = key(136), key(137), key(141), key(142)
NODE_FILE = Path("p_n1_7.evz")
TAIL = Path("p_n1_7.tail-0000000000000001-000001.evz")


def loops(first, end, **label):
    """Record i comes after 10 (i + 1) seconds and has i watts."""
    records = [((START + 10 * (i + 1)) * 1000, {POWER: float(i)}) for i in range(first, end)]
    return encode(Block(records, sequence=first, **label))


def tail(first, end):
    return b"".join(loops(i, i + 1) for i in range(first, end))


def powers(*arguments, **keywords):
    return [float(row["DC_NODE_POWER_W"]) for row in export(*arguments, base="out/x", **keywords)["loops"]]


def warnings(*arguments):
    return replay(*arguments, "--format", "csv", "-o", "out/x").stderr


def test_what_stream_writes_is_what_the_format_page_says():
    rows = [
        loop(
            10 * i,
            DC_NODE_POWER_W=500 + i * i / 8,
            CYCLES=2**62 + i**5,
            GPU2_POWER_W=i % 3 * 0.1,
            OWN=i * 1.5,
        )
        for i in range(1, 300)
    ]
    replay(write_job("in", rows, [application(0, 3000)]), "--format", "stream", "-o", "p")
    blocks = evz.decode(NODE_FILE.read_bytes())
    records = [record for block in blocks if block.kind == evz.LOOP for record in block.records]
    assert [(time, v[POWER], v[CYCLES], v[key(GPU_POWER, 2)], v["OWN"]) for time, v in records] == [
        (r["TIMESTAMP"] * 1000, r["DC_NODE_POWER_W"], r["CYCLES"], round(r["GPU2_POWER_W"], 6), r["OWN"])
        for r in rows
    ]
    assert [block.records[0][1][key(114)] for block in blocks if block.kind == evz.APPLICATION] == [
        "synthetic"
    ]


@pytest.mark.parametrize("tail_name", [TAIL, "a-renamed-tail", "z-renamed-tail"])
def test_records_in_both_a_tail_and_the_nodes_file_count_once(tail_name):
    NODE_FILE.write_bytes(loops(0, 50) + loops(50, 100))
    Path(tail_name).write_bytes(tail(70, 120))
    assert powers(".", "--strict") == list(range(120))


def test_a_tail_alone_is_a_timeline_and_a_vanished_one_counts_as_sealed():
    TAIL.write_bytes(tail(5, 8))
    assert powers(TAIL, "p_n1_7.tail-0000000000000001-000000.evz", "--strict") == [5, 6, 7]


@pytest.mark.parametrize("kept", [200, -1])
def test_a_torn_seal_costs_nothing_while_its_tail_is_there(kept):
    NODE_FILE.write_bytes(loops(0, 50) + loops(50, 100)[:kept] + loops(0, 40, writer=2, app=200))
    TAIL.write_bytes(tail(50, 100))
    assert sorted(powers(".", "--strict")) == sorted([*range(100), *range(40)])


def test_a_sealed_block_with_a_flipped_bit_gives_way_to_its_tail():
    sealed = bytearray(loops(0, 50))
    sealed[-3] ^= 4
    NODE_FILE.write_bytes(sealed)
    TAIL.write_bytes(tail(0, 50))
    assert powers(".", "--strict") == list(range(50))


def test_damage_is_reported_with_counts_and_strict_writes_nothing():
    first, second = loops(0, 50), bytearray(loops(50, 100))
    second[-3] ^= 4
    NODE_FILE.write_bytes(first + second + loops(100, 150))
    result = replay(NODE_FILE, "--format", "csv", "-o", "out/x", "--strict", status=1)
    assert f"{NODE_FILE}: skipped {len(second)} damaged" in result.stderr
    assert f"at byte {len(first)}; 50 records lost" in result.stderr
    assert not Path("out").exists()
    assert powers(NODE_FILE) == [*range(50), *range(100, 150)]


def test_records_missing_between_whole_blocks_are_reported():
    NODE_FILE.write_bytes(loops(0, 50) + loops(80, 100))
    assert "the timelines of n1 lack 30 records" in warnings(NODE_FILE)


def test_a_nodes_file_that_was_deleted_and_made_again_is_missed():
    NODE_FILE.write_bytes(loops(80, 100))
    assert "lack 80 records" in warnings(NODE_FILE)


def test_a_loss_is_counted_once():
    NODE_FILE.write_bytes(loops(0, 50) + loops(50, 100)[:200] + loops(110, 150))
    Path("q.evz").write_bytes(loops(50, 100)[:200])
    TAIL.write_bytes(tail(50, 60))
    text = warnings(".")
    assert text.count("records lost") == 1
    assert "; 40 records lost" in text
    assert "lack 10 records" in text


@pytest.mark.parametrize("later", [b"", loops(3, 5, writer=2, app=200)], ids=["last", "followed"])
def test_blocks_that_fill_a_torn_seal_to_the_byte_are_found(later):
    filler = loops(0, 3, writer=2, app=200)
    NODE_FILE.write_bytes(loops(0, 50)[: -len(filler)] + filler + later)
    TAIL.write_bytes(tail(0, 50))
    assert sorted(powers(".", "--strict")) == sorted([*range(50), *range(5 if later else 3)])


@pytest.mark.parametrize("directory", [".", "runs"])
def test_a_named_nodes_file_brings_its_tails_and_no_others(directory):
    place = Path(directory)
    place.mkdir(exist_ok=True)
    (place / NODE_FILE).write_bytes(loops(0, 50))
    (place / TAIL).write_bytes(tail(50, 60))
    (place / "p_n1_70.tail-0000000000000002-000000.evz").write_bytes(loops(0, 1, job=70, writer=2))
    assert powers(place / NODE_FILE) == list(range(60))
    assert powers(place / NODE_FILE, place / "p") == [*range(60), 0]


def test_a_copy_in_the_working_directory_does_not_double_the_prefixs_records():
    Path("runs").mkdir()
    for path in (NODE_FILE, "runs" / NODE_FILE):
        path.write_bytes(loops(0, 3))
    Path("p_n1_8.evz").write_bytes(loops(0, 2, job=8, writer=2))
    assert powers("-j", "7,8", "--strict", env={"EARVIZ_PREFIX": "runs/"}) == [0, 1, 2, 0, 1]


@pytest.mark.parametrize(("timeline_app", "csv_app"), [(100, 0), (0, 100)])
def test_a_source_that_names_no_application_does_not_double_one_that_does(timeline_app, csv_app):
    NODE_FILE.write_bytes(loops(0, 3, app=timeline_app))
    write_job(
        ".", [loop(10 * i, node, app=csv_app, DC_NODE_POWER_W=9.0) for node in ("n1", "n2") for i in (1, 2)]
    )
    assert powers(".") == [0, 1, 2, 9, 9]


def test_the_end_of_an_earlier_run_does_not_finish_a_requeued_job():
    def codes(rows):
        write_job(".", rows, [application(0, 105, app=0)])
        (step,) = json.loads(replay(".", "--json").stdout)
        return {finding["code"] for finding in step["findings"]}

    first = [loop(10 * i, app=0, DC_NODE_POWER_W=300.0) for i in range(1, 12)]
    assert "unfinished" not in codes(first)
    assert "unfinished" in codes(first + [{**row, "TIMESTAMP": row["TIMESTAMP"] + 5000} for row in first])


def test_a_job_that_lacks_the_selected_step_does_not_go_missing_in_silence():
    NODE_FILE.write_bytes(loops(0, 3, step=1) + loops(0, 3, job=8, writer=2))
    assert "no records of job 8.1" in warnings(NODE_FILE, "-j", "7,8", "-s", "1")


def test_another_users_unreadable_timeline_does_not_stop_the_replay():
    def run(*arguments, **keywords):
        return replay_unprivileged(".", "--json", *arguments, **keywords)

    NODE_FILE.write_bytes(loops(0, 3))
    Path("p_n1_8.evz").touch(mode=0)
    assert "p_n1_8" not in run("-j", "7", "--strict").stderr
    assert "skipped ./p_n1_8.evz: Permission denied" in run().stderr
    run("--strict", status=1)


def test_a_selection_does_not_decode_what_it_excludes():
    def spoiled(block):
        return block[:-3] + bytes([block[-3] ^ 4]) + block[-2:]

    def finished(node, writer):
        times = {key(119): START, key(120): START + 2000}
        return encode(Block([(0, times)], kind=evz.APPLICATION, node=node, writer=writer))

    NODE_FILE.write_bytes(
        spoiled(loops(0, 50)) + loops(50, 100) + spoiled(loops(100, 150)) + finished("n1", 1)
    )
    Path("p_n2_7.evz").write_bytes(spoiled(loops(0, 150, node="n2", writer=2)) + finished("n2", 2))
    assert powers(".", "--strict", "--nodes", "n1", "--from", "10m", "--to", "630") == [60, 61, 62]


def test_a_newer_format_is_refused_by_name():
    NODE_FILE.write_bytes(loops(0, 5, version=2))
    message = replay(NODE_FILE, "--format", "csv", "-o", "x", status=1).stderr
    assert str(NODE_FILE) in message
    assert "format version 2" in message


def test_unknown_kinds_and_metrics_of_a_later_release_are_skipped():
    records = [
        ((START + i) * 1000, {POWER: float(i), key(GPU_POWER, 12): 1.0, key(900): "text"}) for i in (1, 2)
    ]
    NODE_FILE.write_bytes(loops(0, 5, kind=9) + encode(Block(records)))
    assert powers(NODE_FILE, "--strict") == [1, 2]


def test_writers_that_share_a_lane_are_merged_by_time():
    def every_other(offset):
        records = [((START + i) * 1000, {POWER: float(i)}) for i in range(offset, 200, 2)]
        return encode(Block(records, writer=1 + offset))

    NODE_FILE.write_bytes(every_other(0) + every_other(1))
    assert powers(NODE_FILE) == list(range(200))


def test_timelines_and_csv_of_the_same_records_count_once_whatever_their_names():
    Path("job.csv").write_bytes(loops(0, 3))
    write_job(".", [loop(10 * (i + 1), DC_NODE_POWER_W=float(i)) for i in range(3)])
    Path("job_loops.csv").rename("job.evz")
    assert powers(".", "--strict") == [0, 1, 2]


def test_early_events_go_to_their_writers_application():
    event = Block([(START * 1000, {EVENT_TYPE: 4, EVENT_VALUE: -1})], kind=evz.EVENT, writer=2, app=0)
    NODE_FILE.write_bytes(loops(0, 9) + encode(event) + loops(0, 5, writer=2, app=200))
    assert [(row["APPID"], row["EVENT_VALUE"]) for row in export(NODE_FILE)["events"]] == [("200", "-1")]


def test_an_array_task_is_found_by_its_context():
    for task in (3, 4):
        label = {"job": 50 + task, "writer": task}
        context = Block([(0, {ARRAY_JOB: 50, ARRAY_TASK: task})], kind=evz.CONTEXT, **label)
        Path(f"p_n1_{50 + task}.evz").write_bytes(encode(context) + loops(0, 2, **label))
    assert {row["JOBID"] for row in export(".", "-j", "50_4")["loops"]} == {"54"}
    assert "job 53 = 50_3: 1 step" in warnings(".", "-j", "53")
    assert "found job 53 = 50_3 (step 0), job 54 = 50_4" in replay(".", "-j", "50_9", status=1).stderr


@pytest.mark.parametrize("variable", ["EARVIZ_PREFIX", "SLURM_EARVIZ_PREFIX"])
@pytest.mark.parametrize("prefix", ["runs/p", "runs/", "runs"])
def test_without_a_path_the_prefix_comes_before_the_working_directory(variable, prefix):
    Path("runs").mkdir()
    Path("runs", NODE_FILE).write_bytes(loops(0, 2))
    Path("p_n1_8.evz").write_bytes(loops(0, 3, job=8, writer=2))
    assert powers(env={variable: prefix}) == [0, 1]
    assert powers("-j", 8, env={variable: prefix}) == [0, 1, 2]
    assert powers(prefix) == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "prefix", "place"),
    [(["."], None, "is in .;"), ([], "runs/p", "EARVIZ_PREFIX, runs/p;"), ([], None, "is not set;")],
)
def test_finding_nothing_at_all_says_where_it_looked(arguments, prefix, place):
    assert place + " --doctor" in replay(*arguments, env={"EARVIZ_PREFIX": prefix}, status=1).stderr
