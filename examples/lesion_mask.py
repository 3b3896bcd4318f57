"""Measures a lesion that another model found: here OpenCV's GrabCut, given a box round it.

python examples/lesion_mask.py examples/tape.jpg 490 410 740 655
"""

import sys

import cv2
import numpy as np
from numpy.typing import NDArray

from rulermark import Reader, load_photo

MODEL_SIDE_PX = 640


def segment(rgb: NDArray[np.uint8], box: list[float]) -> NDArray[np.float32]:
    """Put your own model here. Like most, this one answers at its own size, from 0 to 1."""
    zoom = MODEL_SIDE_PX / max(rgb.shape)
    small = cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    x0, y0, x1, y1 = (round(value * zoom) for value in box)
    labels, models = np.zeros(small.shape[:2], np.uint8), np.zeros((2, 1, 65))
    cv2.grabCut(
        small, labels, (x0, y0, x1 - x0, y1 - y0), models[0], models[1], 3, cv2.GC_INIT_WITH_RECT
    )
    return np.asarray(labels == cv2.GC_PR_FGD, np.float32)


def main(path: str, box: list[float]) -> None:
    photo = load_photo(path)  # the model must see the same upright pixels as the reader
    reading = Reader().read(photo)
    if reading.calibration is None:
        sys.exit(reading.message)
    # Back to the photo's size first, and only then to yes or no.
    mask = cv2.resize(segment(photo.rgb, box), photo.size_px) > 0.5
    # Stray specks would count towards the area, and stretch the length.
    _, patches, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    if len(stats) < 2:
        sys.exit("The model found no lesion.")
    lesion = reading.calibration.measure(patches == 1 + stats[1:, cv2.CC_STAT_AREA].argmax())
    print(f"area {lesion.area_mm2.value:.1f} mm2")
    print(f"{lesion.length_mm.value:.1f} by {lesion.width_mm.value:.1f} mm")


if __name__ == "__main__":
    main(sys.argv[1], [float(value) for value in sys.argv[2:]])
