"""Real Paraver's paramedir, which EARVIZ_PARAMEDIR names."""

import re
import subprocess
from collections import defaultdict
from pathlib import Path

from support.programs import require_peer
from support.prv import join

OPENING = "< NEW DISPLAYING WINDOW"


def paramedir(trace, view):
    """The output for a view's text. The exit status says nothing, so any message is a failure."""
    program = require_peer("EARVIZ_PARAMEDIR", "Paraver's paramedir")
    Path("view.cfg").write_text(view)
    Path("out.csv").unlink(missing_ok=True)
    result = subprocess.run(
        [program, "-npr", trace, "view.cfg", "out.csv"],
        env={"HOME": str(Path.cwd()), "PATH": "/usr/bin:/bin"},
        capture_output=True,
        text=True,
        timeout=100,
    )
    assert (result.stdout + result.stderr).strip() in ("", "out.csv file written.")
    return [line.rstrip("\t").split("\t") for line in Path("out.csv").read_text().splitlines()]


def timeline(trace, view):
    """The intervals of each object that has a value other than 0."""
    rows = defaultdict(list)
    for name, begin, length, value in (row for row in paramedir(trace, view) if row[0][:1] != "#"):
        rows[name].append((float(begin), round(float(begin) + float(length), 2), float(value)))
    return {name: join(intervals) for name, intervals in rows.items() if join(intervals)}


def windows(path):
    """For each window's name, a view that ends with it: paramedir computes only the last."""
    heading, *blocks = Path(path).read_text().split("< NEW ANALYZER2D >")[0].split(OPENING)
    for count, block in enumerate(blocks, 1):
        # What the GUI saved of another trace's rows would hide some of this one's.
        kept = [re.sub(r"window_object .*\n", "", earlier) for earlier in blocks[:count]]
        yield re.search("window_name (.*)", block)[1], OPENING.join([heading, *kept])
