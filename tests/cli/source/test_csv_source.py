"""EAR's CSV files, with their defects, and as people compress, join and save them."""

import gzip
import random
import re
import subprocess
from pathlib import Path

import pytest
from tests.support.csvjob import START, application, loop, write_job, write_rows
from tests.support.programs import export, replay, require_program

HEADER = "JOBID;STEPID;APPID;NODENAME;DC_NODE_POWER_W;CYCLES;TIMESTAMP;DATE\n"
ROWS = [
    f"7;0;100;n1;{1000 + i}.250000;{400_000_000_001 + i};{START + 10 * i};01-01-2026\n" for i in (1, 2, 3)
]
CLEAN = HEADER + "".join(ROWS)
VALUES = [(START + 10 * i, 1000.25 + i, 400_000_000_001 + i) for i in (1, 2, 3)]


def write(content, name="in.csv"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def values(*arguments, **keywords):
    loops = export(*arguments, **keywords)["loops"]
    return [(int(r["TIMESTAMP"]), float(r["DC_NODE_POWER_W"]), int(r["CYCLES"])) for r in loops]


def complaint(*arguments):
    return replay(*arguments, "--format", "csv", "--strict", status=1).stderr


def zstd(data):
    return subprocess.run([require_program("zstd"), "-c"], input=data, capture_output=True, check=True).stdout


def grouped(text, joint):
    return re.sub(r"(?<![\d.,])\d{4,}(?=[;.,])", lambda m: f"{int(m[0]):,}".replace(",", joint), text)


def quoted(text, separator):
    return "".join(separator.join(f'"{f}"' for f in line.split(";")) + "\n" for line in text.splitlines())


SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "utf-16": CLEAN.replace(";", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "commas": CLEAN.replace(";", ","),
    "quotes": quoted(CLEAN, ","),
    "decimal commas": CLEAN.replace(".", ","),
    "quoted decimal commas": quoted(CLEAN.replace(".", ","), ","),
    "thousands commas": grouped(CLEAN, ","),
    "thousands points": grouped(CLEAN.replace(".250000", ",25"), "."),
    "three decimals": CLEAN.replace(".250000", ",250"),
    "titles and blank rows": "sep=;\nMy job;;;\n\n" + CLEAN.replace("\n", "\n;;;;\n"),
    "lower case and padding": CLEAN.lower().replace(";", " ; "),
    "trailing separators": CLEAN.replace("\n", ";;\n"),
    "index column": "".join(f"{i or ''};{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "no last line ending": CLEAN[:-1],
    "exact exponents": CLEAN.replace(f"{START + 10}", "1.767225610E+09"),
    "repeated headers": "".join("\ufeff" + HEADER + row for row in ROWS),
    "doubled and unsorted": HEADER + "".join(ROWS[::-1] + ROWS),
    "legend": CLEAN + "\x1b[36m CPU busy waiting \x1b[0m\n\x1b[0m",
    "gzip members": gzip.compress(CLEAN[:90].encode()) + gzip.compress(CLEAN[90:].encode()),
    "compressed utf-16": gzip.compress(CLEAN.encode("utf-16")),
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_form_reads_as_the_clean_file(form):
    assert values(write(SAVED[form]), "--strict") == VALUES


def test_pipe_of_zstd_frames_is_read():
    write(zstd(CLEAN[:90].encode()) + zstd(CLEAN[90:].encode()))
    with subprocess.Popen(["cat", "in.csv"], stdout=subprocess.PIPE) as cat:
        assert values("/dev/stdin", "--strict", stdin=cat.stdout) == VALUES


def long_file():
    rng = random.Random(1)
    rows = [(START + i, rng.randrange(10**9) / 10**6, rng.randrange(2**64)) for i in range(8000)]
    return rows, (HEADER + "".join(f"7;0;100;n1;{p:f};{c};{t};é\n" for t, p, c in rows))


@pytest.mark.parametrize("pack", [str.encode, lambda t: t.encode("utf-16"), lambda t: zstd(t.encode())])
def test_file_longer_than_the_buffers_is_read_whole(pack):
    rows, text = long_file()
    assert values(write(pack(text)), "--strict") == rows


@pytest.mark.parametrize("pack", [gzip.compress, zstd])
def test_cut_archive_gives_its_whole_rows_and_a_warning(pack):
    rows, text = long_file()
    packed = pack(text.encode())
    found = values(write(packed[: len(packed) * 3 // 4]))
    assert found == rows[: len(found)] != []
    assert "compressed data end early" in complaint("in.csv")


def test_damaged_archive_is_refused():
    packed = bytearray(gzip.compress(long_file()[1].encode()))
    packed[-6] ^= 1
    write(packed, "in/a.gz")
    assert re.search("in/a.gz.*gzip data are damaged", replay("in", "--format", "csv", status=1).stderr)


def test_last_line_cut_anywhere_gives_no_wrong_value():
    text = CLEAN.replace(";DATE", "").replace(";01-01-2026", "")
    for cut in range(2, len(text.splitlines()[-1]) + 1, 3):
        assert values(write(text[:-cut])) == VALUES[:2]
    assert "in.csv, line 4: the file ends in the middle of a row; skipped 1 row" in complaint("in.csv")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (ROWS[1].replace("1002.25", "x"), 'line 3, column 5 (DC_NODE_POWER_W): "x0000" is not a number'),
        (ROWS[1].replace("100;", ""), "line 3: 7 fields where the header has 8"),
        (ROWS[1][:20] + ROWS[1], "line 3: 12 fields where the header has 8"),
        (ROWS[1].replace("n1", "n\0"), "line 3, column 4 (NODENAME)"),
        (ROWS[1].replace(f"{START + 20}", ""), "column 7 (TIMESTAMP)"),
    ],
)
def test_bad_row_is_skipped_and_named(row, cause):
    assert values(write(HEADER + ROWS[0] + row + ROWS[2])) == [VALUES[0], VALUES[2]]
    assert cause in complaint("in.csv")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            re.sub(r"17672256\d\d", "1.77E+09", CLEAN),
            'line 2, column 7 (TIMESTAMP): "1.77E+09" has lost digits',
        ),
        (re.sub(r"100\d.250000", "1,250", CLEAN), "could have a decimal comma or a thousands separator"),
        (
            HEADER.replace("CYCLES", "CPI") + f"7;0;1;n;1.080.500.000;0.878906;{START};x\n",
            "thousands separators",
        ),
        (re.sub(r"(17672256\d\d)", r"\g<1>000", CLEAN), '"1767225610000" is not a Unix time in seconds'),
        (CLEAN.replace("NODENAME", "HOST"), "line 1: the header has no column NODENAME"),
        (CLEAN.replace("TIMESTAMP", "WHEN"), "line 1: the header has no column TIMESTAMP"),
        (CLEAN.replace("CYCLES", "dc_node_power_w"), "a second time in column 6"),
        (HEADER + "7" * (2 << 20), "line 2: a line is longer than the limit of 1 MiB"),
        (HEADER[:-1] + ";x" * 5000 + "\n", "limit of 4096 columns"),
        ("JOB-STEP;USER;APPLICATION\n7-0;user1;a\n", "eacct's summary of steps"),
        ("name;size\na;1\n", "neither a timeline nor a CSV file of EAR's"),
        (b"PK\3\4workbook", "save or unpack it as CSV"),
        ("0;" * 50 + "0\n", "no EAR release writes rows of 51 fields"),
    ],
    ids=lambda value: value[:30],
)
def test_unusable_file_is_refused_with_the_cause(content, cause):
    message = replay(write(content), "--format", "csv", status=1).stderr
    assert "in.csv" in message
    assert cause in message


@pytest.mark.parametrize("cycles", [-3, 2**64])
def test_value_out_of_range_is_left_out_of_its_row(cycles):
    assert values(write(CLEAN.replace("400000000002", str(cycles)))) == [
        (START + 10, 1001.25, 0),
        *VALUES[1:],
    ]
    assert f'line 2, column 6 (CYCLES): "{cycles}" is out of range' in complaint("in.csv")


def test_counter_that_lost_digits_is_kept_and_reported():
    assert values(write(CLEAN.replace("400000000002", "4E+11")))[0] == (START + 10, 1001.25, 4 * 10**11)
    assert '(CYCLES): "4E+11" has lost digits' in complaint("in.csv")


def test_directory_passes_over_other_files_but_not_broken_ones():
    others = {"empty": "", "a.out": bytes(range(256)) * 9000, "sacct": "JobID|JobName|State\n7|a|DONE\n"}
    for name, content in {**others, "job.csv": CLEAN, "out_jobs.csv": "JOBID;START_MPI_TIME\n"}.items():
        write(content, f"in/{name}")
    assert values("in", "--strict") == VALUES
    write("Segmentation fault\n", "in/ear_n2_loops.csv")
    write(CLEAN.replace("STEPID", "X"), "in/edited")
    assert values("in") == VALUES
    assert re.findall(r"in/(\w+)", complaint("in")) == ["ear_n2_loops", "edited"]


def test_many_damaged_files_take_few_messages():
    for i in range(25):
        write(CLEAN.replace("n1", f"n{i}") + "7;0", f"in/{i}.csv")
    message = complaint("in")
    assert message.count("middle of a row") == 10
    assert "in 15 more files, skipped 15 rows" in message


def numbered_row(width, time_at, before=()):
    """A loop whose fields hold their own column numbers."""
    fields = [str(column) for column in range(1, width + 1)]
    fields[:4] = "7", "0", "100", "n1"
    fields[time_at - 1] = str(START)
    if time_at < width:
        fields[-1] = "01-01-2026 00:00:00"
    return ";".join([*before, *fields]) + "\n"


@pytest.mark.parametrize(
    ("width", "time_at", "gflops", "gpu1_power"),
    [(105, 103, 19, 44), (103, 103, 19, 44), (102, 102, 19, 43), (133, 131, 22, 72), (131, 131, 22, 72)],
)
def test_headerless_loops_are_known_by_their_width(width, time_at, gflops, gpu1_power):
    [row] = export(write(numbered_row(width, time_at)), "--strict")["loops"]
    assert [float(row[n]) for n in ("GFLOPS", "GPU1_POWER_W", "TIMESTAMP")] == [gflops, gpu1_power, START]


def ear_6_header():
    export(write(CLEAN))
    return Path("export_loops.csv").read_text().split(";TIMESTAMP_MS")[0] + "\n"


DCGM = "DCGMI_EVENTS_COUNT;" + "".join(f"GPU{i % 8}_{'sm_active' if i < 8 else i};" for i in range(96))


def test_dcgmi_rows_of_5_2_under_the_header_of_6_are_read_as_5_2():
    text = DCGM + ear_6_header() + numbered_row(105, 103, ["12"] + ["0.5"] * 96)
    [row] = export(write(text), "--strict")["loops"]
    assert (float(row["GFLOPS"]), float(row["GPU3_sm_active"])) == (19, 0.5)


def test_dcgmi_rows_without_dcgm_values_are_aligned_from_the_right():
    assert values(write(DCGM + CLEAN), "--strict") == VALUES


def test_loops_that_eacct_7_prints_lack_the_last_two_columns_of_their_header():
    [row] = export(write(ear_6_header() + numbered_row(131, 131)), "--strict")["loops"]
    assert [float(row[name]) for name in ("GFLOPS", "GPU1_POWER_W", "TIMESTAMP")] == [22, 72, START]


def test_row_that_lost_two_fields_in_the_middle_is_not_taken_for_one_of_eacct_7():
    short = numbered_row(133, 131).replace(";20;21;", ";")
    write(ear_6_header() + numbered_row(133, 131) + short)
    assert "line 3" in complaint("in.csv")
    assert [float(row["GFLOPS"]) for row in export("in.csv")["loops"]] == [22]


def test_row_of_another_release_is_read_and_reported():
    write(ear_6_header() + numbered_row(105, 103))
    assert float(export("in.csv")["loops"][0]["GFLOPS"]) == 19
    assert "line 2: 105 fields, unlike the header" in complaint("in.csv")


@pytest.mark.parametrize("names", ["JOB_DEF_FREQ;EARL_ENABLED", "JOB_DEF_FREQEARL_ENABLED"])
def test_application_of_5_2_without_its_frequency_field_does_not_shift(names):
    text = f"JOBID;STEPID;APPID;JOB_TYPE;{names};NODENAME;TIME_SEC\n7;0;1;;1;n1;5\n7;1;1;\3;2400000;1;n1;6\n"
    apps = export(write(text), "--strict")["apps"]
    assert [(r["JOB_DEF_FREQ"], r["EARL_ENABLED"], float(r["TIME_SEC"])) for r in apps] == [
        ("0", "1", 5),
        ("2400000", "1", 6),
    ]
    assert [row["JOB_TYPE"] for row in apps] == ["0", "3"]


@pytest.mark.parametrize("name", ["a;b;c", '"', '"open', 'a "b"', "a,b"])
def test_job_name_that_ear_did_not_quote_stays_whole(name):
    write_job("in", [], [application(0, 9, node, JOBNAME=name, CPI=0.5) for node in ("n1", "n2")])
    apps = export("in", "--strict")["apps"]
    assert [(r["JOBNAME"], r["NODENAME"], r["CPI"]) for r in apps] == [
        (name, n, "0.500000") for n in ("n1", "n2")
    ]


def test_windows_1252_text_becomes_utf_8():
    write_job("in", [], [application(0, 9, JOBNAME="año €")])
    write(Path("in/job_apps.csv").read_text(encoding="utf-8").encode("cp1252"))
    assert export("in.csv")["apps"][0]["JOBNAME"] == "año €"


def test_ear_4_3_has_old_names_and_starts_when_elapsed_says():
    write("NODENAME;JOBID;STEPID;USER_ACC;TIME_SEC;CPU-GFLOPS;DP_256\nn1;7;0;acct;61.2;1.5;9\n", "in/a")
    write(f"JOBID;STEPID;NODENAME;CPI;TIMESTAMP;ELAPSED\n7;0;n1;1;{START + 40};37\n", "in/b")
    [row] = export("in", "--strict")["apps"]
    assert [row[n] for n in ("APPID", "ACCOUNTID", "CPU_GFLOPS", "DPOPS_256")] == [
        "0",
        "acct",
        "1.500000",
        "9",
    ]
    assert (int(row["JOB_EARL_START_TIME"]), int(row["JOB_EARL_END_TIME"])) == (START + 3, START + 64)


def test_loops_without_an_appid_join_the_only_application():
    write_job("in", [], [application(0, 60)])
    write(f"JOBID;STEPID;NODENAME;CPI;TIMESTAMP\n7;0;n1;1;{START + 40}\n", "in/loops")
    assert [row["APPID"] for row in export("in")["loops"]] == ["100"]


@pytest.mark.parametrize("step", [4294967291, -5, 2**64 - 5, "batch"])
def test_batch_step_in_any_spelling(step):
    assert export(write_job("in", [loop(10, step=step)]))["loops"][0]["STEPID"] == "4294967291"


def test_one_job_is_picked_from_a_file_of_several_jobs_and_kinds():
    write_job(
        "in", [loop(10 * i, job=7 + i % 3, CPI=float(i)) for i in range(9)], [application(0, 90, job=8)]
    )
    write(Path("in/job_loops.csv").read_text() + Path("in/job_apps.csv").read_text())
    found = export("in.csv", "-j", 8, "--strict")
    assert ([float(r["CPI"]) for r in found["loops"]], len(found["apps"])) == ([1, 4, 7], 1)
    assert "job 7 (step 0), job 8 (step 0), job 9 (step 0)" in complaint("in.csv", "-j", 5)


def test_unknown_columns_are_kept_if_they_hold_numbers():
    write_rows("in.csv", [loop(10, ZETA=1.5, NOTE="hot", ALPHA=""), loop(20, ZETA=-2, NOTE="cold", ALPHA=3)])
    loops = export("in.csv", "--strict")["loops"]
    assert [(r["ALPHA"], r["ZETA"]) for r in loops] == [("", "1.500000"), ("3.000000", "-2.000000")]
    assert "NOTE" not in loops[0]


def test_unknown_columns_past_the_limit_are_reported():
    write_rows("in.csv", [loop(10, **{f"X{i}": i for i in range(257)})])
    assert "(X256)" in complaint("in.csv")


def test_record_repeated_with_more_columns_counts_once():
    write_job("in/csv_ts", [loop(10, CPI=0.5)], [application(0, 20)])
    write_job("in/dcgmi", [loop(10, CPI=0.5, GPU0_sm_active=7.0)], [application(0, 20, COMP_BOUND=5)])
    assert export("in") == export("in/dcgmi")


def test_headerless_rows_may_have_blanks_where_the_shape_still_shows():
    fields = numbered_row(105, 103).split(";")
    fields[7:9] = "", "n/a"
    [row] = export(write(";".join(fields).replace(";", "\t").replace("\n", "\r\n")), "--strict")["loops"]
    assert [float(row[name]) for name in ("ITER_TIME_SEC", "CPI", "GFLOPS")] == [0, 0, 19]


def from_eacct(node, **columns):
    return application(0, 60, node, JOB_START_DATE="2026-01-01", NODEMGR_DC_NODE_POWER_W=900.0, **columns)


def test_file_that_may_be_eaccts_summary_gets_a_warning():
    write_job("in", [], [from_eacct("n1"), from_eacct("n1", step=1)])
    assert "job_apps.csv has one node for each step" in replay("in", "--format", "csv", "--strict").stderr


def test_eaccts_summary_is_given_away_by_the_loops_of_other_nodes():
    write_job("in", [loop(10, "n1"), loop(10, "n2")], [from_eacct("n1")])
    assert re.search("job_apps.csv seems to be eacct's summary.*also ran on n2", complaint("in"))


@pytest.mark.parametrize(
    ("loops", "applications"),
    [
        ([], [from_eacct("n1", step=1), from_eacct("n1"), from_eacct("n2")]),
        ([loop(10, "n1")], [from_eacct("n1"), from_eacct("n1", step=1)]),
        ([loop(10, "n2")], [from_eacct("n1", TEMP0=50)]),
    ],
)
def test_applications_of_single_nodes_are_not_taken_for_a_summary(loops, applications):
    assert "summary" not in replay(write_job("in", loops, applications), "--format", "csv").stderr


def test_application_times_in_milliseconds_are_reported():
    write_job("in", [loop(10)], [application(0, 60) | {"JOB_EARL_END_TIME": (START + 60) * 1000}])
    assert f'(JOB_EARL_END_TIME): "{START + 60}000" is not a Unix time in seconds' in complaint("in")


@pytest.mark.parametrize("spelling", ["2400000.0", "2,400,000", "2.4E+06"])
def test_headerless_row_may_spell_a_whole_number_as_a_spreadsheet_does(spelling):
    [row] = export(write(numbered_row(105, 103).replace(";5;", f";{spelling};")))["loops"]
    assert row["AVG_CPUFREQ_KHZ"] == "2400000"
