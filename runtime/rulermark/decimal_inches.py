"""Rules out tenths and hundredths of an inch, which are grouped 1-5-10 as millimetres are."""

from .cues import Cues
from .kinds import INCH_KINDS
from .reasons import Reason, Veto

# The most belief in inches that a row may carry. An inch rule has its legend by its zero, so more
# is allowed when that is in view. docs/accuracy.md has the curve of answered against wrong.
DOUBT_START_HIDDEN, _DOUBT_START_SEEN = 0.025, 0.22
_DOUBT_STARTING_AGAIN = 0.06
_SURE_OF_INCHES = 0.85
_OVERRULING_LEGEND = 0.9  # under it, a "cm" is at times an "in" misread
_LONGEST_TICK_MM, _LONGEST_TICK_PAST_NINE_MM = 5, 5.5


def _check_legend(cues: Cues, doubt: float) -> None:
    """On a clearly metric row, an inch legend may be another word misread, or the far edge's."""
    printed = cues.printed
    belied = not printed.surely("inch") or (printed.unlike_inches and not cues.row.long_ticks)
    misread = belied and doubt < DOUBT_START_HIDDEN
    if cues.says_inch and not (printed.surely("mm", "cm") or misread):
        raise Veto(Reason.CUES_DISAGREE, "the ticks look metric, but the legend says inches")


def _check_hundredths(cues: Cues, doubt: float) -> None:
    """A tape measure drops its tens too, but its ticks are shorter than hundredths can be."""
    values = sorted(numeral.value for numeral in cues.printed.numerals)
    no_ten = values == [*range(1, 10)] and cues.row.majors > 10.3
    if (cues.printed.starts_again or no_ten) and (
        cues.row.long_ticks or doubt > _DOUBT_STARTING_AGAIN
    ):
        raise Veto(Reason.UNIT_UNKNOWN, "the numerals start again after 9, as tenths of an inch do")
    past_nine = cues.counted and values[-1] > 9
    longest_mm = _LONGEST_TICK_PAST_NINE_MM if past_nine else _LONGEST_TICK_MM
    if cues.row.tick_mm > longest_mm and not (cues.says_metric or cues.stride == 10):
        raise Veto(Reason.UNIT_UNKNOWN, "the ticks are too long to be a millimetre apart")


def _too_wide_for_tenths(cues: Cues) -> bool:
    """It would be over two inches wide. Hundredths look wider still, or have long ticks."""
    return cues.body > 0.9 and not cues.row.long_ticks and 20 < cues.width_mm < 45


def _most_doubt(cues: Cues) -> float:
    if cues.printed.surely("mm", "cm", floor=_OVERRULING_LEGEND):
        return 1
    if cues.printed.unlike_inches:
        # Hundredths have large numerals too.
        return _DOUBT_START_SEEN if cues.stride == 1 and cues.row.long_ticks else 1
    if cues.printed.surely("mm", "cm"):
        return _DOUBT_START_SEEN
    if cues.tiny_numerals:
        return 0  # those of an inch rule look 2.54 times too small
    # Its ticks look too short as well, so long ones with a run of numerals are no tenths.
    like_tenths = not cues.row.long_ticks or cues.neighbours < 2
    if cues.start_hidden and like_tenths and not _too_wide_for_tenths(cues):
        return DOUBT_START_HIDDEN
    return _DOUBT_START_SEEN


def rule_out_inches(cues: Cues) -> None:
    """Raises Veto when a row that looks metric may be in decimal inches."""
    doubt = cues.row.marks.belief(*INCH_KINDS)
    _check_legend(cues, doubt)
    _check_hundredths(cues, doubt)
    if doubt > _most_doubt(cues):
        raise Veto(Reason.UNIT_UNKNOWN, "the ticks may be tenths of an inch")


def printed_as_metric(cues: Cues) -> bool:
    """Whether the print overrules a row that looks like tenths. A legend may be the far edge's."""
    legend = cues.printed.surely("mm", "cm") and cues.counted and not cues.says_inch
    if cues.row.marks.belief(*INCH_KINDS) < _SURE_OF_INCHES and not cues.tiny_numerals:
        return legend or cues.printed.unlike_inches
    return cues.says_metric and cues.printed.unlike_inches
