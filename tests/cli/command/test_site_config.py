"""The site's configuration, which applies without -c."""

import json
import shutil
from pathlib import Path

import pytest

from support.programs import REPLAY, replay

SITE = {"site": {"pue": 1.5, "price": 0.25}, "interval": {"gap_seconds": 120}}


def install(text):
    for place in ("tree/bin", "tree/etc/earviz"):
        Path(place).mkdir(parents=True)
    Path("tree/etc/earviz/config.json").write_text(text)
    Path("link").symlink_to(shutil.copy(REPLAY, "tree/bin"))
    return {"program": Path("link").absolute()}


def test_the_users_file_overrides_the_sites_and_both_are_named():
    installed = install(json.dumps(SITE))
    Path("own.json").write_text('{"site": {"price": 0.5}}')
    result = replay("--print-config", "-c", "own.json", **installed)
    config = json.loads(result.stdout)
    assert (config["site"], config["interval"]["gap_seconds"]) == ({"pue": 1.5, "price": 0.5}, 120)
    for said in (result.stderr, replay("--doctor", "-c", "own.json", status=1, **installed).stdout):
        assert "/tree/etc/earviz/config.json sets site.pue, interval.gap_seconds\n" in said
        assert "your own.json sets site.price\n" in said


def test_the_variable_names_another_file_or_none():
    installed = install(json.dumps(SITE))
    Path("other.json").write_text('{"site": {"co2": 40}}')
    for name, site in (("other.json", {"co2": 40}), ("none", {})):
        result = replay("--print-config", env={"EARVIZ_SITE_CONFIG": name}, **installed)
        assert json.loads(result.stdout)["site"] == site
    assert "lost.json" in replay("--print-config", env={"EARVIZ_SITE_CONFIG": "lost.json"}, status=1).stderr


@pytest.mark.parametrize("wrong", ['{"site": {"pue": 0.5}}', '{"site": {"currency": 1}}', '{"site": {,}}'])
def test_a_wrong_value_is_blamed_on_the_file_that_has_it(wrong):
    Path("wrong.json").write_text(wrong)
    Path("right.json").write_text("{}")
    for site, own in (("wrong.json", "right.json"), ("right.json", "wrong.json")):
        said = replay("--print-config", "-c", own, env={"EARVIZ_SITE_CONFIG": site}, status=1).stderr
        assert "error: wrong.json" in said
        assert ("EARVIZ_SITE_CONFIG=none runs without it" in said) == (site == "wrong.json")
