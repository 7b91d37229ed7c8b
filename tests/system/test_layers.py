"""scripts/check-layers, on trees of one include each."""

import subprocess

import pytest

from support.programs import ROOT

FOLDERS = [
    "common",
    "plugin",
    "replay/base",
    "replay/model",
    "replay/source",
    "replay/analysis",
    "replay/output",
]


def check(tree, folder, line):
    for name in FOLDERS:
        (tree / name).mkdir(parents=True)
    (tree / folder / "part.c").write_text(line + "\n")
    return subprocess.run([ROOT / "scripts/check-layers", tree], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("folder", "line"),
    [
        ("common", '#include "replay/base/text.h"'),
        ("plugin", '#include "replay/base/text.h"'),
        ("plugin", "#include <zlib.h>"),
        ("replay", '#include "plugin/layout.h"'),
        ("replay/base", '#include "replay/model/lane.h"'),
        ("replay/model", '#include "replay/source/csv/csv.h"'),
        ("replay/source", '#include "replay/output/export/csv.h"'),
        ("replay/source", '#  include "replay/output/export/csv.h"'),
        ("replay/source", "#include <replay/output/export/csv.h>"),
        ("replay/source", '#include "replay/model/../output/csv.h"'),
        ("replay/analysis", "#include <cjson/cJSON.h>"),
        ("replay/analysis", 'void tell(void) { puts("done"); }'),
        ("replay/output", '#include "replay/source/csv/csv.h"'),
        ("replay/output", '#include "replay/cli/options.h"'),
        ("replay/output", "#include <postgresql/libpq-fe.h>"),
    ],
)
def test_a_line_that_crosses_the_layers_is_named(tmp_path, folder, line):
    result = check(tmp_path, folder, line)
    assert result.returncode == 1
    assert f"{folder}/part.c:1:{line}" in result.stderr


def test_an_output_may_include_an_analysis(tmp_path):
    assert check(tmp_path, "replay/output", '#include "replay/analysis/bins/grid.h"').returncode == 0
