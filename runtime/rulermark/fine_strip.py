"""A row at the photo's full resolution, and its valleys."""

from dataclasses import dataclass, replace

import numpy as np

from rulermark_geometry.arrays import Floats, Picture, quantile
from rulermark_geometry.curves import Curve, smooth_curve
from rulermark_geometry.valleys import tick_valleys

from .marks import Marks
from .photo import Photo

SAMPLES_PER_STEP = 8
# The fine strip follows the ticks' lean, with a shortest tick from row 5 to row 15.
_ROWS, MIDDLE, TICK_ROWS = 40, 10, 10
_MAX_CUTS, _BLOCK = 4, 2 * SAMPLES_PER_STEP
_UPRIGHT = 0.1  # columns for each row, which tracing follows well


@dataclass(frozen=True, eq=False)
class FineStrip:
    """The photo's own pixels along a row, with the ticks upright and dark."""

    marks: Marks
    s_px: Floats
    picture: Picture

    @classmethod
    def cut(cls, photo: Photo, marks: Marks, span_px: Floats) -> "FineStrip":
        pitch_px = marks.track.step_px / SAMPLES_PER_STEP
        s_px = replace(marks.track, span_px=(span_px[0], span_px[1])).columns(pitch_px)
        across_px = marks.tick_vectors(s_px) / TICK_ROWS
        centres_px = marks.track.points(s_px) + across_px * ((_ROWS - 1) / 2 - MIDDLE)
        picture = photo.level(pitch_px, grey=True).strip(
            centres_px, marks.track.direction * pitch_px, across_px, _ROWS
        )
        strip = cls(marks, s_px, picture)
        at_px, profile = np.concatenate(marks.places_px), strip.profile()
        on, before, after = (
            np.interp(at_px + shift * marks.track.step_px, s_px, profile)
            for shift in (0, -0.5, 0.5)
        )
        light_ticks = np.nansum(np.clip(2 * on - before - after, -20, 20)) > 0
        return cls(marks, s_px, -picture) if light_ticks else strip

    def uprighted(self, photo: Photo) -> "FineStrip":
        """Cut again until the ticks stand straight: the network underrates a strong lean."""
        strip = self
        for _ in range(_MAX_CUTS):
            marks, ends_px = strip.marks, strip.s_px[[0, -1]]
            shear = strip._shear()(marks.slant.xs)
            if np.abs(shear).max() < _UPRIGHT:
                break
            row_px = marks.tick(marks.slant.xs) / TICK_ROWS
            slants = shear * (strip.s_px[1] - strip.s_px[0]) / row_px
            slant = Curve(marks.slant.xs, marks.slant.ys + slants)
            strip = FineStrip.cut(photo, replace(marks, slant=slant), ends_px)
        return strip

    def _shear(self) -> Curve:
        """The ticks' columns for each row, from how the picture's two gradients go together."""
        columns = len(self.s_px) // _BLOCK * _BLOCK
        band = self.picture[MIDDLE - 3 : MIDDLE + 4, :columns]
        gx = np.diff(band[1:] + band[:-1], axis=1, append=np.nan)
        gy = np.diff(band, axis=0)
        gy[:, :-1] += gy[:, 1:]
        both, along = (
            np.nansum(product.reshape(len(gx), -1, _BLOCK), axis=(0, 2), dtype=float)
            for product in (gx * gy, gx * gx)
        )
        s_px = self.s_px[_BLOCK // 2 : columns : _BLOCK]
        start_px, end_px = self.marks.track.span_px
        ticked = (along > 0) & (s_px > start_px) & (s_px < end_px)
        if ticked.sum() < 4:
            return Curve(np.arange(2.0), np.zeros(2))
        # One bold edge, such as a finger's, must not outweigh the ticks.
        weights = np.minimum(along[ticked] / quantile(along[ticked], 0.8), 1)
        shears = -both[ticked] / along[ticked]
        return smooth_curve(s_px[ticked], shears, np.inf, 0.03, 0, weights)[0]

    def profile(self, first: int = MIDDLE - 2, last: int = MIDDLE + 3) -> Floats:
        rows = self.picture[first : last + 1]
        counts = np.isfinite(rows).sum(axis=0)
        means = np.nansum(rows, axis=0) / np.where(counts, counts, np.nan)
        return np.convolve(means, (0.25, 0.5, 0.25), "same")

    def columns(self, s_px: Floats) -> Floats:
        return np.asarray((s_px - self.s_px[0]) / (self.s_px[1] - self.s_px[0]))

    def depths(self, s_px: Floats, pitch_px: float) -> Floats:
        """How much darker each place is than the lightest within half a pitch of it."""
        shifts_px = np.linspace(-0.5, 0.5, 9)[:, None] * pitch_px
        greys = np.interp(s_px + shifts_px, self.s_px, self.profile())
        return np.asarray(np.nan_to_num(np.fmax.reduce(greys) - greys[4]))

    def valleys(self, pitch_px: float, *rows: int) -> tuple[Floats, Floats]:
        column_px = self.s_px[1] - self.s_px[0]
        columns, strengths = tick_valleys(self.profile(*rows), pitch_px / column_px)
        return self.s_px[0] + columns * column_px, strengths
