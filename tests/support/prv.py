"""A strict reader of Paraver traces, written from the format's rules and sharing nothing with the writer."""

import gzip
import re
from collections import defaultdict
from fractions import Fraction
from pathlib import Path

HEADER = re.compile(
    r"#Paraver \((\d\d/\d\d/\d{4} at \d\d:\d\d)\):(\d+):(\d+)\(([\d,]+)\):(\d+)((?::\d+\([\d:,]+\))+)"
)
NUMBERS = re.compile(r"[12](:(0|-?[1-9]\d*))+")


def seconds(microseconds):
    return microseconds / 1e6


class Trace:
    """A .prv or .prv.gz with its .pcf and .row. Threads are (application, task, thread), counted from 1."""

    def __init__(self, path):
        data = Path(path).read_bytes()
        self.base = re.sub(r"\.prv(\.gz)?$", "", str(path))
        text = (gzip.decompress(data) if str(path).endswith(".gz") else data).decode("ascii")
        assert text.endswith("\n")
        header, *self.lines = text[:-1].split("\n")
        self._read_header(header)
        self._read_labels(Path(self.base + ".pcf").read_text(encoding="utf-8"))
        self._read_rows(Path(self.base + ".row").read_bytes().decode("utf-8"))
        self._read_records()

    def _read_header(self, header):
        self.date, end, nodes, cpus, count, applications = HEADER.fullmatch(header).groups()
        self.end_us = int(end)
        self.node_cpus = [int(n) for n in cpus.split(",")]
        assert len(self.node_cpus) == int(nodes)
        self.tasks = {}  # (application, task) -> (threads, node)
        found = re.findall(r"(\d+)\(([^)]*)\)", applications)
        assert len(found) == int(count)
        for application, (size, tasks) in enumerate(found, 1):
            assert len(tasks.split(",")) == int(size)
            for task, pair in enumerate(tasks.split(","), 1):
                self.tasks[application, task] = tuple(map(int, pair.split(":")))

    def _read_labels(self, text):
        self.ids = {}  # label -> type
        self.value_names = defaultdict(dict)  # label -> value -> name
        section = label = None
        for line in filter(None, (line.strip() for line in text.split("\n"))):
            if line in ("DEFAULT_OPTIONS", "STATES", "EVENT_TYPE", "VALUES"):
                section = line
            elif section == "EVENT_TYPE":
                _, number, label = line.split("\t")
                assert label not in self.ids and int(number) not in self.ids.values()
                assert 0 <= int(number) < 2**31
                self.ids[label] = int(number)
            elif section == "VALUES":
                value, name = line.split("\t")
                self.value_names[label][int(value)] = name

    def _read_rows(self, text):
        self.rows = {}  # level -> names
        lines = iter(text.split("\n"))
        for line in filter(None, lines):
            level, size = re.fullmatch(r"LEVEL (\w+) SIZE (\d+)", line).groups()
            self.rows[level] = [next(lines) for _ in range(int(size))]
        assert len(self.rows["APPL"]) == max(self.tasks)[0]
        assert len(self.rows["TASK"]) == len(self.tasks)
        assert len(self.rows["THREAD"]) == sum(threads for threads, _ in self.tasks.values())
        assert len(self.rows["NODE"]) == len(self.node_cpus)

    def _read_records(self):
        self.states = defaultdict(list)  # thread -> [(begin, end, state)], in seconds
        self._events = defaultdict(list)
        labels = {number: label for label, number in self.ids.items()}
        cpu_nodes = [node for node, count in enumerate(self.node_cpus, 1) for _ in range(count)]
        cpu_threads = {}
        latest = 0
        for line in self.lines:
            assert NUMBERS.fullmatch(line), line
            kind, cpu, application, task, number, time, *rest = map(int, line.split(":"))
            thread = application, task, number
            threads, node = self.tasks[application, task]
            assert 1 <= number <= threads and cpu > 0 and cpu_nodes[cpu - 1] == node, line
            assert cpu_threads.setdefault(cpu, thread) == thread, line
            assert latest <= time <= self.end_us, line
            latest = time
            if kind == 1:
                end, state = rest
                assert time <= end <= self.end_us, line
                self.states[thread].append((seconds(time), seconds(end), state))
                continue
            assert rest, line
            for event, value in zip(rest[::2], rest[1::2], strict=True):
                assert abs(value) < 2**63, line
                self._events[labels[event], thread].append((time, value))
        # Paraver reads past the end of a CPU's records if there are none.
        assert len(cpu_threads) == len(cpu_nodes)

    def labels(self):
        """The labels that have events."""
        return {label for label, _ in self._events}

    def threads(self, label):
        """The threads that have events of a label."""
        return sorted(thread for other, thread in self._events if other == label)

    def events(self, label, thread=(1, 1, 1)):
        """(second, value as written) of each event."""
        return [(seconds(time), value) for time, value in self._events.get((label, thread), [])]

    def intervals(self, label, thread=(1, 1, 1), scale=10**6):
        """(begin, end, value) wherever Paraver's Next Evt Val is not 0, equal neighbours joined."""
        events = [(0, 0), *self.events(label, thread)]
        pairs = zip(events, events[1:], strict=False)
        return join((begin, end, float(Fraction(value, scale))) for (begin, _), (end, value) in pairs)

    def spans(self, label, thread=(1, 1, 1)):
        """(begin, end, name) wherever Paraver's Last Evt Val is not 0."""
        events = [*self.events(label, thread), (seconds(self.end_us), 0)]
        pairs = zip(events, events[1:], strict=False)
        names = self.value_names[label]
        return join((begin, end, value and names[value]) for (begin, value), (end, _) in pairs)


def join(intervals):
    """Drops the intervals without a length or a value, and joins neighbours of one value."""
    joined = []
    for begin, end, value in intervals:
        if begin == end or not value:
            continue
        if joined and joined[-1][1:] == (begin, value):
            begin = joined.pop()[0]
        joined.append((begin, end, value))
    return joined
