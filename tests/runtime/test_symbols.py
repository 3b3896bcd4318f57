"""Digits and legends: the glance, the second look, and the strip that they see."""

from unittest.mock import patch

import cv2
import numpy as np
import pytest
import shapely

from rulermark import Photo, frames, numerals, print_strip, symbols
from rulermark.guesses import Guesses, look_again
from rulermark.kinds import SYMBOLS
from rulermark.networks import Networks
from rulermark.preprocess import GLYPH_PX, glyph_input
from rulermark.print_strip import cut_print
from rulermark.search import search
from rulermark_benchmarks.digits import precision_table
from rulermark_export.render.chance import Chance
from rulermark_export.render.suites import shoot
from rulermark_export.samples.digits import strip_with_truth


@pytest.fixture(scope="module")
def networks():
    return Networks()


def test_a_glyph_is_its_window_at_one_size_whatever_the_light():
    strip = cv2.GaussianBlur(np.random.default_rng(0).uniform(0, 255, (80, 200)), (0, 0), 1)
    strip, centres, windows = strip.astype(np.float32), [(49.5, 29.5), (2, 2)], [(20, 40)] * 2
    inside, at_edge = glyph_input(strip * 2 + 9, np.array(centres), np.array(windows))[:, 0]
    part = cv2.resize(strip[10:50, 40:60], (GLYPH_PX, GLYPH_PX))
    expected = (part - part.mean()) / part.std()
    assert inside[:, 1:-1] == pytest.approx(expected[:, 1:-1], abs=0.1)
    assert np.isfinite(at_edge).all()
    assert not at_edge[:12].any()


def test_the_second_look_reads_more_digits(networks, assets):
    def mean_ap50():
        return np.mean([row["AP50"] for row in precision_table(networks, assets, 60, 0)[:10]])

    with patch.object(symbols, "look_again", lambda *arguments: arguments[2]):
        glanced = mean_ap50()
    assert mean_ap50() > max(glanced + 0.02, 0.9)


def test_the_second_look_rejects_a_digit_called_a_legend(networks, assets):
    beliefs, scores = np.eye(len(SYMBOLS))[[SYMBOLS.index("inch")]] * 0.9, []
    for seed in range(20):
        strip, printed = strip_with_truth(Chance(seed), assets, 96, 320, harm=0)
        for digit in [p for p in printed if p.index < 10 and p.within(96, 320)][:1]:
            guess = Guesses(digit.centre[None], digit.size[None] * (1.5, 1), beliefs, np.eye(8)[:1])
            scores.append(look_again(networks, strip, guess, [True]).beliefs[0, 10:].max())
    assert len(scores) > 10
    assert max(scores) < 0.5


def test_keeping_to_the_ruler_shortens_the_strip_and_loses_no_numeral(networks, assets):
    def held(shot, strip):
        bottoms_px = strip.tops_px + strip.across_px * len(strip.picture)
        seen = shapely.Polygon([*strip.tops_px, *bottoms_px[::-1]])
        return sum(seen.contains(shapely.MultiPoint(px)) for s, px in shot.symbols() if s.numeral)

    counts, shares = [], []
    for shot in (shoot("tapes", index, assets, seed=7) for index in range(8)):
        photo = Photo(shot.scene.image)
        found = next(c for v in frames.views(networks, photo) for c in search(networks, photo, v))
        strip = cut_print(photo, found.view, found.rows[0])
        with patch.object(print_strip, "_on_ruler", lambda *arguments: arguments[2:]):
            whole = cut_print(photo, found.view, found.rows[0])
        counts.append(held(shot, strip))
        shares.append(strip.picture.size / whole.picture.size)
        assert counts[-1] == held(shot, whole)
    assert sum(counts) > 20
    assert np.mean(shares) < 0.9


def test_a_faint_legend_gives_whole_units_no_unit(reader, clean_shot):
    images = [clean_shot("sticker", seed).scene.image for seed in range(6)]
    for belief, answered in ((0.9, True), (0.55, False)):
        with patch.object(
            numerals, "_legends", return_value=numerals.Print(legends={"cm": belief})
        ):
            readings = [reader.read(image) for image in images]
        assert answered == any(r.calibration and r.rulers[0].kind == "sparse" for r in readings)
