"""Whatever happens to the process or the disk, the job goes on and what was recorded stays."""

import errno
import os
import shutil
import signal
import subprocess
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from support.host import EFFORT, SEED, Earl, numbers_by_app
from support.programs import SANITIZED, export, replay

NODE_FILE = Path("timelines/earviz_cn01_1001.evz")


def assert_said_once(earl, *words):
    assert earl.stderr.startswith("earviz: ") and earl.stderr.count("\n") == 1, earl.stderr
    assert all(word in earl.stderr for word in words), earl.stderr


def tails():
    return list(Path("timelines").glob("*.tail-*"))


@pytest.mark.parametrize("batch", range((1 if SANITIZED else 4) * EFFORT))
def test_every_record_whose_call_returned_survives_sigkill_exactly_once(batch):
    with Earl() as earl:
        returned = earl.kills(250, SEED * 1000 + batch)
    replay("timelines", "--format", "csv", "-o", "all")
    seen = Counter()
    with open("all_loops.csv") as rows:
        header = next(rows).split(";")
        app_at, time_at = header.index("APPID"), header.index("TIMESTAMP")
        power_at = header.index("DC_NODE_POWER_W")
        for row in rows:
            cells = row.split(";")
            number = seen[cells[app_at]]
            assert (int(cells[time_at]), float(cells[power_at])) == (1_767_225_600 + number, 100 + number / 8)
            seen[cells[app_at]] += 1
    # The call that was cut short may or may not have got its record out.
    assert {seen[str(app)] - count for app, count in enumerate(returned, 1)} == {0, 1}
    os.remove("all_loops.csv")
    shutil.rmtree("timelines")


def test_64_processes_share_one_file():
    with ExitStack() as stack:
        processes = [stack.enter_context(Earl()) for _ in range(64)]
        for app, earl in enumerate(processes, 1):
            earl.init()
            earl.lane(app=app)
        for earl in processes:
            earl.send("numbered", 270 * EFFORT)
        for earl in processes:
            earl.answer()
    assert list(Path("timelines").iterdir()) == [NODE_FILE]
    assert numbers_by_app() == {app: list(range(270 * EFFORT)) for app in range(1, 65)}


@pytest.mark.parametrize(
    ("circumstance", "count"),
    [("threads", 2000), ("signals", 1000), ("cancellations", 20), ("without_standard_files", 300)],
)
def test_nothing_is_lost_or_doubled(circumstance, count):
    if circumstance == "cancellations" and SANITIZED:
        pytest.skip("ASan does not unpoison the stack of a cancelled thread")
    with Earl() as earl:
        earl.init()
        (sent,) = getattr(earl, circumstance)(count * EFFORT)
    assert (earl.stderr, tails()) == ("", [])
    assert sent >= count and numbers_by_app() == {100: list(range(sent))}


@pytest.mark.skipif(SANITIZED, reason="sanitizers enlarge stack frames")
def test_a_call_that_seals_fits_8_kib_of_a_signal_stack():
    with Earl() as earl:
        earl.init()
        earl.small_stack(600)
    assert numbers_by_app() == {100: list(range(600))}


def test_a_fork_while_another_thread_is_inside_neither_hangs_nor_doubles():
    with Earl() as earl:
        earl.init()
        earl.lane(app=10**6)
        (sent,) = earl.forks(30 * EFFORT)
    children = {app: [0, 1, 2] for app in range(1, 30 * EFFORT + 1)}
    assert (earl.stderr, numbers_by_app()) == ("", {10**6: list(range(sent)), **children})


def test_a_call_behind_a_hung_write_gives_up_and_recording_resumes():
    with Earl() as earl:
        earl.init()
        earl.behind_hung_write(50)
        earl.numbered(2)
    assert_said_once(earl, "hung")
    assert numbers_by_app() == {100: [0, 51, 52]}


def test_floating_point_traps_and_rounding_of_the_job_do_not_reach_the_encoder():
    with Earl() as earl:
        earl.init()
        earl.trap_floats()
        earl.numbered(300)
    assert numbers_by_app() == {100: list(range(300))}


@pytest.mark.parametrize(("cause", "words"), [(errno.ENOSPC, "No space left"), (errno.EDQUOT, "quota")])
@pytest.mark.parametrize("room", [0, 77])
def test_a_full_disk_costs_one_message_and_keeps_earlier_records(cause, words, room):
    with Earl() as earl:
        earl.init()
        earl.numbered(300)
        earl.fail_writes(cause, room)
        earl.numbered(1000)
        earl.dispose()
        earl.application(TIME_SEC=1300)
    assert_said_once(earl, words, "timelines/earviz_cn01_1001")
    assert numbers_by_app() == {100: list(range(300))}
    assert len(tails()) == 1


def test_a_disk_that_is_full_only_between_two_seals_loses_nothing():
    with Earl() as earl:
        earl.init()
        earl.numbered(10)
        earl.fail_writes(errno.ENOSPC, 30)
        earl.numbered(10)
        earl.fail_writes(0, 0)
        earl.numbered(10)
    assert (numbers_by_app(), tails()) == ({100: list(range(30))}, [])


def test_recording_resumes_once_there_is_room_and_the_replay_reports_the_loss():
    with Earl() as earl:
        earl.init()
        earl.numbered(10)
        earl.fail_writes(errno.ENOSPC, 0)
        earl.numbered(600)
        earl.fail_writes(0, 0)
        earl.numbered(10)
    numbers = numbers_by_app("timelines")[100]
    assert numbers == [*range(10), *range(numbers[10], 620)] and numbers[10] <= 610
    said = replay("timelines", "--format", "csv", "-o", "x", "--strict", status=1).stderr
    assert f"{620 - len(numbers)} records" in said


def test_a_seal_that_half_fits_leaves_its_tail_and_hides_no_later_block():
    for app, room in ((1, 1000), (2, 10**6)):
        with Earl() as earl:
            earl.init()
            earl.lane(app=app)
            earl.numbered(100)
            earl.fail_writes(errno.ENOSPC, room)
        assert numbers_by_app() == {each: list(range(100)) for each in range(1, app + 1)}


def test_a_really_full_file_system():
    mount = 'mount -t tmpfs -o size=256k none small && "$@" && cp -r small timelines'
    wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    Path("small").mkdir()
    if not shutil.which("unshare") or subprocess.run([*wrapper, "true"], capture_output=True).returncode:
        pytest.skip("cannot mount a small file system here")
    shutil.rmtree("timelines")
    with Earl(prefix="small/", wrapper=wrapper) as earl:
        earl.init()
        earl.numbered(12_000)
    assert_said_once(earl, "No space left")
    numbers = numbers_by_app("timelines")[100]
    assert numbers[:1000] == list(range(1000)) and len(set(numbers)) == len(numbers) < 12_000


@pytest.mark.parametrize("ending", ["exit", "sigkill"])
def test_short_writes_are_completed(ending):
    with Earl(status=-signal.SIGKILL if ending == "sigkill" else 0) as earl:
        earl.init()
        earl.limit_writes(37)
        earl.numbered(300)
        earl.send("end", ending)
    assert (earl.stderr, numbers_by_app()) == ("", {100: list(range(300))})


def test_a_tail_stays_if_the_sealed_block_cannot_be_synced():
    with Earl() as earl:
        earl.init()
        earl.fail_syncs(errno.EIO)
        earl.numbered(600)
    assert_said_once(earl, "Input/output error")
    NODE_FILE.write_bytes(b"")
    assert numbers_by_app("timelines") == {100: list(range(600))}


@pytest.mark.parametrize("limit", [0, 10_000])
def test_a_file_size_limit_does_not_kill_the_job(limit):
    with Earl() as earl:
        earl.init()
        earl.numbered(10)
        earl.limit_files(limit)
        earl.numbered(1000)
    assert_said_once(earl, "File too large")
    numbers = numbers_by_app("timelines")[100]
    assert numbers[:10] == list(range(10)) and len(set(numbers)) == len(numbers)


def test_a_deleted_directory_is_made_again_and_gets_the_unsealed_records():
    with Earl() as earl:
        earl.init()
        earl.numbered(50)
        shutil.rmtree("timelines")
        earl.numbered(500)
    assert_said_once(earl, "deleted")
    assert numbers_by_app() == {100: list(range(550))}


def test_a_deleted_directory_gets_back_what_was_sealed_once_for_all_writers():
    with Earl() as first, Earl() as second:
        for app, earl in enumerate((first, second), 1):
            earl.init()
            earl.lane(app=app)
            earl.numbered(600)
        shutil.rmtree("timelines")
    assert_said_once(first, "deleted", str(*tails()))
    assert numbers_by_app() == {1: list(range(600)), 2: list(range(600))}


@pytest.mark.parametrize("pattern", ["*", "*.tail-*", NODE_FILE.name])
def test_a_deletion_is_made_good_within_a_minute_so_that_a_later_kill_loses_nothing(pattern):
    with Earl(status=-signal.SIGKILL) as earl:
        earl.init()
        earl.numbered(300)
        for path in Path("timelines").glob(pattern):
            path.unlink()
        earl.numbered(5)
        earl.skip_seconds(60)
        earl.numbered(5)
        earl.send("end", "sigkill")
    assert numbers_by_app() == {100: list(range(310))}


def test_a_deleted_file_that_no_longer_fits_is_given_up():
    with Earl() as earl:
        earl.init()
        earl.numbered(3000)
        shutil.rmtree("timelines")
        earl.limit_files(100)
    assert_said_once(earl, "deleted", "new file")
    assert tails() == []


def test_a_directory_that_is_moved_away_keeps_what_it_had():
    with Earl() as earl:
        earl.init()
        earl.numbered(300)
        Path("timelines").rename("moved")
        earl.numbered(300)
    assert numbers_by_app("moved", "timelines") == {100: list(range(600))}


@pytest.mark.parametrize("obstacle", [Path.touch, lambda path: path.symlink_to("nowhere/at/all")])
def test_a_prefix_that_cannot_be_written_costs_one_message(obstacle):
    obstacle(Path("timelines"))
    with Earl() as earl:
        earl.init()
        earl.numbered(600)
    assert_said_once(earl, "cannot write", str(NODE_FILE))


@pytest.mark.parametrize("obstacle", [os.mkfifo, lambda path: path.symlink_to("../result")])
def test_a_pipe_or_link_under_the_files_name_is_not_written_to(obstacle):
    Path("result").write_text("42")
    Path("timelines").mkdir()
    obstacle(NODE_FILE)
    with Earl() as earl:
        earl.init()
        earl.numbered(3)
    assert_said_once(earl, "cannot write")
    assert Path("result").read_text() == "42"


def end_normally(earl):
    earl.dispose()
    earl.event(EVENT_TYPE=21, EVENT_VALUE=600)
    earl.application(TIME_SEC=600, JOBNAME="solver")


def assert_ended_normally():
    rows = export("timelines")
    assert [(row["JOBNAME"], row["LAYOUT"]) for row in rows["apps"]] == [("solver", "v6-gpu")]
    assert [(row["APPID"], row["EVENT_VALUE"]) for row in rows["events"]] == [("100", "600")]


@pytest.mark.parametrize("loops", [0, 600])
@pytest.mark.parametrize("obstacle", [os.mkfifo, Path.mkdir, lambda path: path.symlink_to("../result")])
def test_the_closing_records_go_to_a_tail_if_something_has_the_files_name(obstacle, loops):
    Path("timelines").mkdir()
    obstacle(NODE_FILE)
    with Earl() as earl:
        earl.init()
        earl.numbered(loops)
        end_normally(earl)
    assert_said_once(earl, "cannot write", str(NODE_FILE))
    assert_ended_normally()
    assert numbers_by_app("timelines").get(100, []) == list(range(loops))


def test_the_closing_records_survive_a_file_size_limit_that_the_file_and_the_tail_have_reached():
    with Earl() as earl:
        earl.limit_files(10_000)
        earl.init()
        earl.numbered(3000)
        end_normally(earl)
    assert NODE_FILE.stat().st_size == 10_000
    assert_ended_normally()


def test_loops_that_fit_neither_the_file_nor_their_tail_are_sealed_onto_a_spare_one():
    with Earl() as earl:
        earl.limit_files(10_000)
        earl.init()
        earl.numbered(3000)
    assert NODE_FILE.stat().st_size == 10_000
    assert numbers_by_app("timelines") == {100: list(range(3000))}


def test_a_spare_tail_that_reaches_the_size_limit_gets_a_successor():
    with Earl() as earl:
        earl.limit_files(2000)
        earl.init()
        for number in range(100):
            earl.application(app=number + 1, TIME_SEC=number)
    assert [float(row["TIME_SEC"]) for row in export("timelines")["apps"]] == list(range(100))


def test_seals_that_succeed_later_leave_the_spare_tail_alone():
    with Earl() as earl:
        earl.init()
        earl.numbered(300)
        NODE_FILE.rename("timelines/moved.evz")
        NODE_FILE.mkdir()
        earl.event(EVENT_TYPE=21, EVENT_VALUE=600)
        earl.application(TIME_SEC=600, JOBNAME="solver")
        NODE_FILE.rmdir()
        earl.numbered(900)
    assert_ended_normally()
    assert numbers_by_app() == {100: list(range(1200))}


@pytest.mark.parametrize("room", [0, 50])
@pytest.mark.parametrize("then", ["dispose", "exit", "a loop and a kill"])
def test_the_closing_records_wait_in_memory_until_a_full_disk_has_room(then, room):
    with Earl(status=-signal.SIGKILL if "kill" in then else 0) as earl:
        earl.init()
        earl.fail_writes(errno.ENOSPC, room)
        earl.event(EVENT_TYPE=21, EVENT_VALUE=600)
        earl.application(TIME_SEC=600, JOBNAME="solver")
        earl.fail_writes(0, 0)
        if then == "dispose":
            earl.dispose()
        elif "kill" in then:
            earl.numbered(1)
        earl.send("end", {"dispose": "_exit", "exit": "exit"}.get(then, "sigkill"))
    assert_ended_normally()
    assert len(tails()) == ("kill" in then)


def test_events_that_wait_in_memory_leave_room_for_the_application():
    with Earl() as earl:
        earl.init()
        earl.fail_writes(errno.ENOSPC, 0)
        earl.event(EVENT_TYPE=4, count=2000)
        earl.application(JOBNAME="solver")
        earl.fail_writes(0, 0)
    assert [row["JOBNAME"] for row in export("timelines")["apps"]] == ["solver"]


@pytest.mark.parametrize(("umask", "directory", "file"), [("0", 0o775, 0o644), ("77", 0o700, 0o600)])
def test_nothing_is_writable_by_all_whatever_the_umask(umask, directory, file):
    with Earl(wrapper=["sh", "-c", f'umask {umask} && exec "$@"', "sh"]) as earl:
        earl.init()
        earl.numbered(3)
        modes = [path.stat().st_mode & 0o777 for path in (NODE_FILE.parent, NODE_FILE, *tails())]
    assert modes == [directory, file, file]


def test_descriptors_that_the_job_reuses_are_neither_written_to_nor_closed():
    Path("result").write_text("42")
    with Earl() as earl:
        earl.init()
        earl.numbered(10)
        earl.reuse_descriptors("result", 3)
        earl.numbered(600)
        earl.dispose()
        assert earl.count_descriptors() == [64]
    assert (earl.stderr, Path("result").read_text()) == ("", "42")
    assert numbers_by_app() == {100: list(range(610))}


def test_a_changed_working_directory_moves_nothing():
    Path("elsewhere").mkdir()
    with Earl() as earl:
        earl.init()
        earl.chdir("elsewhere")
        earl.numbered(600)
    assert (list(Path("elsewhere").iterdir()), tails()) == ([], [])
    assert numbers_by_app() == {100: list(range(600))}


def test_the_message_stays_out_of_a_file_that_took_the_place_of_stderr():
    with Earl() as earl:
        earl.init()
        earl.reuse_descriptors("result", 2)
        earl.fail_writes(errno.ENOSPC, 0)
        earl.numbered(3)
    assert Path("result").read_text() == ""


@pytest.mark.parametrize("state", ["full", "closed"])
def test_the_message_neither_waits_for_stderr_nor_raises_sigpipe(state):
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with suppress(BlockingIOError):
        while state == "full":
            os.write(writing, bytes(4096))
    os.set_blocking(writing, True)
    with open(reading) as reader, open(writing, "w") as writer, Earl(stderr=writer) as earl:
        if state == "closed":
            reader.close()
        earl.init()
        earl.fail_writes(errno.ENOSPC, 0)
        assert earl.numbered(3) == [3]


def test_a_replay_while_the_job_writes_and_seals_misses_and_doubles_nothing():
    with Earl() as earl:
        earl.init()
        (sent,) = earl.numbered(1)
        for _ in range(5 * EFFORT):
            earl.send("slowly", 600)
            numbers = numbers_by_app()[100]
            assert len(numbers) >= sent and numbers == list(range(len(numbers)))
            (sent,) = earl.answer()
