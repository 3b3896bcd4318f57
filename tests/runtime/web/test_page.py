"""The review page in Chromium, used as a person uses it."""

import io
import re
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from rulermark import Record

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)
DOCS = Path(__file__).parents[3] / "docs"
SIZE_PX = np.array([1280, 960])
HOSTILE = "<img src=x onerror=alert(1)>"


class Page:
    """Fails on leaving if a script raised, or if anything was asked of another address."""

    def __init__(self, browser, server, **options):
        self.tab = browser.new_page(viewport={"width": 1280, "height": 800}, **options)
        self.faults, own = [], (f"http://{server.address}/", "blob:", "data:")
        self.tab.on("pageerror", lambda error: self.faults.append(error))
        self.tab.on("request", lambda r: r.url.startswith(own) or self.faults.append(r.url))
        self.tab.goto(server.ready)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tab.context.close()
        assert not self.faults

    def press(self, name):
        self.tab.get_by_role("button", name=re.compile(f"^{name}")).first.click()

    def open(self, name):
        self.press(name)
        expect(self.tab.locator("#title")).to_have_text(name)
        expect(self.tab.locator("#blank")).to_be_hidden()

    def on_screen(self, points_px):
        """Where the whole photo, centred with a margin of 8, puts its points."""
        box = self.tab.locator("#viewer").bounding_box()
        view = np.array([box["width"], box["height"]])
        zoom = min((view - 16) / SIZE_PX)
        return (np.add(points_px, 0.5) - SIZE_PX / 2) * zoom + view / 2 + (box["x"], box["y"])

    def drag(self, points_px, release=True):
        first, *rest = self.on_screen(points_px)
        self.tab.mouse.move(*first)
        self.tab.mouse.down()
        for point in rest:
            self.tab.mouse.move(*point)
        if release:
            self.tab.mouse.up()

    def click(self, points_px):
        for point in self.on_screen(points_px):
            self.tab.mouse.click(*point)

    def size(self, card=0):
        """The first size on a shape's card, once it is saved."""
        value = self.tab.locator("#shapes li").nth(card).locator("b").first
        expect(value).to_be_visible()
        expect(self.tab.locator("#saved")).to_have_text("✓ Saved")
        return float(value.inner_text().split()[0])

    def download(self, name):
        with self.tab.expect_download() as started:
            self.press(name)
        return Path(started.value.path()).read_bytes()


@pytest.fixture(scope="module")
def folder(tmp_path_factory, tape, tape_jpeg):
    folder = tmp_path_factory.mktemp("clinic")
    for name in ("edit.jpg", "touch.jpg", "march.jpg", "june.jpg", "twice.jpg"):
        (folder / name).write_bytes(tape_jpeg)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(tape.scene.image)).save(folder / "turned.jpg", exif=exif, quality=95)
    Image.new("RGB", tuple(SIZE_PX), "tan").save(folder / "z-bare.png")
    return folder


@pytest.fixture(scope="module")
def server(running, folder, tmp_path_factory):
    with running(tmp_path_factory.mktemp("home"), "review", folder, "--no-browser") as server:
        yield server


@pytest.fixture
def page(browser, server):
    with Page(browser, server) as page:
        expect(page.tab.locator("#progress")).to_contain_text("checked")
        yield page


def pages(pdf):
    return len(re.findall(rb"/Type\s*/Page\b", pdf))


def test_a_new_user_drops_a_photo_and_saves_an_area(
    browser, running, tmp_path, tape_jpeg, lesion_px, lesion_mm2
):
    with running(tmp_path, "review", "--no-browser") as server, Page(browser, server) as page:
        expect(page.tab.get_by_text("Drop photos here")).to_be_visible()
        assert server.token not in page.tab.url
        (photo := tmp_path / "ulcer.jpg").write_bytes(tape_jpeg)
        devtools = page.tab.context.new_cdp_session(page.tab)
        data = {"items": [], "files": [str(photo)], "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            devtools.send(
                "Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 400, "data": data}
            )
        page.press("Outline")
        page.drag([*lesion_px, *lesion_px[:2]], release=False)
        expect(page.tab.locator("#live")).to_have_text(re.compile(r"mm² \(.+ to .+\)"))
        page.tab.mouse.up()
        shown_mm2 = page.size()
        assert shown_mm2 == pytest.approx(lesion_mm2, rel=0.04)
        record = Record.load(*tmp_path.rglob("*.rulermark.json"))
        stored = record.reading.calibration.area(record.drawing().regions[0])
        assert stored.value == pytest.approx(shown_mm2, abs=0.05)

        server.process.kill()
        page.press("Accept")
        expect(page.tab.locator("#saved")).to_have_text("Not saved")
        expect(page.tab.get_by_role("alert")).to_contain_text("no longer running")


def test_a_refusal_comes_first_and_takes_two_points(page):
    tab = page.tab
    expect(tab.locator("#photos li").first).to_contain_text("z-bare.png")
    page.open("z-bare.png")
    expect(tab.locator("#advice")).to_contain_text("No ruler was found")
    expect(tab.get_by_role("button", name="Accept")).to_be_disabled()
    page.press("Line")
    page.drag([(300, 500), (400, 500), (500, 500)])
    expect(tab.locator("#shapes")).to_contain_text("there is no scale")
    page.press("Mark two points")
    page.click([(200, 400), (1000, 400)])
    tab.keyboard.type("50,4\n")
    assert page.size() == pytest.approx(12.6, abs=0.15)
    tab.keyboard.press("ArrowRight")
    expect(tab.locator("#title")).to_have_text(tab.locator("#photos .name").nth(1).inner_text())
    tab.keyboard.press("ArrowLeft")
    assert page.size() == pytest.approx(12.6, abs=0.15)


def test_editing_naming_snapping_and_undo(page, lesion_px, lesion_mm2):
    tab, rough_px = page.tab, lesion_px[::8]
    page.open("edit.jpg")
    tab.keyboard.press("o")
    page.click([*rough_px, rough_px[0]])
    rough_mm2 = page.size()
    assert rough_mm2 < 0.9 * lesion_mm2

    area = tab.locator("#shapes b").first
    page.drag(np.linspace(rough_px[0], 2 * rough_px[0] - rough_px[3], 4), release=False)
    expect(area).not_to_have_text(f"{rough_mm2} mm²")  # while the point is still held
    tab.mouse.up()
    assert page.size() > 1.3 * rough_mm2
    tab.keyboard.press("Control+z")
    assert page.size() == rough_mm2
    tab.mouse.dblclick(*page.on_screen(rough_px[1]))
    assert page.size() < 0.95 * rough_mm2
    page.press("Undo")
    assert page.size() == rough_mm2
    page.press("Snap to edge")
    expect(area).not_to_have_text(f"{rough_mm2} mm²")
    snapped_mm2 = page.size()
    assert snapped_mm2 == pytest.approx(lesion_mm2, rel=0.05)

    name = tab.get_by_label("Name")
    name.fill("<b>")
    name.press_sequentially("oral\n")  # each of these letters is also a shortcut
    page.press("Delete")
    expect(name).to_have_count(0)
    page.press("Undo")
    page.size()
    tab.reload()
    page.open("edit.jpg")
    expect(name).to_have_value("<b>oral")
    expect(tab.locator(".tag.size")).to_have_text(f"<b>oral  {snapped_mm2} mm²")
    expect(tab.locator("#verdict")).to_have_text("Not checked")


def test_a_finger_draws_and_two_fingers_zoom(browser, server, lesion_px, lesion_mm2):
    with Page(browser, server, has_touch=True) as page:
        devtools = page.tab.context.new_cdp_session(page.tab)

        def touch(*fingers):
            for number, points in enumerate(zip(*map(page.on_screen, fingers), strict=True)):
                places = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(points)]
                kind = "touchMove" if number else "touchStart"
                devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": places})
            devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

        page.open("touch.jpg")
        page.tab.locator("#outline").tap()
        touch(lesion_px[::2])
        traced_mm2 = page.size()
        assert traced_mm2 == pytest.approx(lesion_mm2, rel=0.05)
        touch(np.linspace(lesion_px[0], 2 * lesion_px[0] - lesion_px[24], 5))
        assert page.size() > traced_mm2

        outline = page.tab.locator("path.leaflet-interactive")
        before = outline.get_attribute("d")
        page.tab.locator("#line").tap()
        touch(np.linspace((600, 400), (450, 400), 6), np.linspace((700, 400), (850, 400), 6))
        expect(outline).not_to_have_attribute("d", before)
        expect(page.tab.locator("#shapes li")).to_have_count(1)


def test_a_turned_photo_lines_up_and_takes_a_tick_size(page, folder, tape, span):
    tab = page.tab
    page.open("turned.jpg")
    values = sorted(map(float, tab.locator(".tag.value").all_inner_texts()))
    assert set(np.diff(values)) in ({5}, {10})
    page.press("Line")
    page.click(span[0])
    assert page.size() == pytest.approx(span[1], rel=0.015)
    record = Record.load(*folder.glob(".rulermark/turned*"))
    assert record.lines[0].points_px == pytest.approx(span[0], abs=2.5)  # a screen pixel and a half

    tab.get_by_text("Set the scale yourself").click()
    tab.get_by_label("finest ticks").fill("1")
    tab.keyboard.press("Enter")
    expect(tab.locator("#facts")).to_contain_text("Tick size1 mm")
    assert page.size() == pytest.approx(span[1], rel=0.015)

    page.press("Hide marks")
    tab.wait_for_function(
        "[...document.querySelectorAll('.leaflet-tile')].every(t => t.style.opacity == 1)"
    )
    screen = np.asarray(Image.open(io.BytesIO(tab.screenshot())).convert("L"), float)
    grey = np.asarray(Image.fromarray(tape.scene.image).convert("L"), float)
    points_px = np.random.default_rng(0).integers(
        span[0].min(0) - 60, span[0].max(0) + 60, (9000, 2)
    )
    x, y = page.on_screen(points_px).astype(int).T
    shifts = [(dx, dy) for dx in range(-4, 5) for dy in range(-4, 5)]
    errors = [np.abs(screen[y + dy, x + dx] - grey[*points_px.T[::-1]]).mean() for dx, dy in shifts]
    assert min(errors) < 5
    assert np.abs(shifts[np.argmin(errors)]).max() <= 1


def test_exports_and_two_visits(page, server, lesion_px):
    tab, centre_px = page.tab, lesion_px.mean(axis=0)
    for name, size in (("march.jpg", 2), ("june.jpg", 1)):
        page.open(name)
        page.press("Outline")
        page.click(centre_px + (lesion_px[::12] - centre_px) * size)
        tab.keyboard.press("Enter")
        page.size()
    tab.keyboard.press("a")
    assert b'"june.jpg","accepted"' in page.download("Export CSV")
    assert Image.open(io.BytesIO(page.download("Export picture"))).size == tuple(SIZE_PX)

    page.press("Compare visits")
    tab.get_by_label("Earlier").select_option(label="march.jpg: Lesion 1")
    tab.get_by_label("Later").select_option(label="june.jpg: Lesion 1")
    area = tab.locator("#visits tr", has_text="Area")
    expect(area).to_contain_text(re.compile(r"-7[3-6]\.\d %.*Exceeds"))
    tab.keyboard.press("Escape")

    key = next(
        p["key"] for p in server.call("GET", "/api/photos")[1]["photos"] if p["name"] == name
    )
    sheet = server.call("GET", f"/api/photos/{key}")[1]
    shapes = [sheet["shapes"][0] | {"name": HOSTILE * 2}] * sheet["max_shapes"]
    server.call("PUT", f"/api/photos/{key}/work", sheet | {"shapes": shapes})
    page.press("Report")
    report = tab.locator("#report-sheet")
    for words in ("Reading: accepted", HOSTILE, "not a certified medical device"):
        expect(report).to_contain_text(words)
    assert report.locator("img").bounding_box()["height"] > 150
    assert pages(tab.pdf(format="A4")) == pages(tab.pdf(format="Letter")) == 1


def test_a_second_window_does_not_write_over_the_first(page, server, span):
    page.open("twice.jpg")
    photos = server.call("GET", "/api/photos")[1]["photos"]
    path = "/api/photos/" + next(p["key"] for p in photos if p["name"] == "twice.jpg")
    server.call("PUT", f"{path}/work", server.call("GET", path)[1] | {"verdict": "accepted"})
    page.press("Line")
    page.click(span[0])
    expect(page.tab.get_by_role("alert")).to_contain_text("another window")
    expect(page.tab.locator("#verdict")).to_have_text("Accepted")
    page.press("Undo")
    assert page.size() == pytest.approx(span[1], rel=0.015)


@pytest.mark.parametrize("source", ["A4", "Letter", "docs"])
def test_the_printed_tape_is_true_to_size(browser, server, reader, source):
    if not shutil.which("pdftoppm"):
        pytest.skip("pdftoppm is not on the PATH")
    if source == "docs":
        pdf = (DOCS / "clinician.pdf").read_bytes()
    else:
        with browser.new_page() as tab:
            tab.goto(f"http://{server.address}/guide.html")
            pdf = tab.pdf(format=source)
    assert pages(pdf) == 1
    command = ["pdftoppm", "-r", "254", "-gray"]  # 10 px to the millimetre
    grey = Image.open(io.BytesIO(subprocess.check_output(command, input=pdf)))
    marks = cv2.connectedComponentsWithStats((np.asarray(grey) < 160).astype(np.uint8))[2][1:]
    bar, card = marks[np.argsort(-marks[:, 2])[:2], :4]
    assert bar[2] == pytest.approx(1502, abs=2)  # with the line's own width
    assert card[2:] == pytest.approx((858, 542), abs=2)
    left, top = int(card[0]), int(card[1]) + 620
    photo = Image.new("RGB", (1000, 750), "rosybrown")
    photo.paste(grey.crop((left, top, left + 580, top + 130)), (200, 300))
    calibration = reader.read(np.asarray(photo.rotate(8, Image.Resampling.BICUBIC))).calibration
    assert calibration.px_per_mm == pytest.approx(10, rel=0.003)
