"""The one entry point: a photo in, a reading out."""

import math
import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from rulermark_geometry.plane import fit_plane

from .assess import Assessment, assess
from .frames import views
from .kinds import BODILESS_KINDS, RowKind
from .marks import Marks
from .networks import Networks
from .photo import Photo, Source, load_photo
from .profiles import Profile, RulerChoice, choose_profile
from .reasons import Reason
from .results import Reading
from .search import search, sight_rows

_SAME_PLANE = 0.04  # a second ruler that agrees this well joins the fit
_DISAGREE = 1.5  # more than depth and tilt explain, so one of the two is misread


class Reader:
    """Finds and reads rulers. Make one and keep it; threads may share it.

    `tick_mm` or `ruler` (a Profile, a built-in name or a TOML file) describes the clinic's own
    ruler. `models` is a folder of exported models, and `threads` limits each network's threads.
    `device` is "auto", "cpu", "cuda", "directml" or another provider of ONNX Runtime; one that
    is absent raises DeviceError.
    """

    def __init__(
        self,
        *,
        tick_mm: float | None = None,
        ruler: RulerChoice = None,
        models: str | os.PathLike[str] | None = None,
        threads: int | None = None,
        device: str = "auto",
    ) -> None:
        self._profile = choose_profile(ruler, tick_mm)
        self._networks = Networks(None if models is None else Path(models), threads, device)

    @property
    def model_hashes(self) -> dict[str, str]:
        """The SHA-256 of each model, by its job."""
        return {job: entry.sha256 for job, entry in self._networks.entries.items()}

    @property
    def provider(self) -> str:
        """The ONNX Runtime provider that runs the networks."""
        return self._networks.provider

    def read(
        self, source: Source | Photo, *, tick_mm: float | None = None, ruler: RulerChoice = None
    ) -> Reading:
        """Read a path, encoded bytes or an RGB uint8 array. Raises InputError if it is no photo.

        `tick_mm` or `ruler` replaces the reader's own, for this photo.
        """
        profile = choose_profile(ruler, tick_mm) or self._profile
        return replace(self._read(load_photo(source), profile), provider=self.provider)

    def _read(self, photo: Photo, profile: Profile | None) -> Reading:
        first: list[Assessment] = []
        vetoed: list[Marks] = []
        probe = bool(profile and profile.marks_mm)
        for view in views(self._networks, photo, probe):
            candidates = search(self._networks, photo, view, vetoed)
            found = [assess(self._networks, photo, item, profile) for item in candidates]
            vetoed += (marks for item in found for marks in item.vetoed)
            if any(item.ticks for item in found):
                saw_rule = any(marks.kind not in BODILESS_KINDS for marks in vetoed)
                return _choose(photo, found, saw_rule)
            first = first or found
        rulers = tuple(item.ruler for item in first)
        if not rulers:
            return Reading(photo.size_px)
        return Reading(photo.size_px, rulers, None, rulers[0].reason, rulers[0].detail)

    def has_ruler(self, source: Source | Photo) -> bool:
        """Whether `read` would find a ruler, readable or not. It stops at the first."""
        photo = load_photo(source)
        networks = self._networks
        seen = (s for view in views(networks, photo) for s in sight_rows(networks, photo, view))
        return any(sighting.confirmed for sighting in seen)


def _worth(item: Assessment) -> float:
    """Longer rows with more ticks give the better scale."""
    if item.ticks is None:
        return 0
    return math.dist(*item.ticks.points_px[[0, -1]]) * math.pow(len(item.ticks.values_mm), 0.25)


def _choose(photo: Photo, found: list[Assessment], saw_rule: bool) -> Reading:
    """Use the best ruler, checked against the others and joined by those in its plane."""
    best, *others = sorted(found, key=_worth, reverse=True)
    rulers, calibration = tuple(item.ruler for item in (best, *others)), best.ruler.calibration
    assert best.ticks is not None
    assert calibration is not None
    if saw_rule and RowKind[best.ruler.kind.upper()] in BODILESS_KINDS:
        # The fine ticks of a clear rule can pass for a reticle, which has no rule beside it.
        detail = "the ticks look like a reticle's, but a rule is in view"
        return Reading(photo.size_px, rulers, None, Reason.CUES_DISAGREE, detail)
    spans = []
    for ticks in (other.ticks for other in others if other.ticks):
        span = ticks.span(_SAME_PLANE / 3)
        ends_mm = calibration.plane.to_mm(ticks.points_px[[0, -1]])
        logs = np.log(np.linalg.norm(ends_mm[:, 1] - ends_mm[:, 0], axis=1) / span[4])
        miss = np.quantile(np.nan_to_num(np.abs(logs), nan=99), 0.1)
        if miss > math.log(_DISAGREE):
            detail = "two rulers give scales that are far apart"
            return Reading(photo.size_px, rulers, None, Reason.CUES_DISAGREE, detail)
        if miss < _SAME_PLANE:
            spans.append(span)
    if spans:
        plane = fit_plane(best.ticks, photo.lens, [*best.spans, *spans])
        calibration = replace(calibration, plane=plane)
    return Reading(photo.size_px, rulers, calibration)
