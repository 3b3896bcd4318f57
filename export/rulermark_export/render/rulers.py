"""The families of rulers: a body, its rows of ticks, and what else is printed on it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from rulermark.kinds import Rank, RowKind

from . import graduation
from .chance import Chance, Colour
from .clutter import crowd, logo
from .face import Face, Material, Row
from .glyphs import Glyphs
from .graduation import Edge

Graduate = Callable[[Edge], float]
RULE_STUFF = {"paper": 2.5, "plastic": 2.5, "steel": 3, "clear": 1.6, "wood": 0.6, "dark": 2}


def stuff(rng: Chance, name: str) -> tuple[Material, Colour]:
    """A material, and an ink that shows on it."""
    ink = rng.colour((0, 0.3), (0, 0.25)) if rng.hit(0.8) else rng.colour((0.6, 1), (0.2, 0.6))
    rim = rng.uniform(-0.4, 0.25) if rng.hit(0.4) else 0
    brushed = (rng.log_uniform(0.1, 8), rng.log_uniform(2, 12))[:: rng.pick({1: 4, -1: 1})]
    match name:
        case "paper":
            colour = rng.colour((0, 0.12), (0.75, 1))
            return Material(colour, grain=rng.uniform(0, 0.03), sheen=rng.uniform(0, 0.08)), ink
        case "plastic":
            colour = rng.colour((0, 0.7), (0.55, 1))
            if rng.hit(0.3):
                colour = rng.warm((0.11, 0.25), 0.7, 0.7)
            roundness = rng.uniform(0, 0.3) * rng.hit(0.3)
            return Material(colour, 1, 0.015, (2, 2), rng.uniform(0, 0.12), roundness, rim), ink
        case "steel":
            colour = rng.colour((0, 0.15), (0.22, 0.85))
            grain, sheen = rng.log_uniform(0.01, 0.14), rng.uniform(0.03, 0.4)
            if rng.hit(0.2):  # sand-blasted
                grain, brushed = rng.uniform(0.05, 0.25), (30, 30)
            shade = rng.uniform(0, 0.5) * colour[1] if rng.hit(0.93) else min(1, colour[1] + 0.4)
            return Material(colour, 1, grain, (brushed[0], brushed[1]), sheen, 0, rim), (shade,) * 3
        case "clear":
            colour, rim = rng.colour((0, 0.5), (0.5, 1)), rng.sign() * rng.uniform(0.15, 0.5)
            return Material(colour, rng.uniform(0.08, 0.6), sheen=0.1, rim=rim), ink
        case "wood":
            return Material(rng.warm((0.06, 0.12), 0.5, 0.55), 1, 0.08, (0.08, 2), 0.05), ink
        case _:
            colour = rng.colour((0, 0.5), (0.02, 0.35))
            material = Material(colour, grain=0.05, sheen=rng.uniform(0, 0.3), rim=-rim * 3)
            return material, rng.colour((0, 0.35), (0.55, 1))


def strip(
    rng: Chance,
    glyphs: Glyphs,
    material: str,
    span_mm: float,
    width_mm: float,
    first: Graduate,
    second: Graduate | None = None,
    inset_mm: float = 0.0,
    panel_mm: float = 0.0,
) -> Face:
    """A strip with a row along its top edge, and perhaps another along its bottom edge."""
    body, ink = stuff(rng, material)
    lead_mm, tail_mm = (rng.uniform(1, 9) if rng.hit(0.8) else 0.2 for _ in range(2))
    length_mm = lead_mm + span_mm + tail_mm + panel_mm
    face = Face.rounded(length_mm, width_mm, rng.uniform(0, 4) * rng.hit(0.45), body)
    face.ink_opacity = rng.uniform(0.3, 1) if rng.hit(0.3) else 1
    room_mm = (width_mm / 2 if second else width_mm) - inset_mm
    edge = Edge(face, rng, glyphs, ink, (lead_mm, inset_mm), span_mm, room_mm)
    top_mm, bottom_mm = inset_mm + first(edge) + 0.6, width_mm - 0.8
    if second:
        other = replace(edge, root_mm=(lead_mm, width_mm - inset_mm), inward=(0, -1))
        bottom_mm -= inset_mm + second(other)
    crowd(face, rng, glyphs, (1, top_mm, length_mm - panel_mm - 1, bottom_mm), ink)
    if panel_mm:
        logo(face, rng, glyphs, (length_mm - panel_mm, 1, length_mm - 1, width_mm - 1), ink)
    if inset_mm > 1 and rng.hit(0.15):
        face.frame((0.5, 0.5, length_mm - 0.5, width_mm - 0.5), 0.3, ink)
    return face


def _inset_mm(rng: Chance) -> float:
    return rng.uniform(0.3, 2.2) if rng.hit(0.3) else 0


def _inch(edge: Edge) -> float:
    return graduation.inch(edge, decimal=edge.rng.hit(0.22))


def tape(rng: Chance, glyphs: Glyphs) -> Face:
    """A 3 to 5 cm paper tape in millimetres, as used in a mouth."""
    span_mm, width_mm = rng.choice((30, 40, 50)), rng.uniform(8, 16)
    return strip(rng, glyphs, "paper", span_mm, width_mm, graduation.metric, None, _inset_mm(rng))


def rule(rng: Chance, glyphs: Glyphs, second: Graduate | None = None) -> Face:
    span_mm = rng.choice((50, 70, 100, 100, 150, 150, 200, 300))
    width_mm = rng.log_uniform(13 if second else 9, 42)
    material, inset_mm = rng.pick(RULE_STUFF), _inset_mm(rng)
    return strip(rng, glyphs, material, span_mm, width_mm, graduation.metric, second, inset_mm)


def inch_rule(rng: Chance, glyphs: Glyphs, first: Graduate = _inch) -> Face:
    span_mm, width_mm = rng.choice((77, 102, 153, 305)), rng.log_uniform(13, 35)
    second = _inch if rng.hit(0.3) else None
    return strip(rng, glyphs, rng.pick(RULE_STUFF), span_mm, width_mm, first, second)


def sticker(rng: Chance, glyphs: Glyphs, unit: str | None = "cm") -> Face:
    span_mm, width_mm = rng.choice((52, 60, 60, 80, 100, 150)), rng.uniform(15, 36)
    inset_mm = rng.uniform(1, width_mm * 0.4) if rng.hit(0.8) else 0
    material = rng.pick({"paper": 8, "plastic": 1, "dark": 1, "steel": 1})
    first = partial(graduation.sparse, unit=unit)
    face = strip(rng, glyphs, material, span_mm, width_mm, first, None, inset_mm)
    if inset_mm > 5 and unit == "cm" and rng.hit(0.3):  # inches on the other side of the baseline
        root_mm, ink = (face.rows[0].origin_mm[0], inset_mm), face.stamps[0][-3:]
        edge = Edge(face, rng, glyphs, (ink[0], ink[1], ink[2]), root_mm, span_mm, inset_mm)
        graduation.inch(replace(edge, inward=(0, -1)), False, 8)
    return face


def block_scale(rng: Chance, glyphs: Glyphs) -> Face:
    span_mm, width_mm = rng.choice((50, 100, 100, 100)), rng.uniform(16, 28)
    inset_mm = rng.uniform(0.3, 3) if rng.hit(0.7) else width_mm * rng.uniform(0.3, 0.6)
    material, panel_mm = rng.pick({"dark": 3, "paper": 1}), rng.uniform(15, 45) * rng.hit(0.6)
    first = graduation.blocks
    return strip(rng, glyphs, material, span_mm, width_mm, first, None, inset_mm, panel_mm)


def unlabelled(rng: Chance, glyphs: Glyphs) -> Face:
    """Ticks that no photo can give a unit."""
    if rng.hit(0.5):
        return sticker(rng, glyphs, None)
    return strip(rng, glyphs, rng.pick(RULE_STUFF), 60, rng.uniform(8, 25), graduation.plain)


def dental(rng: Chance, glyphs: Glyphs) -> Face:
    """A steel rule that tapers to a point, graduated along its straight edge."""
    face = strip(rng, glyphs, "steel", rng.choice((50, 70)), rng.uniform(10, 15), graduation.metric)
    start_mm, width_mm = face.rows[0].origin_mm[0] - 0.3, face.width_mm
    face.x_mm = np.array([start_mm, start_mm + rng.uniform(18, 42), face.length_mm])
    face.top_mm, face.bottom_mm = np.zeros(3), np.array([rng.uniform(1, 3.5), width_mm, width_mm])
    return face


def l_scale(rng: Chance, glyphs: Glyphs) -> Face:
    """Two arms at a right angle, graduated along their inner edges."""
    body, ink = stuff(rng, rng.pick({"paper": 3, "dark": 1}))
    arm_mm, span_mm = rng.uniform(14, 25), rng.choice((50, 80))
    end_mm = arm_mm + span_mm + 3
    x_mm = np.array([0, arm_mm, arm_mm + 0.01, end_mm])
    face = Face(x_mm, np.zeros(4), np.array([end_mm, end_mm, arm_mm, arm_mm]), body)
    edge = Edge(face, rng, glyphs, ink, (arm_mm, arm_mm), span_mm, arm_mm * 0.7, inward=(0, -1))
    state = rng.getstate()
    graduation.metric(edge)
    rng.setstate(state)  # both arms are printed alike
    used_mm = graduation.metric(replace(edge, along=(0, 1), inward=(-1, 0)))
    crowd(face, rng, glyphs, (1, 0.5, end_mm - 1, arm_mm - used_mm - 0.5), ink)
    return face


def _bodiless(rng: Chance, glyphs: Glyphs, draw: Callable[[Edge], None], span_mm: int) -> Face:
    face = Face.rounded(span_mm + 2, 5, 0, Material((0, 0, 0), opacity=0))
    face.has_body, face.ink_opacity = False, rng.uniform(0.35, 1)
    ink = rng.colour((0, 0.6), (0, 0.25)) if rng.hit(0.88) else rng.colour((0, 0.2), (0.9, 1))
    draw(Edge(face, rng, glyphs, ink, (1, 2), span_mm, 2))
    return face


def comb(rng: Chance, glyphs: Glyphs) -> Face:
    return _bodiless(rng, glyphs, graduation.comb, 10)


def reticle(rng: Chance, glyphs: Glyphs) -> Face:
    return _bodiless(rng, glyphs, graduation.reticle, rng.choice((10, 10, 15, 20)))


# From the tip: (rings, black bands), in mm.
PROBES: dict[str, tuple[tuple[float, ...], tuple[tuple[float, float], ...]]] = {
    "unc-15": ((1, 2, 3, 6, 7, 8, 11, 12, 13), ((4, 5), (9, 10), (14, 15))),
    "williams": ((1, 2, 3, 5, 7, 8, 9, 10), ()),
    "marquis": ((), ((3, 6), (9, 12))),
    "who": ((8.5, 11.5), ((3.5, 5.5),)),
}


def probe(rng: Chance, glyphs: Glyphs, name: str | None = None) -> Face:
    """A periodontal probe. Its marks are its rings and the two ends of each band."""
    return marked_rod(rng, *PROBES[name or rng.choice(list(PROBES))])


def marked_rod(
    rng: Chance, rings_mm: tuple[float, ...], bands_mm: tuple[tuple[float, float], ...]
) -> Face:
    colour = (
        rng.colour((0, 0.15), (0.55, 0.95)) if rng.hit(0.8) else rng.warm((0.1, 0.16), 0.7, 0.8)
    )
    body = Material(colour, sheen=0.2, roundness=rng.uniform(0.2, 0.7))
    radii_mm = np.array([0.2, 0.42, 0.6, 1.2]) * rng.uniform(0.9, 1.4)
    x_mm = np.array([0, 16, 24, rng.uniform(30, 60)]) * max(1, max(rings_mm, default=0) / 15)
    face = Face(x_mm, 2 - radii_mm, 2 + radii_mm, body)
    ink, ring_mm = rng.colour((0, 0.3), (0, 0.2)), rng.uniform(0.08, 0.2)
    for start_mm, end_mm in [(at - ring_mm, at + ring_mm) for at in rings_mm] + list(bands_mm):
        face.fill((start_mm, 0, end_mm, 4), ink)
    at_mm = np.sort(np.concatenate([rings_mm, np.ravel(bands_mm)]))
    ranks = np.full(len(at_mm), Rank.FINE)
    face.rows.append(Row(RowKind.PROBE, (0, 2), (1, 0), (0, 1), at_mm, ranks, 0.7, 0.4))
    return face


Family = Callable[[Chance, Glyphs], Face]
FAMILIES: dict[str, Family] = {
    "tape": tape,
    "rule": rule,
    "two-edge": partial(rule, second=graduation.metric),
    "dual": partial(rule, second=_inch),
    "dual-tenths": partial(rule, second=partial(graduation.inch, decimal=True)),
    "inch": inch_rule,
    "tenths": partial(inch_rule, first=partial(graduation.inch, decimal=True)),
    "hundredths": partial(inch_rule, first=partial(graduation.inch, decimal=True, parts=100)),
    "dental": dental,
    "sticker": sticker,
    "inch-sticker": partial(sticker, unit="inch"),
    "block": block_scale,
    "l-scale": l_scale,
    "comb": comb,
    "reticle": reticle,
    "probe": probe,
    "unlabelled": unlabelled,
}
# How often each family is drawn for training.
SHARES = {
    "tape": 14, "rule": 18, "two-edge": 5, "dual": 17, "inch": 3, "dental": 6, "sticker": 9,
    "inch-sticker": 0.7, "block": 8, "l-scale": 2, "comb": 6, "reticle": 7, "probe": 2.5,
    "unlabelled": 1.5,
}  # fmt: skip
