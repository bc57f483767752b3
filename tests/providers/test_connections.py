import gzip
import socketserver
import threading
import time
from contextlib import suppress

import orjson
import pytest

from tests.simulator import Response, Simulator
from tests.support import row


@pytest.fixture
def proxy(monkeypatch):
    """A second simulator, which answers in the place of whatever host is asked for."""
    with Simulator().running() as running:
        for name in ("NO_PROXY", "no_proxy", "HTTP_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", running.url)
        yield running


def test_the_environments_proxy_gets_remote_calls_and_never_local_ones(seav, sim, proxy):
    assert seav.run([row()], "--set", "judge.base_url=http://judge.invalid/v1").code == 0
    assert {request.headers["host"] for request in proxy.requests} == {"judge.invalid"}
    assert (proxy.calls, proxy.searches, sim.calls, sim.searches) == (7, 0, 0, 5)


def test_an_unusable_proxy_stops_the_run_without_showing_its_password(seav, proxy, monkeypatch):
    monkeypatch.setenv("http_proxy", "gopher://me:hunter2@127.0.0.1:1")
    outcome = seav.run([row()], "--set", "judge.base_url=http://judge.invalid/v1")
    assert (outcome.code, "the proxy" in outcome.err, "hunter2" in outcome.err) == (3, True, False)


@pytest.mark.parametrize(("cut", "cause"), [(0, None), (5, "search_failed")])
def test_a_compressed_reply_is_read_and_a_damaged_one_is_a_failure(seav, sim, cut, cause):
    packed = Response(200, gzip.compress(orjson.dumps({"results": []}))[cut:], {"content-encoding": "gzip"})
    sim.fault = lambda request: packed if request.kind == "search" else None
    seav.run([row()])
    assert seav.results()["tea"]["cause"] == cause


def test_the_timeout_limits_a_reply_that_drips(seav):
    class Drip(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                self.request.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\n")
                for _ in range(300):
                    self.request.sendall(b" ")
                    time.sleep(0.01)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Drip) as server:
        threading.Thread(target=server.serve_forever).start()
        address = f"http://127.0.0.1:{server.server_address[1]}"
        seav.run([row()], "--set", f"judge={{base_url: '{address}', timeout: 0.3}}")
        server.shutdown()
    assert seav.results()["tea"]["cause"] == "timeout"
