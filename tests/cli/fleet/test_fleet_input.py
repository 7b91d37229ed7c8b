"""Where a fleet comes from: rows written earlier, shards, records, PostgreSQL and the job-array script."""

import csv
import gzip
import io
import json
import os
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

from support import postgres
from support.csvjob import START, application, write_job
from support.fleets import by_id, fleet, fleet_text, refusal, row, synthetic_csv, three_kinds, write_json
from support.programs import BUILD, ROOT, replay

AWKWARD = 'a,b;"c"\\ é\n=1'
ROWS = [*three_kinds(spread=0.2), row(1, job_name=AWKWARD)]


def as_csv(rows, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def with_decimal_commas(made):
    return {
        key: str(value).replace(".", ",") if isinstance(value, float) else value
        for key, value in made.items()
    }


FORMS = {
    "one line": lambda: json.dumps(ROWS, ensure_ascii=False).encode(),
    "json lines": lambda: "".join(json.dumps(made) + "\n" for made in ROWS).encode(),
    "joined arrays": lambda: ("\ufeff" + json.dumps(ROWS[:5]) + "\r\n" + json.dumps(ROWS[5:])).encode(),
    "nested": lambda: json.dumps(
        [{"findings": [{"job_id": 5, "text": "]}"}], **made} for made in ROWS]
    ).encode(),
    "csv": lambda: as_csv(ROWS).encode(),
    "joined csv": lambda: (as_csv(ROWS[:5]) + as_csv(ROWS[5:])).encode(),
    "gzip": lambda: gzip.compress(as_csv(ROWS).encode()),
    "packed json": lambda: gzip.compress(json.dumps([{"x": "y" * 3000} | made for made in ROWS]).encode()),
    "utf-16 json": lambda: json.dumps(ROWS).encode("utf-16"),
    "title": lambda: (
        "\ufeffJobs, by month\r\n\r\n" + as_csv(ROWS).replace("job_id", "Job_ID") + ",,\r\n"
    ).encode(),
    "commas": lambda: as_csv([with_decimal_commas(made) for made in ROWS], delimiter=";").encode(),
    "utf-16": lambda: as_csv(ROWS, delimiter="\t").encode("utf-16"),
}


@pytest.mark.parametrize("form", FORMS)
def test_rows_read_alike_however_they_were_saved(form):
    Path("rows.txt").write_bytes(FORMS[form]())
    text = fleet_text("rows.txt")
    assert by_id(json.loads(text))[1]["job_name"] == AWKWARD.replace("\n", "?")
    assert text == fleet_text(write_json(ROWS))


@pytest.mark.parametrize("form", ["json lines", "csv", "records"])
def test_a_pipe_reads_like_a_file(form):
    Path("rows.txt").write_bytes(FORMS[form]() if form in FORMS else Path(synthetic_csv(40)).read_bytes())
    os.mkfifo("pipe")
    with subprocess.Popen(["cp", "rows.txt", "pipe"]):
        assert fleet_text("pipe") == fleet_text("rows.txt")


def test_packed_rows_that_are_cut_between_two_rows_are_refused():
    packer = zlib.compressobj(wbits=31)
    Path("rows.gz").write_bytes(packer.compress(FORMS["json lines"]()) + packer.flush(zlib.Z_SYNC_FLUSH))
    assert "the JSON is cut short" in refusal("rows.gz")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"job_id": 1},\n{"job_id": 2, "nodes": 1', "line 2: the JSON is cut short"),
        ('[{"job_id": 1},\n{"job_id": 2}', "line 2: the JSON is cut short"),
        ('[{"job_id": 1}\n\n{"job_id": 2}]', "line 3: this is not valid JSON"),
        ('[{"job_id": 1}, {"nodes": 2}]', "line 1: this row has no job_id"),
        ('[{"job_id": 1, "nodes": [2]}]', "line 1: nodes must be a single value"),
        ('[{"job_id": 1, "user": "%s"}]' % ("x" * 5000), "line 1: a value is longer than 4096 bytes"),
        ("job_id,nodes,energy_j\n1,2,3\n2,1", "line 3: this row has 2 fields, but the header has 3"),
        ("job_id,nodes\n1,many\n", "line 2: nodes is 'many', which is not a number"),
        ("job_id,nodes\n1.23E+11,1\n", "line 2: job_id is '1.23E+11', which is not an id"),
        ('job_id,nodes,user\n1,1,"open\n2,1,b\n', "line 2: a quote is never closed"),
    ],
    ids=range(10),
)
def test_bad_rows_are_refused_by_file_and_line(content, message):
    Path("rows.txt").write_text(content)
    assert f"rows.txt, {message}" in refusal("rows.txt")


def write_shards(source, count, suffix="json"):
    for shard in range(1, count + 1):
        options = ["--json"] if suffix == "json" else []
        replay(
            source,
            "--format",
            "summary",
            *options,
            "--shard",
            f"{shard}/{count}",
            "-o",
            f"shards/{shard}.{suffix}",
        )
    return "shards"


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_sharded_and_unsharded_runs_give_the_same_bytes(suffix):
    source = synthetic_csv(150)
    shards = write_shards(source, 3, suffix)
    Path("shards/slurm-1.out").write_text("a log\n")
    assert fleet_text(shards, "-j", 7) == fleet_text(source, "-j", 7)
    Path(f"shards/2.{suffix}").unlink()
    assert "shard 2/3 is missing" in refusal(shards)


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_empty_shards_count_as_present(suffix):
    source = synthetic_csv(2)
    assert fleet_text(write_shards(source, 4, suffix)) == fleet_text(source)


def test_an_empty_file_stands_for_one_shard_unless_its_name_says_which():
    write_json([row(1, shard="1/3")], "first.json")
    assert "shards 2/3, 3/3 are missing, except for 1 that" in refusal(
        "first.json", write_json([], "empty.json")
    )
    assert "shard 2/3 is missing" in refusal("first.json", write_json([], "shard-3-of-3.json"))
    assert len(fleet("first.json", "empty.json", "shard-3-of-3.json")["jobs"]) == 1


def test_timelines_csv_and_rows_mix():
    source = synthetic_csv(60)
    replay(source, "--format", "stream", "-o", "mixed/")
    assert fleet_text("mixed") == fleet_text(source)
    write_json([row(1000, cpi_mean=1)], "mixed/rows.json")
    assert fleet("mixed", "--user", "person0")["left_out"][0]["job_count"] == 60


def test_the_database_gives_the_fleet_that_files_give():
    applications = [
        application(
            job,
            job + 600,
            node,
            job,
            CPI=0.5 + job % 2,
            CPU_GFLOPS=10.0 ** (job % 2 * 2 + 1),
            MEM_GBS=20.0,
            DC_NODE_POWER_W=300.0 + job,
            PCK_POWER_W=200.0,
            DRAM_POWER_W=50.0,
        )
        for job in range(1, 31)
        for node in ("n1", "n2")
    ]
    database = postgres.create()
    for job in range(1, 31):
        database.add_job([], [made for made in applications if made["JOBID"] == job])
    period = ["--start-time", START, "--end-time", START + 628]
    served = fleet("--db", database.conninfo, *period)
    filed = fleet(write_job("files", [], applications), *period)
    assert served["feature_names"] == filed["feature_names"]
    assert len(served["jobs"]) == 28
    assert len(served["clusters"]) == 2
    for ours, theirs in zip(served["jobs"], filed["jobs"], strict=True):
        for key in ("job_id", "features", "cluster", "rank", "energy_j", "saving_j"):
            assert ours[key] == pytest.approx(theirs[key], rel=1e-4), key


def test_the_database_needs_a_period():
    assert "needs --start-time and --end-time" in refusal("--db", "dbname=ear", status=2)


# A stand-in for sbatch. As Slurm does, it runs a copy of the script with the task's id and a log file.
SBATCH = """
import itertools, os, shutil, subprocess, sys
words = list(itertools.takewhile(lambda word: word.startswith("--"), sys.argv[1:]))
options = dict(word[2:].partition("=")[::2] for word in words)
script, *arguments = sys.argv[1 + len(words):]
print(*words, file=open("submitted", "a"))
copy = shutil.copy(script, "./slurm_script")
for task in range(1, int(options.get("array", "1-1").split("-")[1]) + 1):
    if "array" not in options or str(task) != os.environ.get("LOST_TASK"):
        log = open(options["output"].replace("%a", str(task)), "w")
        env = {**os.environ, "SLURM_ARRAY_TASK_ID": str(task)}
        subprocess.run([copy, *arguments], stdout=log, stderr=log, env=env)
print("41;cluster" if "array" in options else "42")
"""


def submit(*arguments, program=BUILD / "bin/earviz-fleet", path="", status=0, **env):
    Path("bin").mkdir(exist_ok=True)
    Path("bin/sbatch").write_text(f"#!{sys.executable}{SBATCH}")
    Path("bin/sbatch").chmod(0o755)
    env["PATH"] = f"{Path('bin').resolve()}:{path}{os.environ['PATH']}"
    return replay(*arguments, program=program, env=env, status=status)


def test_the_job_array_makes_the_page_of_an_unsharded_run():
    source = synthetic_csv(80, path="my $jobs.csv")
    result = submit(
        "-n", 3, "-d", "work dir", "-S", "--partition=short", source, "--", "--anonymize", "-t", "A b"
    )
    replay(source, "--format", "fleet", "--anonymize", "-t", "A b", "-o", "direct.html")
    assert Path("work dir/fleet.html").read_bytes() == Path("direct.html").read_bytes()
    array, final = Path("submitted").read_text().splitlines()
    assert "--array=1-3 --partition=short" in array
    assert "--dependency=afterany:41 --partition=short" in final
    assert "job 42 then writes" in result.stdout
    assert "holds shards already" in submit("-d", "work dir", source, status=1).stderr


def test_a_lost_task_is_named_and_the_program_is_found_on_path():
    script = Path(shutil.copy(ROOT / "scripts/earviz-fleet", ".")).resolve()
    submit("-n", 3, "-d", "work", synthetic_csv(20), program=script, path=f"{BUILD}/bin:", LOST_TASK=2)
    assert "missing shards: 2/3" in Path("work/fleet.log").read_text()
    assert not Path("work/fleet.html").exists()


@pytest.mark.parametrize(
    "arguments", [[], ["-n", "0", "."], ["--anonymize", "."], [".", "--", "--anonymous"]]
)
def test_a_wrong_command_line_submits_nothing(arguments):
    submit(*arguments, status=2)
    assert not Path("submitted").exists()


def test_a_later_row_may_show_the_decimal_mark():
    rows = [row(1), *ROWS[:-1]]
    plain = {key: round(value) if isinstance(value, float) else value for key, value in rows[0].items()}
    rows[0] = plain | {"duration_s": 900.125}
    Path("rows.csv").write_text(as_csv([with_decimal_commas(made) for made in rows], delimiter=";"))
    assert fleet("rows.csv")["jobs"] == fleet(write_json(rows))["jobs"]


@pytest.mark.parametrize("first", ["job_id", "user", "job_name"])
def test_a_row_of_totals_is_no_job(first):
    rows = [{first: None} | made for made in [*ROWS, row(2, job_name="sum")]]
    sums = {key: sum(made[key] for made in rows) for key in ("job_id", "nodes", "duration_s")}
    Path("rows.csv").write_text(as_csv([*rows, sums | {first: "Total"}]))
    assert fleet("rows.csv")["jobs"] == fleet(write_json(rows))["jobs"]
