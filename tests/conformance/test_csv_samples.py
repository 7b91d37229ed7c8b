"""Every CSV file that EAR's own writers made, against a reading that knows each file's release."""

import pytest
from tests.support.eacct import RENAMED
from tests.support.programs import export, reference, replay, summarise

EAR = reference("ear")
FILES = sorted(
    p for top in ("csv", "db") for p in (EAR / top).rglob("*") if p.suffix in (".csv", ".txt") and p.is_file()
)
NOT_KEPT = {"ELAPSED", "ITERATIONS", "DCGMI_EVENTS_COUNT"}
TEXTS = {"NODENAME", "USERID", "GROUPID", "ACCOUNTID", "JOBNAME", "ENERGY_TAG", "POLICY"}


def is_refused(path):
    return "events" in path.name or path.name.startswith("out_jobs")


def is_known_summary(path):
    # From 6.0 on, nothing in eacct's summary tells it from a file of applications.
    return "summary" in path.name and "6.3.0" not in path.parts


def name_of(path):
    return str(path.relative_to(EAR))


def header_of(path, kind):
    """The header that the file's release writes, or would write."""
    release = next(
        part
        for part in path.parts
        if part.removeprefix("eacct-")[:2] in ("4.", "5.", "6.") and "x" not in part
    )
    release = release.removeprefix("eacct-")
    family = {"4.3": "4.3", "5.0": "5.0", "5.1": "5.1", "5.2": "5.2.1-5.2.3"}.get(release[:3], "6.0-6.1")
    producer = "dcgmi" if "dcgmi" in path.name else "csv_ts"
    for line in (EAR / "csv/headers.tsv").read_text().splitlines():
        if line.split("\t")[:3] == [family, producer, kind]:
            return line.split("\t")[-1].split(";")
    raise LookupError(path)


def expected_rows(path, kind):
    lines = [line for line in path.read_text().splitlines() if line and not line.startswith("\x1b")]
    own = lines[0].replace("FREQEARL", "FREQ;EARL").split(";") if "JOBID" in lines[0] else None
    names = own if own and "5.2.6/dcgmi/dcgmi_loops" not in str(path) else header_of(path, kind)
    if path.name.endswith("loops_stdout.csv"):
        names = [n for n in names[:-2] if n != "APPID" or "5.0.4" not in path.parts]
    rows = []
    for line in lines[1 if own else 0 :]:
        fields, columns = line.split(";"), names
        if len(fields) == len(columns) - 97:
            columns = columns[97:]
        if len(fields) == len(columns) - 1:
            columns = [n for n in columns if n != "JOB_DEF_FREQ"]
        row = dict(zip((RENAMED.get(n, n) for n in columns), fields, strict=True))
        if "ITERATIONS" in row:
            row["TIMESTAMP"] = row["ELAPSED"]
        rows.append({n: v for n, v in row.items() if n not in NOT_KEPT and not n.endswith("DATE")})
    return rows


def values(row, names):
    return tuple(
        row[n].strip() if n in TEXTS else float(row[n] or 0) if "." in row[n] else int(row[n] or 0)
        for n in names
    )


@pytest.mark.parametrize(
    "path", [p for p in FILES if not is_refused(p) and not is_known_summary(p)], ids=name_of
)
def test_sample_reads_to_its_values(path):
    kind = "loops" if "loops" in path.name else "apps"
    expected = expected_rows(path, kind)
    strict = [] if "postgresql" in str(path) else ["--strict"]
    found = export(path, *strict)[kind]
    for names in {tuple(row) for row in expected}:
        wanted = {values(row, names) for row in expected if tuple(row) == names}
        assert wanted <= {values(row, names) for row in found}
    assert len(found) == len({tuple(row.items()) for row in expected})


@pytest.mark.parametrize("path", [p for p in FILES if is_refused(p)], ids=name_of)
def test_other_file_is_refused_by_name(path):
    message = replay(path, "--format", "csv", status=1).stderr
    assert str(path) in message
    assert "eacct" in message.replace(str(path), "")


@pytest.mark.parametrize("kind", ["loops", "apps"])
def test_export_starts_with_the_header_of_ear_6(kind):
    sample = EAR / f"csv/6.3.0/csv_ts/ear_gn01_{kind}.csv"
    ours = export(sample)[kind]
    theirs = sample.read_text().splitlines()
    names = theirs[0].split(";")
    assert list(ours[0])[: len(names)] == names
    dates = [n for n in names if n.endswith("DATE")]
    assert [ours[0][n] for n in dates] == [theirs[1].split(";")[names.index(n)] for n in dates]


@pytest.mark.parametrize("path", sorted(EAR.glob("captures/synthetic/*/*loops.csv")), ids=name_of)
def test_loops_of_every_build_read_the_same_without_their_header(path, tmp_path):
    (tmp_path / "bare").write_bytes(path.read_bytes().split(b"\n", 1)[1])
    assert export("bare", "--strict") == export(path, "--strict")


@pytest.mark.parametrize("path", sorted(EAR.glob("captures/synthetic/v5.2*/*apps.csv")), ids=name_of)
def test_job_type_is_read_as_a_number_or_a_character(path):
    assert [row["JOB_TYPE"] for row in export(path, "--strict")["apps"]] == ["3"]


def test_start_of_a_4_3_application_is_the_one_that_5_0_prints():
    old = export(EAR / "csv/4.3.1/csv_ts", "-j", "1002")["apps"]
    new = export(EAR / "csv/5.0.4/csv_ts", "-j", "1002")["apps"]
    times = ("NODENAME", "JOB_EARL_START_TIME", "JOB_EARL_END_TIME")
    assert [values(row, times) for row in old] == [values(row, times) for row in new]


def test_printed_loops_of_5_0_join_their_application():
    folder = EAR / "csv/5.0.4/eacct"
    loops = export(folder / "1002_loops_stdout.csv", folder / "1002_apps_stdout.csv")["loops"]
    assert {row["APPID"] for row in loops} == {"52002"}


@pytest.mark.parametrize("release", ["5.0.4", "5.1.11", "5.2.6", "6.3.0"])
def test_files_of_both_plugins_give_each_record_once(release):
    folder = EAR / "csv" / release
    both = export(folder / "csv_ts", folder / "dcgmi", "-j", "1002")
    assert both == export(folder / "dcgmi", "-j", "1002")


def test_zeros_from_a_postgresql_database_are_pointed_out():
    result = replay(EAR / "db/6.x/eacct-6.3.0-postgresql", "--format", "csv", "--strict", status=1)
    assert "--db" in result.stderr


def test_summary_beside_the_nodes_own_rows_is_pointed_out():
    files = EAR / "csv/6.3.0/eacct/1001_summary.csv", EAR / "db/6.x/eacct-6.3.0/1001_apps.csv"
    assert "adds up the nodes" in replay(*files, "--format", "csv", "--strict", status=1).stderr


def test_emmy_takes_at_most_8_bytes_a_record(tmp_path):
    replay(reference("data/emmy"), "--format", "stream", "-o", "out/")
    loops = export("out")["loops"]
    assert loops == export(reference("data/emmy"))["loops"]
    assert sum(p.stat().st_size for p in (tmp_path / "out").iterdir()) <= 8 * len(loops)


@pytest.mark.parametrize("path", [p for p in FILES if is_known_summary(p)], ids=name_of)
def test_summary_gives_the_figures_of_the_nodes_own_rows(path):
    (own,) = EAR.glob(f"db/*/eacct-{path.parts[-3]}/1001_apps.csv")
    keys = ("nodes", "energy_j", "duration_s", "node_power_mean_w", "gbs_mean", "io_mbs_mean", "gflops_mean")
    for step in (0, 1):
        (ours,), (expected,) = summarise(path, "-s", step), summarise(own, "-s", step)
        assert [ours[key] for key in keys] == pytest.approx([expected[key] for key in keys], rel=1e-4)
