"""What --serve answers and refuses. tests/system has the page in a browser, and a real Prometheus."""

import contextlib
import json
import os
import re
import select
import signal
import socket
import time
from pathlib import Path

import pytest

from support.csvjob import START, application, loop, write_job
from support.host import record_job
from support.programs import eventually, replay
from support.server import Server

PATHS = ["/", "/state", "/frame", "/jobs", "/metrics", "/missing"]
WINDOW = f"from={START * 1000}&to={(START + 30) * 1000}&percent=100"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    def values(node, second):
        gpus = {"GPU0_POWER_W": 100.0 + second, "GPU1_POWER_W": 50.0 if node == "n1" else 0.0}
        return {"DC_NODE_POWER_W": 300.5 + second, "AVG_CPUFREQ_KHZ": 2400000, "MEM_GBS": 1.5, **gpus}

    nodes = ["n1", 'a"b\\c']
    loops = [loop(second, node, **values(node, second)) for node in nodes for second in (10, 20, 30)]
    with Server(write_job(tmp_path_factory.mktemp("job"), loops, [application(0, 30)])) as running:
        yield running


@pytest.mark.parametrize("path", PATHS)
def test_a_request_without_the_right_token_is_refused(server, path):
    nearly = server.token[:-1] + ("0" if server.token[-1] != "0" else "1")
    for token in ("", nearly, server.token[:-1], server.token + "0"):
        assert server.request(f"{path}?token={token}").status == 403
        assert server.request(path, headers={"Authorization": f"Bearer {token}"}).status == 403
    refusal = server.request(path)
    assert refusal.status == 403
    assert "token is missing" in refusal.text


def test_the_token_counts_as_a_parameter_or_a_bearer(server):
    assert server.request(f"/metrics?token={server.token}").status == 200
    assert server.request("/metrics", headers={"Authorization": f"bearer {server.token}"}).status == 200


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:9000", 200),
        ("127.0.0.1:1", 200),
        ("[::1]:9000", 200),
        ("LOCALHOST", 200),
        ("example.org", 403),
        ("localhost.example.org", 403),
        ("127.0.0.1.example.org:80", 403),
        ("localhost:80@example.org", 403),
        ("", 403),
    ],
)
def test_only_loopback_names_are_served_but_on_any_port_of_a_tunnel(server, host, status):
    assert server.request(f"/state?token={server.token}", headers={"Host": host}).status == status


def test_no_file_is_served_by_its_path(server, tmp_path):
    (tmp_path / "notes.txt").write_text("private")
    for path in (f"{tmp_path}/notes.txt", "/../notes.txt", "/%2e%2e/notes.txt", "/web/report/main.js"):
        assert server.request(f"{path}?token={server.token}").status == 404


def test_only_reading_is_allowed(server):
    target = f"/state?token={server.token}"
    assert [server.request(target, method).status for method in ("HEAD", "POST", "PUT")] == [200, 405, 405]
    assert server.request(target, headers={"Content-Length": "1000000000"}).status == 400


def test_the_url_cannot_leak_through_a_referrer_a_cache_or_a_frame(server):
    headers = server.request(f"/?token={server.token}").headers
    assert headers["Referrer-Policy"] == "no-referrer"
    assert headers["Cache-Control"] == "no-store"
    assert headers["X-Frame-Options"] == "DENY"


def test_an_oversized_request_is_refused(server):
    with contextlib.suppress(ConnectionError):
        assert server.request(f"/?token={server.token}", headers={"Cookie": "x" * 40000}).status == 431
    assert server.get("/state")


def hold_connections(server, count):
    return [socket.create_connection(("127.0.0.1", server.port)) for _ in range(count)]


def is_ended(connection):
    return bool(select.select([connection], [], [], 0)[0])


def test_idle_connections_are_bounded_and_lock_nobody_out(server):
    idle = hold_connections(server, 300)
    eventually(lambda: sum(map(is_ended, idle)) >= 300 - 64)
    assert server.get("/state")
    assert not is_ended(idle[-1])
    for connection in idle:
        connection.close()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_the_connections_of_other_users_make_way_before_a_slow_one_of_the_owner(server):
    (own,) = hold_connections(server, 1)
    os.seteuid(65534)
    try:
        idle = hold_connections(server, 100)
    finally:
        os.seteuid(0)
    eventually(lambda: is_ended(idle[30]))
    own.sendall(f"GET /metrics?token={server.token} HTTP/1.0\r\nHost: localhost\r\n\r\n".encode())
    assert b" 200 " in own.recv(100)
    for connection in (own, *idle):
        connection.close()


def test_a_token_is_kept_in_a_private_file():
    with Server("--token-file", "token") as first:
        assert Path("token").read_text() == f"{first.token}\n"
        assert Path("token").stat().st_mode & 0o777 == 0o600
    Path("token").write_bytes(f"\ufeff{first.token}\r\n\r\n".encode())
    with Server("--token-file", "token") as second:
        assert second.request(f"/metrics?token={first.token}").status == 200


@pytest.mark.parametrize(
    ("text", "mode", "complaint"),
    [("a" * 32, 0o640, "open to other users"), ("", 0o600, "one word of 32"), ("secret", 0o600, "one word")],
)
def test_a_token_file_that_would_not_protect_is_refused(text, mode, complaint):
    Path("token").write_text(text)
    Path("token").chmod(mode)
    assert complaint in replay("--serve", "--token-file", "token", status=1).stderr


def test_the_listener_is_on_loopback_only(server):
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    listeners = [row[1] for row in rows if row[1].endswith(f":{server.port:04X}") and row[3] == "0A"]
    assert listeners == [f"0100007F:{server.port:04X}"]


@pytest.mark.parametrize(
    "query",
    [
        "",
        "from=5&to=5&percent=1",
        "from=9&to=5&percent=1",
        "from=-1&to=5&percent=1",
        "from=1&to=99999999999999999999&percent=1",
        "from=1&to=5&percent=101",
        f"{WINDOW}&node=2",
        f"{WINDOW}&step=9",
    ],
)
def test_a_frame_that_makes_no_sense_is_a_bad_request(server, query):
    assert server.request(f"/frame?token={server.token}&{query}").status == 400


@pytest.mark.parametrize("window", [WINDOW, "from=1&to=2&percent=0", f"from=0&to={2**62 - 1}&percent=100"])
def test_a_frame_has_the_metrics_asked_for(server, window):
    frame = json.loads(server.get(f"/frame?{window}&metric.gpu_power=1&metric.unknown=1&node=1&step=0"))
    assert [(c["metric"], c["device"]) for c in frame["channels"]] == [("gpu_power", 0), ("gpu_power", 1)]


def test_metrics_are_the_latest_values_in_base_units(server):
    series = server.series()
    first = 'job_id="7",step="0",app="100",node="n1"'
    odd = r'job_id="7",step="0",app="100",node="a\"b\\c"'
    expected = {
        "earviz_nodes": 2,
        f"earviz_dc_power_watts{{{first}}}": 330.5,
        f"earviz_avg_cpufreq_hertz{{{first}}}": 2.4e9,
        f"earviz_gbs_bytes_per_second{{{odd}}}": 1.5e9,
        f'earviz_gpu_power_watts{{{first},gpu="1"}}': 50,
        f'earviz_gpu_power_watts{{{odd},gpu="0"}}': 130,
        f"earviz_running{{{first}}}": 0,
        f"earviz_running{{{odd}}}": 1,
        f"earviz_last_record_timestamp_seconds{{{first}}}": START + 30,
        'earviz_step_energy_joules{job_id="7",step="0"}': 2 * 10 * (310.5 + 320.5 + 330.5),
    }
    assert {name: float(series[name]) for name in expected} == expected
    assert f'earviz_gpu_power_watts{{{odd},gpu="1"}}' not in series


def test_a_server_started_early_follows_the_job_and_repeats_no_description():
    with Server("timelines") as early:
        state = json.loads(early.get("/state"))
        assert state["description"]["job"] is None
        assert "earviz_nodes 0\n" in early.get("/metrics")
        assert "description" not in json.loads(early.get(f"/state?known={state['version']}"))
        record_job(nodes=2, records=5)
        eventually(lambda: "earviz_nodes 2\n" in early.get("/metrics"))
        state = json.loads(early.get(f"/state?known={state['version']}"))
        assert state["description"]["job"]["nodes"] == ["cn01", "cn02"]
    assert re.search(rf"ssh -N -L {early.port}:127\.0\.0\.1:{early.port} \S+", early.said)


def test_a_port_can_be_named_and_each_run_has_its_own_token():
    with Server() as first:
        refusal = replay("--serve", first.port, status=1).stderr
    assert f"cannot listen on 127.0.0.1:{first.port}: Address already in use" in refusal
    with Server(port=first.port) as second:
        assert second.port == first.port
        assert len(second.token) == 32
        assert second.request(f"/?token={first.token}").status == 403


def finding_codes(server):
    return [finding["code"] for finding in json.loads(server.get("/state"))["description"]["job"]["findings"]]


def test_a_job_is_called_unfinished_once_all_its_nodes_are_quiet():
    Path("quick.json").write_text('{"interval": {"gap_seconds": 1}}')
    # Its last record lies a little ahead, so that it counts as running however slowly the server starts.
    record_job(nodes=2, records=3, period=1, start=int(time.time()), end="sigkill")
    with Server("timelines") as patient, Server("timelines", "-c", "quick.json") as quick:
        eventually(lambda: finding_codes(quick) == ["unfinished"])
        assert 'earviz_step_findings{job_id="1001",step="0"} 1\n' in quick.get("/metrics")
        assert finding_codes(patient) == []


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """The directory of a job that is summarised and framed in child processes, and its truth."""
    directory = f"{tmp_path_factory.mktemp('large')}/"
    return directory, record_job(sealed=directory, plain=True, nodes=64, records=3300)


def children(server):
    pid = server.process.pid
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


WHOLE = "/frame?from=1767225600000&to=1767258600000&percent=100&metric.dc_power=1&metric.cpi=1&metric.gbs=1"


def ask_and_stop_the_child(server):
    """A connection that has asked for the whole job, and the stopped process that works on it."""
    while True:
        connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
        connection.sendall(f"GET {WHOLE}&token={server.token} HTTP/1.0\r\nHost: localhost\r\n\r\n".encode())
        while not select.select([connection], [], [], 0.001)[0]:
            for child in children(server):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(child, signal.SIGSTOP)
                    return connection, child
        connection.close()


def test_a_large_frame_holds_up_no_other_request_and_ends_with_its_client(large):
    with Server(large[0]) as server:
        expected = server.get(WHOLE)
        for fate in (signal.SIGCONT, signal.SIGKILL):
            connection, child = ask_and_stop_the_child(server)
            with connection, connection.makefile() as answer:
                assert "<html" in server.get("/")
                os.kill(child, fate)
                assert answer.read().split("\n\n")[1] == expected
        ask_and_stop_the_child(server)[0].close()
        eventually(lambda: children(server) == [])
        connection, child = ask_and_stop_the_child(server)
    connection.close()
    assert not Path(f"/proc/{child}").exists()


def test_a_large_job_is_described_before_its_summary_is_ready(large):
    directory, truth = large
    with Server(directory) as server:
        job = json.loads(server.get("/state"))["description"]["job"]
        assert (len(job["nodes"]), job["totals"]) == (64, None)
        totals = eventually(lambda: json.loads(server.get("/state"))["description"]["job"]["totals"])
        assert totals["energy_j"] == pytest.approx(truth["loop_energy_j"], rel=1e-3)


def test_the_log_of_a_large_job_has_the_same_summary(large):
    directory, truth = large
    assert f"Energy {truth['loop_energy_j'] / 1e9:.2f} GJ" in replay(directory, "--watch").stdout
