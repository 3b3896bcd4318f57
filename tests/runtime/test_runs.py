import numpy as np
import pytest

from rulermark.runs import find_run
from rulermark.symbols import Detection


@pytest.mark.parametrize(("gap_px", "found"), [(100, True), (104, True), (79, False), (118, False)])
def test_a_short_run_must_keep_the_ticks_spacing(gap_px, found):
    """Centimetre numerals stand 0.79 of a half inch apart."""
    boxes = [np.array([-5, 10, 5, 30]) + (200 + gap_px * step, 0) * 2 for step in (-1, 0, 1)]
    digits = [Detection(str(4 + i), boxes[i], score, 0) for i, score in enumerate((0.8, 0.9, 0.8))]
    run = find_run(digits, lambda boxes: boxes[:, ::2].mean(axis=1) / 100)
    assert (run is not None and run.values == [4, 5, 6]) == found
