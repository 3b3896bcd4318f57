"""The outline of the ruler that a row of ticks lies on."""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely

from rulermark_geometry import convex_hull
from rulermark_geometry.arrays import Floats, Picture

from .marks import Marks
from .networks import Networks
from .photo import Photo
from .region import filled
from .surround import COLUMNS, ROWS, cell_means, outline_input, surround_grid, surround_px
from .views import View

_FINE = 4  # the outline is traced on logits enlarged this much
_SEEN_BODY = 0.25
_SEEDS = np.linspace((0.25 * COLUMNS, ROWS / 2), (0.75 * COLUMNS, ROWS / 2), 40)  # on the row


def _on_ticks_px(marks: Marks) -> Floats:
    return marks.track.points(marks.present_px) + marks.tick_vectors(marks.present_px) * 0.4


def body_share(view: View, marks: Marks) -> float:
    """How surely the row lies on a body, from 0 to 1."""
    return float(np.mean(view.body_at(_on_ticks_px(marks))))


def _contours(logits: Picture, seeds: Floats, zoom: int = 1) -> list[Floats]:
    """Of the parts that hold a fair share of the seed points, traced `zoom` times as finely."""
    count, labels = cv2.connectedComponents((logits > 0).view(np.uint8), connectivity=4)
    x, y = np.rint(np.clip(seeds, 0, np.subtract(logits.shape[::-1], 1))).astype(int).T
    seeded = np.bincount(labels[y, x], minlength=count) >= 0.05 * len(seeds)
    kept = np.where(seeded.take(np.asarray(labels, np.int32)), logits, -np.abs(logits))
    mask = (cv2.resize(kept, None, fx=zoom, fy=zoom) > 0).view(np.uint8)
    # A contour runs through the centres of the last pixels. Grown by one, these are their corners.
    grown = cv2.dilate(mask, np.ones((2, 2), np.uint8))
    contours = cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    return [contour[::zoom, 0] / zoom - 0.5 for contour in contours]


def ticks_hull(marks: Marks) -> Floats:
    """The outline of a row with no body."""
    places_px = np.concatenate([*marks.places_px, marks.present_px[[0, -1]]])
    places_px = np.clip(places_px, *marks.track.span_px)
    middles_px, vectors_px = marks.track.points(places_px), marks.tick_vectors(places_px)
    return convex_hull(np.vstack([middles_px - vectors_px / 2, middles_px + vectors_px * 1.5]))


def rough_outline(view: View, marks: Marks) -> Floats:
    """A hull round the body, as seen in the frame in which the row was found."""
    contours = _contours(view.body, view.cells(_on_ticks_px(marks)))
    return convex_hull(np.vstack([ticks_hull(marks), *map(view.photo_px, contours)]))


def fine_outline(
    networks: Networks, photo: Photo, view: View, rows: Sequence[Marks]
) -> Floats | None:
    """The body under one row, or under the two arms of an L. None when none is seen."""
    shapes = []
    for marks in rows:
        track, tick = marks.track, marks.tick_vectors(marks.present_px).mean(axis=0)
        grid = surround_grid(track, tick)
        ((logits,),) = networks.run("outline", outline_input(photo.level(), grid))
        if body_share(view, marks) > _SEEN_BODY:
            # The segmenter knows more of the world, and the outline network more of this ruler.
            cells = cv2.transform(cell_means(grid), cv2.invertAffineTransform(view.to_photo))
            coarse = cv2.remap(
                view.body, cells, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
            )
            logits = logits + np.clip(coarse, -4, 4)
        for contour in _contours(logits, _SEEDS, _FINE):
            if len(contour) > 3:
                shapes.append(filled(surround_px(track, tick, *contour.T)))
    frame = shapely.box(0, 0, photo.size_px[0] - 1, photo.size_px[1] - 1)
    body = shapely.union_all(shapes).intersection(frame)
    largest = max(shapely.get_parts(body), key=lambda part: part.area, default=None)
    if largest is None or largest.area < 4:
        return None
    # A straight edge traced a little wavy, or a ruler cut in two by a finger, is best as its hull.
    if largest.area > 0.95 * (hull := body.convex_hull).area or largest.area < 0.85 * body.area:
        largest = hull
    ring = shapely.get_exterior_ring(largest.simplify(rows[0].track.step_px / 10))
    return shapely.get_coordinates(ring)[:-1]
