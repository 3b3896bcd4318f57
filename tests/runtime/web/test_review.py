"""The review page's server, called as the page calls it."""

import csv
import io
import json
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import shapely
from PIL import Image

from rulermark import MeasurementError, Record
from rulermark.cli import main
from rulermark.record import Review, Shape, Verdict, record_schema
from rulermark.web.review.outlines import snap, tidy

BOW_PX = [[100, 100], [200, 200], [200, 100], [100, 200]]


def outline(points_px, name="ulcer"):
    return {"kind": "outline", "name": name, "points_px": np.asarray(points_px).tolist()}


def paths(server):
    photos = server.call("GET", "/api/photos")[1]["photos"]
    return {photo["name"]: f"/api/photos/{photo['key']}" for photo in photos}


def save(server, path, shapes, verdict="unreviewed"):
    revision = server.call("GET", path)[1]["revision"]
    body = {"revision": revision, "verdict": verdict, "shapes": shapes}
    return server.call("PUT", f"{path}/work", body)


def table(server):
    return list(
        csv.DictReader(io.StringIO(server.call("GET", "/api/table")[1].decode("utf-8-sig")))
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory, tape_jpeg):
    folder = tmp_path_factory.mktemp("photos")
    for name in ("a", "b", "c", "d"):
        (folder / f"{name}.jpg").write_bytes(tape_jpeg)
    (folder / "cut.jpg").write_bytes(tape_jpeg[:3000])
    (outside := tmp_path_factory.mktemp("other") / "secret.jpg").write_bytes(tape_jpeg)
    (folder / "link.jpg").symlink_to(outside)
    return folder


@pytest.fixture(scope="module")
def server(running, folder, tmp_path_factory):
    with running(tmp_path_factory.mktemp("home"), "review", folder, "--no-browser") as server:
        yield server


def test_no_photo_is_reached_without_the_token_or_outside_the_folder(server, folder):
    photos = paths(server)
    assert "link.jpg" not in photos
    path = photos["a.jpg"]
    for target in ("/api/photos", "/api/table", path, f"{path}/tiles/0/0/0", f"{path}/overlay"):
        assert server.call("GET", target, authorization=None)[0] == 401
        assert server.call("GET", target, origin="http://localhost:1")[0] == 403
        assert server.call("GET", target, host="clinic.example")[0] == 403
        assert server.call("GET", target)[0] == 200
        assert server.headers["cache-control"] == "no-store"
    for target in ("/a.jpg", "/../server.py", "/%2e%2e/server.py", "/api/photos/..%2fa.jpg"):
        assert server.call("GET", target)[0] == 404
    assert server.token.encode() not in server.call("GET", "/", authorization=None)[1]
    assert server.call("DELETE", path)[0] == 400

    (folder / "d.jpg").unlink()
    (folder / "d.jpg").symlink_to(folder / "link.jpg")
    for target in ("", "/tiles/0/0/0", "/overlay"):
        assert "outside the folder" in server.call("GET", photos["d.jpg"] + target)[1]["message"]


def test_the_csv_gives_each_verdict_and_no_rejected_size(server, lesion_px, lesion_mm2):
    photos, shapes = paths(server), [outline(lesion_px, "=1+1"), outline(BOW_PX, "bow")]
    save(server, photos["a.jpg"], shapes, "accepted")
    save(server, photos["b.jpg"], shapes, "rejected")
    rows = {(row["file"], row["name"]): row for row in table(server)}
    accepted, rejected = rows["a.jpg", "'=1+1"], rows["b.jpg", "'=1+1"]
    assert accepted["verdict"] == "accepted"
    assert float(accepted["area_mm2"]) == pytest.approx(lesion_mm2, rel=0.04)
    assert (rejected["verdict"], rejected["area_mm2"]) == ("rejected", "")
    assert "crosses itself" in rows["a.jpg", "bow"]["error"]
    assert (rows["cut.jpg", ""]["status"], rows["cut.jpg", ""]["verdict"]) == (
        "error",
        "unreviewed",
    )
    keys = [photos[name].rpartition("/")[2] for name in ("a.jpg", "b.jpg")]
    assert "rejected" in server.call("GET", "/api/visits/{}/0/{}/0".format(*keys))[1]["message"]


def test_a_new_scale_keeps_the_shapes_and_clears_the_verdict(server, span):
    path, (ends_px, true_mm) = paths(server)["a.jpg"], span
    _, sheet = save(server, path, [outline(ends_px) | {"kind": "line"}], "accepted")
    manual = {"distance_mm": 3 * true_mm, "points_px": ends_px.tolist()}
    for scale, expected_mm in (
        (manual, 3 * true_mm),
        ({"distance_mm": 1}, true_mm),
        (None, true_mm),
    ):
        _, sheet = server.call(
            "PUT", f"{path}/scale", {"revision": sheet["revision"], "scale": scale}
        )
        assert sheet["verdict"] == "unreviewed"
        length_mm = float(sheet["shapes"][0]["sizes"]["Length"]["value"].split()[0])
        assert length_mm == pytest.approx(expected_mm, rel=0.01)
    bad = {"revision": sheet["revision"], "scale": {"distance_mm": -1}}
    assert server.call("PUT", f"{path}/scale", bad)[0] == 400
    assert server.call("GET", path)[1] == sheet


def test_work_is_never_written_over(server, folder, tape_jpeg, lesion_px):
    path, photo = paths(server)["c.jpg"], folder / "c.jpg"
    stale = {
        "revision": server.call("GET", path)[1]["revision"],
        "verdict": "rejected",
        "shapes": [],
    }
    stored = Path(save(server, path, [outline(lesion_px)])[1]["saved_at"])
    before = stored.read_bytes()
    assert server.call("PUT", f"{path}/work", stale)[0] == 409
    for target in (folder, stored.parent):
        main(["measure", str(photo), "--save", str(target)])

    photo.write_bytes(tape_jpeg + b"edited")
    assert server.call("GET", path)[1]["shapes"] == []
    save(server, path, [], "rejected")
    photo.write_bytes(tape_jpeg)
    assert server.call("GET", path)[1]["outlines"] == ["ulcer"]
    assert stored.read_bytes() == before

    stored.write_bytes(before[:500])
    assert str(stored) in server.call("PUT", f"{path}/work", stale)[1]["message"]
    assert stored.read_bytes() == before[:500]


def test_work_and_drops_outlive_a_crash_with_a_closed_folder(
    running, tmp_path, tape_jpeg, lesion_px, lesion_mm2, capsys
):
    (folder := tmp_path / "disc").mkdir()
    (folder / "a.jpg").write_bytes(tape_jpeg)
    (folder / ".rulermark").touch()  # nothing can be written there, even by root
    start = (tmp_path / "home", "review", folder, "--no-browser")
    with running(*start) as server:
        for data in (tape_jpeg, tape_jpeg, tape_jpeg + b"other"):
            server.call("POST", "/api/photos?name=..%2F..%5Cb.jpg", data)
        assert server.call("POST", "/api/photos?name=notes.jpg", b"notes")[0] == 400
        shapes = [outline(lesion_px), outline(BOW_PX)]
        sheets = {n: save(server, path, shapes, "accepted")[1] for n, path in paths(server).items()}
    assert sorted(sheets) == ["a.jpg", "b (2).jpg", "b.jpg"]
    assert all(Path(sheet["saved_at"]).is_relative_to(start[0]) for sheet in sheets.values())
    (folder / ".rulermark").unlink()
    with running(*start, "--tick-mm", 5) as server:  # which would read them otherwise
        assert {n: server.call("GET", path)[1] for n, path in paths(server).items()} == sheets
        path = paths(server)["a.jpg"]
        assert save(server, path, [])[1]["saved_at"].startswith(str(folder))
        assert server.call("GET", path)[1]["shapes"] == []
        server.call("DELETE", paths(server)["b.jpg"])
    assert not list(start[0].rglob("b.jpg*"))

    stored = sheets["a.jpg"]["saved_at"]
    jsonschema.validate(json.loads(Path(stored).read_text()), record_schema())
    assert main(["measure", stored, "--json", "--overlay", str(tmp_path)]) == 0
    lesion, bow = json.loads(capsys.readouterr().out)["measurements"]
    assert lesion["area_mm2"]["value"] == pytest.approx(lesion_mm2, rel=0.04)
    assert "crosses itself" in bow["error"]


def test_the_browser_is_not_given_the_token_on_its_command_line(running, tmp_path):
    show = "import sys, urllib.request as r; print(sys.argv[1], r.urlopen(sys.argv[1]).read())"
    with running(tmp_path, "review", BROWSER=f'{sys.executable} -c "{show}" %s') as server:
        argument, _, content = server.process.stdout.readline().partition(" ")
        private = Path(argument.removeprefix("file://")).parent
        assert server.token not in argument
        assert server.ready in content
        assert not private.stat().st_mode & 0o077
        assert paths(server) == {}
        server.process.terminate()
        assert server.process.wait(60) == 0
        assert not private.exists()


def test_a_format_1_result_takes_a_review(tmp_path):
    old = Record.load(Path(__file__).parents[1] / "format-1.rulermark.json")
    assert old.review is None
    points_px = [tuple(point) for point in old.regions[0].polygons[0][0].tolist()]
    review = Review(Verdict.ACCEPTED, (Shape("outline", "ulcer", points_px),))
    old.reviewed(review).save(path := tmp_path / "new.json")
    assert Record.load(path).review == review
    # A release that does not know the key still finds the region.
    path.write_text(json.dumps(json.loads(path.read_text()) | {"review": None}))
    assert Record.load(path).drawing().regions[0].shape == old.drawing().regions[0].shape


def test_tiles_make_up_the_photo_and_carry_no_tags(server, tape):
    path = paths(server)["b.jpg"]
    tile = Image.open(io.BytesIO(server.call("GET", f"{path}/tiles/1/1/0")[1]))
    expected = Image.fromarray(tape.scene.image).reduce(2).crop((512, 0, 640, 480))
    assert np.abs(np.asarray(tile, float) - np.asarray(expected)).mean() < 2
    assert not tile.getexif()
    assert server.call("GET", f"{path}/tiles/1/2/0")[0] == 400


@pytest.mark.parametrize("size", [0.92, 1.12])
def test_a_rough_outline_snaps_to_the_lesion(tape, lesion_px, size):
    centre_px, true = lesion_px.mean(axis=0), shapely.Polygon(lesion_px)
    found = shapely.Polygon(snap(tape.scene.image, centre_px + (lesion_px[::6] - centre_px) * size))
    assert (found & true).area / (found | true).area > 0.95


def test_snapping_refuses_where_there_is_no_edge(lesion_px):
    noise = np.random.default_rng(0).normal(150, 4, (960, 1280, 3)).astype(np.uint8)
    for rgb in (noise, np.full_like(noise, 150)):
        with pytest.raises(MeasurementError, match="no edge"):
            snap(rgb, lesion_px)


def test_tidying_drops_an_overshoot_but_not_half_a_lesion():
    overshoot = [(0, 2), (100, 2), (100, 100), (2, 100), (2, 0)]
    assert shapely.Polygon(tidy(overshoot)).area == pytest.approx(98 * 98)
    with pytest.raises(MeasurementError, match="crosses itself"):
        tidy(BOW_PX)
