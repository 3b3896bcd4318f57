"""Pictures for people: the overlay on a photo, the scale bar, and visits side by side."""

import io
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import shapely
from PIL import Image

from rulermark_geometry.arrays import Bytes, Floats

from .calibration import Calibration
from .drawings import Drawing
from .errors import MeasurementError
from .files import write_atomically
from .flatten import Rectified, rectify
from .kinds import INCH_MM
from .photo import Photo
from .region import Region
from .results import Reading, Ruler

_OVERLAY_SIDE_PX = (1200, 2400)
_VISIT_SIDE_PX = 560
_OUTLINE, _QUAD, _SIDE = (0, 230, 90), (255, 70, 70), (0, 220, 255)
_TICK, _MEASURE, _WHITE = (255, 0, 220), (255, 225, 0), (255, 255, 255)
Colour = tuple[int, int, int]


class _Canvas:
    """Draws at a size that suits the picture, taking points in pixels of the original."""

    def __init__(self, rgb: Bytes, zoom: float = 1) -> None:
        size_px = [max(1, round(side * zoom)) for side in rgb.shape[1::-1]]
        how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
        self.rgb: Bytes = np.asarray(cv2.resize(rgb, size_px, interpolation=how), np.uint8)
        self._zoom, self.pen_px = zoom, max(1, round(max(self.rgb.shape) / 1000))

    def _at(self, points_px: Floats) -> Floats:
        return (points_px + 0.5) * self._zoom - 0.5

    def line(
        self, points_px: Floats, colour: Colour, closed: bool = False, weight: int = 1
    ) -> None:
        points = np.rint(self._at(points_px).clip(-1e5, 1e5) * 16).astype(np.int32)
        cv2.polylines(self.rgb, [points], closed, colour, self.pen_px * weight, cv2.LINE_AA, 4)

    def dot(self, point_px: Floats, colour: Colour) -> None:
        centre = np.rint(self._at(point_px) * 16).astype(int).tolist()
        cv2.circle(self.rgb, centre, 24 * self.pen_px, colour, -1, cv2.LINE_AA, 4)

    def text(self, text: str, centre_px: Floats, colour: Colour = _WHITE) -> None:
        """On a dark plate, and moved if need be to lie within the picture."""
        style = cv2.FONT_HERSHEY_SIMPLEX, 0.55 * self.pen_px
        size, pad = np.array(cv2.getTextSize(text, *style, self.pen_px)[0]), 4 * self.pen_px
        corner = np.minimum(self._at(centre_px) - size / 2, self.rgb.shape[1::-1] - size - pad)
        corner = np.maximum(corner, pad).astype(int)
        cv2.rectangle(
            self.rgb, (corner - pad).tolist(), (corner + size + pad).tolist(), (20,) * 3, -1
        )
        origin = (corner + (0, size[1] - pad // 2)).tolist()
        cv2.putText(self.rgb, text, origin, *style, colour, self.pen_px, cv2.LINE_AA)


def _rings(region: Region) -> list[Floats]:
    return [shapely.get_coordinates(r) for r in shapely.get_rings(shapely.get_parts(region.shape))]


def tick_labels(ruler: Ruler, room_px: float) -> list[tuple[Floats, Floats, str]]:
    """Round values at least `room_px` apart: the tick, its foot on the side, and the value."""
    if not ruler.calibration:
        return []
    room_mm = room_px / ruler.calibration.px_per_mm
    every_mm: float = next((mm for mm in (1, 5, 10, 20, 50) if mm > room_mm), 100)
    values_mm = ruler.ticks_mm
    if not np.any(values_mm.round(3) % every_mm == 0, where=values_mm != 0):
        every_mm = INCH_MM
    steps, out = values_mm / every_mm, outward(ruler)
    rounds = abs(steps - steps.round()) < 1e-6
    return [
        (tick_px, tick_px + out * abs(out @ (ruler.side[0] - tick_px)), f"{value_mm + 0:g}")
        for tick_px, value_mm in zip(ruler.ticks_px[rounds], values_mm[rounds], strict=True)
    ]


def outward(ruler: Ruler) -> Floats:
    """The unit vector that leads away from the ruler across its graduated side."""
    along = (ruler.side[1] - ruler.side[0]) / np.linalg.norm(ruler.side[1] - ruler.side[0])
    out = np.array([-along[1], along[0]])
    return out if out @ (ruler.side.mean(axis=0) - ruler.quad.mean(axis=0)) >= 0 else -out


def _draw_ruler(canvas: _Canvas, ruler: Ruler, size_px: int) -> None:
    canvas.line(ruler.quad, _QUAD, closed=True)
    canvas.line(ruler.outline, _OUTLINE, closed=True)
    canvas.line(ruler.side, _SIDE, weight=2)
    for point_px in ruler.ticks_px:
        canvas.dot(point_px, _TICK)
    for tick_px, foot_px, text in tick_labels(ruler, size_px / 22):
        label_px = foot_px + outward(ruler) * size_px / 45
        canvas.line(np.array([tick_px, label_px]), _TICK)
        canvas.text(text, label_px)


def draw_overlay(photo: Photo, reading: Reading, drawing: Drawing, note: str = "") -> Bytes:
    """The photo with its rulers, their ticks and values, what was measured, and an ASCII note."""
    size_px = max(photo.size_px)
    canvas = _Canvas(photo.rgb, float(np.clip(size_px, *_OVERLAY_SIDE_PX)) / size_px)
    for ruler in reading.rulers:
        _draw_ruler(canvas, ruler, size_px)
    if note:
        canvas.text(note, np.array([0, photo.size_px[1]]))
    calibration = reading.calibration
    if calibration is None:
        canvas.text(f"no scale: {reading.reason or reading.status}", np.zeros(2))
        return canvas.rgb
    for line in drawing.lines:
        with suppress(MeasurementError):
            label = f"{calibration.length(line.points_px).value:.1f} mm"
            canvas.line(line.points_px, _MEASURE, weight=2)
            canvas.text(label, line.points_px.mean(axis=0) - (0, size_px / 60), _MEASURE)
    for region in drawing.regions:
        with suppress(MeasurementError):
            sizes = calibration.measure(region)
            for points_px in (*_rings(region), sizes.length_ends_px, sizes.width_ends_px):
                canvas.line(points_px, _MEASURE)
            label = f"{sizes.length_mm.value:.1f} x {sizes.width_mm.value:.1f} mm"
            x0, y0, x1, _ = region.shape.bounds
            above_px = np.array([(x0 + x1) / 2, y0 - size_px / 60])
            canvas.text(f"{label}, {sizes.area_mm2.value:.1f} sq mm", above_px, _MEASURE)
    canvas.text(
        f"{calibration.px_per_mm:.2f} px/mm, unit by {calibration.unit_source}", np.zeros(2)
    )
    return canvas.rgb


def _with_bar(flat: Rectified, calibration: Calibration) -> _Canvas:
    canvas = _Canvas(flat.rgb)
    height_px, width_px = flat.rgb.shape[:2]
    lengths_mm = (100, 50, 20, 10, 5, 2)
    bar_mm = next((mm for mm in lengths_mm if mm * flat.px_per_mm < width_px / 3), 1)
    x0, y0, pad = width_px // 30, height_px - 16 * canvas.pen_px, 4 * canvas.pen_px
    x1 = x0 + round(bar_mm * flat.px_per_mm)
    canvas.rgb[max(0, y0 - pad) : y0 + 2 * pad, max(0, x0 - pad) : x1 + pad] = 20
    canvas.rgb[y0 : y0 + pad, x0:x1] = _WHITE
    label = f"{bar_mm} mm (unit by {calibration.unit_source})"
    canvas.text(label, np.array([(x0 + x1) / 2, y0 - 5 * pad]))
    return canvas


def draw_rectified(photo: Photo, calibration: Calibration) -> tuple[Bytes, float]:
    """The true-to-scale picture with a scale bar, and its pixels to the millimetre."""
    flat = rectify(photo, calibration)
    return _with_bar(flat, calibration).rgb, flat.px_per_mm


def draw_visits(visits: Sequence[tuple[Photo, Calibration, Region]]) -> Bytes:
    """One lesion at each visit, side by side at one scale."""
    sizes = [calibration.measure(region) for _, calibration, region in visits]
    side_mm = 1.8 * max(size.length_mm.value for size in sizes)
    tiles = []
    for number, ((photo, calibration, region), size) in enumerate(
        zip(visits, sizes, strict=True), 1
    ):
        window = size.length_ends_px.mean(axis=0), side_mm
        flat = rectify(photo, calibration, _VISIT_SIDE_PX / side_mm, window)
        canvas = _with_bar(flat, calibration)
        for ring_px in _rings(region):
            canvas.line(flat.locate(ring_px), _MEASURE)
        label = f"{number}: {size.length_mm.value:.1f} mm, {size.area_mm2.value:.1f} sq mm"
        canvas.text(label, np.zeros(2))
        tiles.append(np.pad(canvas.rgb[:_VISIT_SIDE_PX], ((0, 0), (0, 4), (0, 0))))
    return np.hstack(tiles)


def encode_picture(rgb: Bytes, jpeg: bool = True, px_per_mm: float | None = None) -> bytes:
    """As JPEG or PNG. Nothing of the photo's own tags is carried."""
    data = io.BytesIO()
    options = {"dpi": (px_per_mm * INCH_MM,) * 2} if px_per_mm else {}
    Image.fromarray(rgb).save(
        data, "JPEG" if jpeg else "PNG", quality=92, compress_level=1, **options
    )
    return data.getvalue()


def save_picture(path: Path, rgb: Bytes, px_per_mm: float | None = None) -> None:
    """As JPEG if the name says so, else as PNG."""
    with write_atomically(path) as file:
        file.write(encode_picture(rgb, path.suffix.lower() in (".jpg", ".jpeg"), px_per_mm))
