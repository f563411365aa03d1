import contextlib
import gzip
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from co2cast.data.reading import ReadOptions, limits, read_table
from co2cast.errors import UserError

CSV = b"country,2018,2019\nSweden,1,2\n"
ANSWERS = {
    "co2.csv": (200, {}, CSV),
    "packed": (200, {"Content-Encoding": "gzip"}, gzip.compress(CSV)),
    "moved": (302, {"Location": "/co2.csv"}, b""),
    "loop": (302, {"Location": "/loop"}, b""),
    "absent": (404, {}, b""),
    "cut": (200, {"Content-Length": "999"}, CSV),
    "page": (200, {}, b"<!DOCTYPE html><html>Sign in</html>"),
    "huge": (200, {"Content-Length": str(10**10)}, CSV),
    "swelling": (200, {"Content-Encoding": "gzip"}, gzip.compress(CSV * 1000)),
}


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path[1:].partition("?")[0]
        if path == "silent":
            time.sleep(0.6)
            return
        status, headers, body = ANSWERS.get(path, (200, {}, b""))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        with contextlib.suppress(OSError):
            self.wfile.write(body)
            for _ in range(50 if path == "dripping" else 0):
                self.wfile.write(b"1")
                time.sleep(0.02)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def url():
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield lambda path: f"http://ann:hunter2@127.0.0.1:{server.server_port}/{path}?key=hunter2"
        server.shutdown()


@pytest.mark.parametrize("path", ["co2.csv", "packed", "moved"])
def test_download(url, path):
    table = read_table(url(path), ReadOptions(years=(2019, 2019)))
    assert table.frame.to_numpy().tolist() == [["Sweden", 2019, 2]]
    assert "hunter2" not in repr(table)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("absent", "HTTP 404"),
        ("loop", "TooManyRedirects"),
        ("cut", "cut short"),
        ("page", "web page"),
        ("huge", "too large"),
        ("swelling", "too large"),
        ("silent", "timed out"),
        ("dripping", "timed out"),
    ],
)
def test_failures_are_named_without_credentials(url, monkeypatch, path, message):
    monkeypatch.setitem(limits.LIMITS, "bytes", 1000)
    if message == "timed out":
        monkeypatch.setattr(limits, "SILENCE_SECONDS", 0.2)
        monkeypatch.setattr(limits, "DOWNLOAD_SECONDS", 0.2)
    with pytest.raises(UserError, match=message) as refusal:
        read_table(url(path))
    assert "hunter2" not in "".join(traceback.format_exception(refusal.value))


@pytest.mark.parametrize("password", ["hunter2", "hun/ter?2", "hun@ter2"])
def test_other_schemes_are_refused(url, password):
    with pytest.raises(UserError, match=r"^ftp://127[\d.:]+/co2.csv: only http"):
        read_table(url("co2.csv").replace("http", "ftp").replace("hunter2", password))
