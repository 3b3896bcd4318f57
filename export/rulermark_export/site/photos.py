"""A site's labelled photos: checked before any training, and split by patient."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import shapely

from rulermark import InputError, MeasurementError, Region
from rulermark.drawings import Drawing, Drawings
from rulermark.drawings.json_formats import NO_OUTLINE
from rulermark.folders import find_photos
from rulermark.kinds import SYMBOLS
from rulermark.photo import load_photo

from ..labels import Label
from ..render.chance import Chance
from ..render.labelled import Labelled

_RULER = "ruler"
_KNOWN_LENGTH = re.compile(r"(\d+(?:[.,]\d+)?) *mm")
_VALIDATION_SHARE, _TEST_SHARE = 20 / 250, 50 / 250  # the paper's
_MOST_NAMED = 30


def _class(name: str) -> str:
    return name.strip().casefold()


@dataclass(frozen=True, eq=False)
class SitePhoto:
    path: Path
    patient: str
    drawing: Drawing

    @property
    def bodies(self) -> list[shapely.Polygon]:
        shapes = [r.shape for r in self.drawing.regions if _class(r.name) == _RULER]
        return sorted(shapely.get_parts(shapes), key=lambda part: -part.area) if shapes else []

    def labelled(self) -> Labelled:
        rgb = load_photo(self.path).rgb
        body = np.zeros(rgb.shape[:2], np.uint8)
        for part in self.bodies:
            rings = (shapely.get_coordinates(ring) for ring in shapely.get_rings(part))
            cv2.fillPoly(body, [np.rint(ring * 8).astype(np.int32) for ring in rings], 255, shift=3)
        printed = [r for r in self.drawing.regions if _class(r.name) in SYMBOLS]
        corners_px = [shapely.get_coordinates(r.shape.oriented_envelope)[:4] for r in printed]
        symbols = np.array([SYMBOLS.index(_class(r.name)) for r in printed], np.int64)
        return Labelled(rgb, body, np.reshape(corners_px, (-1, 4, 2)), symbols)

    def label(self) -> Label:
        """For scoring. A line named with its length, such as "30 mm", is the truth of the scale."""
        if not self.bodies:
            return Label(str(self.path), "none")
        outline = tuple((x, y) for x, y in self.bodies[0].exterior.coords)
        for line in self.drawing.lines:
            if match := _KNOWN_LENGTH.fullmatch(_class(line.name)):
                (px, py), (qx, qy) = line.points_px[[0, -1]]
                mm = float(match[1].replace(",", "."))
                return Label(str(self.path), "ruler", "", "", (px, py), (qx, qy), mm, outline)
        return Label(str(self.path), "ruler", outline=outline)


def draw_photo(photos: Sequence[SitePhoto], rng: Chance) -> Labelled:
    return rng.choice(photos).labelled()


def _take_boxes(drawing: Drawing) -> None:
    """A box is enough for a digit, though not for a ruler."""
    for name, corners_px in drawing.boxes:
        if _class(name) != _RULER:
            drawing.faults.remove((name, NO_OUTLINE))
            with drawing.shape(name):
                drawing.regions.append(Region.from_rings([corners_px], name))


def _faults(path: Path, drawing: Drawing) -> list[str]:
    drawing.check(load_photo(path))
    faults = [f"{name or 'a shape'}: {message}" for name, message in drawing.faults]
    names = [r.name for r in drawing.regions if _class(r.name) not in (_RULER, *SYMBOLS)]
    names += [s.name for s in drawing.lines if not _KNOWN_LENGTH.fullmatch(_class(s.name))]
    known = 'ruler, 0 to 9, mm, cm and inch; for a line, its length, as in "30 mm"'
    return faults + [f"unknown class {name!r} (known: {known})" for name in dict.fromkeys(names)]


def load_site_photos(folder: Path, labels: Path, patients: Mapping[Path, str]) -> list[SitePhoto]:
    """The photos that have labels. Raises InputError, which names each fault that it finds.

    Without `patients`, each photo's patient is the subfolder that it lies in.
    """
    if not folder.is_dir():
        raise InputError(f"{folder} is no folder")
    paths = find_photos([folder])
    drawings, photos = Drawings(labels, paths), []
    faults = [f"{name}: it has labels, but there is no such photo" for name in drawings.unmatched()]
    for path in paths:
        *folders, _ = path.relative_to(folder).parts
        patient = patients.get(path.resolve(), "") if patients else "".join(folders[:1])
        try:
            if (drawing := drawings.of(path)) is None:
                continue
            _take_boxes(drawing)
            faults += [f"{path}: {fault}" for fault in _faults(path, drawing)]
            if not patient:
                raise InputError("no patient: give each patient a folder, or use --patients")
            photos.append(SitePhoto(path, _class(patient), drawing))
        except (InputError, MeasurementError) as error:
            faults.append(f"{path}: {error}")
    if faults:
        more = [f"and {len(faults) - _MOST_NAMED} more"] * (len(faults) > _MOST_NAMED)
        raise InputError("\n  ".join(["the labels need mending:", *faults[:_MOST_NAMED], *more]))
    return photos


def split_by_patient(photos: Sequence[SitePhoto]) -> tuple[list[SitePhoto], ...]:
    """Training, validation and test photos. No seed moves a patient from one to another."""
    patients = sorted(
        {photo.patient for photo in photos}, key=lambda name: hashlib.sha256(name.encode()).digest()
    )
    if len(patients) < 3:
        raise InputError(f"splitting needs 3 or more patients, and there are {len(patients)}")
    test, validation = (max(1, round(len(patients) * s)) for s in (_TEST_SHARE, _VALIDATION_SHARE))
    parts = patients[test + validation :], patients[test : test + validation], patients[:test]
    return tuple([photo for photo in photos if photo.patient in part] for part in map(set, parts))
