"""earviz-replay --serve on a free loopback port, and plain HTTP requests to it."""

import contextlib
import http.client
import json
import re
import signal
import subprocess

from support.programs import REPLAY, environment


class Server:
    """Runs until the `with` ends, and must then stop cleanly on Ctrl-C. `said` is its stderr afterwards."""

    def __init__(self, *arguments, port=None):
        self.process = subprocess.Popen(
            [REPLAY, *map(str, arguments), "--serve", *([] if port is None else [str(port)])],
            env=environment(),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.url = self.process.stdout.readline().strip()
        found = re.fullmatch(r"http://127\.0\.0\.1:(\d+)/\?token=([\w-]+)", self.url)
        assert found, self.process.communicate(timeout=30)[1]
        self.port, self.token = int(found[1]), found[2]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.returncode is None:
            self.stop()

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        try:
            self.said = self.process.communicate(timeout=60)[1]
        finally:
            self.process.kill()
        assert self.process.returncode == 0, self.said

    def request(self, target, method="GET", headers=None, body=None):
        """The response, with its `text`. The target is sent as it is."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, target, body, headers or {})
            response = connection.getresponse()
            response.text = response.read().decode()
            return response

    def get(self, target):
        """The text of a request with the token, which must succeed."""
        response = self.request(target, headers={"Authorization": f"Bearer {self.token}"})
        assert response.status == 200, response.text
        return response.text

    def json(self, target):
        return json.loads(self.get(target))

    def series(self):
        """The values of /metrics, by name with labels."""
        lines = [line.rsplit(" ", 1) for line in self.get("/metrics").splitlines() if line[0] != "#"]
        assert len(dict(lines)) == len(lines)
        return {name: float(value) for name, value in lines}
