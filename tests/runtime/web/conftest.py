import importlib.util
import json
import os
import shutil
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
import shapely

NEEDED = ("starlette", "uvicorn", "platformdirs", "xstatic")
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


class Running:
    """A command of ours in a process of its own, with a client for it."""

    def __init__(self, home, *arguments, **variables):
        if not all(map(importlib.util.find_spec, NEEDED)):
            pytest.skip("the web extra is not installed")
        own = {"XDG_DATA_HOME": str(home), "RULERMARK_TOKEN": ""}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "rulermark", *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | own | variables,
            text=True,
        )
        self.ready = self.process.stdout.readline().strip()
        assert self.ready, self.process.communicate()[1]
        ready = json.loads(self.ready) if arguments[0] == "serve" else {"url": self.ready}
        parts = urlsplit(ready["url"])
        self.address = parts.netloc
        self.token = parts.fragment or ready.get("token") or variables["RULERMARK_TOKEN"]

    def connect(self):
        return HTTPConnection(self.address, timeout=120)

    def call(self, method, path, body=None, **headers):
        """The status, and the answer as JSON or bytes. A header given as None is left out."""
        headers = {"authorization": f"Bearer {self.token}"} | headers
        connection = self.connect()
        connection.request(
            method,
            path,
            json.dumps(body) if isinstance(body, dict) else body,
            {name: value for name, value in headers.items() if value is not None},
        )
        response = connection.getresponse()
        data, self.headers = response.read(), response.headers
        connection.close()
        is_json = response.headers["content-type"] == "application/json"
        return response.status, json.loads(data) if is_json else data

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()  # as a crash would
        self.process.__exit__(None, None, None)


@pytest.fixture(scope="session")
def running(reader, tape):
    reader.read(tape.scene.image)  # so that no server has to compile the kernels
    return Running


@pytest.fixture(scope="session")
def tape_jpeg(tape):
    return tape.jpeg(tape.focal_35mm)


@pytest.fixture(scope="session")
def lesion_px(tape):
    return tape.scene.pose.project(tape.lesion_mm)


@pytest.fixture(scope="session")
def lesion_mm2(tape):
    return shapely.Polygon(tape.lesion_mm).area


@pytest.fixture(scope="session")
def span(tape):
    """Two ticks in pixels, and the true millimetres between them."""
    return tape.span(tape.scene.face.rows[0])


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (path := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=_QUIET)
