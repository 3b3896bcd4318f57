"""Photos as the paper's networks take them, with its augmentation."""

import itertools
from dataclasses import dataclass

import numpy as np

from rulermark.preprocess import SEGMENTER_MULTIPLE_PX, paper_input, paper_zoom
from rulermark_geometry.arrays import Bytes, Floats, Picture

from ..render.chance import Chance
from ..render.labelled import Labelled, random_turn, recoloured
from ..render.scene import Assets
from ..render.suites import family_shot, site_shot, tapes

_MAX_SYMBOLS = 200
_BODIES = {"rule": 4, "dual": 4, "dental": 2, "sticker": 3, "block": 3, "inch": 1, "l-scale": 1}
_RENDERED_PX = 480  # the least short side; finer than that, blur and JPEG damage are overdone
_LEAST_AREA_PX2 = 36
_MOST_ZOOM = 2.5  # SVHN's pictures are thumbnails
_TILES_ACROSS, _PHOTOS_PER_MOSAIC = 4, 4


@dataclass(frozen=True)
class Framing:
    short_side_px: int
    tile_px: int = 0  # train on mosaics of such tiles; by default on whole photos
    augment: bool = True

    @property
    def size_px(self) -> tuple[int, int]:
        sides_px = (self.short_side_px * share for share in (4 / 3, 1))
        width_px, height_px = (
            max(1, round(side_px / SEGMENTER_MULTIPLE_PX)) * SEGMENTER_MULTIPLE_PX
            for side_px in sides_px
        )
        return width_px, height_px


def _photo(rng: Chance, assets: Assets, framing: Framing, tape_share: float) -> Labelled:
    if assets.photos and rng.hit(assets.photo_share):
        return assets.photos(rng)
    short_side_px = max(framing.short_side_px, _RENDERED_PX)
    size_px = short_side_px * 4 // 3, short_side_px
    if assets.ruler and rng.hit(assets.ruler_share):
        return site_shot(rng, assets, size_px).labelled()
    if rng.hit(tape_share):
        return tapes(rng, assets, size_px).labelled()
    return family_shot(rng, assets, size_px, rng.pick(_BODIES), rng.uniform(0, 0.5)).labelled()


def _zoom(photo: Labelled, framing: Framing) -> float:
    return min(paper_zoom(photo.size_px, framing.short_side_px), _MOST_ZOOM)


def masks(framing: Framing, rng: Chance, assets: Assets, size: int) -> list[tuple[Picture, ...]]:
    """For Mask R-CNN: photos that show a ruler, flipped at random, and the ruler's mask."""
    samples: list[tuple[Picture, ...]] = []
    for _ in range(size):
        photo = _photo(rng, assets, framing, 0.5)
        turn = random_turn(rng, 0.5 * framing.augment)
        aim_px = photo.body_point_px(rng)
        seen = photo.window(rng, framing.size_px, _zoom(photo, framing), aim_px, turn)
        samples.append((paper_input(seen.rgb), (seen.body > 127).astype(np.float32)))
    return samples


def _boxes(seen: Labelled) -> Floats:
    """Rows of x0, y0, x1, y1 and the symbol, for those that are legible and mostly in view."""
    boxes = np.hstack([seen.corners_px.min(axis=1), seen.corners_px.max(axis=1)]) + 0.5
    cut = np.clip(boxes, 0, seen.size_px * 2)
    whole, shown = ((b[:, 2:] - b[:, :2]).prod(axis=1) for b in (boxes, cut))
    return np.asarray(
        np.column_stack([cut, seen.symbols])[shown > np.maximum(0.6 * whole, _LEAST_AREA_PX2)]
    )


def _about_a_digit(
    rng: Chance, photo: Labelled, framing: Framing, size_px: tuple[int, int]
) -> tuple[Bytes, Floats]:
    aim_px = np.array([rng.uniform(0, side_px) for side_px in photo.size_px])
    if len(photo.symbols) and rng.hit(0.8):
        # Rare digits are favoured, or the zeros and ones would crowd them out.
        weights = np.where(photo.symbols < 10, 1, 0.4) / np.bincount(photo.symbols)[photo.symbols]
        aim_px = rng.choices(list(photo.corners_px), weights.tolist())[0].mean(axis=0)
    elif rng.hit(0.5):
        aim_px = photo.body_point_px(rng)
    turn = random_turn(rng, 0.2, 6, 0.1) if framing.augment else np.eye(2)
    seen = photo.window(rng, size_px, _zoom(photo, framing), aim_px, turn)
    return recoloured(rng, seen.rgb) if framing.augment else seen.rgb, _boxes(seen)


def _mosaic(rng: Chance, assets: Assets, framing: Framing) -> tuple[Bytes, Floats]:
    """Tiles about digits. A CPU then spends its time on digits, not on the rest of each photo."""
    photos = [_photo(rng, assets, framing, 0.85) for _ in range(_PHOTOS_PER_MOSAIC)]
    tile_px = framing.tile_px
    rgb, boxes = np.zeros((_TILES_ACROSS * tile_px,) * 2 + (3,), np.uint8), []
    for x, y in itertools.product(range(0, len(rgb), tile_px), repeat=2):
        tile, tile_boxes = _about_a_digit(rng, rng.choice(photos), framing, (tile_px, tile_px))
        rgb[y : y + tile_px, x : x + tile_px] = tile
        boxes.append(tile_boxes + (x, y, x, y, 0))
    return rgb, np.vstack(boxes)


def digits(framing: Framing, rng: Chance, assets: Assets, size: int) -> list[tuple[Picture, ...]]:
    """For RetinaNet: photos slightly turned, flipped, shifted, sheared and recoloured.

    The boxes are padded with rows of -1.
    """
    samples: list[tuple[Picture, ...]] = []
    for _ in range(size):
        if framing.tile_px:
            rgb, boxes = _mosaic(rng, assets, framing)
        else:
            photo = _photo(rng, assets, framing, 0.85)
            rgb, boxes = _about_a_digit(rng, photo, framing, framing.size_px)
        padded = np.full((_MAX_SYMBOLS, 5), -1, np.float32)
        padded[: len(boxes)] = boxes[:_MAX_SYMBOLS]
        samples.append((paper_input(rgb), padded))
    return samples
