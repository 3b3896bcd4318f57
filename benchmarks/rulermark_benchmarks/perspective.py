"""Areas beside a tilted ruler, and lengths across real rulers under known camera rotations."""

import math
import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import shapely

from rulermark import Measurement, MeasurementError, Reader
from rulermark.photo import Photo, load_photo
from rulermark_export.labels import Label
from rulermark_export.scoring import LABEL_TOLERANCE
from rulermark_export.tables import Table, percent, quantile

_SQUARE_ON_DEG = 4  # the most tilt that a photo's own reading may show
_WARP_SIDE_PX = 2400


def _row(
    results: Sequence[tuple[Measurement, float]], count: int, slack: float = 0
) -> dict[str, object]:
    errors = [abs(size.value / true - 1) * 100 for size, true in results]
    held = [size.low - true * slack <= true <= size.high + true * slack for size, true in results]
    widths = [(size.high - size.low) / 2 / size.value * 100 for size, _ in results]
    return {
        "photos": count,
        "answered %": round(100 * len(results) / max(count, 1), 1),
        "median %": quantile(errors, 0.5),
        "p95 %": quantile(errors, 0.95),
        "in interval %": percent(held) if any(widths) else None,
        "median half-width %": quantile(widths, 0.5) if any(widths) else None,
    }


def areas(reader: Reader, folder: Path, labels: Sequence[Label]) -> Table:
    names = ("EXIF", "none", "wrong by 2 to 6 times", "one px/mm number")
    results: dict[str, list[tuple[Measurement, float]]] = {name: [] for name in names}
    lesions = [(label, label.lesion_mm2) for label in labels if label.lesion_mm2]
    for label, true_mm2 in lesions:
        photo, rng = load_photo(folder / label.file), random.Random(label.file)
        stale_px = (photo.focal_px or 0) * rng.uniform(2, 6) ** rng.choice((-1, 1))
        for name, focal_px in zip(names, (photo.focal_px, None, stale_px or None), strict=False):
            if calibration := reader.read(replace(photo, focal_px=focal_px)).calibration:
                with suppress(MeasurementError):
                    results[name].append((calibration.area(label.lesion), true_mm2))
                if name == names[0]:
                    plain_mm2 = shapely.Polygon(label.lesion).area / calibration.px_per_mm**2
                    results[names[3]].append((Measurement(*[plain_mm2] * 3), true_mm2))
    return [{"focal length": name} | _row(rows, len(lesions)) for name, rows in results.items()]


def warps(reader: Reader, folder: Path, labels: Sequence[Label]) -> Table:
    """Each square-on photo is taken as a flat print, and viewed by a camera that circles it.

    The length measured is 15 mm across the ruler, by the label's scale in the square-on photo.
    """
    results: dict[tuple[int, str], list[tuple[Measurement, float]]] = {}
    count = 0
    for label in labels:
        if not (label.grade == "clear" and label.outline):
            continue
        photo = load_photo(folder / label.file)
        first = reader.read(photo).calibration
        if not first or first.bent or first.tilt_deg.value > _SQUARE_ON_DEG:
            continue
        p, q, count, rng = (
            np.array(label.p),
            np.array(label.q),
            count + 1,
            random.Random(label.file),
        )
        across = np.array([p[1] - q[1], q[0] - p[0]]) / label.mm
        across *= np.sign(across @ (np.mean(label.outline, axis=0) - p))
        ends_px = np.array([(p + q) / 2, (p + q) / 2 + 15 * across])
        field_px = 1.5 * max(math.dist(p, q), 60 * math.hypot(*across))
        side_px = round(min(field_px * 1.3, _WARP_SIDE_PX))
        for tilt_deg in (15, 30):
            focal_px, axis = side_px * rng.uniform(1, 2.5), rng.uniform(0, math.tau)
            turn = np.array([math.cos(axis), math.sin(axis), 0]) * math.radians(tilt_deg)
            pose = cv2.Rodrigues(turn)[0]
            pose[:, 2] = (0, 0, focal_px * field_px / side_px) - pose[:, :2] @ ends_px[0]
            middle_px = (side_px - 1) / 2
            view = np.array([[focal_px, 0, middle_px], [0, focal_px, middle_px], [0, 0, 1]]) @ pose
            rgb = cv2.warpPerspective(photo.rgb, view, (side_px, side_px), flags=cv2.INTER_CUBIC)
            for name, known_px in (("EXIF", focal_px), ("none", None)):
                rows = results.setdefault((tilt_deg, name), [])
                if calibration := reader.read(
                    Photo(np.asarray(rgb, np.uint8), known_px)
                ).calibration:
                    with suppress(MeasurementError):
                        rows.append(
                            (
                                calibration.length(
                                    cv2.perspectiveTransform(ends_px[None], view)[0]
                                ),
                                15,
                            )
                        )
    return [
        {"rotation": f"{tilt_deg}°", "focal length": name} | _row(rows, count, LABEL_TOLERANCE)
        for (tilt_deg, name), rows in results.items()
    ]
