"""The service and the review page over loopback, beside the same work through `Reader`."""

import json
import math
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection, HTTPException
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from rulermark import Reader
from rulermark.drawings import Drawing, Line
from rulermark.report import report
from rulermark_export.tables import Table, quantile

from .timing import in_turns, time_ms

_LINE_PX = (100, 100, 200, 180)
_READINGS = f"/v1/readings?line={','.join(map(str, _LINE_PX))}"
_VIEW_PX = 1200  # the photo's long side on the screen
_COPIES = 3  # one more than the page keeps decoded


class _Client:
    def __init__(self, address: str, token: str) -> None:
        self._connection = HTTPConnection(address, timeout=300)
        self._headers = {"authorization": f"Bearer {token}"}

    def fetch(self, path: str, body: bytes | None = None) -> bytes:
        self._connection.request("POST" if body else "GET", path, body, self._headers)
        response = self._connection.getresponse()
        data = response.read()
        if response.status != 200:
            raise HTTPException(f"{response.status}: {data!r}")
        return data

    def json(self, path: str, body: bytes | None = None) -> Any:
        return json.loads(self.fetch(path, body))

    def close(self) -> None:
        self._connection.close()


@contextmanager
def _running(*arguments: str) -> Iterator[partial[_Client]]:
    """Starts a command as a user would, and gives a way to make its clients."""
    command, token = [sys.executable, "-m", "rulermark", *arguments], secrets.token_hex()
    environment = os.environ | {"RULERMARK_TOKEN": token}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, text=True) as process:
        try:
            assert process.stdout
            ready = process.stdout.readline()
            url = json.loads(ready)["url"] if ready.startswith("{") else ready
            yield partial(_Client, url.split("/")[2], token)
        finally:
            process.terminate()


def _by_api(reader: Reader, photo: bytes) -> dict[str, Any]:
    return report("", reader.read(photo), Drawing(lines=[Line(np.reshape(_LINE_PX, (2, 2)))]))


def load_table(photos: dict[str, bytes], requests: int = 2000, clients: int = 8) -> Table:
    """Clients post the photos in turn, and every answer is compared with the API's."""
    reader, files = Reader(), list(photos.values())
    expected = [json.loads(json.dumps(_by_api(reader, photo))) for photo in files]

    def post_share(first: int) -> list[tuple[str, float]]:
        outcomes = []
        with closing(connect()) as client:
            for number in range(first, requests, clients):
                which, start_s = number % len(files), time.perf_counter()
                try:
                    same = client.json(_READINGS, files[which]) == expected[which]
                    outcome = "identical" if same else "different"
                except (OSError, HTTPException):
                    outcome = "failed"
                    client.close()
                outcomes.append((outcome, (time.perf_counter() - start_s) * 1000))
        return outcomes

    with _running("serve") as connect, ThreadPoolExecutor(clients) as pool:
        with closing(connect()) as client:
            client.fetch(_READINGS, files[0])
        start_s = time.perf_counter()
        done = [outcome for share in pool.map(post_share, range(clients)) for outcome in share]
        spent_s = time.perf_counter() - start_s
    outcomes, times_ms = zip(*done, strict=True)
    row: dict[str, object] = {"requests": len(done), "clients": clients}
    row |= {name: outcomes.count(name) for name in ("identical", "different", "failed")}
    row |= {"a second": round(len(done) / spent_s, 1), "median ms": quantile(times_ms, 0.5, 1)}
    return [row | {"p95 ms": quantile(times_ms, 0.95, 1)}]


def latency_table(photos: dict[str, bytes], repeats: int = 20) -> Table:
    """What the service adds for one client, as the median difference of calls made in turns."""
    reader, rows = Reader(), Table()
    with _running("serve", "--max-mb", "1000") as connect, closing(connect()) as client:
        for name, photo in photos.items():
            calls = partial(_by_api, reader, photo), partial(client.fetch, _READINGS, photo)
            api_ms, service_ms = in_turns(repeats, *calls)
            rows.append(
                {
                    "photo": name,
                    "MB": round(len(photo) / 1e6, 1),
                    "API ms": quantile(list(api_ms), 0.5, 1),
                    "service ms": quantile(list(service_ms), 0.5, 1),
                    "added ms": quantile(list(service_ms - api_ms), 0.5, 1),
                }
            )
    return rows


def _show(client: _Client, key: str) -> None:
    """The requests of the page as it shows a whole photo."""
    sheet = client.json(f"/api/photos/{key}")
    level = max(0, round(math.log2(max(sheet["size_px"]) / _VIEW_PX)) - 1)
    counts = (math.ceil(side / 2**level / sheet["tiles"]["side_px"]) for side in sheet["size_px"])
    for column, row in product(*map(range, counts)):
        client.fetch(f"/api/photos/{key}/tiles/{level}/{column}/{row}")


def _page_row(name: str, photo: bytes, repeats: int) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.jpg") for number in range(_COPIES)]
        for path in paths:
            path.write_bytes(photo)
        with _running("review", folder, "--no-browser") as connect, closing(connect()) as client:
            keys = {row["name"]: row["key"] for row in client.json("/api/photos")["photos"]}
            shows = [partial(_show, client, keys[path.name]) for path in paths]
            for show in shows:
                show()
            new_ms = []
            for number in range(repeats):
                paths[number % _COPIES].write_bytes(photo + bytes(1 + number))  # a new hash
                new_ms.append(time_ms(shows[number % _COPIES]))
            read_ms = [time_ms(shows[number % _COPIES]) for number in range(repeats, 2 * repeats)]
    medians = {"not yet read ms": new_ms, "read ahead ms": read_ms}
    return {"photo": name} | {key: quantile(times, 0.5, 1) for key, times in medians.items()}


def page_table(photos: dict[str, bytes], repeats: int = 9) -> Table:
    """Opening a photo on the page: its reading, and every tile of the first view."""
    return [_page_row(name, photo, repeats) for name, photo in photos.items()]
