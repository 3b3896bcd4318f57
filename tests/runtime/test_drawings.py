import base64
import io
import json
import re
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask
from roifile import ROI_TYPE, ImagejRoi, roiwrite

from rulermark import InputError, MeasurementError, Reading
from rulermark.drawings import Drawing, Drawings
from rulermark.photo import Photo
from rulermark.report import report

# The same 30 x 20 pixels in every format; these tools count from a pixel's corner.
BOX = [[10, 20], [40, 20], [40, 40], [10, 40]]
HOLE = [[20, 25], [30, 25], [30, 35], [20, 35]]
BOUNDS = (9.5, 19.5, 39.5, 39.5)
MASK = np.zeros((60, 80), np.uint8)
MASK[20:40, 10:40] = 1


def labelme(*shapes):
    return {"shapes": list(shapes), "imageWidth": 80, "imageHeight": 60, "imagePath": "a.jpg"}


def coco(*items):
    return {
        "images": [
            {"id": i, "file_name": name, "width": 80, "height": 60}
            for i, (name, _) in enumerate(items)
        ],
        "annotations": [
            {"image_id": i, "category_id": 1, "segmentation": shape}
            for i, (_, shape) in enumerate(items)
        ],
        "categories": [{"id": 1, "name": "ulcer"}],
    }


def cvat(shape):
    return f'<annotations><image name="a.jpg" width="80" height="60">{shape}</image></annotations>'


def png(array, mode=None):
    file, image = io.BytesIO(), Image.fromarray(array)
    (image.convert(mode) if mode else image).save(file, "PNG")
    return file.getvalue()


def packed(mask):
    runs = coco_mask.encode(np.asfortranarray(mask))
    return {"size": runs["size"], "counts": runs["counts"].decode()}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(content) if isinstance(content, dict | list) else content
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def load(tmp_path, name, content):
    write(tmp_path / "regions" / name, content)
    return Drawings(tmp_path / "regions", [tmp_path / "a.jpg"]).of(tmp_path / "a.jpg")


def imagej_polygon(points):
    roi = ImagejRoi.frompoints(points)
    roi.roitype = ROI_TYPE.POLYGON
    return roi


CROP = base64.b64encode(png(MASK[20:40, 10:40])).decode()
FILES = [
    ("a.json", labelme({"label": "x", "points": BOX, "shape_type": "polygon"})),
    ("a.json", labelme({"label": "x", "points": BOX[::2], "shape_type": "rectangle"})),
    ("a.json", labelme({"points": [[10, 20], [39, 39]], "shape_type": "mask", "mask": CROP})),
    ("A.JSON", json.dumps(labelme({"points": BOX})).encode("utf-8-sig")),
    ("a.json", json.dumps(labelme({"points": BOX})).encode("utf-16")),
    ("all.json", coco(("a.jpg", [np.ravel(BOX).tolist()]))),
    ("all.json", coco(("A.JPG", packed(MASK)))),
    ("all.json", coco(("a.jpg", {"size": [60, 80], "counts": [620] + [20, 40] * 30}))),
    ("all.xml", cvat('<polygon label="x" points="10,20;40,20;40,40;10,40"/>')),
    ("all.xml", cvat('<box label="x" xtl="15" ytl="15" xbr="35" ybr="45" rotation="90"/>')),
    ("all.xml", cvat('<mask label="x" rle="0, 600" left="10" top="20" width="30" height="20"/>')),
    ("a.jpg.geojson", {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [BOX]}}),
    ("a.geojson", [{"geometry": {"type": "MultiPolygon", "coordinates": [[BOX]]}}]),
    ("a.roi", imagej_polygon(BOX).tobytes()),
    ("a.roi", ImagejRoi(roitype=ROI_TYPE.RECT, left=10, top=20, right=40, bottom=40).tobytes()),
    ("a.png", png(MASK)),
    ("a_mask.png", png(MASK * 255, "RGB")),
    ("a_segmentation.png", png(MASK * 255, "1")),
    ("a.png", png(np.dstack([MASK * 0] * 3 + [MASK * 255]))),
]


@pytest.mark.parametrize(("name", "content"), FILES, ids=range(len(FILES)))
def test_every_format_gives_the_same_box(tmp_path, name, content):
    (region,) = load(tmp_path, name, content).regions
    assert region.shape.bounds == pytest.approx(BOUNDS)
    assert region.shape.area == pytest.approx(600)


@pytest.mark.parametrize("seed", range(5))
def test_packed_runs_match_pycocotools(tmp_path, seed):
    mask = (np.random.default_rng(seed).random((6, 8)) < 0.5).repeat(10, 0).repeat(10, 1)
    (region,) = load(tmp_path, "all.json", coco(("a.jpg", packed(mask.astype(np.uint8))))).regions
    assert region.shape.area == mask.sum()
    assert region.shape.centroid.coords[0] == pytest.approx(np.argwhere(mask).mean(0)[::-1])


def test_holes_and_several_lesions(tmp_path):
    geometry = {"type": "Polygon", "coordinates": [BOX, HOLE]}
    feature = {"geometry": geometry, "properties": {"classification": {"name": "Tumor"}}}
    (region,) = load(tmp_path / "1", "a.geojson", {"features": [feature]}).regions
    assert (region.name, region.shape.area) == ("Tumor", 500)
    mask = MASK.copy()
    mask[25:35, 20:30], mask[45:55, 50:60], mask[5:10, 60:70] = 0, 1, 2
    regions = load(tmp_path / "2", "a.png", png(mask)).regions
    assert sorted(region.shape.area for region in regions) == [50, 100, 500]
    roiwrite(tmp_path / "a.zip", [imagej_polygon(BOX), imagej_polygon(HOLE)], name=["1", "2"])
    regions = load(tmp_path / "3", "a_RoiSet.zip", (tmp_path / "a.zip").read_bytes()).regions
    assert [region.shape.area for region in regions] == [600, 100]


def test_an_imagej_composite_has_a_hole(tmp_path):
    # Path codes: 0 moves to a point, 1 draws to one, 4 closes the ring.
    path = [
        v for ring in (BOX, HOLE) for v in (0, *ring[0], 1, *ring[1], 1, *ring[2], 1, *ring[3], 4)
    ]
    roi = ImagejRoi(roitype=ROI_TYPE.RECT, shape_roi_size=len(path))
    roi.multi_coordinates = np.array(path, np.float32)
    (region,) = load(tmp_path, "a.roi", roi.tobytes()).regions
    assert (region.shape.area, region.shape.bounds) == (500, BOUNDS)


def test_a_crossed_outline_costs_only_itself(tmp_path):
    crossed = {"label": "bad", "points": [BOX[i] for i in (0, 2, 1, 3)]}
    line = {"points": BOX[:2], "shape_type": "line"}
    drawing = load(tmp_path, "a.json", labelme(crossed, {"points": BOX}, line))
    assert (len(drawing.regions), len(drawing.lines)) == (1, 1)
    assert drawing.faults[0][0] == "bad"
    assert "crosses itself" in drawing.faults[0][1]


def test_equal_names_are_told_apart_by_their_folders(tmp_path):
    photos = [tmp_path / visit / "IMG_1.jpg" for visit in ("march", "june", "july")]
    flat = [np.ravel(BOX).tolist()], [np.ravel(HOLE).tolist()]
    one_file = coco(("march/IMG_1.jpg", flat[0]), ("C:\\study\\june\\IMG_1.JPG", flat[1]))
    write(tmp_path / "tree/march/IMG_1.json", labelme({"points": BOX}))
    write(tmp_path / "tree/june/coco.json", coco(("IMG_1.jpg", flat[1])))
    for source in (write(tmp_path / "all.json", one_file), tmp_path / "tree"):
        drawings = Drawings(source, photos)
        assert [drawings.of(photo).regions[0].shape.area for photo in photos[:2]] == [600, 100]
        assert drawings.of(photos[2]) is None


def test_a_name_that_fits_two_photos_is_refused(tmp_path):
    photos = [tmp_path / visit / "a.jpg" for visit in ("march", "june")]
    drawings = Drawings(write(tmp_path / "all.json", coco(("a.jpg", []))), photos)
    with pytest.raises(InputError, match="several photos"):
        drawings.of(photos[0])


def test_another_size_or_an_unknown_rotation_is_named(tmp_path):
    turned = Photo(np.zeros((80, 60, 3), np.uint8), orientation=6)
    with pytest.raises(MeasurementError, match="EXIF rotation was not applied"):
        load(tmp_path / "1", *FILES[0]).check(turned)
    with pytest.raises(MeasurementError, match="ImageJ files do not say"):
        load(tmp_path / "2", "a.roi", imagej_polygon(BOX).tobytes()).check(turned)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(png(255 - MASK * 255), "black outside"), (png(MASK * np.arange(80, dtype=np.uint8)), "soft")],
    ids=["inverted", "soft"],
)
def test_a_picture_that_is_no_mask(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, "a.png", content)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("name", "content"), FILES, ids=range(len(FILES)))
def test_damage_gives_a_drawing_or_an_input_error(tmp_path, name, content):
    whole, rng, refused = write(tmp_path / name, content).read_bytes(), np.random.default_rng(0), 0
    for _ in range(40):
        data = bytearray(whole)
        data[rng.integers(len(data))] = rng.choice(list(b'0-9"[]{},e\xff'))
        try:
            load(tmp_path, name, bytes(data[: rng.choice([len(data), len(data), 9])]))
        except InputError:
            refused += 1
    assert refused


def test_other_json_in_the_folder_is_passed_over(tmp_path):
    for name, content in (("b.json", "[1, 2]"), ("c.json", '"shapes"'), ("d.json", "null")):
        write(tmp_path / "regions" / name, content)
    assert load(tmp_path, *FILES[0]).regions


def test_coco_ids_match_as_text_and_must_differ(tmp_path):
    document = coco(("a.jpg", [np.ravel(BOX).tolist()]), ("b.jpg", [np.ravel(HOLE).tolist()]))
    document["annotations"][0] |= {"image_id": "0", "category_id": "1"}
    (region,) = load(tmp_path, "all.json", document).regions
    assert (region.name, region.shape.area) == ("ulcer", 600)
    document["images"][1]["id"] = 0
    with pytest.raises(InputError, match="one id"):
        load(tmp_path, "all.json", document)


def test_names_that_differ_in_their_last_part(tmp_path):
    write(tmp_path / "regions" / "1.2.3.json", labelme({"points": BOX}))
    write(tmp_path / "regions" / "a.json", labelme({"points": BOX}))
    photos = [tmp_path / name for name in ("1.2.3", "1.2.4", "a.jpg", "a.webp")]
    drawings = Drawings(tmp_path / "regions", photos)
    assert drawings.of(photos[0]).regions
    assert drawings.of(photos[1]) is None
    with pytest.raises(InputError, match="several photos"):
        drawings.of(photos[2])


def test_thousands_of_photos_of_one_name(tmp_path):
    photos = [tmp_path / str(number) / "IMG_1.jpg" for number in range(5000)]
    source = write(tmp_path / "all.json", coco(*((f"{n}/IMG_1.jpg", []) for n in range(5000))))
    drawings = Drawings(source, photos)
    assert all(drawings.match(p).entry.photo == f"{p.parent.name}/{p.name}" for p in photos)


def test_a_large_outline_or_mask_is_refused_in_little_memory(tmp_path):
    many = load(tmp_path / "1", "a.json", labelme({"points": [[1, 2]] * 100_001}))
    assert "limit" in many.faults[0][1]
    huge = coco(("a.jpg", {"size": [40_000, 40_000], "counts": [5, 5]}))
    with pytest.raises(InputError, match="does not fit"):
        load(tmp_path / "2", "all.json", huge)


ODD = [None, True, -1, 0, 0.5, 1e308, 10**30, float("nan"), "", "x", "7", [], [[]], {}, [1], BOX]


def mutated(value, rng):
    """With one value somewhere inside it replaced or left out."""
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.1:
        return ODD[rng.integers(len(ODD))]
    keys = list(value) if isinstance(value, dict) else range(len(value))
    key, copy = keys[rng.integers(len(keys))], value.copy()
    copy[key] = mutated(copy[key], rng)
    if rng.random() < 0.05:
        del copy[key]
    return copy


def fuzzed(content, rng):
    if isinstance(content, str):
        values = list(re.finditer(r'(?<==")[^"]*', content))
        start, end = values[rng.integers(len(values))].span()
        return f"{content[:start]}{ODD[rng.integers(len(ODD))]}{content[end:]}"
    if isinstance(content, bytes):
        data = np.frombuffer(content, np.uint8).copy()
        data[rng.integers(len(data), size=2)] = rng.integers(0, 256, 2)
        return data.tobytes()
    return json.dumps(mutated(content, rng))


def roi_set():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("1.roi"), imagej_polygon(BOX).tobytes(), 8)
    return file.getvalue()


LINES = [("a.json", labelme({"points": BOX, "shape_type": "linestrip"})), ("a.zip", roi_set())]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("name", "content"), FILES + LINES, ids=range(len(FILES + LINES)))
def test_odd_values_give_finite_sizes_or_a_message(tmp_path, calibration_at, pose, name, content):
    reading, rng = Reading(pose.size_px, calibration=calibration_at(pose)), np.random.default_rng(0)
    for _ in range(40):
        with suppress(InputError):
            drawing = load(tmp_path, name, fuzzed(content, rng))
            json.dumps(report(name, reading, drawing or Drawing()), allow_nan=False)
