"""A real Prometheus on a free loopback port."""

import json
import socket
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path

from support.programs import require_program


class Prometheus:
    """Scrapes a port each second, once for each job, which is a dictionary of its scrape_configs."""

    def __init__(self, port, *jobs):
        target = {"static_configs": [{"targets": [f"127.0.0.1:{port}"]}]}
        every = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        config = {"global": every, "scrape_configs": [job | target for job in jobs]}
        Path("prometheus.yml").write_text(json.dumps(config))
        with socket.create_server(("127.0.0.1", 0)) as placeholder:
            self.address = f"127.0.0.1:{placeholder.getsockname()[1]}"
        options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        self.process = subprocess.Popen(
            [require_program("prometheus"), *options, f"--web.listen-address={self.address}"],
            stderr=subprocess.DEVNULL,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def ask(self, path, **parameters):
        """The data of an answer of its API. None until it has started."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(
                f"http://{self.address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
            ) as answer:
                return json.load(answer)["data"]
        except OSError as problem:
            assert getattr(problem, "code", 503) == 503, problem.read()
            return None

    def query(self, expression, **parameters):
        """The labels and the value of each series."""
        data = self.ask("query", query=expression, **parameters) or {"result": []}
        return [(series["metric"], float(series["value"][1])) for series in data["result"]]

    def values(self, expression):
        return [value for _, value in self.query(expression)]
