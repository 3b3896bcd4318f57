"""Scores one reading against its label."""

from collections.abc import Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

from rulermark import MeasurementError, Reading
from rulermark.region import filled

from .labels import Label
from .tables import percent, quantile

WRONG_PERCENT = 5
LABEL_TOLERANCE = 0.005


@dataclass(frozen=True, eq=False)
class Outcome:
    label: Label
    reading: Reading
    length_mm: float | None  # between the labelled ticks, if there are any
    held: bool  # the interval, widened by the label's tolerance, holds the label
    dice: float | None

    @property
    def error_percent(self) -> float | None:
        return None if self.length_mm is None else abs(self.length_mm / self.label.mm - 1) * 100

    @property
    def answered(self) -> bool:
        return self.length_mm is not None if self.label.mm else bool(self.reading.calibration)

    @property
    def wrong(self) -> bool:
        return (self.error_percent or 0) > WRONG_PERCENT

    @property
    def failed(self) -> bool:
        if self.label.kind == "none":
            return bool(self.reading.rulers)
        return not self.answered or self.wrong


def dice_of(true_px: ArrayLike, found_px: ArrayLike | None) -> float:
    true, found = filled(true_px), filled(found_px)
    return 2 * true.intersection(found).area / (true.area + found.area)


def score(label: Label, reading: Reading) -> Outcome:
    length_mm, held, dice = None, False, None
    if label.mm and reading.calibration:
        try:
            length = reading.calibration.length([label.p, label.q])
            length_mm, slack_mm = length.value, label.mm * LABEL_TOLERANCE
            held = length.low - slack_mm <= label.mm <= length.high + slack_mm
        except MeasurementError:
            pass
    if len(label.outline) > 2:
        dice = dice_of(label.outline, reading.outline)
    return Outcome(label, reading, length_mm, held, dice)


def summary(outcomes: Sequence[Outcome]) -> dict[str, object]:
    answers = [outcome for outcome in outcomes if outcome.length_mm is not None]
    errors = [outcome.error_percent or 0 for outcome in answers]
    dices = [outcome.dice for outcome in outcomes if outcome.dice is not None]
    return {
        "photos": len(outcomes),
        "answered": sum(outcome.answered for outcome in outcomes),
        "answered %": percent([outcome.answered for outcome in outcomes]),
        "median %": quantile(errors, 0.5),
        "p95 %": quantile(errors, 0.95),
        "wrong": sum(outcome.wrong for outcome in outcomes),
        "in interval %": percent([outcome.held for outcome in answers]),
        "Dice median": quantile(dices, 0.5, 3),
        "Dice mean": round(sum(dices) / len(dices), 3) if dices else None,
    }
