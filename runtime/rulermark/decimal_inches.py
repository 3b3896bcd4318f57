"""Rules out tenths and hundredths of an inch, which are grouped 1-5-10 as millimetres are."""

from .cues import Cues
from .kinds import INCH_KINDS
from .reasons import Reason, Veto

# The most belief in inches that a row may carry, by what else is seen. An inch rule has its legend
# by its zero, and numerals that look 2.54 times too small.
_DOUBT_TINY_NUMERALS, _DOUBT_START_HIDDEN, _DOUBT_START_SEEN = 0.01, 0.08, 0.25
_SLIGHT_DOUBT = 0.03
# Short ticks longer than these may be, and must be, less than a millimetre apart.
LONG_TICK_MM, _TOO_LONG_TICK_MM = 3, 4.9


def _check_legend(cues: Cues, doubt: float) -> None:
    """On a clearly metric row, a faint legend is a word misread; past 9, it is the other edge's."""
    numerals = cues.printed.numerals
    past_nine = len(numerals) >= 3 and max(numeral.value for numeral in numerals) > 9
    misread = not cues.printed.surely("inch") and doubt < _SLIGHT_DOUBT and not cues.tiny_numerals
    excused = misread or (past_nine and doubt < _DOUBT_START_HIDDEN)
    if cues.says_inch and not (cues.printed.surely("mm", "cm") or excused):
        raise Veto(Reason.CUES_DISAGREE, "the ticks look metric, but the legend says inches")


def _check_hundredths(cues: Cues, doubt: float) -> None:
    """A tape measure drops its tens too, but its ticks are shorter than hundredths can be."""
    values = sorted(numeral.value for numeral in cues.printed.numerals)
    no_ten = values == [*range(1, 10)] and cues.majors > 11
    if (cues.printed.starts_again or no_ten) and (
        cues.tick_mm > LONG_TICK_MM or doubt > 2 * _SLIGHT_DOUBT
    ):
        raise Veto(Reason.UNIT_UNKNOWN, "the numerals start again after 9, as tenths of an inch do")
    past_ten = cues.says_metric or cues.stride == 10 or (len(values) >= 3 and values[-2] > 9)
    if cues.tick_mm > _TOO_LONG_TICK_MM and not past_ten:
        raise Veto(Reason.UNIT_UNKNOWN, "the ticks are too long to be a millimetre apart")


def _most_doubt(cues: Cues) -> float:
    if cues.printed.surely("mm", "cm"):
        return 1
    if cues.numbered_unlike_inches:
        return 0.5 if cues.stride == 1 else 1  # hundredths have large numerals too
    if cues.tiny_numerals:
        return _DOUBT_TINY_NUMERALS
    # A faint legend may be an inch legend, misread.
    return _DOUBT_START_HIDDEN if cues.start_hidden or cues.printed.legends else _DOUBT_START_SEEN


def rule_out_inches(cues: Cues) -> None:
    """Raises Veto when a row that looks metric may be in decimal inches."""
    doubt = cues.belief(*INCH_KINDS)
    _check_legend(cues, doubt)
    _check_hundredths(cues, doubt)
    if doubt > _most_doubt(cues):
        raise Veto(Reason.UNIT_UNKNOWN, "the ticks may be tenths of an inch")
