"""What our own processes may put on a terminal."""

import os
import warnings


def printable(text: object) -> str:
    """File and lesion names stay text: a terminal would obey their control characters."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def quieten() -> None:
    """A bad file gets our one line, and none from a library. Not for a host's process."""
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    warnings.filterwarnings("ignore", module=r"(PIL|pydicom|highdicom)\b")
