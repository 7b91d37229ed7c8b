"""Real headless browsers, one of each kind for a test process, whose console and requests can be observed.

A test runs in both if it uses the fixture `each_browser`, and otherwise in Chromium.
"""

import atexit
import base64
import contextlib
import functools
import json
import os
import subprocess
from pathlib import Path

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException, TimeoutException, WebDriverException
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from support.programs import require_program


class Chromium:
    FLAGS = (
        "--headless",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--no-first-run",
        "--hide-scrollbars",
        # Chromium must not call home, nor anywhere else.
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    )

    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = require_program("chromium")
        for flag in self.FLAGS + (("--no-sandbox",) if os.geteuid() == 0 else ()):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        service = webdriver.chrome.service.Service(
            require_program("chromedriver"), env={**os.environ, "TZ": "UTC"}
        )
        self.driver = webdriver.Chrome(service=service, options=options)

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def prefer_scheme(self, scheme):
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [feature]})

    def forget(self):
        """A full history drops the entries that no click has made, and those may be the newest."""
        self.driver.execute_cdp_cmd("Page.resetNavigationHistory", {})
        self.new_errors()
        self.new_requests()

    def new_errors(self):
        entries = self.driver.get_log("browser")
        return [entry["message"] for entry in entries if entry["level"] in ("SEVERE", "WARNING")]

    def new_requests(self):
        messages = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        return [m["params"]["request"]["url"] for m in messages if m["method"] == "Network.requestWillBeSent"]

    def pdf(self):
        return self.driver.execute_cdp_cmd("Page.printToPDF", {})["data"]


class Firefox:
    """WebDriver has no console, colour scheme or narrow window, so these go through Firefox's own window."""

    PREFERENCES = (
        # Firefox must not call home, nor anywhere else: every name resolves to this machine.
        ("network.dns.forceResolve", "127.0.0.1"),
        ("network.proxy.type", 0),
        ("network.trr.mode", 5),
        # Fewer processes to start.
        ("fission.autostart", False),
        ("dom.ipc.processPrelaunch.enabled", False),
        ("dom.ipc.keepProcessesAlive.file", 1),
        ("dom.ipc.keepProcessesAlive.web", 1),
        ("general.smoothScroll", False),
        ("focusmanager.testmode", True),
    )

    def __init__(self):
        options = webdriver.FirefoxOptions()
        options.binary_location = require_program("firefox-esr")
        options.add_argument("--headless")
        for name, value in self.PREFERENCES:
            options.set_preference(name, value)
        service = webdriver.firefox.service.Service(
            require_program("geckodriver"),
            service_args=["--allow-system-access"],
            log_path=os.devnull,
            env={**os.environ, "TZ": "UTC"},
        )
        self.driver = webdriver.Firefox(service=service, options=options)
        self.driver.set_window_size(1600, 1200)
        self._opened_ms = 0

    def _in_window(self, script, *arguments):
        with self.driver.context(self.driver.CONTEXT_CHROME):
            return self.driver.execute_script(script, *arguments)

    def resize(self, width, height):
        script = """const {style} = gBrowser.selectedBrowser;
            style.minWidth = style.maxWidth = `${arguments[0]}px`;
            style.minHeight = style.maxHeight = `${arguments[1]}px`;"""
        self._in_window(script, width, height)

    def prefer_scheme(self, scheme):
        script = "Services.prefs.setIntPref('layout.css.prefers-color-scheme.content-override', arguments[0])"
        self._in_window(script, ["dark", "light"].index(scheme))

    def forget(self):
        self._opened_ms = self._in_window("return Date.now()")

    def new_errors(self):
        """The console also has Firefox's own errors, and may get those of the page before late."""
        script = """const messages = Services.console.getMessageArray();
            Services.console.reset();
            return messages
                .filter((m) => m instanceof Ci.nsIScriptError && m.flags === m.errorFlag)
                .filter((m) => m.timeStamp >= arguments[0] && /^(file|data|blob|http):/.test(m.sourceName))
                .map((m) => m.message)"""
        return self._in_window(script, self._opened_ms)

    def new_requests(self):
        """Those that the page's policy refused are among the errors instead."""
        return self.driver.execute_script("""const entries = performance.getEntriesByType("resource");
            performance.clearResourceTimings();
            return entries.map((entry) => entry.name)""")

    def pdf(self):
        return self.driver.print_page()


BROWSERS = {"chromium": Chromium, "firefox": Firefox}


@functools.cache
def running_browser(name):
    """Its driver gives it an empty profile, and removes that at the end."""
    try:
        browser = BROWSERS[name]()
    except WebDriverException:
        # Selenium picks a free port before the driver listens on it, and another test may take it in between.
        browser = BROWSERS[name]()
    atexit.register(browser.driver.quit)
    return browser


class Page:
    """A file or URL, freshly loaded. Selectors are CSS.

    It takes the place of the page before it, and inherits neither its history, its errors nor its pointer.
    """

    def __init__(self, where, fragment="", width=1280, height=900, dark=False):
        self.browser = running_browser(os.environ.get("EARVIZ_BROWSER", "chromium"))
        self.driver = self.browser.driver
        self.url = where if "://" in str(where) else Path(where).resolve().as_uri()
        self._errors, self._requests = [], []
        self.driver.get("about:blank")
        self._park_pointer()
        self.browser.forget()
        self.browser.prefer_scheme("dark" if dark else "light")
        self.resize(width, height)
        self.driver.get(self.url + (f"#{fragment}" if fragment else ""))
        self.wait(lambda: self.run("return matchMedia('(prefers-color-scheme: dark)').matches") == dark)
        if self.all("#page-data"):
            self.find("body[data-drawn]")
        self.next_frame()

    def _park_pointer(self):
        actions = ActionChains(self.driver, duration=0)
        actions.reset_actions()
        actions.w3c_actions.pointer_action.move_to_location(0, 0)
        actions.perform()

    def resize(self, width, height):
        """Returns once the page has been laid out anew."""
        size = "return [innerWidth, innerHeight]"
        if self.run(size) != [width, height]:
            self.browser.resize(width, height)
            self.wait(lambda: self.run(size) == [width, height])
            self.next_frame()

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def wait(self, condition, seconds=60):
        """The first true result of a function without arguments."""
        redrawn = [StaleElementReferenceException]
        return WebDriverWait(self.driver, seconds, 0.05, redrawn).until(lambda _: condition())

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector):
        """The first match, once there is one."""
        return self.wait(lambda: self.all(selector))[0]

    def texts(self, selector):
        """The text of every match, read in one step, so that a page that is redrawing cannot interfere."""
        return self.run("return [...document.querySelectorAll(arguments[0])].map(e => e.innerText)", selector)

    def text(self, selector):
        return self.wait(lambda: self.texts(selector))[0]

    def expect(self, selector, text):
        """Asserts that the first match comes to have a text, for what a page may first draw otherwise."""
        with contextlib.suppress(TimeoutException):
            self.wait(lambda: self.texts(selector)[:1] == [text])
        assert self.text(selector) == text

    def fragment(self):
        return self.run("return Object.fromEntries(new URLSearchParams(location.hash.slice(1)))")

    def back(self):
        """Presses Back, and returns once the page has heard of it."""
        self.run("""window.wentBack = false;
            addEventListener("hashchange", () => (window.wentBack = true), {once: true});
            history.back()""")
        self.wait(lambda: self.run("return window.wentBack !== false"))

    def keys(self, *keys):
        """Types wherever the focus is."""
        ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def has_focus(self, selector):
        return self.run("return document.activeElement.matches(arguments[0])", selector)

    def in_view(self, selector):
        """Whether all of the first match lies within the window."""
        script = """const box = arguments[0].getBoundingClientRect();
            return box.width > 0 && box.left > -1 && box.top > -1
                && box.right < innerWidth + 1 && box.bottom < innerHeight + 1"""
        return self.run(script, self.find(selector))

    def scrolls_sideways(self):
        return self.run("return document.documentElement.scrollWidth > document.documentElement.clientWidth")

    def cut_off(self):
        """The ids of the cards whose content must be scrolled sideways."""
        return self.run("""const cards = [...document.querySelectorAll(".scrolls")];
            return cards.filter((card) => card.scrollWidth > card.clientWidth).map((card) => card.id)""")

    def notices(self):
        """The texts in the notice bar, by name."""
        return self.run("""const shown = [...document.querySelectorAll('[data-notice]:not([hidden])')];
            return Object.fromEntries(shown.map((n) => [n.dataset.notice, n.firstChild.textContent]))""")

    def next_frame(self):
        self.driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def errors(self):
        """The console's errors so far, uncaught exceptions and refused requests among them."""
        self._errors += self.browser.new_errors()
        return self._errors

    def requests(self):
        """The URLs asked for so far, except data: URLs. Only Chromium lists the page's own."""
        self._requests += self.browser.new_requests()
        return [url for url in self._requests if not url.startswith("data:")]

    def assert_clean(self):
        """The page has logged no error, and a file has asked for nothing, a served page only its server."""
        assert self.errors() == []
        home = self.url if self.url.startswith("file:") else "/".join(self.url.split("/")[:3]) + "/"
        assert [url for url in self.requests() if not url.startswith(home)] == []

    def screenshot(self, path, whole=True):
        """Saves a PNG of the whole page, for which the window grows, or of what the window shows."""
        if whole:
            self.resize(*self.run("return [innerWidth, document.documentElement.scrollHeight]"))
        self.next_frame()
        self.driver.save_screenshot(str(path))

    def print(self, path):
        """Saves the PDF that printing gives."""
        Path(path).write_bytes(base64.b64decode(self.browser.pdf()))

    def printed_text(self):
        """What is on the paper, with single spaces."""
        self.print("page.pdf")
        command = [require_program("pdftotext"), "page.pdf", "-"]
        return " ".join(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
