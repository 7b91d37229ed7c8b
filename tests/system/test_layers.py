"""scripts/check-layers, on small trees that each break one rule or come close to it."""

import subprocess

import pytest

from support.programs import ROOT


def check(tree, files):
    for name in ["common", "plugin", "replay"]:
        (tree / name).mkdir()
    for name, text in files.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(text + "\n")
    return subprocess.run([ROOT / "scripts/check-layers", tree], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("folder", "line"),
    [
        ("common", '#include "replay/base/text.h"'),
        ("plugin", '#include "replay/base/text.h"'),
        ("plugin", "#include <zlib.h>"),
        ("replay", '#include "common/error.h"'),
        ("replay/unlisted", '#include "common/error.h"'),
        ("replay/cli", '#include "plugin/layout.h"'),
        ("replay/command/doctor", "#include <mysql.h>"),
        ("replay/base", '#include "replay/model/lane.h"'),
        ("replay/model", '#include "replay/source/csv/csv.h"'),
        ("replay/source", '#include "replay/output/export/csv.h"'),
        ("replay/source", '#  include "replay/output/export/csv.h"'),
        ("replay/source", "#include <replay/output/export/csv.h>"),
        ("replay/source", '#include "replay/model/../output/csv.h"'),
        ("replay/source", "#include <mariadb/mysql.h>"),
        ("replay/source/eacct", "#include <errmsg.h>"),
        ("replay/source/csv", "#include <libpq-fe.h>"),
        ("replay/source/database", '#include "replay/fleet/fleet.h"'),
        ("replay/analysis", "#include <cjson/cJSON.h>"),
        ("replay/analysis", '#include "replay/fleet/fleet.h"'),
        ("replay/analysis", 'void tell(void) { puts("done"); }'),
        ("replay/output", '#include "replay/source/csv/csv.h"'),
        ("replay/output", '#include "replay/cli/options.h"'),
        ("replay/output", '#include "replay/fleet/fleet.h"'),
        ("replay/output", "#include <postgresql/libpq-fe.h>"),
        ("replay/fleet", '#include "replay/source/csv/csv.h"'),
        ("replay/fleet/cluster", '#include "replay/output/page.h"'),
        ("replay/fleet/input", '#include "replay/output/page.h"'),
        ("replay/fleet/input", '#include "replay/cli/config.h"'),
        ("replay/fleet/output", '#include "replay/source/csv/csv.h"'),
        ("replay/fleet", 'void tell(FILE *stream) { fprintf(stream, "done"); }'),
        ("replay/fleet/input", 'void tell(void) { puts("done"); }'),
    ],
)
def test_a_line_that_crosses_the_layers_is_named(tmp_path, folder, line):
    result = check(tmp_path, {f"{folder}/part.c": line})
    assert result.returncode == 1
    assert f"{folder}/part.c:1:{line}" in result.stderr


@pytest.mark.parametrize(
    ("folder", "line"),
    [
        ("replay/output", '#include "replay/analysis/bins/grid.h"'),
        ("replay/source/database", "#include <mysql.h>"),
        ("replay/source/database", "#include <mariadb/errmsg.h>"),
        ("replay/source/database", '#include "replay/source/sources.h"'),
        ("replay/fleet", '#include "replay/analysis/summary/summary.h"'),
        ("replay/fleet/input", '#include "replay/source/csv/csv.h"'),
        ("replay/fleet/output", '#include "replay/output/page.h"'),
        ("replay/fleet/output", 'void tell(void) { puts("done"); }'),
        ("replay/command", '#include "replay/fleet/fleet.h"'),
        ("replay/cli", '#include "replay/command/commands.h"'),
    ],
)
def test_a_line_within_the_layers_passes(tmp_path, folder, line):
    result = check(tmp_path, {f"{folder}/part.c": line})
    assert (result.returncode, result.stderr) == (0, "")


CHAIN = {
    "common/first.c": '#include "common/first.h"\n#include "common/second.h"',
    "common/second.h": '#include "common/third.h"',
    "common/user.c": '#include "common/first.h"\n#include "common/third.h"',
}


def test_files_may_include_their_own_header_and_share_another(tmp_path):
    assert check(tmp_path, CHAIN).returncode == 0


def test_the_members_of_a_circle_are_named(tmp_path):
    result = check(tmp_path, CHAIN | {"common/third.c": '#include "common/first.h"'})
    assert result.returncode == 1
    named = {word for word in result.stderr.split() if word.startswith("common/")}
    assert named == {"common/first", "common/second", "common/third"}


@pytest.mark.parametrize("kind", ["struct", "union", "enum"])
def test_both_definitions_of_a_tag_are_named(tmp_path, kind):
    result = check(tmp_path, {"plugin/a.c": "struct row {", "replay/base/b.h": f"\nstatic {kind} row {{"})
    assert result.returncode == 1
    assert f"plugin/a.c:1:struct row {{\nreplay/base/b.h:2:{kind} row {{\n" in result.stderr


def test_a_tag_may_be_declared_and_used_anywhere(tmp_path):
    files = {"common/a.h": "struct row {", "plugin/b.c": "struct row;\nstruct row row = (struct row){0};"}
    assert check(tmp_path, files).returncode == 0


@pytest.mark.parametrize(("count", "status"), [(15, 0), (16, 1)])
def test_a_folder_holds_15_sources_besides_headers_and_subfolders(tmp_path, count, status):
    files = {f"replay/base/part{i}.{extension}": "" for i in range(count) for extension in "ch"}
    result = check(tmp_path, files | {"replay/base/os/part.c": ""})
    assert result.returncode == status
    assert ("replay/base/ has 16 .c files" in result.stderr) == bool(status)
