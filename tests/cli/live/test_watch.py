"""--watch, on a real pseudo-terminal and into a pipe."""

import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

import pytest

from support import evz
from support.csvjob import START, application, loop, write_job
from support.host import record_job, start_job
from support.lanes import write_lane
from support.programs import REPLAY, environment, replay

LEAVE = "\033[?25h\033[?1049l"


class Terminal:
    """earviz-replay in a process group of its own, so that it can be stopped as by a shell."""

    def __init__(self, *arguments, size=(24, 80), **env):
        self.master, self.slave = os.openpty()
        self.settings = termios.tcgetattr(self.slave)
        self.output = b""
        self.set_size(*size)
        self.process = subprocess.Popen(
            [REPLAY, *arguments, "--watch"],
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            env=environment(**{"TERM": "xterm-256color", **env}),
            preexec_fn=os.setpgrp,
        )

    def set_size(self, lines, columns):
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def wait(self, condition):
        deadline = time.monotonic() + 30
        while not (result := condition()):
            assert time.monotonic() < deadline, self.output[-3000:]
            if select.select([self.master], [], [], 0.02)[0]:
                self.output += os.read(self.master, 1 << 16)
        return result

    def screen(self):
        """The lines of the last whole screen, without their colours."""
        frames = [
            frame for frame in self.output.decode(errors="replace").split("\033[1H") if "q quit" in frame
        ]
        lines = re.split(r"\033\[\d+H", frames[-1]) if frames else []
        return [re.sub(r"\033\[[\d;?]*[a-zA-Z]", "", line) for line in lines]

    def expect(self, pattern):
        return self.wait(lambda: re.search(pattern, "\n".join(self.screen())))

    def press(self, keys):
        os.write(self.master, keys)

    def is_restored(self):
        return LEAVE.encode() in self.output.rpartition(b"\033[?1049h")[2] and (
            termios.tcgetattr(self.slave) == self.settings
        )

    def end(self):
        self.wait(lambda: self.process.poll() is not None)
        self.wait(self.is_restored)
        return self.process.returncode


@pytest.fixture
def watch():
    terminals = []

    def start(*arguments, **keywords):
        terminals.append(Terminal(*arguments, **keywords))
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.master)
        os.close(terminal.slave)


def steady(node, power, end=600, **keys):
    return [loop(t, node=node, DC_NODE_POWER_W=float(power), CPI=0.5, **keys) for t in range(10, end + 1, 10)]


def test_it_waits_for_the_first_record_and_then_follows_the_job(watch):
    terminal = watch("timelines/", "-j", "1001")
    terminal.expect("Waiting for the first record of job 1001 in /")
    with start_job(nodes=3, records=1000, pace=0.05) as job:
        try:
            terminal.expect("running.*\n.*3 of 3 nodes reporting")
            energy = terminal.expect(r"Energy so far (\S+ \S?J)")[1]
            terminal.expect(f"Energy so far (?!{energy})")
        finally:
            job.kill()
    assert [line[:4] for line in terminal.screen() if line.startswith("cn")] == ["cn01", "cn02", "cn03"]
    terminal.press(b"q")
    assert terminal.end() == 0


def test_other_files_in_the_working_directory_do_not_end_the_search_there(watch):
    Path("job.sh").write_text("srun ./solver\n")
    terminal = watch()
    terminal.expect("Waiting for the first record")
    record = ((START + 10) * 1000, {evz.key(10): 300.0})
    Path("p_n1_7.evz").write_bytes(evz.encode(evz.Block([record])))
    terminal.expect("Last power 300 W")


def test_power_now_leaves_out_quiet_nodes_which_are_named(watch):
    for node, power, last in (("n1", 300, 0), ("n2", 500, 0), ("n3", 1000, 300)):
        write_lane(range(590, last - 1, -10), power, node=node)
    watch("timelines").expect(
        "Power now 800 W   Energy so far 780 kJ   2 of 3 nodes reporting\nQuiet: n3\n"
        "Quality: power lower-bound, energy lower-bound .no record covers"
    )


def test_an_impossible_last_reading_is_in_no_figure(watch):
    write_lane([30, 20, 10], 500)
    write_lane([0], 4e6, sequence=3)
    terminal = watch("timelines")
    terminal.expect("Power now 500 W   Energy so far 15(.0)? kJ(.|\n)*500 W")
    assert all("impossible value" in line for line in terminal.screen() if "MW" in line)


def test_applications_on_one_node_count_its_gpu_once(watch):
    write_job("in", [row for app in (1, 2) for row in steady("n1", 300, app=app, GPU0_POWER_W=200.0)])
    watch("in").expect("snapshot.*\nLast power 400 W")


def test_a_job_that_stopped_long_ago_is_not_called_running(watch):
    write_lane([1020, 1010, 1000], 300)
    watch("timelines").expect("silent.*\nLast power 300 W")


def test_the_time_shown_is_that_of_the_selection():
    write_job("in", steady("n1", 300), [application(0, 600)])
    assert (
        "finished, 4 min   Mean power 300 W   Energy 72.0 kJ"
        in replay("in", "--from", "6m", "--watch").stdout
    )


def test_findings_are_listed(watch):
    record_job(nodes=4, gpus=2, records=120, plant=["idle-gpu=2"])
    watch("timelines/", size=(24, 160)).expect("Findings(.|\n)*J  Idle GPU: .*cn02")


@pytest.mark.parametrize(
    ("env", "cells"),
    [
        ({"COLORTERM": "truecolor"}, ("\033[48;2;68;1;84m", "\033[48;2;253;231;37m")),
        ({}, ("\033[48;5;53m", "\033[48;5;220m")),
        ({"NO_COLOR": "1"}, ("n1 ▁▁▁▁", "n2 ████")),
        ({"NO_COLOR": "1", "LC_ALL": "C"}, ("n1 ____", "n2 @@@@")),
    ],
)
def test_low_and_high_values_look_as_the_terminal_allows(watch, env, cells):
    write_job("in", steady("n1", 100) + steady("n2", 900))
    terminal = watch("in", **env)
    terminal.expect("100 W .* 900 W")
    text = terminal.output.decode()
    assert 0 < text.index(cells[0]) < text.index(cells[1])
    assert bool(re.search(r"\033\[[\d;]*m", text)) == ("NO_COLOR" not in env)
    assert text.isascii() == ("LC_ALL" in env)


def test_it_follows_resizing_down_to_any_size(watch):
    write_job("in", [row for node in range(40) for row in steady(f"n{node}", 100 + node, end=50)])
    terminal = watch("in")
    terminal.expect("DC node power")
    for lines, columns in ((1, 1), (3, 7), (60, 150), (15, 40)):
        terminal.output = b""
        terminal.set_size(lines, columns)
        terminal.process.send_signal(signal.SIGWINCH)
        terminal.wait(lambda lines=lines: f"\033[{lines}H".encode() in terminal.output)
        if lines > 10:
            size = (lines, columns)
            terminal.wait(lambda size=size: (len(s := terminal.screen()), max(map(len, s or [""]))) == size)
    terminal.press(b"q")
    terminal.wait(lambda: terminal.process.poll() is not None)
    assert terminal.process.returncode == 0


def test_keys_choose_the_metric_and_the_aggregate(watch):
    write_job("in", steady("n1", 100))
    terminal = watch("in")
    terminal.expect("DC node power · a cell shows the mean")
    terminal.press(b"ma")
    terminal.expect("Cycles per instruction · a cell shows the minimum")
    terminal.press(b"\033[D")
    terminal.expect("DC node power")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_terminal_as_it_was(watch, ending):
    terminal = watch("nothing/")
    terminal.expect("Waiting")
    assert not terminal.is_restored()
    terminal.process.send_signal(ending)
    assert terminal.end() == -ending


def test_suspension_gives_the_terminal_back_until_the_program_goes_on(watch):
    terminal = watch("nothing/")
    terminal.expect("Waiting")
    terminal.process.send_signal(signal.SIGTSTP)
    terminal.wait(terminal.is_restored)
    assert os.WIFSTOPPED(os.waitpid(terminal.process.pid, os.WUNTRACED)[1])
    terminal.process.send_signal(signal.SIGCONT)
    terminal.wait(lambda: terminal.output.count(b"\033[?1049h") == 2)
    terminal.press(b"q")
    assert terminal.end() == 0


def test_an_error_is_printed_after_the_screen_is_gone(watch):
    terminal = watch("timelines")
    terminal.expect("Waiting")
    Path("newer.evz").write_bytes(evz.encode(evz.Block([(1000, {evz.key(10): 1.0})], version=99)))
    Path("timelines").mkdir()
    Path("newer.evz").rename("timelines/newer.evz")
    assert terminal.end() == 1
    terminal.wait(lambda: b"use a newer earviz" in terminal.output.rpartition(LEAVE.encode())[2])


def test_names_cannot_drive_the_terminal(watch):
    write_job("in", steady("n\033]0x\a1", 100), [application(0, 600, node="n\033]0x\a1", JOBNAME="\033[2Jx")])
    terminal = watch("in")
    terminal.expect(r"\?\[2Jx(.|\n)*n\?\]0x\?1")
    assert b"\a" not in terminal.output


def test_a_pipe_gets_plain_lines_and_an_end_when_the_job_is_over():
    write_job("in", steady("n1", 300), [application(0, 600)])
    assert replay("in", "--watch").stdout == (
        "2026-01-01 00:10:00 UTC   Job 7.0 finished, 10 min   Mean power 300 W   Energy 180 kJ   1 node"
        "   Quality: energy measured\n"
    )
