"""The configuration."""

import json
from pathlib import Path

import pytest

from support.csvjob import loop, write_job
from support.picture import pdf_text
from support.programs import replay


def printed(config, encoding="utf-8", status=0):
    Path("own.json").write_text(config if isinstance(config, str) else json.dumps(config), encoding=encoding)
    return replay("--print-config", "-c", "own.json", status=status)


def defaults():
    return json.loads(replay("--print-config").stdout)


def test_the_printed_configuration_loads_as_it_is():
    result = printed(defaults())
    assert json.loads(result.stdout) == defaults()
    assert result.stderr == ""


def test_a_partial_file_changes_only_what_it_names():
    expected = defaults()
    expected["runtime"]["metrics"]["cpi"]["range"] = [0.5, 3]
    expected["interval"]["gap_seconds"] = 600
    del expected["runtime"]["metrics"]["tpi"]
    own = {
        "runtime": {"metrics": {"cpi": {"range": [0.5, 3]}, "tpi": None}},
        "interval": {"gap_seconds": 600},
    }
    assert json.loads(printed(own).stdout) == expected


def test_the_older_flat_form_is_read():
    entry = {"column_name": "MEM_GBS", "range": [0, 9]}
    assert (
        json.loads(printed({"metrics": {"bandwidth": entry}}).stdout)["runtime"]["metrics"]["bandwidth"]
        == entry
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(encoding):
    config = json.loads(printed('{\r\n"interval": {"gap_seconds": 5}\r\n}\r\n', encoding).stdout)
    assert config["interval"]["gap_seconds"] == 5


def test_avail_metrics_has_the_incumbents_lines():
    Path("own.json").write_text(json.dumps({"runtime": {"gpu_metrics": {"own": {"column_name": r"G(\d)"}}}}))
    first, *lines = replay("--avail-metrics", "-c", "own.json").stdout.splitlines()
    names = {heading: rest.split() for heading, rest in (line.split(": ") for line in lines)}
    assert "own.json" in first
    assert list(names) == ["Available Node metrics", "Available GPU metrics", "Available socket metrics"]
    assert {"cpi", "dc_power"} <= set(names["Available Node metrics"])
    assert {"gpu_power", "own"} <= set(names["Available GPU metrics"])


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ('{\n  "interval": {"gap_seconds": 5,}\n}', "own.json, line 2, column"),
        ("", "own.json, line 1"),
        ("[]", "must hold an object, not a list"),
        ({"interval": {"gap_seconds": "90"}}, "interval.gap_seconds must be a number, not a string"),
        (
            {"interval": {"gap_seconds": -1}},
            "interval.gap_seconds must be a finite number that is not negative",
        ),
        ({"interval": None}, "interval must be an object, not null"),
        ({"runtime": {"metrics": []}}, "runtime.metrics must be an object"),
        (
            {"runtime": {"metrics": {"own": {"range": [0, 1]}}}},
            "runtime.metrics.own.column_name must be given",
        ),
        (
            {"runtime": {"metrics": {"cpi": {"range": [2, 1]}}}},
            "runtime.metrics.cpi.range must be two numbers",
        ),
        ({"runtime": {"metrics": {"cpi": {"step": 0}}}}, "runtime.metrics.cpi.step must be a number above 0"),
        (
            {"metrics": {"own": {"column_name": "GPU(\\d"}}},
            "own.column_name is not a regular expression: missing",
        ),
        ({"ear2prv": {"loop": {"*": "Float64"}}}, "the key '*' in ear2prv.loop is not a regular expression"),
    ],
)
def test_a_bad_file_is_refused_with_the_key(config, message):
    assert message in printed(config, status=1).stderr


def test_a_misspelt_key_is_pointed_out():
    assert "interval.gap_second is unknown and has no effect; did you mean gap_seconds?" in (
        printed({"interval": {"gap_second": 5}}).stderr
    )


def test_older_sections_and_headings_load_without_a_word():
    metrics = {"job_step": {"display_name": "Job"}, "cpi": {"display_name": "Own"}}
    result = printed({"columns": {"metrics": metrics, "loop_info": {}}, "loop": {"FAN": "Float64"}})
    config = json.loads(result.stdout)
    assert result.stderr == ""
    assert "job_step" not in config["runtime"]["metrics"]
    assert config["runtime"]["metrics"]["cpi"]["display_name"] == "Own"
    assert config["ear2prv"]["loop"]["FAN"] == "Float64"


@pytest.mark.parametrize(
    ("metric", "shown"), [("own", "420 W"), ("avg_gpu_power", "140 W"), ("avg_gpu_util", "30")]
)
def test_totals_and_means_are_over_the_gpus_that_the_node_has(metric, shown):
    gpus = {f"GPU{n}_POWER_W": power for n, power in enumerate((300.0, 70.0, 50.0, 0.0))}
    gpus |= {f"GPU{n}_UTIL_PERC": util for n, util in enumerate((90, 0, 0, 0))}
    job = write_job("in", [loop(second, **gpus) for second in (10, 20, 30)])
    Path("own.json").write_text(json.dumps({"metrics": {"own": {"column_name": "tot_gpu_pwr"}}}))
    replay(job, "-c", "own.json", "--format", "runtime", "-m", metric, "-o", "x.pdf")
    assert f"is {shown}" in pdf_text(f"runtime_{metric}-x.pdf")
