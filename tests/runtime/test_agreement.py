"""Miscounts and false ticks, against rows whose true places are known."""

import numpy as np
import pytest

from rulermark.agreement import slip, true_ends


def seen_px(values_mm, rng):
    """In perspective, and round a limb."""
    along_mm = (radius_mm := rng.uniform(50, 500)) * np.sin((values_mm - 25) / radius_mm)
    return 20 * along_mm / (1 + rng.uniform(-0.003, 0.003) * along_mm)


@pytest.mark.parametrize("seed", range(10))
def test_a_slip_is_the_share_that_was_miscounted(seed):
    rng = np.random.default_rng(seed)
    values_mm = np.delete(np.arange(26.0), [8, 17])
    assert slip(values_mm, seen_px(values_mm, rng) + rng.normal(0, 0.1, 24)) < 0.005
    true_mm = values_mm - 0.5 * (values_mm > 8) - 0.5 * (values_mm > 17)
    assert slip(values_mm, seen_px(true_mm, rng)) == pytest.approx(1 / 25, abs=0.005)


@pytest.mark.parametrize("seed", range(10))
def test_only_a_false_end_tick_is_dropped(seed):
    values_mm, rng = np.arange(0.0, 60, 10), np.random.default_rng(seed)
    assert values_mm[true_ends(values_mm, seen_px(values_mm, rng))].tolist() == [*range(0, 60, 10)]
    for end in (0, 5):
        true_mm = values_mm + (np.arange(6) == end) * rng.choice((-2.5, 2.5))
        kept = values_mm[true_ends(values_mm, seen_px(true_mm, rng))]
        assert kept.tolist() == np.delete(values_mm, end).tolist()
