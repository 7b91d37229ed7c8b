"""earviz.so on Arm records what it records here."""

import pytest

from support.aarch64 import build_of, record_on
from support.host import LAYOUTS
from support.programs import export

ELF_MACHINE = slice(18, 20)
AARCH64 = 183


def test_the_plugin_under_test_is_for_arm():
    header = (build_of("arm") / "lib/earviz.so").read_bytes()
    assert int.from_bytes(header[ELF_MACHINE], "little") == AARCH64


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_records(layout):
    job = {"layout": layout, "nodes": 1, "records": 40, "gpus": 0 if "nogpu" in layout else 2}
    on_arm = export(record_on("arm", **job), "--strict")
    assert len(on_arm["loops"]) == 40
    assert on_arm == export(record_on("native", **job), "--strict")


@pytest.mark.parametrize("end", ["sigterm", "sigkill", "exit"])
def test_a_job_that_ends_early_keeps_its_records(end):
    job = {"nodes": 2, "records": 300, "end": end}
    on_arm = export(record_on("arm", **job))
    assert len(on_arm["loops"]) == 600
    assert on_arm == export(record_on("native", **job))
