"""Real headless Chromium, one for each test process, whose console and requests can be observed."""

import atexit
import base64
import functools
import json
import os
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from support.programs import require_program

FLAGS = [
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
]


@functools.cache
def chromium():
    """The process's driver. chromedriver gives it an empty profile, and removes that at the end."""
    options = webdriver.ChromeOptions()
    options.binary_location = require_program("chromium")
    for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    service = Service(require_program("chromedriver"), env={**os.environ, "TZ": "UTC"})
    driver = webdriver.Chrome(service=service, options=options)
    atexit.register(driver.quit)
    return driver


class Page:
    """A file or URL, freshly loaded. It takes the place of the page before it. Selectors are CSS."""

    def __init__(self, where, fragment="", width=1280, height=900, dark=False):
        self.driver = chromium()
        self.url = where if "://" in str(where) else Path(where).resolve().as_uri()
        self.driver.get("about:blank")
        for log in ("browser", "performance"):
            self.driver.get_log(log)
        self._errors, self._requests = [], []
        self.resize(width, height)
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [scheme]})
        self.driver.get(self.url + (f"#{fragment}" if fragment else ""))
        if self.all("#page-data"):
            self.find("body[data-drawn]")

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def wait(self, condition, seconds=30):
        """The first true result of a function without arguments."""
        return WebDriverWait(self.driver, seconds, 0.05).until(lambda _: condition())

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

    def errors(self):
        """The console's errors and warnings so far, uncaught exceptions and refused requests among them."""
        entries = self.driver.get_log("browser")
        self._errors += [entry["message"] for entry in entries if entry["level"] in ("SEVERE", "WARNING")]
        return self._errors

    def requests(self):
        """The URLs asked for so far, the page's own among them, except data: URLs."""
        for entry in self.driver.get_log("performance"):
            message = json.loads(entry["message"])["message"]
            if message["method"] == "Network.requestWillBeSent":
                self._requests.append(message["params"]["request"]["url"])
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
        self.driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
        self.driver.save_screenshot(str(path))

    def print(self, path):
        """Saves the PDF that printing gives."""
        Path(path).write_bytes(base64.b64decode(self.driver.execute_cdp_cmd("Page.printToPDF", {})["data"]))
