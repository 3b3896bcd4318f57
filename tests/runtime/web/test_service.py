import base64
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import shapely

from rulermark.cli import main
from rulermark_benchmarks import service as benchmark

ROOT = Path(__file__).parents[3]


def text(points):
    return ",".join(map(str, np.ravel(points)))


@pytest.fixture(scope="module")
def service(running, tmp_path_factory):
    limits = ("--max-mb", 2, "--workers", 1, "--queue", 1)
    with running(tmp_path_factory.mktemp("home"), "serve", "--port", 0, *limits) as server:
        yield server


def test_it_answers_as_measure_does(service, tape_jpeg, lesion_px, span, tmp_path, capsys):
    (path := tmp_path / "a.jpg").write_bytes(tape_jpeg)
    line, polygon = text(span[0]), text(lesion_px)
    for query, options in {
        "": [],
        "&unit=cm&depth_mm=2&tick_mm=1": ["--cm", "--depth-mm", "2", "--tick-mm", "1"],
        f"&calibrate={line},30": ["--calibrate", f"{line},30"],
    }.items():
        main(["measure", str(path), "--json", "--line", line, "--polygon", polygon, *options])
        target = f"/v1/readings?file={path}&line={line}&polygon={polygon}{query}"
        assert service.call("POST", target, tape_jpeg) == (200, json.loads(capsys.readouterr().out))


def test_named_shapes_and_the_description(service, tape, tape_jpeg, lesion_px, lesion_mm2, span):
    hole_mm = (tape.lesion_mm + tape.lesion_mm.mean(axis=0)) / 2
    rings_px = [lesion_px.tolist(), tape.scene.pose.project(hole_mm).tolist()]
    job = {
        "photo": base64.b64encode(tape_jpeg).decode(),
        "lines": [{"name": "ruler", "points_px": span[0].tolist()}],
        "regions": [
            {"name": "rim", "rings_px": rings_px},
            {"name": "bow", "rings_px": [[[0, 0], [90, 90], [90, 0], [0, 90]]]},
        ],
    }
    _, result = service.call("POST", "/v1/measurements", job)
    line, rim, bow = result["measurements"]
    assert line["length_mm"]["value"] == pytest.approx(span[1], rel=0.01)
    rim_mm2 = lesion_mm2 - shapely.Polygon(hole_mm).area
    assert rim["area_mm2"]["value"] == pytest.approx(rim_mm2, rel=0.04)
    assert "crosses itself" in bow["error"]

    _, description = service.call("GET", "/openapi.json", authorization=None)
    pytest.importorskip("openapi_spec_validator").validate(description)
    for schema in description["components"]["schemas"].values():
        schema["additionalProperties"] = False  # so that a key left undescribed is noticed
    answers = {
        "Job": job,
        "Report": result,
        "Health": service.call("GET", "/v1/health", authorization=None)[1],
        "Refusal": service.call("POST", "/v1/readings", b"")[1],
    }
    for name, answer in answers.items():
        jsonschema.validate(answer, description | {"$ref": f"#/components/schemas/{name}"})


@pytest.mark.parametrize(
    ("target", "body", "status", "words"),
    [
        ("readings", b"", 400, "empty"),
        ("readings", b"%PDF-1.7", 400, "not a JPEG"),
        ("readings", slice(5000), 400, "cut off"),
        ("readings", bytes(2_000_001), 413, "2 MB"),
        ("readings", [bytes(10**6)] * 5, 413, "2 MB"),  # in chunks, with no length declared
        ("readings?tickmm=2", slice(None), 400, "tickmm"),
        ("readings?tick_mm=1&tick_mm=2", slice(None), 400, "twice"),
        ("readings?tick_mm=nan", slice(None), 400, "tick_mm"),
        ("readings?depth_mm=-1", slice(None), 400, "depth_mm"),
        ("readings?line=1,2,3", slice(None), 400, "line needs"),
        ("readings?line=1,2,3,inf", slice(None), 400, "finite"),
        ("readings?polygon=0,0,9,9,9,0,0,9", slice(None), 400, "crosses itself"),
        ("readings?calibrate=5,5,5,5,10", slice(None), 400, "two points"),
        ("readings?ruler=pyproject.toml", slice(None), 400, "unc-15"),
        ("measurements", b"{", 400, "JSON"),
        ("measurements", {"photo": "", "region": []}, 400, "region"),
        ("nothing", b"", 404, "Not Found"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_a_message(service, tape_jpeg, target, body, status, words):
    data = tape_jpeg[body] if isinstance(body, slice) else body
    code, answer = service.call("POST", f"/v1/{target}", data)
    assert (code, answer["status"]) == (status, "error")
    assert words in answer["message"]


def test_it_wants_its_token_and_its_own_host(service, tape_jpeg):
    assert service.address.startswith("127.0.0.1:")
    for status, headers in [
        (401, {"authorization": None}),
        (401, {"authorization": "Bearer é"}),
        (401, {"authorization": f"Bearer {service.token}x"}),
        (403, {"host": "clinic.example"}),
        (403, {"origin": "http://127.0.0.1:1"}),
    ]:
        for path in ("/v1/readings", "/v1/measurements"):
            assert service.call("POST", path, tape_jpeg, **headers)[0] == status


def test_a_full_queue_refuses_and_recovers(service, tape_jpeg):
    def await_pending(count):
        assert any(service.call("GET", "/v1/health")[1]["pending"] == count for _ in range(5000))

    headers = {"authorization": f"Bearer {service.token}", "content-length": len(tape_jpeg)}
    stalled = [service.connect() for _ in range(2)]
    for connection in stalled:
        connection.request("POST", "/v1/readings", tape_jpeg[:100], headers)
    await_pending(2)
    assert service.call("POST", "/v1/readings", tape_jpeg)[0] == 429
    assert service.headers["retry-after"]
    stalled[0].close()
    stalled[1].send(tape_jpeg[100:])
    assert json.load(stalled[1].getresponse())["status"] == "ok"
    stalled[1].close()
    await_pending(0)


def test_it_ends_with_its_host_and_logs_nothing(running, tmp_path, tape_jpeg):
    with running(tmp_path, "serve", "--exit-with-stdin", RULERMARK_TOKEN="given-1") as server:
        assert list(json.loads(server.ready)) == ["url"]
        assert server.call("POST", "/v1/readings?file=Jane", tape_jpeg[:900])[0] == 400
        assert server.process.communicate(timeout=60) == ("", "")  # this closes its input
        assert server.process.returncode == 0


def test_a_port_in_use_is_named(service, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["serve", "--port", service.address.split(":")[1]])
    assert "cannot use port" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["serve", "review"])
def test_a_missing_extra_is_named(command, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(SystemExit, match="2"):
        main([command])
    assert "[web]" in capsys.readouterr().err


@pytest.mark.usefixtures("service")
def test_the_node_client(tape_jpeg, span, tmp_path):
    if not shutil.which("node"):
        pytest.skip("node is not on the PATH")
    (photo := tmp_path / "a.jpg").write_bytes(tape_jpeg)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = ["node", ROOT / "examples" / "client.mjs", photo, text(span[0])]
    # The service shares the pipe of standard error, so this returns only once it too has ended.
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"PATH": path}, timeout=200
    )
    assert done.returncode == 0, done.stderr
    assert float(done.stdout.split()[0]) == pytest.approx(span[1], rel=0.01)


@pytest.mark.usefixtures("service")
def test_eight_clients_get_the_answers_of_the_api(tape_jpeg):
    photos = {"a": tape_jpeg, "b": (ROOT / "examples" / "tape.jpg").read_bytes()}
    (row,) = benchmark.load_table(photos, requests=16)
    assert (row["identical"], row["different"], row["failed"]) == (16, 0, 0)


@pytest.mark.usefixtures("service")
@pytest.mark.parametrize("table", [benchmark.latency_table, benchmark.page_table])
def test_the_timings_run(table, tape_jpeg):
    (row,) = table({"tape": tape_jpeg}, repeats=1)
    assert row["photo"] == "tape"
    assert None not in row.values()
