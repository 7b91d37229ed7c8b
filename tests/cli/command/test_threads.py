"""Every format gives the same bytes for any number of threads, from timelines and from CSV."""

import shutil
from pathlib import Path

import pytest

from support.fleets import synthetic_csv
from support.host import record_job
from support.programs import replay

JOB = {"nodes": 19, "gpus": 2, "records": 60, "steps": 2, "plant": ["throttle=3", "gap=5", "killed=11"]}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("inputs")
    record_job(f"{directory}/timelines/", **JOB)
    record_job(csv=directory / "csv", plain=True, **JOB)
    synthetic_csv(600, path=directory / "fleet")
    return directory


def everything_made(*arguments):
    Path("out").mkdir()
    made = {"stdout": replay(*arguments, cwd="out").stdout}
    made |= {str(path): path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    shutil.rmtree("out")
    return made


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("timelines", ""),  # the summary, the trace, the overview and the report
        ("timelines", "--format summary --json"),
        ("timelines", "--format runtime -m gpu_power -o x.svg"),
        ("timelines", "--format runtime -m dc_power -o x.pdf"),
        ("timelines", "--format csv"),
        ("timelines", "--format stream -o x"),
        ("csv", "--format ear2prv -o x.prv.gz"),
        ("csv", "--format summary --json"),
        ("csv", "--format csv"),
        ("csv", "--format stream -o x"),
        ("fleet", "--format fleet --json"),
        ("fleet", "--format fleet -o x.html"),
    ],
)
def test_the_bytes_do_not_depend_on_the_threads(inputs, source, options):
    first, *others = (everything_made(inputs / source, *options.split(), "--threads", n) for n in (1, 2, 7))
    assert sum(map(len, first.values())) > 1000
    for other in others:
        assert [name for name in first | other if first.get(name) != other.get(name)] == []
