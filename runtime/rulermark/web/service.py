"""The HTTP service: a photo in, the JSON of `rulermark measure` out."""

from functools import partial

import anyio
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from ..calibration import Calibration
from ..photo import load_photo
from ..reader import Reader
from ..report import Json, report
from ..results import Reading
from .app import local_app
from .forms import Job, Options
from .guard import Token
from .messages import answer, parse, read_body
from .openapi import description


class Service:
    """Reads `workers` photos at once, lets `queue` more wait, and refuses the rest."""

    def __init__(self, reader: Reader, max_mb: int, workers: int, queue: int) -> None:
        self._reader, self._max_mb = reader, max_mb
        self._workers, self._places = anyio.CapacityLimiter(workers), workers + queue
        self._pending = 0  # touched by the event loop alone

    def app(self, token: str) -> ASGIApp:
        post = partial(Route, methods=["POST"], middleware=[Middleware(Token, token)])
        return local_app(
            [
                post("/v1/readings", partial(self._post, as_json=False)),
                post("/v1/measurements", partial(self._post, as_json=True)),
                Route("/v1/health", self._health),
                Route("/openapi.json", lambda _: answer(description())),
            ]
        )

    async def _health(self, _: Request) -> Response:
        return answer({"status": "ok", "pending": self._pending})

    async def _post(self, request: Request, as_json: bool) -> Response:
        options = Options.of(request.query_params)
        if self._pending >= self._places:
            raise HTTPException(429, "the queue is full: try again shortly", {"retry-after": "1"})
        self._pending += 1  # before the body is taken, so that the queue bounds memory too
        try:
            work = partial(self._measure, options, await read_body(request, self._max_mb), as_json)
            return answer(await anyio.to_thread.run_sync(work, limiter=self._workers))
        finally:
            self._pending -= 1

    def _measure(self, options: Options, body: bytes, as_json: bool) -> Json:
        drawing, profile, manual = options.drawing(), options.profile(), options.manual()
        if as_json:
            job = parse(body, Job)
            job.add_to(drawing)
            body = job.photo
        photo = load_photo(body)
        if manual:
            calibration = Calibration.manual(*manual, photo.size_px, photo.focal_px)
            reading = Reading(photo.size_px, calibration=calibration)
        else:
            reading = self._reader.read(photo, ruler=profile)
        return report(options.file, reading, drawing, options.depth_mm, options.unit)
