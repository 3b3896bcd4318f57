"""A reading and its measurements as plain data: the JSON that the commands print."""

from dataclasses import asdict
from typing import Any

from .calibration import Calibration, Measurement
from .drawings import Drawing
from .errors import MeasurementError
from .results import Reading

Json = dict[str, Any]
PLANE_NOTE = (
    "Sizes have 95 % intervals, and hold for a lesion in the ruler's plane: "
    "10 mm of depth at 100 mm from the camera is 10 % of length."
)


def in_unit(sizes: dict[str, Measurement], unit: str) -> Json:
    """Sizes whose names end in _mm or _mm2, in "mm" or "cm"."""
    converted = {}
    for name, size in sizes.items():
        divisor = (100 if name.endswith("2") else 10) if unit == "cm" else 1
        converted[name.replace("_mm", f"_{unit}")] = {
            k: v / divisor for k, v in asdict(size).items()
        }
    return converted


def _measurements(calibration: Calibration, drawing: Drawing, depth_mm: float, unit: str) -> Json:
    entries: list[Json] = []
    for line in drawing.lines:
        entries.append({"name": line.name})
        try:
            entries[-1] |= in_unit(
                {"length_mm": calibration.length(line.points_px, depth_mm)}, unit
            )
        except MeasurementError as error:
            entries[-1]["error"] = str(error)
    for region in drawing.regions:
        entries.append({"name": region.name})
        try:
            fields = vars(calibration.measure(region, depth_mm)).copy()
            ends = {name: fields.pop(name).tolist() for name in ("length_ends_px", "width_ends_px")}
            entries[-1] |= in_unit(fields, unit) | ends
        except MeasurementError as error:
            entries[-1]["error"] = str(error)
    entries += [{"name": name, "error": message} for name, message in drawing.faults]
    result: Json = {"measurements": entries}
    # A total that left a lesion out would be a wrong number.
    if len(drawing.regions) > 1 and not any("error" in entry for entry in entries):
        total = calibration.total_area(drawing.regions, depth_mm)
        result |= in_unit({"total_area_mm2": total}, unit)
    return result


def blank_report(file: str, status: str, message: str | None = None) -> Json:
    scale = dict.fromkeys(("px_per_mm", "unit_source", "tilt_deg", "bent", "provider"))
    head = {"file": file, "status": status, "reason": None, "message": message}
    return head | scale | {"rulers": [], "measurements": []}


def report(
    file: str, reading: Reading, drawing: Drawing, depth_mm: float = 0, unit: str = "mm"
) -> Json:
    result = blank_report(file, reading.status, reading.message)
    result |= {"reason": reading.reason, "provider": reading.provider}
    result["rulers"] = [
        {
            "kind": ruler.kind,
            "reason": ruler.reason,
            "fully_visible": ruler.fully_visible,
            "quad_px": ruler.quad.round(1).tolist(),
            "ticks": len(ruler.ticks_px),
            "numerals": [numeral.value for numeral in ruler.numerals],
            "legends": ruler.legends,
            "px_per_mm_by": asdict(ruler.scales),
        }
        for ruler in reading.rulers
    ]
    if calibration := reading.calibration:
        result["px_per_mm"], result["unit_source"] = calibration.px_per_mm, calibration.unit_source
        result["tilt_deg"], result["bent"] = asdict(calibration.tilt_deg), calibration.bent
        result |= _measurements(calibration, drawing, depth_mm, unit)
    return result
