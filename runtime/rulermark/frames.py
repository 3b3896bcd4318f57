"""Which frames of a photo are segmented, and in what order."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from .kinds import BODILESS_KINDS
from .marks import Marks
from .networks import Networks
from .photo import Photo
from .preprocess import paper_zoom
from .scout import scout
from .views import View, around, view_photo

# Four rulers in five show in the first, which costs a third of the second and a ninth of the last.
_SIDES_PX = (288, 480, 864)
_PROBE_SIDE_PX = 224  # the broad bands of a probe, seen close up, may show only in a smaller one
_OUTLINED_STEP_PX, _SURROUND_STEPS = 1.5, 50


def _sides_px(networks: Networks, photo: Photo) -> list[int]:
    """A small photo gains nothing from being blown up."""
    if short_side_px := networks.entries["segmenter"].short_side_px:
        return [round(photo.side_px * paper_zoom(photo.size_px, short_side_px))]
    return [side_px for side_px in _SIDES_PX if side_px <= max(_SIDES_PX[1], 2.2 * photo.side_px)]


def views(networks: Networks, photo: Photo, probe: bool = False) -> Iterator[View]:
    """The whole photo, small; then, for as long as they are asked for, larger frames of it."""
    first_px, *larger_px = _sides_px(networks, photo)
    yield (first := view_photo(networks, photo, first_px))
    pick = partial(scout, networks, first) if networks.scouts and not probe else None
    for side_px in larger_px + [_PROBE_SIDE_PX] * (probe and bool(larger_px)):
        yield view_photo(networks, photo, side_px, pick)


def is_first(view: View) -> bool:
    return view.side_px <= _SIDES_PX[0]


def nearer_view(networks: Networks, photo: Photo, view: View, marks: Marks) -> View | None:
    """The row's surroundings in a larger frame, if its ruler is too thin to outline in this one."""
    track, sides_px = marks.track, _sides_px(networks, photo)
    least_px = _OUTLINED_STEP_PX * photo.side_px / track.step_px
    side_px = next((side_px for side_px in sides_px if side_px >= least_px), sides_px[-1])
    if side_px <= view.side_px or marks.kind in BODILESS_KINDS:
        return None
    ends_px, margin_px = track.points(track.span_px), _SURROUND_STEPS * track.step_px
    shares = np.vstack([ends_px - margin_px, ends_px + margin_px]) / photo.size_px
    return view_photo(networks, photo, side_px, partial(around, shares))
