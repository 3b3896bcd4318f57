"""The plane that a row of ticks lies in, as far as one photo can tell.

About an anchor A in the row's middle, the plane's point (u, v) in mm is seen at

    A + (a e1 + b e2) / (1 + g1 a + g2 b),    a = s1 u,  b = s2 v,

where e1 and e2 are the directions of the row and of a tick. The spacing of the ticks gives s1
and g1, and their lean and fan give e2 and g2. The scale across the row, s2, cannot be seen: it
follows from the camera, since both directions are at right angles and in the same unit. Every
(focal length, g1, g2) on a grid is weighed against the evidence, which finds all mirror
solutions at once, and an even sample of them stands for the uncertainty.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from .arrays import Floats, Ints, quantile
from .curves import Curve, robust_fit, smooth_curve
from .jit import kernel

DRAWS = 199
_GRID = 29
_MAX_SLOPE = 2.2  # tan 65°
# Print, paper and lens keep real rulers from being better than this.
_SCALE_FLOOR = 0.0005
_LEAN_FLOOR_RAD = 0.0007
_KEYSTONE_FLOOR = 0.0007  # of the change in scale, and in rad of fan, over the row
_ALONG_BLUR_PX, _ACROSS_BLUR_PX = 0.1, 0.35  # errors that neighbouring ticks share
_CROP = 0.03  # of the diagonal: how far the centre of a photo without EXIF may have moved
_EXIF_ODDS = 4  # that a usual focal length in the EXIF is right
_BENT_BEYOND = 0.01  # of scale, unexplained by any plane
_STIFFNESS = 0.0002  # low enough for four ticks to show a bend
_NORMALS = np.array([NormalDist().inv_cdf((i + 0.5) / DRAWS) for i in range(DRAWS)])
# Fixed shuffles of the normal quantiles keep the result the same from run to run.
_NOISES = [np.append(0, _NORMALS[np.arange(DRAWS) * step % DRAWS]) for step in (76, 55, 123)]


@dataclass(frozen=True, eq=False)
class Ticks:
    """What was seen of one row, in the photo's pixels."""

    points_px: Floats  # (N, 2), on one line of the ruler
    values_mm: Floats  # (N,), rising
    directions: Floats  # (N, 2) unit vectors along each tick
    direction_weights: Floats  # (N,) relative; 0 where a direction is not known

    def scaled(self, factor: float) -> "Ticks":
        return replace(self, values_mm=self.values_mm * factor)

    def span(self, error: float) -> Floats:
        """The row from end to end, as `fit_plane` takes a known length."""
        return np.array([*self.points_px[[0, -1]].ravel(), np.ptp(self.values_mm), error])


@dataclass(frozen=True)
class Lens:
    """What is believed of the camera."""

    size_px: tuple[int, int]
    focal_px: float | None = None


@dataclass(frozen=True, eq=False)
class Plane:
    """Maps from pixels to millimetres: the best one first, then equally likely others."""

    maps: Floats  # (1 + DRAWS, 3, 3)
    stretch: Curve  # corrects u where the ruler is bent
    sag: Curve  # the row's own v along u
    px_per_mm: float
    tilt_deg: tuple[float, float, float]  # value, low, high
    nearest_mm: float  # the least distance from the camera that is plausible
    bent: bool

    def scaled(self, factor: float) -> "Plane":
        """As if every millimetre had been that many."""
        stretch, sag = (Curve(c.xs * factor, c.ys * factor) for c in (self.stretch, self.sag))
        maps = self.maps * [[factor], [factor], [1]]
        sizes = self.px_per_mm / factor, self.tilt_deg, self.nearest_mm * factor
        return Plane(maps, stretch, sag, *sizes, self.bent)

    def drift_mm(self, u_mm: Floats) -> Floats:
        """How far off places along the row may be, if its bend goes on past the ticks read.

        A bend makes the scale a parabola, which rises by about three standard deviations from the
        row's middle to its end. `stretch` goes on with 7/12 of that rise, its outer quarter's mean.
        """
        if not self.bent:
            return np.zeros_like(u_mm)
        xs, ys = self.sag.xs, self.stretch(self.sag.xs)
        bend = math.hypot(_unevenness(xs, ys), _unevenness(xs, self.sag.ys) / 2)
        half_mm = (ys[-1] - ys[0]) / 2
        t = (u_mm - ys[0]) / half_mm - 1
        beyond = np.maximum(np.abs(t), 1)
        missed = (beyond**3 - 1) / 3 - 7 / 12 * (beyond - 1)
        return np.asarray(np.sign(t) * 3 * bend * half_mm * missed)

    def to_mm(self, points_px: Floats, best_only: bool = False) -> Floats:
        """(maps, N, 2) in mm. A point beyond a map's horizon is NaN."""
        maps = self.maps[:1] if best_only else self.maps
        mapped = points_px @ maps[:, :, :2].transpose(0, 2, 1) + maps[:, None, :, 2]
        u, v = np.moveaxis(
            mapped[..., :2] / np.where(mapped[..., 2:] > 0, mapped[..., 2:], np.nan), 2, 0
        )
        return np.stack([self.stretch(u), v - np.interp(u, self.sag.xs, self.sag.ys)], axis=2)

    def to_px(self, points_mm: Floats) -> Floats:
        """(N, 2) pixels by the best map. A point behind the camera is NaN."""
        u = self.stretch.inverse(points_mm[:, 0])
        v = points_mm[:, 1] + np.interp(u, self.sag.xs, self.sag.ys)
        mapped = np.stack([u, v, np.ones_like(u)], axis=1) @ np.linalg.inv(self.maps[0]).T
        return np.asarray(mapped[:, :2] / np.where(mapped[:, 2:] > 0, mapped[:, 2:], np.nan))


@kernel
def _student(z: float) -> float:
    """A bell with heavy tails, since a curled ruler can mislead one cue."""
    base = 1 / (1 + z * z / 7)
    return base * base * base * base


@kernel
def _axis(seen: float, sigma: float, focal: float) -> tuple[Floats, Floats]:
    """Values of g to try, and the weight of each."""
    limit = _MAX_SLOPE / focal
    low, high = max(seen - 4.5 * sigma, -limit), min(seen + 4.5 * sigma, limit)
    if low >= high:
        low, high = -limit, limit
    values = np.tan(np.linspace(math.atan(low * focal), math.atan(high * focal), _GRID)) / focal
    width = math.atan(high * focal) - math.atan(low * focal)
    return values, np.array([_student((g - seen) / sigma) * width for g in values])


@kernel
def _weigh(
    axes: Floats, centre: Floats, seen: Floats, sigmas: Floats, focals: Floats, priors: Floats
) -> Floats:
    """Columns of (weight, g1, g2, s2 / s1, cos of the tilt, the lean's error, focal length)."""
    table = np.empty((7, len(focals) * _GRID, _GRID))
    (e1x, e1y), (e2x, e2y), (cx, cy) = axes[0], axes[1], centre
    lean_variance, crop_variance = sigmas[2] ** 2, sigmas[3] ** 2
    for f, focal in enumerate(focals):
        g1s, weights1 = _axis(seen[0], sigmas[0], focal)
        g2s, weights2 = _axis(seen[1], sigmas[1], focal)
        step1, step2 = (g1s[-1] - g1s[0]) / _GRID, (g2s[-1] - g2s[0]) / _GRID
        for i, g1 in enumerate(g1s):
            ax, ay, az = e1x + g1 * cx, e1y + g1 * cy, g1 * focal
            a, prior, at = (
                math.sqrt(ax * ax + ay * ay + az * az),
                priors[f] * weights1[i],
                f * _GRID + i,
            )
            for j in range(_GRID):
                g2 = g2s[j]
                bx, by, bz = e2x + g2 * cx, e2y + g2 * cy, g2 * focal
                b = math.sqrt(bx * bx + by * by + bz * bz)
                skew = ax * bx + ay * by + az * bz
                # The lean's own error, a cropped photo's shifted centre, and the grid's step.
                variance = lean_variance + crop_variance * (g1 * g1 + g2 * g2)
                variance += ((g1 * step2) ** 2 + (g2 * step1) ** 2) * focal**4 / 8
                trust = 1 / math.sqrt(variance)
                facing = min(abs(ax * by - ay * bx) / (a * b), 1.0)
                sine = math.sqrt(1 - facing * facing)
                # Every tilt up to about 45° is as likely as any other; more is rare.
                tilt_prior = 1 / ((sine + 0.04) * (1 + (sine * sine * 1.8) ** 6))
                table[0, at, j] = prior * weights2[j] * tilt_prior * _student(skew * trust) * trust
                table[1, at, j], table[2, at, j] = g1, g2
                table[3, at, j], table[4, at, j] = a / b, facing
                table[5, at, j], table[6, at, j] = skew * lean_variance * trust * trust, focal
    return table.reshape(7, -1)


def _usual(log_diagonals: Floats) -> Floats:
    """From a phone's 26 mm to a macro lens's 100 mm is usual; a crop looks like a longer lens."""
    return np.asarray(1 / (1 + ((log_diagonals - math.log(1.25)) / 0.9) ** 8) + 0.03)


def _focal_prior(lens: Lens) -> tuple[Floats, Floats]:
    diagonal_px = math.hypot(*lens.size_px)
    logs = np.linspace(math.log(0.4), math.log(9), 36)
    priors = _usual(logs) / _usual(logs).sum()
    if lens.focal_px is None:
        return diagonal_px * np.exp(logs), priors
    # EXIF is nearly right, or stale from a crop or a zoom and then no guide at all.
    near = np.linspace(-2, 2, 5)
    tagged = math.log(lens.focal_px / diagonal_px) + 0.025 * near
    bell = np.exp(-0.5 * near**2)
    odds = _EXIF_ODDS * bell / bell.sum() * _usual(tagged)
    return diagonal_px * np.exp(np.concatenate([logs, tagged])), np.concatenate([priors, odds])


def _fit_with_errors(
    design: Floats, values: Floats, floor: float, weights: Floats | float = 1.0
) -> tuple[Floats, Floats]:
    solution, trust, sigma = robust_fit(design, values, floor, weights)
    normal = (design.T * (trust * weights)) @ design
    ridge = 1e-12 * normal.trace() * np.eye(len(normal))  # ticks at one place leave it singular
    return solution, sigma * np.sqrt(np.abs(np.linalg.inv(normal + ridge).diagonal()))


def _lean(ticks: Ticks, row: Floats, along: Floats) -> tuple[Floats, float, float, float]:
    """The ticks' direction at the anchor and their fan over half the row, with an error of each."""
    normal = np.array([-row[1], row[0]])
    known = ticks.direction_weights > 0
    if known.sum() < 4:
        return normal, 0.0, 0.3, 1.0
    tangents = (ticks.directions[known] @ row) / (ticks.directions[known] @ normal)
    weights = ticks.direction_weights[known] / ticks.direction_weights[known].mean()
    design = np.stack([np.ones(known.sum()), along[known]], axis=1)
    (lean, fan), (lean_error, fan_error) = _fit_with_errors(design, tangents, 1e-3, weights)
    length = math.hypot(1, lean)
    return (normal + lean * row) / length, -fan / length, lean_error, fan_error


def _maps(anchor_px: Floats, row: Floats, ticks: Floats, scales: Floats, gs: Floats) -> Floats:
    """Pixel-to-millimetre maps from tick directions, scales and keystones, each (K, 2)."""
    forward = np.zeros((len(gs), 3, 3))
    forward[:, :2, 0], forward[:, :2, 1], forward[:, 2, :2] = row, ticks, gs
    forward[:, :, :2] *= scales[:, None]
    forward[:, 2, 2] = 1
    forward[:, :2] += anchor_px[:, None] * forward[:, 2:]
    return np.asarray(np.linalg.inv(forward), np.float64)


def _span_weights(
    table: Floats, kept: Ints, frame: Floats, scale: float, spans: Sequence[Floats]
) -> Floats:
    """How well each hypothesis gives (x0, y0, x1, y1, mm, relative error) spans their lengths."""
    weights = np.ones(len(kept))
    for *ends_px, length_mm, error in spans:
        g1, g2, aspects = table[1:4, kept]
        a, b = np.linalg.solve(frame[1:].T, (np.reshape(ends_px, (2, 2)) - frame[0]).T)
        near, far = np.maximum(1 - np.outer(a, g1) - np.outer(b, g2), 1e-6)
        du, dv = a[1] / far - a[0] / near, (b[1] / far - b[0] / near) / aspects
        weights *= (1 + (np.log(np.hypot(du, dv) / scale / length_mm) / error) ** 2 / 7) ** -4
    return weights


def _departure(u_mm: Floats, misses_mm: Floats, px_per_mm: float, blur_px: float) -> Curve:
    """A smooth curve through what a plane leaves over, shrunk by the part that chance explains."""
    pieces = max(6.0, np.ptp(u_mm) / 10)
    curve = smooth_curve(u_mm, misses_mm, np.ptp(u_mm) / pieces, 0.5 / px_per_mm, _STIFFNESS)[0]
    noise_mm = 1.48 * quantile(np.abs(misses_mm - curve(u_mm)))
    chance_mm2 = 2 * noise_mm**2 * (1 + pieces) / len(u_mm) + (blur_px / px_per_mm) ** 2
    return Curve(curve.xs, curve.ys * max(0, 1 - chance_mm2 / (np.mean(curve.ys**2) + 1e-12)))


def _run_on(curve: Curve) -> Curve:
    """The curve, going on past each end as its outer quarter does: the very end is too noisy."""
    ends = curve.xs[[0, -1]]
    outward = np.array([-1, 1]) * np.ptp(ends) / 4
    first, last = 2 * curve(ends) - curve(ends - outward)
    return Curve(
        np.r_[ends[0] + outward[0], curve.xs, ends[1] + outward[1]], np.r_[first, curve.ys, last]
    )


@dataclass(frozen=True, eq=False)
class _Row:
    """What the ticks alone say, before any camera is assumed."""

    anchor_px: Floats
    along: Floats  # e1
    tick: Floats  # e2
    scale: float  # s1
    keystones: Floats  # g1 and g2
    ends_px: Floats  # of the row, on its straight line
    centre_mm: float  # the anchor's value
    reach_px: float  # half of the row's length
    errors: tuple[float, float, float]  # of each keystone over that reach, and of the lean
    scale_error: float


def _fit_row(ticks: Ticks) -> _Row:
    points_px, count = ticks.points_px, len(ticks.values_mm)
    middle_px = points_px.mean(axis=0)
    offsets_px = points_px - middle_px
    along = np.linalg.eigh(offsets_px.T @ offsets_px)[1][:, 1]
    along *= np.sign(along @ (points_px[-1] - points_px[0]))
    along_px = offsets_px @ along
    reach_px, reach_mm = float(np.ptp(along_px)) / 2, float(np.ptp(ticks.values_mm)) / 2
    centre_mm = ticks.values_mm[0] + reach_mm
    t, u = along_px / reach_px, (ticks.values_mm - centre_mm) / reach_mm
    # t (1 + k u) = t0 + s u is linear in its unknowns.
    design = np.stack([np.ones(count), u, -u * t], axis=1)[:, : 3 if count > 3 else 2]
    solution, errors = _fit_with_errors(design, t, (0.03 if count > 3 else 1) / reach_px)
    (t0, slope, k), (_, slope_error, k_error) = (*solution, 0)[:3], (*errors, 1)[:3]
    slope -= t0 * k
    tick, fan, lean_error, fan_error = _lean(ticks, along, t - t0)
    return _Row(
        middle_px + t0 * reach_px * along,
        along,
        tick,
        float(slope * reach_px / reach_mm),
        np.array([k / slope, fan]) / reach_px,
        middle_px + along_px[[0, -1], None] * along,
        centre_mm,
        reach_px,
        (k_error, fan_error, lean_error),
        slope_error / slope,
    )


def _bending(ticks: Ticks, row: _Row) -> tuple[Curve, Curve]:
    """What no plane explains, in mm along the row and across it."""
    scales = np.full((1, 2), row.scale)
    flat = _maps(row.anchor_px, row.along, row.tick[None], scales, row.keystones[None])[0]
    mapped = ticks.points_px @ flat[:, :2].T + flat[:, 2]
    u_mm, v_mm = (mapped[:, :2] / mapped[:, 2:]).T
    return (
        _departure(u_mm, ticks.values_mm - row.centre_mm - u_mm, row.scale, _ALONG_BLUR_PX),
        _departure(u_mm, v_mm, row.scale, _ACROSS_BLUR_PX),
    )


def _unevenness(xs: Floats, ys: Floats) -> float:
    return float(np.std(np.diff(ys) / np.diff(xs)))


def _draw_poses(row: _Row, bend: float, lens: Lens, spans: Sequence[Floats]) -> Floats:
    """DRAWS equally likely hypotheses of `_weigh`, one to a row, in the order of their aspects."""
    k_error, fan_error, lean_error = row.errors
    sigmas = np.array(
        [
            math.hypot(k_error, _KEYSTONE_FLOOR / 2, bend) / row.reach_px,
            math.hypot(fan_error, _KEYSTONE_FLOOR / 2, bend) / row.reach_px,
            math.hypot(lean_error, _LEAN_FLOOR_RAD, bend),
            math.hypot(*lens.size_px) * (0.005 if lens.focal_px else _CROP),
        ]
    )
    centre_px = row.anchor_px - np.subtract(lens.size_px, 1) / 2
    frame = np.array([row.anchor_px, row.along, row.tick])
    table = _weigh(frame[1:], centre_px, row.keystones, sigmas, *_focal_prior(lens))
    kept = np.flatnonzero(table[0] > 1e-5 * table[0].max())
    weights = table[0, kept] * _span_weights(table, kept, frame, row.scale, spans)
    # Ten times too many, so that the few that are sorted are still spread evenly.
    total = np.cumsum(weights)
    many = kept[np.searchsorted(total, (np.arange(10 * DRAWS) + 0.5) / (10 * DRAWS) * total[-1])]
    return np.asarray(table[:, many[np.argsort(table[3, many])[5::10]]].T)


def _pose_maps(row: _Row, poses: Floats, bend: float, warp: float) -> Floats:
    """One map for each pose. All but the first carry the errors that no pose accounts for."""
    leans = math.hypot(_LEAN_FLOOR_RAD, bend) * _NOISES[0] - poses[:, 5]
    aspects = poses[:, 3] * np.exp(math.hypot(_SCALE_FLOOR, bend) * _NOISES[1])
    scales = row.scale * np.stack([np.ones(len(poses)), aspects], axis=1)
    ticks = row.tick + np.outer(leans, row.along)
    maps = _maps(row.anchor_px, row.along, ticks, scales, poses[:, 1:3])
    # Every map keeps the row's own length, to within its error.
    ends = maps @ np.vstack([row.ends_px.T, (1, 1)])
    ends_mm = ends[:, 0] / ends[:, 2]
    scale_error = math.hypot(row.scale_error, _SCALE_FLOOR, warp / 2)
    resize = np.diff(ends_mm[0]) / np.diff(ends_mm)[:, 0] * np.exp(scale_error * _NOISES[2])
    maps[:, :2] *= resize[:, None, None]
    maps[:, 0] += (ends_mm[0].mean() - ends_mm.mean(axis=1) * resize)[:, None] * maps[:, 2]
    return maps


def fit_plane(ticks: Ticks, lens: Lens, spans: Sequence[Floats] = ()) -> Plane:
    """Fit the plane of two or more ticks.

    `spans` are rows of (x0, y0, x1, y1, mm, relative error): other lengths known in that plane,
    such as the ruler's width or a second arm.
    """
    row = _fit_row(ticks)
    extra, sag = _bending(ticks, row)  # it is corrected along the row, and lowers all trust
    warp = _unevenness(extra.xs, extra.ys)
    bend = math.hypot(warp, _unevenness(sag.xs, sag.ys) / 2)
    drawn = _draw_poses(row, bend, lens, spans)
    best = np.sort(drawn, axis=0)[DRAWS // 2]
    best[1] = row.keystones[0]  # along the row the ticks settle the map, whatever the pose
    value, low, high = (math.acos(quantile(drawn[:, 4], share)) for share in (0.5, 0.975, 0.025))
    return Plane(
        _pose_maps(row, np.vstack([best, drawn]), bend, warp),
        _run_on(Curve(extra.xs, extra.xs + extra.ys + row.centre_mm)),
        Curve(sag.xs, sag.ys / best[3]),
        row.scale,
        (math.degrees(value), math.degrees(low), math.degrees(high)),
        quantile(drawn[:, 6], 0.025) / row.scale,
        bend > _BENT_BEYOND,
    )
