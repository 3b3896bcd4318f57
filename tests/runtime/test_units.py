"""The rules that keep decimal inches from passing for millimetres, on one tape's cues, altered."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from rulermark import assess, numerals
from rulermark.kinds import RowKind
from rulermark.numerals import Print
from rulermark.reasons import Refusal, Veto
from rulermark.results import Numeral
from rulermark.symbols import Detection
from rulermark.units import major_step_mm
from rulermark_geometry.curves import Curve


@pytest.fixture(scope="module")
def cues(reader, tape):
    with patch.object(assess, "major_step_mm", wraps=major_step_mm) as spy:
        reader.read(tape.scene.image)
    return replace(spy.call_args.args[0], cut=True, start_hidden=True)


def step_mm(cues, values, doubt=0.0, tick_mm=2.0, legends=None):
    shares = np.zeros(len(RowKind))
    shares[[RowKind.METRIC, RowKind.TENTHS]] = 1 - doubt, doubt
    tick = Curve(np.arange(2.0), np.full(2, tick_mm * cues.row.major_px / 10))
    row = replace(cues.row, marks=replace(cues.row.marks, shares=shares, tick=tick))
    run = tuple(Numeral(value, np.zeros((4, 2)), np.zeros(2)) for value in values)
    printed = Print(run, tuple(range(len(run))), 1, 0.2, legends=legends or {})
    try:
        return major_step_mm(replace(cues, row=row, printed=printed), None)[0]
    except Veto:
        return None


def test_numerals_past_a_yard_settle_a_doubt_unless_a_tick_made_them_so(cues):
    assert step_mm(cues, (53, 54, 55), doubt=0.3) == 10
    assert step_mm(cues, (113, 114, 115), doubt=0.3) is None


@pytest.mark.parametrize(("width_mm", "major_mm"), [(12, None), (25, 10), (60, None)])
def test_a_rule_too_wide_for_tenths_may_carry_more_doubt(cues, width_mm, major_mm):
    track = cues.row.marks.track
    ends_px, across_px = track.points(track.span_px), track.normal * cues.row.major_px / 10
    outline_px = np.r_[ends_px - 2 * across_px, ends_px[::-1] + (width_mm - 2) * across_px]
    wide = replace(cues, outline_px=outline_px)
    assert wide.width_mm == pytest.approx(width_mm, rel=0.01)
    assert step_mm(wide, (4, 5, 6), doubt=0.1) == major_mm


def test_a_row_that_may_be_a_comb_needs_numerals(cues):
    shares = np.zeros(len(RowKind))
    shares[[RowKind.METRIC, RowKind.COMB]] = 0.65, 0.35
    row = replace(cues.row, marks=replace(cues.row.marks, shares=shares))
    with pytest.raises(Refusal, match="reticle"):
        major_step_mm(replace(cues, row=row, printed=Print()), None)


def test_only_a_very_clear_legend_overrules_ticks_that_look_like_tenths(cues):
    assert step_mm(cues, (1, 2, 3), doubt=0.3, legends={"cm": 0.95}) == 10
    assert step_mm(cues, (1, 2, 3), doubt=0.3, legends={"cm": 0.8}) is None
    assert step_mm(cues, (1, 2, 3), doubt=0.1, legends={"cm": 0.8}) == 10


def test_very_long_ticks_with_single_digits_may_be_hundredths(cues):
    assert step_mm(cues, (6, 7, 8), tick_mm=4.5) == 10
    assert step_mm(cues, (6, 7, 8), tick_mm=5.2) is None
    assert step_mm(cues, (9, 10, 11), tick_mm=5.2) == 10


@pytest.mark.parametrize(("near", "far", "scale"), [("inch", "cm", False), ("cm", "inch", True)])
def test_of_two_legends_the_nearer_is_the_rows_own(reader, tape, near, far, scale):
    words = [
        Detection(symbol, np.array([20.0, top, 45, top + 12]), 0.95, 0)
        for symbol, top in ((near, 30), (far, 60))
    ]
    with patch.object(numerals, "name_symbols", return_value=words):
        assert bool(reader.read(tape.scene.image).calibration) == scale


def test_no_reticle_stands_beside_a_rule_that_was_ruled_out(reader, cues, clean_shot):
    comb, rule = clean_shot("comb", 0).scene.image, cues.row.marks
    assert reader.read(comb).calibration
    with patch("rulermark.reader.assess", lambda *a: replace(assess.assess(*a), vetoed=(rule,))):
        assert reader.read(comb).reason == "cues_disagree"
