"""A stand-in for EAR's eacct. It has no database: it hands out the texts that a test gave it.

Like the real one it appends to the file after -c, and writes none if it has nothing.
"""

from pathlib import Path

FILES = {"-r": "loops.csv", "-l": "apps.csv", "-x": "events.txt"}

# Before 5.2, eacct's columns by the names of EAR 6.
RENAMED = {
    "CPU-GFLOPS": "CPU_GFLOPS",
    "DP_256": "DPOPS_256",
    "USER_ACC": "ACCOUNTID",
    "START_TIME": "JOB_EARL_START_TIME",
    "END_TIME": "JOB_EARL_END_TIME",
}

# Called as: eacct -j JOB OPTION -c FILE
SCRIPT = """#!/bin/sh
# A stand-in for eacct, not the real program.
PATH=/usr/bin:/bin
here=$(dirname "$0")
echo "$@" "$(stat -c %a "$(dirname "$5")")" >> "$here/calls"
if [ -f "$here/text$3" ]; then
    cat "$here/text$3" >> "$5"
    {after}
else
    printf '\\033[0m\\n{saying}\\n'
    exit {nothing}
fi
"""


def stand_in(texts, after=":", nothing=1, saying="No jobs found."):
    """Installs it, and returns an environment in which it is the only eacct.

    `texts` are the files by option, `after` is a shell command to run after writing one, and `nothing` is the
    exit status without a file, 0 up to EAR 5.0; it then prints `saying`.
    """
    folder = Path("stand-in").resolve()
    (folder / "tmp").mkdir(parents=True)
    for option, text in texts.items():
        (folder / f"text{option}").write_text(text)
    (folder / "eacct").write_text(SCRIPT.format(after=after, nothing=nothing, saying=saying))
    (folder / "eacct").chmod(0o755)
    return {"PATH": folder, "TMPDIR": folder / "tmp"}


def calls():
    """The arguments of each call so far, followed by the mode of the file's directory."""
    log = Path("stand-in/calls")
    return [line.split() for line in log.read_text().splitlines()] if log.exists() else []


def leftovers():
    return list(Path("stand-in/tmp").iterdir())
