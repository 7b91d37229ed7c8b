"""earviz.so answers each way in which EARL calls it."""

import errno
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.csvjob import START
from support.host import Earl, numbers_by_app, record_job
from support.programs import PLUGIN, SANITIZED, export, require_program, summarise

NODE_FILE = "earviz_cn01_1001.evz"


def files(directory="timelines"):
    return sorted(path.name for path in Path(directory).iterdir())


def recorded():
    return export("timelines", "--strict")


def column(rows, name):
    return [row[name] for row in rows]


def test_the_plugin_is_executable_and_exports_only_its_entry_points():
    symbols = subprocess.check_output([require_program("nm"), "-D", "--defined-only", PLUGIN], text=True)
    calls = ["applications", "dispose", "events", "init", "loops", "misc", "periodic_metrics"]
    assert sorted(line.split()[-1] for line in symbols.splitlines()) == [f"report_{call}" for call in calls]
    assert PLUGIN.stat().st_mode & 0o777 == 0o755


def test_the_plugin_cannot_start_threads_handle_signals_or_print_to_stdout():
    symbols = subprocess.check_output([require_program("nm"), "-D", "--undefined-only", PLUGIN], text=True)
    used = {line.split()[-1].split("@")[0] for line in symbols.splitlines()}
    assert "write" in used
    assert not used & {"pthread_create", "sigaction", "signal", "stdout", "printf", "puts", "exit", "abort"}


def test_summary_events_and_the_application_follow_dispose_into_one_file():
    with Earl() as earl:
        earl.init()
        earl.event(second=START, EVENT_TYPE=4, EVENT_VALUE=1)
        earl.numbered(600)
        earl.event(second=START + 599, EVENT_TYPE=9, EVENT_VALUE=-7, count=2)
        earl.oddities()
        earl.loop(second=START + 600, count=0)
        earl.dispose()
        earl.event(EVENT_TYPE=21, EVENT_VALUE=600_000_000)
        earl.application(JOBNAME="a;b", USERID="u" * 256, POLICY="p" * 32, POLICY_TH=0.05, GROUPID=" ")
        earl.dispose()
    assert (earl.stderr, files()) == ("", [NODE_FILE])
    assert numbers_by_app() == {100: list(range(600))}
    rows = recorded()
    events = [
        (row["APPID"], row["EVENT_TYPE"], row["EVENT_VALUE"], row["TIMESTAMP"]) for row in rows["events"]
    ]
    assert sorted(events) == [
        ("100", "21", "600000000", "0"),
        ("100", "4", "1", str(START)),
        *[("100", "9", "-7", str(START + 599))] * 2,
    ]
    (application,) = rows["apps"]
    assert (application["USERID"], application["POLICY"]) == ("u" * 255, "p" * 32)
    assert (application["JOBNAME"], application["GROUPID"].strip()) == ("a;b", "")


@pytest.mark.parametrize(
    ("ending", "applications", "tails"),
    [
        ("return", 1, 0),
        ("sigterm", 1, 0),
        ("exit", 0, 0),
        ("sigkill", 0, 1),
        ("abort", 0, 1),
        ("_exit", 0, 1),
        ("exec", 0, 1),
    ],
)
def test_no_ending_loses_a_loop(ending, applications, tails):
    record_job(nodes=1, records=50, end=ending)
    rows = recorded()
    assert (len(rows["loops"]), len(rows["apps"]), len(files())) == (50, applications, 1 + tails)


def test_a_process_without_loops_makes_no_tail():
    with Earl(status=-signal.SIGKILL) as earl:
        earl.init()
        earl.event(second=START, EVENT_TYPE=4, EVENT_VALUE=0)
        earl.application(TIME_SEC=1)
        earl.send("end", "sigkill")
    assert files() == [NODE_FILE]
    assert column(recorded()["events"], "APPID") == ["100"]


def test_an_event_that_names_no_job_belongs_to_the_process_that_sent_it():
    with Earl() as earl:
        earl.init()
        for second in (START, START + 10):
            earl.event(job=0, step=0, node="", second=second, EVENT_TYPE=9, EVENT_VALUE=4)
            earl.loop(job=1001, step=2, node="cn01", second=second)
    assert (earl.stderr, files()) == ("", [NODE_FILE])
    (event,) = recorded()["events"]
    assert [event[name] for name in ("JOBID", "STEPID", "APPID", "NODENAME")] == ["1001", "2", "100", "cn01"]


def test_only_the_master_records():
    with Earl() as earl:
        earl.rank(-1)
        earl.init()
        earl.event(second=START, EVENT_TYPE=4, EVENT_VALUE=1)
        earl.dispose()
    assert (earl.stderr, files(".")) == ("", [])


def test_an_init_under_another_ranks_id_does_not_stop_the_master():
    with Earl() as earl:
        earl.init()
        earl.numbered(2)
        earl.rank(-1)
        earl.init()
        earl.event(second=START, EVENT_TYPE=4, EVENT_VALUE=1)
        earl.rank(0)
        earl.numbered(2)
    assert (numbers_by_app(), recorded()["events"]) == ({100: [0, 1, 2, 3]}, [])


def test_without_a_prefix_nothing_happens_even_in_an_unknown_host():
    with Earl(prefix=None) as earl:
        earl.measures(1, 2, 3, "9.9")
        earl.init()
        earl.numbered(3)
    assert (earl.stderr, files(".")) == ("", [])


@pytest.mark.parametrize(
    ("env", "path"),
    [
        ({"EARVIZ_PREFIX": "run"}, "run_cn01_1001.evz"),
        ({"EARVIZ_PREFIX": "a/b c/run"}, "a/b c/run_cn01_1001.evz"),
        ({"EARVIZ_PREFIX": "a/b/"}, f"a/b/{NODE_FILE}"),
        ({"EARVIZ_PREFIX": "there"}, f"there/{NODE_FILE}"),
        ({"SLURM_EARVIZ_PREFIX": "ours", "EAR_USER_DB_PATHNAME": "theirs"}, "ours_cn01_1001.evz"),
        ({"EARVIZ_PREFIX": "", "EAR_USER_DB_PATHNAME": "theirs"}, "theirs_cn01_1001.evz"),
    ],
)
def test_the_prefix_names_the_file(env, path):
    Path("there").mkdir()
    record_job(None, env, nodes=1, records=1)
    assert list(Path().rglob("*.evz")) == [Path(path)]


@pytest.mark.parametrize("step", [4294967290, 4294967291, 4294967294])
def test_sign_extended_step_ids_keep_their_low_half(step):
    record_job(nodes=1, records=1, step=step)
    assert {row["STEPID"] for rows in recorded().values() for row in rows} == {str(step)}


def test_the_clock_refines_a_time_only_within_the_second_that_ear_states():
    lateness_ms = [(0, 0), (417, 417), (1003, 999), (-2, 0), (60_000, 0)]
    with Earl() as earl:
        earl.init()
        for i, (late_ms, _) in enumerate(lateness_ms):
            earl.loop(second=START + i, now_ms=(START + i) * 1000 + late_ms)
    expected = [str((START + i) * 1000 + kept_ms) for i, (_, kept_ms) in enumerate(lateness_ms)]
    assert column(recorded()["loops"], "TIMESTAMP_MS") == expected


@pytest.mark.parametrize("calls", [["workflow"], ["application", "workflow"]])
def test_a_workflow_application_is_stored_once(calls):
    with Earl() as earl:
        earl.init()
        earl.dispose()
        for call in calls:
            getattr(earl, call)(JOBNAME="child", TIME_SEC=3)
    assert column(recorded()["apps"], "JOBNAME") == ["child"]
    assert Path("timelines", NODE_FILE).read_bytes().count(b"child") == 1


@pytest.mark.parametrize(("listings", "copies"), [(1, 2), (2, 1)])
def test_calls_count_once_when_the_plugin_is_listed_twice(listings, copies):
    with Earl() as earl:
        for _ in range(listings):
            earl.init()
        for second in (START, START, START + 1, START + 1):
            earl.loop(second=second)
            earl.event(second=second, EVENT_TYPE=4, EVENT_VALUE=3)
    rows = recorded()
    expected = [str(START)] * copies + [str(START + 1)] * copies
    assert column(rows["loops"], "TIMESTAMP") == column(rows["events"], "TIMESTAMP") == expected


def fork_as_earl_does(earl):
    earl.fork()
    earl.dispose()
    earl.event(EVENT_TYPE=21, EVENT_VALUE=1)
    earl.init()


def test_a_forked_child_is_a_writer_of_its_own_and_leaves_the_parents_records_alone():
    Path("elsewhere").mkdir()
    with Earl() as earl:
        earl.init()
        earl.numbered(10)
        earl.chdir("elsewhere")
        fork_as_earl_does(earl)
        assert earl.count_descriptors() == [3]
        earl.lane(app=101)
        earl.numbered(4)
        assert earl.end("return") == [0]
        earl.numbered(10)
    assert numbers_by_app() == {100: list(range(20)), 101: list(range(4))}
    assert (recorded()["events"], files(), files("elsewhere")) == ([], [NODE_FILE], [])


def test_a_fork_before_an_exec_makes_no_file():
    with Earl() as earl:
        earl.init()
        fork_as_earl_does(earl)
        earl.end("exec")
    assert files(".") == []


def test_a_child_of_ear_4_which_gets_no_init_does_not_write_the_parents_loops_again():
    with Earl(layout="v4.3-gpu") as earl:
        earl.init()
        earl.numbered(10)
        earl.fork()
        earl.dispose()
        earl.event(EVENT_TYPE=21, EVENT_VALUE=5)
        earl.application(TIME_SEC=5)
        earl.end("exit")
        earl.numbered(10)
        earl.dispose()
        earl.event(EVENT_TYPE=21, EVENT_VALUE=20)
        earl.application(TIME_SEC=20)
    assert numbers_by_app() == {0: list(range(20))}
    rows = recorded()
    assert sorted(map(float, column(rows["apps"], "TIME_SEC"))) == [5, 20]
    assert (column(rows["events"], "EVENT_VALUE"), files()) == (["20"], [NODE_FILE])


def test_later_steps_and_a_requeued_job_append_to_the_file():
    record_job(nodes=1, records=5, steps=2)
    record_job(nodes=1, records=5, start=START + 5000, env={"SLURM_RESTART_COUNT": 1})
    assert sorted(column(recorded()["loops"], "STEPID")) == ["0"] * 10 + ["1"] * 5
    assert files() == [NODE_FILE]


def test_one_process_may_report_for_several_lanes():
    lanes = [(0, 1, "cn01"), (0, 2, "cn01"), (1, 3, "cn01"), (1, 4, "cn02")]
    with Earl() as earl:
        earl.init()
        for step, app, node in lanes:
            earl.lane(step=step, app=app, node=node)
            earl.numbered(3)
    found = [(int(row["STEPID"]), int(row["APPID"]), row["NODENAME"]) for row in recorded()["loops"]]
    assert sorted(found) == sorted(lanes * 3)
    assert files() == [NODE_FILE, "earviz_cn02_1001.evz"]


@pytest.mark.parametrize("lanes", [[(1, "cn01"), (2, "cn01")], [(1, "cn01"), (2, "cn02")]])
def test_lanes_that_take_turns_do_not_wait_for_the_disk(lanes):
    with Earl(status=-signal.SIGKILL) as earl:
        earl.init()
        for turn in range(20):
            for app, node in lanes:
                earl.loop(app=app, node=node, second=START + turn)
                earl.event(second=START + turn, EVENT_TYPE=4, EVENT_VALUE=turn)
            earl.fail_syncs(errno.EIO)
        earl.send("end", "sigkill")
    assert earl.stderr == ""
    for kind in ("loops", "events"):
        found = sorted((int(row["APPID"]), int(row["TIMESTAMP"])) for row in recorded()[kind])
        assert found == [(app, START + turn) for app in (1, 2) for turn in range(20)]


@pytest.mark.skipif(SANITIZED, reason="sanitizers map memory of their own")
def test_the_buffers_cannot_become_huge_pages():
    def eligible_kib(pid):
        areas = re.findall(
            r"^\S+ rw.*?^Size: +(\d+).*?^VmFlags:(.*?)$", Path(f"/proc/{pid}/smaps").read_text(), re.M | re.S
        )
        return sum(int(size) for size, flags in areas if "nh" not in flags.split())

    if not Path("/sys/kernel/mm/transparent_hugepage").exists():
        pytest.skip("this kernel has no transparent huge pages")
    with Earl() as earl:
        earl.lane()
        before = eligible_kib(earl.process.pid)
        earl.init()
        earl.numbered(300)
        assert eligible_kib(earl.process.pid) < before


def test_the_context_lets_an_array_task_be_found_and_names_a_killed_job():
    env = {"SLURM_ARRAY_JOB_ID": 990, "SLURM_ARRAY_TASK_ID": 4, "SLURM_JOB_NAME": "sweep"}
    record_job(nodes=1, records=5, end="sigkill", env={**env, "SLURM_CLUSTER_NAME": "testbed"})
    assert column(export("timelines", "-j", "990_4")["loops"], "JOBID") == ["1001"] * 5
    stored = Path("timelines", NODE_FILE).read_bytes()
    assert all(text in stored for text in (b"sweep\0", b"testbed\0", b"v6-gpu\0", b"6.0\0"))


def test_a_killed_job_counts_for_its_account():
    record_job(nodes=1, records=5, end="sigkill", env={"SLURM_JOB_ACCOUNT": "physics"})
    assert [row["account"] for row in summarise("timelines", "--by", "account")] == ["physics"]


def test_the_host_can_take_its_place_from_slurm():
    env = {"SLURM_JOB_ID": 77, "SLURM_STEP_ID": 2, "SLURM_NODEID": 1, "SLURMD_NODENAME": "gpu7"}
    record_job(env=env, slurm=True, records=2)
    assert {(r["JOBID"], r["STEPID"], r["NODENAME"]) for r in recorded()["loops"]} == {("77", "2", "gpu7")}


def test_nodes_seal_at_different_counts_and_at_least_every_256_records():
    first_seals = set()
    for node in ("cn01", "cn02", "cn03"):
        with Earl(prefix=f"{node}/") as earl:
            earl.host_name(node)
            earl.init()
            earl.lane(node=node)
            earl.numbered(1)
            path = Path(node, f"earviz_{node}_1001.evz")
            size, count = path.stat().st_size, 1
            while path.stat().st_size == size and count <= 256:
                (count,) = earl.numbered(1)
            first_seals.add(count)
    assert len(first_seals) == 3 and max(first_seals) <= 256


@pytest.mark.skipif(SANITIZED, reason="sanitizers make system calls of their own")
def test_a_record_costs_one_system_call_for_input_and_output():
    strace = shutil.which("strace") or pytest.skip("strace is not installed")
    with Earl(wrapper=[strace, "-o", "calls"]) as earl:
        earl.init()
        earl.numbered(1)
        earl.chdir(".")
        earl.numbered(100)
        earl.chdir(".")
    between = Path("calls").read_text().split("chdir(")[1]
    calls = re.findall(r"^(\w+)\((?![01],)", between, re.MULTILINE)
    assert calls.count("write") == 100
    assert set(calls) == {"write", "getpid", "fcntl", "rt_sigprocmask"}


def test_the_hosts_shortcuts_for_benchmarks_hold_the_job_that_the_plugin_records():
    options = {"plain": True, "nodes": 2, "gpus": 4, "records": 300, "plant": "idle-gpu"}
    truth = record_job(**options)
    assert record_job(sealed="sealed/", csv="printed", **options) == truth
    loops = recorded()["loops"]
    assert len(loops) == truth["loops"] == 600
    for shortcut in (["sealed"], ["printed/loops", "printed/apps"]):
        others = export(*shortcut, "--strict")["loops"]
        for name in ("APPID", "TIMESTAMP", "DC_NODE_POWER_W", "CYCLES", "TEMP1", "GPU3_POWER_W"):
            assert column(others, name) == column(loops, name)
