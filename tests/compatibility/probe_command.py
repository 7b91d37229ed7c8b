"""Probes of what a user types: options, formats and metrics."""

import contextlib
import re
from pathlib import Path

from support.host import record_job
from support.programs import BUILD, replay

UNLISTED_OPTIONS = ["apps_file"]


def resolve(word):
    """The option that a word stands for and what it takes, as told by the refusal of a wrong use; or None."""
    said = replay(f"{word}=", "--version", status=None).stderr
    if found := re.search(r"(--[\w-]+) takes no value", said):
        return f"{found[1]} flag"
    if "--serve: " in said:
        return "--serve optional-value"  # alone, it would start a server
    if re.search("could be|no option", said):
        return None
    return resolve_valued(word)


def resolve_valued(word):
    found = re.search(r"(--[\w-]+) needs a value", replay(word, status=None).stderr)
    return found and f"{found[1]} value"


def options():
    """WORD OPTION KIND: each spelling, shortened ones too, the option that it means and what that takes."""
    listing = re.findall(r"^  (?:(-\w),|   ) --([\w-]+)", replay("--help-all").stdout, re.MULTILINE)
    names = [name for _, name in listing] + UNLISTED_OPTIONS
    for word in {f"--{name[:length]}" for name in names for length in range(1, len(name) + 1)}:
        if meaning := resolve(word):
            yield f"{word} {meaning}"
    for letter, name in (pair for pair in listing if pair[0]):
        if resolve(f"--{name}").endswith("flag"):
            replay(letter, "--version")
            yield f"{letter} --{name} flag"
        else:
            yield f"{letter} {resolve_valued(letter)}"


def formats():
    """ARGUMENTS -> FILE: each format, and the files that it writes."""
    record_job(nodes=1, gpus=1, records=40, plant="idle-gpu")
    timelines = Path("timelines").resolve()
    uses = ["", *(f"--format {name}" for name in ("runtime", "ear2prv", "report", "fleet", "csv", "stream"))]
    uses += [f"--format summary -o {name}" for name in ("x.json", "x.csv", "x/")]
    uses += [f"--format runtime -m cpi -o x.{suffix}" for suffix in ("png", "pdf", "svg")]
    uses += ["--format runtime -m cpi", "--format ear2prv -o x.prv.gz", "--format fleet -o x.json"]
    for number, use in enumerate(uses):
        Path(str(number)).mkdir()
        with contextlib.chdir(str(number)):
            replay(timelines, *use.split())
            yield from (f"{use or '(none)'} -> {path}" for path in Path().rglob("*") if path.is_file())


def metrics():
    """SCOPE NAME: the names that -m takes."""
    for scope, names in re.findall(r"^Available (\w+) metrics: (.*)", replay("--avail-metrics").stdout, re.M):
        yield from (f"{scope.lower()} {name}" for name in names.split())


def programs():
    """The programs that a build gives."""
    return (path.name for path in (BUILD / "bin").iterdir() if path.exists())
