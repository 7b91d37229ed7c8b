"""Installing: from this tree, from the release archive and from a git clone."""

import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest

from support.host import HOST, record_job
from support.installation import lmod_init, make
from support.programs import BUILD, ROOT, environment, replay, require_peer, require_program

NOBODY = 65534
TOOLS = "make sh sed awk find sort cmp mv rm mkdir ln chmod install wc ar as ld pkg-config"


def run_main_job(prefix):
    """As a user would, from an empty directory. Returns the names of the results."""
    Path("empty").mkdir()
    script = f"""set -e; source {lmod_init()}; module use "$0/share/modulefiles"; module load eas-tools
        export EARVIZ_PREFIX=timelines/
        "$1" job --plugin "$EAR_REPORT_ADD" --nodes 2 --records 30 > truth.json
        earviz-replay -j 1001
        ear-job-visualizer --format summary --json -j 1001 > summary.json"""
    subprocess.run(
        ["bash", "-c", script, prefix, HOST], cwd="empty", env=environment(HOME=Path.cwd()), check=True
    )
    truth, (summary,) = (
        json.loads(Path("empty", name).read_text()) for name in ("truth.json", "summary.json")
    )
    assert summary["energy_loops_j"] == pytest.approx(truth["loop_energy_j"], rel=1e-3)
    return {path.suffix for path in Path("empty/earviz-1001").iterdir()}


def only_tools(directory, names):
    """A directory for PATH that has the programs named and no others."""
    Path(directory).mkdir()
    for name in names.split():
        Path(directory, name).symlink_to(require_program(name))
    return Path(directory).resolve()


def test_a_staged_install_works_after_a_move_and_uninstalls():
    stage = Path("a stage").resolve()
    make("install", f"DESTDIR={stage}", "PREFIX=/opt/earviz", umask=0o077)
    files = [path for path in stage.rglob("*") if not path.is_symlink()]
    assert [path for path in files if not path.stat().st_mode & 0o004] == []
    assert (stage / "opt/earviz/lib/earviz.so").stat().st_mode & 0o777 == 0o755
    shutil.copytree(stage / "opt/earviz", "moved", symlinks=True)
    make("uninstall", f"DESTDIR={stage}", "PREFIX=/opt/earviz")
    assert [path for path in stage.rglob("*") if not path.is_dir()] == []

    assert run_main_job(Path("moved").resolve()) >= {".prv", ".png", ".html"}
    env = environment(PATH=f"{Path('moved/bin').resolve()}:/usr/bin")
    for page in ("earviz", "earviz-replay", "ear-job-visualizer", "earviz-fleet", "earviz-mark"):
        assert "/moved/" in subprocess.check_output([require_program("man"), "-w", page], env=env, text=True)


@pytest.fixture
def public_directory():
    """One that any user may enter, unlike pytest's own."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


def test_the_archive_builds_with_clang_and_without_network_git_node_or_root(public_directory):
    make("dist")
    with tarfile.open(next(BUILD.glob("earviz-*.tar.gz"))) as archive:
        archive.extractall(public_directory)
    (source,) = public_directory.iterdir()
    tools = only_tools(public_directory / "tools", f"{TOOLS} clang")
    confined = []
    if os.geteuid() == 0:
        subprocess.run(["chown", "-hR", str(NOBODY), public_directory], check=True)
        confined = [require_program("unshare"), "--net", f"--setuid={NOBODY}", f"--setgid={NOBODY}"]
    prefix = public_directory / "installed"
    command = [
        *confined,
        "make",
        "-s",
        "-j2",
        "install",
        "CC=clang",
        "CFLAGS=-O0",
        "WERROR=1",
        f"PREFIX={prefix}",
    ]
    subprocess.run(command, cwd=source, env=environment(PATH=tools), check=True)
    shutil.rmtree(source)
    assert run_main_job(prefix) >= {".prv", ".png", ".html"}


def test_a_git_clone_installs_without_the_page_libraries_and_says_how_to_get_them():
    if not (ROOT / ".git").exists():
        pytest.skip("this source tree is not a git clone")
    subprocess.run([require_program("git"), "clone", "-q", ROOT.as_uri(), "clone"], check=True)
    prefix = Path("installed").resolve()
    assert "npm ci" in make("install", "CFLAGS=-O0", f"PREFIX={prefix}", directory="clone").stderr
    shutil.rmtree("clone")
    assert run_main_job(prefix) >= {".prv", ".png"}
    result = replay(
        "empty/timelines",
        "--format",
        "report",
        "-o",
        "x.html",
        program=prefix / "bin/earviz-replay",
        status=1,
    )
    assert "npm ci" in result.stderr


def test_the_plugin_builds_against_glibc_2_28_with_only_a_compiler_and_zstd():
    sysroot = require_peer("EARVIZ_SYSROOT", "a system root with glibc 2.28")
    Path("zstd").mkdir()
    for header in Path("/usr/include").glob("zstd*.h"):
        shutil.copy(header, "zstd")
    archive = subprocess.check_output(["cc", "-print-file-name=libzstd.a"], text=True).strip()
    libraries = sysroot / "usr/lib64"
    threads = "-Wl,--require-defined=pthread_create"  # as other systems' libzstd.a does
    result = make(
        *("plugin", f"BUILD={Path.cwd()}/build", "WERROR=1", "CC=cc", f"ZSTD_LIBS={archive} {threads}"),
        f"CFLAGS=-O1 --sysroot={sysroot} -isystem {Path.cwd()}/zstd -B{libraries} -L{libraries}",
        env={"PATH": only_tools("tools", "make sh sed find mkdir chmod cc as ld")},
    )
    assert result.stderr == ""
    plugin = Path("build/lib/earviz.so").resolve()
    versions = re.findall(r"GLIBC_2\.(\d+)", subprocess.check_output(["objdump", "-T", plugin], text=True))
    assert 0 < max(map(int, versions)) <= 28
    assert record_job(plugin=plugin, nodes=1, records=300)["loops"] == 300
    assert json.loads(replay("timelines", "--json").stdout)[0]["loops"] == 300


def test_an_up_to_date_build_is_not_written_to_so_that_installs_can_run_at_once():
    make("all")
    before = (BUILD / "obj").stat().st_mtime_ns
    make("all")
    assert (BUILD / "obj").stat().st_mtime_ns == before
