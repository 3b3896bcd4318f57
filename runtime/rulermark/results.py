"""What a reading returns. Points are (x, y) in the upright photo; (0, 0) is a pixel's centre."""

from dataclasses import dataclass
from enum import StrEnum

from rulermark_geometry.arrays import Floats

from .calibration import Calibration
from .reasons import Reason


class Status(StrEnum):
    OK = "ok"
    NO_RULER = "no_ruler"
    UNREADABLE = "unreadable"


@dataclass(frozen=True, eq=False)
class Numeral:
    """A printed number that is part of an even run along the ruler."""

    value: int
    box_px: Floats  # (4, 2)
    tick_px: Floats  # (2,), the tick that it names


@dataclass(frozen=True)
class Scales:
    """Pixels to the millimetre by each cue that applies, each a mean over its own stretch."""

    ticks: float | None = None
    digits: float | None = None
    side: float | None = None  # needs the whole ruler in view, and its length from a profile


@dataclass(frozen=True, eq=False)
class Ruler:
    """One ruler and its evidence. It has either a calibration or a reason."""

    kind: str
    outline: Floats  # (N, 2)
    quad: Floats  # (4, 2)
    side: Floats  # (2, 2), the quadrilateral's graduated side
    fully_visible: bool
    ticks_px: Floats  # (N, 2)
    ticks_mm: Floats  # (N,) by the numerals if they were read; empty with no calibration
    numerals: tuple[Numeral, ...] = ()
    legends: tuple[str, ...] = ()
    scales: Scales = Scales()
    agreement: float | None = None  # the share of marks and valleys that bear each other out
    calibration: Calibration | None = None
    reason: Reason | None = None
    detail: str | None = None


@dataclass(frozen=True, eq=False)
class Reading:
    """The answer for one photo. The chosen ruler is first in `rulers`."""

    size_px: tuple[int, int]
    rulers: tuple[Ruler, ...] = ()
    calibration: Calibration | None = None
    reason: Reason | None = None
    detail: str | None = None
    provider: str | None = None  # of ONNX Runtime, that ran the networks

    @property
    def status(self) -> Status:
        if self.calibration:
            return Status.OK
        return Status.UNREADABLE if self.rulers else Status.NO_RULER

    @property
    def outline(self) -> Floats | None:
        return self.rulers[0].outline if self.rulers else None

    @property
    def message(self) -> str | None:
        """Why there is no scale, and what to do about it."""
        if self.reason and self.detail:
            return f"{self.detail[0].upper()}{self.detail[1:]}. {self.reason.advice}"
        return None if self.calibration else "No ruler was found."
