"""The manual and replay/model/keys.def list the same summary keys, with the same units."""

import re

from support.programs import ROOT

TABLE = (ROOT / "replay/model/keys.def").read_text()
KEYS = {
    name: (symbol, kind, unit)
    for symbol, name, kind, unit in re.findall(
        r'^KEY\((\w+), "(\w+)", (\w+), \w+, "(.*?)"', TABLE, re.MULTILINE
    )
}
STATISTICS = set(re.findall(r'KEY\(symbol##_\w+, name "_(\w+)"', (ROOT / "replay/model/keys.h").read_text()))
SUMMARY = (ROOT / "docs/summary.md").read_text().partition("\n## Keys\n")[2]
SYSTEM = (
    (ROOT / "docs/database.md").read_text().partition("\n## The system around a job\n")[2].split("\n## ")[0]
)


def names_in(cell):
    """`a_b` with `_c` is also a_b_c, `system_a_b`, `_c` is also system_a_c, and RW is read or write."""
    first, *others = names = re.findall(r"`(.+?)`", cell)
    for ending in (name for name in others if name.startswith("_")):
        stem = first if ", with " in cell else first.rsplit("_", ending.count("_"))[0]
        names[names.index(ending)] = stem + ending
    return {name.replace("RW", way) for name in names for way in ("read", "write")}


def documented():
    """The second cell of each key's row: its unit, in the tables that have units."""
    rows = re.findall(r"^\| (`.*?) \|(.*?)\|", SUMMARY + SYSTEM, re.MULTILINE)
    return {name: unit.strip() for cell, unit in rows for name in names_in(cell)}


def test_the_manual_and_the_table_have_the_same_keys():
    plain = {name for name in documented() if re.fullmatch("[a-z0-9_]+", name)}
    assert "`energy_delay_js`" in SUMMARY
    assert plain - {"findings"} | {"energy_delay_js"} == set(KEYS)


def test_the_manual_and_the_table_have_the_same_statistics():
    assert {name.removeprefix("NAME_") for name in documented() if name.startswith("NAME_")} == STATISTICS
    sensors = re.findall(r'^STATISTICS\(\w+, "system_(\w+)"', TABLE, re.MULTILINE)
    assert sensors
    assert [sensor for sensor in sensors if f"`{sensor}`" not in SYSTEM] == []


def test_the_manual_gives_the_unit_of_the_table():
    units = documented()
    for name, (_, _, unit) in KEYS.items():
        if unit and name in units:
            assert {"frac": "0 to 1"}.get(unit, unit) in units[name].split(", "), name


def test_a_symbol_is_its_name_in_capitals():
    assert len(KEYS) == len(re.findall(r"^KEY\(", TABLE, re.MULTILINE))
    assert [name for name, (symbol, _, _) in KEYS.items() if symbol != name.upper()] == []
