"""Small synthetic traces of an MPI program, shaped like Extrae's, and merged ones read back."""

import gzip
import re
from pathlib import Path

from support.prv import join

MPI_OTHER, MPI_COLLECTIVE, SYSTEM_CLOCK = 50000003, 50000002, 40000050
INIT, FINALIZE, BARRIER = 31, 32, 8
TICKS = {"_ns": 10**9, "": 10**6, "_us": 10**6, "_ms": 10**3}
LABELS = f"""DEFAULT_OPTIONS

LEVEL               THREAD
UNITS               NANOSEC

STATES
0    Idle
1    Running

EVENT_TYPE
9   {MPI_COLLECTIVE}    MPI Collective Comm
VALUES
{BARRIER}   MPI_Barrier
0   Outside MPI

EVENT_TYPE
9   {MPI_OTHER}    MPI Other
VALUES
{INIT}   MPI_Init
{FINALIZE}   MPI_Finalize
0   Outside MPI
"""


def write_app_trace(base="app", nodes=("n1", "n2"), init=2.5, finalize=102.5, end=104, unit="_ns", events=()):
    """Two ranks on each node. MPI_Init returns at `init` seconds, or never if that is None.

    `events` are further (second, type, value) of the first rank. Returns the path of the .prv.
    """
    ranks = range(1, 2 * len(nodes) + 1)
    calls = [(0.1, MPI_OTHER, INIT), (init, MPI_OTHER, 0)] if init else []
    if init and finalize:
        middle = (init + finalize) / 2
        calls += [(middle, MPI_COLLECTIVE, BARRIER), (middle + 1, MPI_COLLECTIVE, 0)]
        calls += [(finalize, MPI_OTHER, FINALIZE), (end, MPI_OTHER, 0)]

    def tick(second):
        return round(second * TICKS[unit])

    records = [(0, f"1:{r}:1:{r}:1:0:{tick(end)}:1") for r in ranks]
    records += [(s, f"2:{r}:1:{r}:1:{tick(s)}:{kind}:{value}") for s, kind, value in calls for r in ranks]
    records += [(s, f"2:1:1:1:1:{tick(s)}:{kind}:{value}") for s, kind, value in events]
    records += [(3, f"3:1:1:1:1:{tick(3)}:{tick(3)}:2:1:2:1:{tick(4)}:{tick(4)}:800:5")]
    tasks = ",".join(f"1:{(rank + 1) // 2}" for rank in ranks)
    cpus = ",".join("2" * len(nodes))
    lines = [
        f"#Paraver (05/03/2026 at 17:41):{tick(end)}{unit}:{len(nodes)}({cpus}):1:{len(ranks)}({tasks}),1"
    ]
    lines += [f"c:1:1:{len(ranks)}:{':'.join(map(str, ranks))}"]
    lines += [text for _, text in sorted(records, key=lambda record: record[0])]
    rows = [f"LEVEL CPU SIZE {len(ranks)}", *(f"{r}.{nodes[(r - 1) // 2]}" for r in ranks), ""]
    rows += [f"LEVEL NODE SIZE {len(nodes)}", *nodes, ""]
    rows += [f"LEVEL THREAD SIZE {len(ranks)}", *(f"rank {r - 1}" for r in ranks)]
    Path(base).parent.mkdir(exist_ok=True)
    Path(f"{base}.pcf").write_text(LABELS)
    Path(f"{base}.row").write_text("\n".join(rows) + "\n")
    Path(f"{base}.prv").write_text("\n".join(lines) + "\n")
    return Path(f"{base}.prv")


class Merged:
    """A merged trace, of which the first `own` applications are the original's."""

    def __init__(self, path, own=1):
        data = Path(path).read_bytes()
        base = re.sub(r"\.prv(\.gz)?$", "", str(path))
        self.header, *lines = (
            (gzip.decompress(data) if str(path).endswith(".gz") else data).decode().splitlines()
        )
        end, unit = re.search(r"\):(\d+)(_\w+|):", self.header).groups()
        self.ticks = TICKS[unit]
        self.own_lines, self.added, times = [], [], []
        for line in lines:
            fields = list(map(int, line.split(":"))) if line[0].isdigit() else None
            times += fields[5:6] if fields else []
            if fields and fields[2] > own:
                assert fields[:2] == [2, 0] and 0 <= fields[5] <= int(end), line
                self.added.append(fields)
            else:
                self.own_lines.append(line)
        self.in_order = times == sorted(times)
        self.pcf = Path(f"{base}.pcf").read_text()
        self.ids = {label: int(n) for n, label in re.findall(r"^0\t(\d+)\t(.*)", self.pcf, re.MULTILINE)}
        self.rows = {}
        for level in Path(f"{base}.row").read_text().strip().split("\n\n"):
            heading, *names = level.split("\n")
            assert int(heading.split()[3]) == len(names)
            self.rows[heading.split()[1]] = names

    def events(self, label, thread=(2, 1, 1)):
        """(second, value as written) of each event."""
        return [
            (fields[5] / self.ticks, value)
            for fields in self.added
            for kind, value in zip(fields[6::2], fields[7::2], strict=True)
            if tuple(fields[2:5]) == thread and kind == self.ids[label]
        ]

    def intervals(self, label="DC_NODE_POWER_W", thread=(2, 1, 1)):
        """(begin, end, value) wherever Paraver's Next Evt Val is not 0, equal neighbours joined."""
        events = [(0, 0), *self.events(label, thread)]
        pairs = zip(events, events[1:], strict=False)
        return join((begin, end, value / 1e6) for (begin, _), (end, value) in pairs)
