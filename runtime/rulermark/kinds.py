"""The patterns of ticks that the mark network tells apart."""

from enum import IntEnum


class RowKind(IntEnum):
    """What a row of ticks looks like. The value is the mark network's class index."""

    NONE = 0
    METRIC = 1  # grouped 1-5-10 on a body
    EIGHTHS = 2  # an inch, halved again and again
    TENTHS = 3  # an inch in tenths
    COMB = 4  # a reticle's dense comb, whose longest ticks are 1 mm apart
    RETICLE = 5  # separate ticks with no body, every fifth longer
    SPARSE = 6  # whole units only, as on a centimetre sticker
    BLOCK = 7  # centimetre blocks, with millimetres in the first
    PLAIN = 8  # close ticks, all alike
    PROBE = 9  # the rings and bands of a periodontal probe


class Rank(IntEnum):
    """A tick's place in its row's pattern. A tick also counts in every rank below its own."""

    FINE = 0  # any tick, such as a half millimetre
    MINOR = 1  # a tenth of the major step (an eighth on an inch rule)
    HALF = 2
    MAJOR = 3  # a centimetre, an inch, or a comb's millimetre


INCH_MM = 25.4
BODILESS_KINDS = (RowKind.COMB, RowKind.RETICLE)
INCH_KINDS = (RowKind.EIGHTHS, RowKind.TENTHS)

# What the digit detector reads. The index is its class.
SYMBOLS = (*"0123456789", "mm", "cm", "inch")
