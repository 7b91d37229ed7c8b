"""earviz.so against calls recorded inside EARL, and inside installed copies of EARL beside its csv_ts.so."""

import csv
import os
import re
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from support.earl import earl_environment, mpirun
from support.host import Earl, host_command
from support.programs import environment, export, read_rows, reference

CAPTURES = reference("ear/captures")
LAYOUT_FILES = reference("ear/layouts")

# EAR computes the first two while printing; the rest are older spellings of EAR 6's columns.
NOT_RECORDED = {"ELAPSED", "DATE"}
SPELLINGS = {
    "CPU-GFLOPS": "CPU_GFLOPS",
    "DP_256": "DPOPS_256",
    "USER_ACC": "ACCOUNTID",
    "START_TIME": "JOB_EARL_START_TIME",
    "END_TIME": "JOB_EARL_END_TIME",
}


def table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def printed_by_ear(directory, kind):
    """The rows of EAR's file, without repeats. 5.2.4 to 5.2.6 write no header over 5.2.3's columns."""
    patterns = {"loops": ["*loops.csv"], "apps": ["*_apps.csv", "*.time.csv"]}[kind]
    lines = [x for each in patterns for path in directory.glob(each) for x in path.read_text().splitlines()]
    if not lines:
        return []
    if "JOBID" not in lines[0]:
        lines.insert(0, (CAPTURES / "synthetic/v5.2-gpu/ear_node01_loops.csv").read_text().splitlines()[0])
    return list(csv.DictReader(dict.fromkeys(lines), delimiter=";"))


def as_printed(ours, theirs, name):
    """Our cell as EAR would have printed it. EAR prints 0 for a device that is not there."""
    decimals = re.fullmatch(r"-?\d+\.(\d+)", theirs)
    if decimals:
        return f"{float(ours or 0):.{len(decimals[1])}f}"
    if name == "JOB_TYPE" and not theirs.isdigit():  # 5.2.0 to 5.2.2 print a raw byte
        return chr(int(ours))
    if name == "STEPID" and int(theirs) >= 2**63:
        return str(int(ours) + 2**64 - 2**32)
    return "0" if theirs == "0" and not ours else ours.strip()


def assert_same_records(directory, timelines, *, may_be_ahead=0):
    """Every row of EAR's has one of ours that is equal in all of EAR's columns. Returns the counts."""
    printed = {kind: printed_by_ear(directory, kind) for kind in ("loops", "apps")}
    exported = export(timelines, "--strict")
    counts = {}
    for kind, theirs in printed.items():
        ours = exported[kind]
        for row in theirs:
            wanted = {SPELLINGS.get(name, name): cell.strip() for name, cell in row.items()}
            # Dates are those of the times beside them, and only some have a column in EAR 6.
            names = [n for n in wanted if n not in NOT_RECORDED and (n in ours[0] or not n.endswith("_DATE"))]
            differences = [
                {
                    name: (candidate.get(name), wanted[name])
                    for name in names
                    if as_printed(candidate.get(name, ""), wanted[name], name) != wanted[name]
                }
                for candidate in ours
            ]
            assert min(differences, key=len) == {}
            del ours[differences.index({})]
        assert len(ours) <= may_be_ahead
        counts[kind] = len(theirs)
    return counts


def repeat_calls(capture, **env):
    result = subprocess.run(
        host_command("capture", CAPTURES / capture["directory"] / "calls.bin", layout=capture["layout"]),
        env=environment(EARVIZ_PREFIX="timelines/", **env),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


ALL_CAPTURES = table(CAPTURES / "index.tsv")
SYNTHETIC = [capture for capture in ALL_CAPTURES if capture["directory"].startswith("synthetic/")]


def each(captures):
    return pytest.mark.parametrize("capture", captures, ids=lambda capture: capture["directory"])


@each([capture for capture in ALL_CAPTURES if any((CAPTURES / capture["directory"]).glob("*.csv"))])
def test_recorded_calls_give_what_ear_printed(capture):
    # The synthetic calls bear times that are not those of their records, which only a forced layout accepts.
    repeat_calls(capture, EARVIZ_LAYOUT=capture["layout"] if capture in SYNTHETIC else None)
    counts = assert_same_records(CAPTURES / capture["directory"], "timelines")
    assert counts["loops"] == int(capture["loops"])


@each(SYNTHETIC)
@pytest.mark.parametrize("by", ["name", "file"])
def test_every_field_of_every_layout_is_recorded(capture, by):
    layout_file = LAYOUT_FILES / f"{capture['layout']}.tsv"
    repeat_calls(capture, EARVIZ_LAYOUT=capture["layout"] if by == "name" else layout_file)
    exported = export("timelines", "--strict")
    fields = {(row["struct"], row["field"]) for row in table(layout_file)}
    columns = {(row["file"], row["field"]): row["column"] for row in table(LAYOUT_FILES / "csv-columns.tsv")}
    for struct, kind in (("loop_t", "loops"), ("application_t", "apps"), ("ear_event_t", "events")):
        (ours,) = exported[kind]
        ours = {name: re.sub(r"\.?0*$", "", cell) if "." in cell else cell for name, cell in ours.items()}
        unclaimed = Counter(ours.values())
        for row in table(CAPTURES / "synthetic/values.tsv"):
            if row["struct"] != struct or (struct, re.sub(r"\[\d+\]", "[]", row["field"])) not in fields:
                continue
            column = columns.get((kind, row["field"]))
            if column in ours:
                assert ours[column] == row["value"], row
            # Columns that EAR never prints have no name to check, but each value is a different one.
            assert unclaimed[row["value"]] > 0, row
            unclaimed[row["value"]] -= 1


@each(SYNTHETIC)
def test_the_extension_lies_where_the_compiler_put_it(capture):
    """The host packs by the built-in offsets, and the plug-in reads by those of the reference."""
    layout = capture["layout"]
    extension = next(
        row["ext_layout"] for row in table(LAYOUT_FILES / "index.tsv") if row["layout"] == layout
    )
    Path("both.tsv").write_text("".join((LAYOUT_FILES / f"{n}.tsv").read_text() for n in (layout, extension)))
    names = "IO_READ_CHARS IO_CANCELLED_BYTES MAX_PERC_MPI WINDOW_SEC EST_TIME_PENALTY COMP_BOUND MIX_COMP"
    names += " SEL_MEM_FREQ_KHZ GPU0_sm_active GPU1_sm_active GPU1_pcie_tx_bytes" * (layout >= "v5")
    names += " EST_GPU_TIME_PENALTY" * (layout >= "v6")
    values = {name: number for number, name in enumerate(names.split(), 1)}
    with Earl(layout=layout, env={"EARVIZ_LAYOUT": "both.tsv"}) as earl:
        earl.init()
        earl.loop(second=1_700_000_000, **values)
    (row,) = export("timelines")["loops"]
    assert {name: float(row[name]) for name in values} == values


def test_ear_7_is_read_where_the_reference_has_its_fields():
    """The host packs by the built-in offsets, and the plug-in reads by those of the reference."""
    fields = table(LAYOUT_FILES / "v7-gpu-inferred.tsv")
    columns = {
        row["field"]: row["column"]
        for row in table(LAYOUT_FILES / "csv-columns.tsv")
        if row["file"] == "apps"
    }
    numeric = [
        row["field"] for row in fields if row["struct"] == "application_t" and row["kind"] in ("u64", "f64")
    ]
    names = [SPELLINGS.get(columns[f], columns[f]) for f in numeric if f in columns and not f.endswith("id")]
    values = {name: number for number, name in enumerate(names, 1)}
    assert len(values) > 40
    with Earl(layout="v7-gpu", env={"EARVIZ_LAYOUT": LAYOUT_FILES / "v7-gpu-inferred.tsv"}) as earl:
        earl.init()
        earl.application(EARL_ENABLED=1, **values)
    (row,) = export("timelines")["apps"]
    assert {name: float(row[name]) for name in values} == values
    assert (earl.stderr, row["NODENAME"], row["EARL_ENABLED"]) == ("", "cn01", "1")


PROGRAM = Path(__file__).with_name("busy.c")
INSTALLED = [Path(prefix) for prefix in os.environ.get("EARVIZ_EAR", "").split(":") if prefix]
UNIQUE_JOB = 3_000_000 + os.getpid()  # csv_ts.so names semaphores after the job


def wait_for_loops(process, applications):
    """Until csv_ts.so has written two loops of each application, or EARL has ended."""
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        loops = Counter(row["APPID"] for row in printed_by_ear(Path(), "loops"))
        if sum(count >= 2 for count in loops.values()) >= applications:
            return
        time.sleep(0.2)


@pytest.mark.parametrize("scenario", ["serial", "fork", "mpi", "sigterm", "sigkill"])
@pytest.mark.parametrize("prefix", INSTALLED, ids=lambda prefix: prefix.name)
def test_real_earl_loads_the_plugin_and_it_records_what_csv_ts_does(prefix, scenario):
    launcher = mpirun() if scenario == "mpi" else []
    compiler = ["mpicc", "-DWITH_MPI"] if launcher else ["cc"]
    subprocess.run([*compiler, "-o", "busy", PROGRAM], check=True)
    env = earl_environment(prefix, UNIQUE_JOB)
    if not launcher:
        env["EAR_LOADER_APPLICATION"] = "busy"
    preload = f'SLURM_TASK_PID=$$ LD_PRELOAD="$EAR_INSTALL_PATH/lib/libearld.so" exec ./busy {scenario}'
    applications = 2 if scenario == "fork" else 1
    with open("stderr", "w") as log:
        process = subprocess.Popen([*launcher, "sh", "-c", preload], env=env, stderr=log)
    try:
        wait_for_loops(process, applications)
        if scenario.startswith("sig"):
            process.send_signal(signal.Signals[scenario.upper()])
        else:
            Path("stop").touch()
        status = process.wait(timeout=120)
    finally:
        Path("stop").touch()
        process.kill()
        for semaphore in Path("/dev/shm").glob(f"sem.*.{UNIQUE_JOB * 100 % 2**32}.sem_*"):
            semaphore.unlink()
    said = Path("stderr").read_text()
    assert "earviz" not in said and (status == 0 or scenario.startswith("sig")), said

    Path("timelines").mkdir()
    for timeline in Path().glob("run_*.evz"):
        timeline.rename("timelines" / timeline)
    counts = assert_same_records(Path(), "timelines", may_be_ahead=scenario == "sigkill")
    assert counts["loops"] >= 2 * applications
    assert counts["apps"] == (0 if scenario == "sigkill" else applications)
    assert len(list(Path("timelines").iterdir())) == (2 if scenario == "sigkill" else 1)
    assert all(0.1 < float(row["WINDOW_SEC"]) < 120 for row in read_rows("export_loops.csv"))
