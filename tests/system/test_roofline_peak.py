"""The report's roofline with a hardware peak from the configuration."""

from pathlib import Path

from support.browser import Page
from support.csvjob import loop, write_job
from support.programs import replay


def test_the_roof_is_the_configured_peak(tmp_path):
    job = write_job("in", [loop(10 * i, GFLOPS=100.0 * i, MEM_GBS=50.0) for i in range(1, 6)])
    Path("c.json").write_text('{"roofline": {"peak_gflops": 2000, "peak_gbs": 400}}')
    replay(job, "--format", "report", "-c", "c.json", "-o", tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    note = page.text("#roofline-note")
    assert "400 GB/s (the configured peak" in note
    assert "2.00 TFLOPS (the configured peak; the samples reach 25%)" in note
    page.assert_clean()
