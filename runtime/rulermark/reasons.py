"""Why a ruler that was found gives no scale."""

from enum import StrEnum


class Reason(StrEnum):
    """Stable codes. `advice` says in one sentence what to do about each."""

    BLURRED = "blurred"
    GLARE = "glare"
    TOO_SMALL = "too_small"
    TOO_TILTED = "too_tilted"
    TOO_LITTLE_IN_VIEW = "too_little_in_view"
    CUES_DISAGREE = "cues_disagree"
    UNIT_UNKNOWN = "unit_unknown"
    PROFILE_MISMATCH = "profile_mismatch"

    @property
    def advice(self) -> str:
        return _ADVICE[self]


_ADVICE = {
    Reason.BLURRED: "Focus on the ruler and hold the camera still, in good light.",
    Reason.GLARE: "Dry the ruler, or turn it a little, so that it does not reflect the light.",
    Reason.TOO_SMALL: "Move closer or use a higher resolution, so that each tick stands apart.",
    Reason.TOO_TILTED: "Hold the ruler so that it faces the camera.",
    Reason.TOO_LITTLE_IN_VIEW: "Show at least 10 mm of ticks, with nothing over them.",
    Reason.CUES_DISAGREE: "Retake the photo with one flat, clean ruler, level with the lesion.",
    Reason.UNIT_UNKNOWN: "Give the distance between ticks with --tick-mm, or name the ruler with "
    "--ruler.",
    Reason.PROFILE_MISMATCH: "Check that --ruler or --tick-mm describes the ruler in this photo.",
}


class Refusal(Exception):
    """Raised inside the reader when a row cannot be trusted. It never reaches the caller."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(detail)
        self.reason, self.detail = reason, detail


class Veto(Refusal):
    """A refusal on evidence against the row, which another look that misses it cannot lift."""
