"""Measurements as a DICOM TID 1500 report on the rectified picture. Needs the `dicom` extra."""

from collections.abc import Sequence
from dataclasses import dataclass

import shapely
from highdicom import sr
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.uid import generate_uid

from rulermark_geometry.arrays import Floats

from .calibration import Calibration, Measurement
from .dicom_image import new_instance
from .drawings import Drawing, Line
from .flatten import Rectified
from .region import Region
from .release import code_version
from .terminal import printable

_MAX_POINTS = 8000  # an element of 32-bit floats holds 64 kB
_MM, _MM2 = codes.UCUM.Millimeter, codes.UCUM.SquareMillimeter
_PROCEDURE = Code("363679005", "SCT", "Imaging procedure")
Group = sr.MeasurementsAndQualitativeEvaluations | sr.PlanarROIMeasurementsAndQualitativeEvaluations


@dataclass(frozen=True)
class _Writer:
    image: Dataset
    flat: Rectified
    calibration: Calibration
    depth_mm: float

    def _points(self, line_px: Floats) -> Floats:
        """In the picture, where DICOM puts (0, 0) at the corner of the first pixel."""
        points, slack_px = self.flat.locate(line_px) + 0.5, 0.05
        while len(points) > _MAX_POINTS:
            points = shapely.get_coordinates(shapely.LineString(points).simplify(slack_px))
            slack_px *= 2
        return points

    def _size(
        self, name: Code, size: Measurement, unit: Code, lines_px: Sequence[Floats] = ()
    ) -> sr.Measurement:
        interval = sr.MeasurementProperties()  # its own arguments for this would have no unit
        for end, amount in (
            (codes.SCT.RangeOfUpperMeasurementUncertainty, size.high - size.value),
            (codes.SCT.RangeOfLowerMeasurementUncertainty, size.value - size.low),
        ):
            interval.append(sr.NumContentItem(end, amount, unit, None, "HAS PROPERTIES"))
        source = sr.SourceImageForRegion.from_source_image(self.image)
        return sr.Measurement(
            name,
            size.value,
            unit,
            algorithm_id=sr.AlgorithmIdentification("rulermark", code_version()),
            properties=interval,
            referenced_coordinates=[
                sr.CoordinatesForMeasurement("POLYLINE", self._points(line_px), source)
                for line_px in lines_px
            ],
        )

    def line(self, line: Line, name: sr.TrackingIdentifier) -> Group:
        length = self.calibration.length(line.points_px, self.depth_mm)
        size = self._size(codes.SCT.Length, length, _MM, [line.points_px])
        return sr.MeasurementsAndQualitativeEvaluations(name, measurements=[size])

    def region(self, region: Region, name: sr.TrackingIdentifier) -> list[Group]:
        """Its outline, and its callipers, which a planar group may not hold."""
        sizes = self.calibration.measure(region, self.depth_mm)
        rings_px = list(
            map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(region.shape)))
        )
        # A planar group has one ring. Holes and parts go with the area that they bound.
        several_px = rings_px if len(rings_px) > 1 else []
        flat_sizes = [
            self._size(codes.SCT.Area, sizes.area_mm2, _MM2, several_px),
            self._size(codes.SCT.Perimeter, sizes.perimeter_mm, _MM),
        ]
        callipers = [
            self._size(codes.SCT.LongAxis, sizes.length_mm, _MM, [sizes.length_ends_px]),
            self._size(codes.SCT.PerpendicularAxis, sizes.width_mm, _MM, [sizes.width_ends_px]),
        ]
        if several_px:
            together = flat_sizes + callipers
            return [sr.MeasurementsAndQualitativeEvaluations(name, measurements=together)]
        source = sr.SourceImageForRegion.from_source_image(self.image)
        outline = sr.ImageRegion("POLYLINE", self._points(rings_px[0]), source)
        return [
            sr.PlanarROIMeasurementsAndQualitativeEvaluations(
                name, outline, measurements=flat_sizes
            ),
            sr.MeasurementsAndQualitativeEvaluations(name, measurements=callipers),
        ]


def _tracked(name: str, otherwise: str) -> sr.TrackingIdentifier:
    return sr.TrackingIdentifier(generate_uid(None), printable(name.strip()) or otherwise)


def measurement_report(
    image: Dataset, flat: Rectified, calibration: Calibration, drawing: Drawing, depth_mm: float
) -> Dataset:
    """Of what was drawn on the photo, in the study of `image`, which holds `flat`."""
    writer = _Writer(image, flat, calibration, depth_mm)
    groups = [
        writer.line(line, _tracked(line.name, f"line {number}"))
        for number, line in enumerate(drawing.lines, 1)
    ]
    for number, region in enumerate(drawing.regions, 1):
        groups += writer.region(region, _tracked(region.name, f"region {number}"))
    device = sr.DeviceObserverIdentifyingAttributes(generate_uid(None), "rulermark")
    observer = sr.ObserverContext(codes.DCM.Device, device)
    content = sr.MeasurementReport(
        sr.ObservationContext(observer_device_context=observer), _PROCEDURE, groups
    )
    # highdicom refuses values that archives do hold, such as the sex "U", but copies them later.
    evidence = Dataset({element.tag: element for element in image})
    for keyword in ("PatientSex", "PatientBirthDate", "StudyDate", "StudyTime"):
        evidence.add_new(keyword, image[keyword].VR, None)
    report = sr.ComprehensiveSR(
        [evidence],
        content[0],
        is_complete=True,
        series_description="Measurements",
        **new_instance(1),
    )
    report.copy_patient_and_study_information(image)
    return report
