import importlib
import signal

import pytest

pytest.register_assert_rewrite("support")

# A shell's `&` and nohup leave signals ignored, and the programs under test would inherit and respect that.
# A handler that does nothing is the same to pytest, but is not inherited.
for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTERM, signal.SIGTSTP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, monkeypatch):
    """Every test runs in an empty directory of its own."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["chromium", "firefox"])
def each_browser(request, monkeypatch):
    """The test runs once in each browser of support/browser.py."""
    monkeypatch.setenv("EARVIZ_BROWSER", request.param)
    return request.param


@pytest.fixture(scope="module", params=["postgres", "mariadb"])
def server(request):
    """Each real database server in turn, as its module in support/."""
    return importlib.import_module(f"support.{request.param}")


@pytest.fixture
def users():
    """A site's prefix and its users, from support/users.py."""
    with importlib.import_module("support.users").site_with_users() as site:
        yield site
