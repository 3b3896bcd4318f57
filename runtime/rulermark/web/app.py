"""What both servers share: the guards, and how an error becomes an answer."""

from collections.abc import Sequence

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute
from starlette.types import ASGIApp

from ..errors import InputError, MeasurementError
from .guard import Linger, LocalOnly
from .messages import refusal


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, error.headers)
    if isinstance(error, InputError | MeasurementError):
        return refusal(400, str(error))
    return refusal(500, "rulermark failed unexpectedly; its standard error has the details")


def local_app(routes: Sequence[BaseRoute]) -> ASGIApp:
    errors = (HTTPException, InputError, MeasurementError, Exception)
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys(errors, _refuse))
    return Linger(LocalOnly(app))
