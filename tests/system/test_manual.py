"""The manual: its commands run, its links lead somewhere, and the man pages and completion work."""

import re
import subprocess
from pathlib import Path

import pytest

from support.programs import BUILD, REPLAY, ROOT, environment, require_program

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands_of(page):
    """Blocks marked `sh` run as they stand. Those marked `console` need a cluster, or never end."""
    return re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    directory = tmp_path_factory.mktemp("demo")
    subprocess.run(
        [ROOT / "scripts/demo", directory],
        env=environment(EARVIZ_BUILD=BUILD),
        check=True,
        capture_output=True,
    )
    return next(directory.rglob("*.evz")).parent


def run_commands(page, demo):
    """Returns what the page's commands print."""
    env = environment(EARVIZ_PREFIX=f"{demo}/", HOME=Path.cwd())
    env["PATH"] = f"{REPLAY.parent}:{env['PATH']}"
    printed = ""
    for block in commands_of(page):
        result = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", block], env=env, capture_output=True, text=True
        )
        assert result.returncode == 0, f"{block}\n{result.stderr}"
        assert "has no effect" not in result.stderr, block
        printed += result.stdout + result.stderr
    return printed


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)], ids=lambda page: page.name)
def test_the_commands_shown_succeed(page, demo):
    run_commands(page, demo)


@pytest.mark.parametrize("name", ["first-job", "summary", "clock", "regions", "extrae"])
def test_a_guide_quotes_what_its_commands_print(name, demo):
    """Blocks marked `text` are output. A line that ends in three points is cut there."""
    page = ROOT / f"docs/guide-{name}.md"
    printed = " ".join(run_commands(page, demo).split())
    blocks = re.findall(r"^```text\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    quoted = [" ".join(line.removesuffix("...").split()) for line in "".join(blocks).splitlines()]
    assert quoted
    assert [line for line in quoted if line not in printed] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_option_shown_exists(page):
    known = set(re.findall(r"--[a-z-]+", subprocess.check_output([REPLAY, "--help-all"], text=True)))
    lines = re.findall(r"^(?:\$ )?earviz-replay ([^|#\n]*)", page.read_text(), re.MULTILINE)
    assert {option for line in lines for option in re.findall(r"--[a-z-]+", line)} <= known


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("earviz-replay.1", "--nodes HOSTLIST"),
        ("earviz.7", "EARVIZ_PREFIX"),
        ("earviz-fleet.1", "sbatch"),
        ("earviz-mark.1", "earviz-mark begin LABEL"),
    ],
)
def test_man_pages_render_without_warnings(name, phrase):
    command = [require_program("man"), "--warnings", "-l", BUILD / "man" / name]
    result = subprocess.run(
        command, env=environment(MANWIDTH=100), capture_output=True, text=True, check=True
    )
    assert result.stderr == ""
    assert phrase in result.stdout


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("--format s", ["summary", "stream"]),
        ("--format = ru", ["runtime"]),
        ("-m cpi gpu_ut", ["gpu_util"]),
        ("-m cpi,dc_p", ["cpi,dc_power"]),
        ("--by a", ["array", "app", "account"]),
        ("-m cpi --ag", ["--aggregate"]),
        ("-m cpi -o gpu_", []),
    ],
)
def test_bash_completes_formats_metrics_and_options(line, expected):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _earviz_replay "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    command = ["bash", "-c", script, ROOT / "scripts/earviz-replay.bash", REPLAY, *line.split()]
    assert subprocess.check_output(command, env=environment(), text=True).split() == expected
