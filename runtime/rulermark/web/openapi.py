"""The service's OpenAPI description. The answers' types here only describe what `report` gives."""

from typing import Literal, NotRequired, TypedDict

import msgspec

from ..calibration import Measurement, UnitSource
from ..reasons import Reason
from ..report import Json
from ..results import Scales, Status
from .forms import Job, Options
from .messages import UPLOAD_S

_Point = tuple[float, float]
_SCHEMAS = "#/components/schemas/{name}"
_REFUSALS = {
    "400": "The photo, an option or a shape cannot be used.",
    "401": "The token is missing or wrong.",
    "403": "The request came from a web page, or under another host name.",
    "408": f"The body did not arrive within {UPLOAD_S} s.",
    "413": "The body is over the size limit.",
    "429": "The queue is full. See Retry-After.",
}


class RulerFound(TypedDict):
    kind: str
    reason: Reason | None
    fully_visible: bool
    quad_px: list[_Point]
    ticks: int
    numerals: list[int]
    legends: list[str]
    px_per_mm_by: Scales


class Sizes(TypedDict):
    """Of one line or region, or the error that kept it from being measured."""

    name: str
    error: NotRequired[str]
    length_mm: NotRequired[Measurement]
    width_mm: NotRequired[Measurement]
    area_mm2: NotRequired[Measurement]
    perimeter_mm: NotRequired[Measurement]
    length_by_width_mm2: NotRequired[Measurement]
    length_ends_px: NotRequired[list[_Point]]
    width_ends_px: NotRequired[list[_Point]]


class Report(TypedDict):
    """There is a scale, and there are measurements, only when the status is ok."""

    file: str
    status: Status
    reason: Reason | None
    message: str | None
    px_per_mm: float | None
    unit_source: UnitSource | None
    tilt_deg: Measurement | None
    bent: bool | None
    provider: str | None
    rulers: list[RulerFound]
    measurements: list[Sizes]
    total_area_mm2: NotRequired[Measurement]


class Refusal(TypedDict):
    status: Literal["error"]
    message: str


class Health(TypedDict):
    """`pending` counts the requests that are being read or are waiting."""

    status: Literal["ok"]
    pending: int


def _json(form: type, text: str) -> Json:
    schema = {"$ref": _SCHEMAS.format(name=form.__name__)}
    return {"description": text, "content": {"application/json": {"schema": schema}}}


def description() -> Json:
    forms = (Options, Job, Report, Refusal, Health)
    _, schemas = msgspec.json.schema_components(forms, ref_template=_SCHEMAS)
    parameters = [
        {"name": name, "in": "query", "description": schema.pop("description"), "schema": schema}
        for name, schema in schemas.pop("Options")["properties"].items()
    ]
    responses = {"200": _json(Report, "The photo was opened, ruler or not.")}
    responses |= {code: _json(Refusal, text) for code, text in _REFUSALS.items()}

    def post(name: str, summary: str, body: Json) -> Json:
        head = {"operationId": name, "summary": summary, "requestBody": body | {"required": True}}
        return {"post": head | {"parameters": parameters, "responses": responses}}

    file = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    health = {"operationId": "health", "responses": {"200": _json(Health, "It is running.")}}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "rulermark",
            "version": "1",
            "description": "Points are (x, y) in pixels of the upright photo (EXIF rotation "
            "applied), with (0, 0) at the centre of the top-left pixel.",
        },
        "security": [{"token": []}],
        "paths": {
            "/v1/readings": post("read", "Read a photo", {"content": file}),
            "/v1/measurements": post(
                "measure", "Read a photo and measure named shapes", _json(Job, "The job.")
            ),
            "/v1/health": {"get": health | {"security": []}},
        },
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
