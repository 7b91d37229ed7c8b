"""Runs the same commands with a commit's build and the working tree's, and says where the outputs differ.

The exit status is 0 if all are equal, 1 if some differ, and 2 if they could not be compared.
"""

import argparse
import fcntl
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from builds import (
    ENVIRONMENT,
    ROOT,
    Build,
    SetupError,
    build_commit,
    digest,
    find_build,
    make_build,
    output_of,
)
from cases import Case, own_cases, reference_cases
from differences import directory_differences
from inputs import Inputs

TIMEOUT_S = 600
SHOWN_DIFFERENCES = 12


def regex(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"'{text}' is no regular expression: {error}") from error


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="compare-outputs", description=__doc__)
    add = parser.add_argument
    add("commit", metavar="COMMIT", help="a commit, or the directory of a tree that is already built")
    add("patterns", metavar="CASE", nargs="*", type=regex, help="only cases whose names match a regex")
    add("--build", metavar="DIR", type=Path, help="the working build, as it is (default: make build/)")
    add("--cache", metavar="DIR", type=Path, default=ROOT / "build/compare-outputs", help="for all files")
    add("--large", action="store_true", help="add a job of 600 nodes")
    add("--ignore", metavar="REGEX", type=regex, action="append", default=[], help="accept differences")
    add("--list", action="store_true", help="print the cases and their commands, and run none")
    add("--all", action="store_true", help=f"print more than {SHOWN_DIFFERENCES} differences of a case")
    add("--jobs", metavar="N", type=int, default=os.cpu_count() or 1, help="for make")
    return parser.parse_intermixed_args()


def run_case(case: Case, build: Build, cache: Path, destination: Path) -> None:
    """Leaves the files written, stdout, stderr and status in `destination`, once all are complete."""
    # Both builds run in the same directory, so that a path in an output is no difference.
    directory = cache / "running"
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    if case.recording:
        env = {**ENVIRONMENT, "EARVIZ_PREFIX": f"{directory}/timelines/"}
        output_of(build.host, "job", *case.recording.split(), env=env)
    command = [str(build.replay), *case.arguments]
    result = subprocess.run(
        command, cwd=directory, env=ENVIRONMENT, input=b"", capture_output=True, timeout=TIMEOUT_S
    )
    if case.recording:
        # Each recording has writer ids of its own, so only the export is compared.
        shutil.rmtree(directory / "timelines", ignore_errors=True)
    (directory / "stdout").write_bytes(result.stdout)
    (directory / "stderr").write_bytes(result.stderr)
    (directory / "status").write_text(f"{result.returncode}\n")
    shutil.rmtree(destination, ignore_errors=True)
    destination.parent.mkdir(parents=True, exist_ok=True)
    directory.rename(destination)


def case_key(case: Case) -> str:
    """Changes whenever the command or a file that it names does."""
    named = [Path(word) for word in case.arguments if word.startswith("/")]
    files = sorted(file for path in named for file in (path, *path.rglob("*")))
    states = [(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return digest(repr((case, states)).encode())


def choose_cases(arguments: argparse.Namespace, old: Build, inputs: Inputs) -> list[Case]:
    cases = list(own_cases(inputs, arguments.large))
    reference = Path(os.environ.get("EARVIZ_REFERENCE", ROOT.parent / "shared")).resolve()
    if (reference / "ear").is_dir():
        cases += reference_cases(old, reference)
    else:
        print("the reference cases are skipped: set EARVIZ_REFERENCE to the folder of reference data")
    if arguments.patterns:
        cases = [case for case in cases if any(pattern.search(case.name) for pattern in arguments.patterns)]
    if not cases:
        raise SetupError("no case has such a name; --list prints them")
    return cases


def compare(arguments: argparse.Namespace, cache: Path) -> int:
    tree = Path(arguments.commit)
    old = find_build(tree) if tree.is_dir() else build_commit(arguments.commit, cache, arguments.jobs)
    inputs = Inputs(old, cache)
    cases = choose_cases(arguments, old, inputs)
    if arguments.list:
        print("\n".join(f"{case.name}: earviz-replay {' '.join(case.arguments)}" for case in cases))
        return 0
    new = find_build(arguments.build) if arguments.build else make_build(ROOT, arguments.jobs)
    differing = ignored = 0
    for case in cases:
        if case.synthetic_input:
            inputs.make(case.synthetic_input)
        old_outputs = cache / "old" / old.key / f"{case.name}-{case_key(case)}"
        new_outputs = cache / "new" / case.name
        if not old_outputs.exists():
            run_case(case, old, cache, old_outputs)
        run_case(case, new, cache, new_outputs)
        found = list(directory_differences(old_outputs, new_outputs))
        lines = [line for line in found if not any(pattern.search(line) for pattern in arguments.ignore)]
        ignored += len(found) - len(lines)
        if not lines:
            shutil.rmtree(new_outputs)
            continue
        differing += 1
        if not arguments.all and len(lines) > SHOWN_DIFFERENCES:
            lines[SHOWN_DIFFERENCES:] = [f"and {len(lines) - SHOWN_DIFFERENCES} more, which --all prints"]
        print(case.name, *lines, f"old: {old_outputs}", f"new: {new_outputs}", sep="\n  ", flush=True)
    print(
        f"{differing} of {len(cases)} cases differ" + (f"; {ignored} differences ignored" if ignored else "")
    )
    return 1 if differing else 0


def main() -> int:
    arguments = parse_arguments()
    cache = arguments.cache.resolve()
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with open(cache / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return compare(arguments, cache)
    except (SetupError, OSError, subprocess.TimeoutExpired) as error:
        print(f"compare-outputs: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
