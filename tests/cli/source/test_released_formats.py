"""Timelines of every released format version open whole.

Each folder holds synthetic timelines as that version wrote them: a finished process, a killed one with its
tail, and a converted CSV file with an unknown column and empty fields. Their expected values were decoded by
support/evz.py, not by earviz. Neither is ever written anew.
"""

import json

import pytest

from support.programs import ROOT, export


def holds(row, expected):
    return all(
        row[name] == value if isinstance(value, str) else json.loads(row[name] or "null") == value
        for name, value in expected.items()
    )


@pytest.mark.parametrize("folder", sorted((ROOT / "tests/data").glob("format-*")), ids=lambda path: path.name)
def test_every_value_of_the_sample_is_read(folder):
    found = export(folder, "-j", "1000_1", "--strict")
    for line in (folder / "expected.jsonl").read_text().splitlines():
        expected = json.loads(line)
        rows = found[expected.pop("file")]
        rows.remove(next(row for row in rows if holds(row, expected)))
    assert found == {"loops": [], "apps": [], "events": []}
