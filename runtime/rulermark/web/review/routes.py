"""The review page's addresses. Only its own files, which hold no data, need no token."""

import mimetypes
from collections.abc import Callable
from functools import partial
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp
from xstatic.pkg import leaflet  # type: ignore[import-untyped]

from ...record import Shape
from ..app import local_app
from ..guard import Token
from ..messages import answer, parse, read_body
from . import exports, outlines, views
from .album import Album, Conflict, Item
from .edits import Drawn, Rescaled

_STATIC = Path(__file__).parents[1] / "static"
_MAX_PHOTO_MB, _MAX_JSON_MB = 300, 5


def _route(
    method: str, path: str, handle: Callable[[Request, bytes], object], max_mb: int = _MAX_JSON_MB
) -> Route:
    """`handle` runs off the event loop, and gives a response or what to send as JSON."""

    async def endpoint(request: Request) -> Response:
        try:
            result = await run_in_threadpool(handle, request, await read_body(request, max_mb))
        except Conflict as error:
            raise HTTPException(409, str(error)) from error
        return result if isinstance(result, Response) else answer(result)

    return Route(path, endpoint, methods=[method])


class _Api:
    def __init__(self, album: Album) -> None:
        self._album = album

    def routes(self) -> list[Route]:
        return [
            _route("GET", "/photos", lambda *_: views.listing(self._album)),
            _route("POST", "/photos", self._add, _MAX_PHOTO_MB),
            _route("GET", "/photos/{key}", self._open),
            _route("DELETE", "/photos/{key}", lambda r, _: self._album.remove(self._item(r))),
            _route("GET", "/photos/{key}/tiles/{level:int}/{column:int}/{row:int}", self._tile),
            _route("PUT", "/photos/{key}/work", self._save),
            _route("PUT", "/photos/{key}/scale", self._rescale),
            _route("POST", "/photos/{key}/sizes", self._sizes),
            _route("POST", "/photos/{key}/snap", self._snap),
            _route("POST", "/tidy", self._tidy),
            _route("GET", "/photos/{key}/overlay", self._overlay),
            _route("GET", "/visits/{key}/{first:int}/{other}/{second:int}", self._visits),
            _route("GET", "/table", self._table),
        ]

    def _item(self, request: Request, name: str = "key") -> Item:
        if item := self._album.get(request.path_params[name]):
            return item
        raise HTTPException(404, "there is no such photo")

    def _add(self, request: Request, body: bytes) -> object:
        return views.row(self._album.add(request.query_params.get("name", ""), body))

    def _open(self, request: Request, _: bytes) -> object:
        item = self._item(request)
        return views.sheet(item, self._album.work(item))

    def _tile(self, request: Request, _: bytes) -> Response:
        place = (request.path_params[name] for name in ("level", "column", "row"))
        return _jpeg(self._album.pyramid(self._item(request)).tile(*place))

    def _save(self, request: Request, body: bytes) -> object:
        item, edit = self._item(request), parse(body, Drawn)
        return views.sheet(item, self._album.change(item, edit.revision, edit.apply))

    def _rescale(self, request: Request, body: bytes) -> object:
        album, item, edit = self._album, self._item(request), parse(body, Rescaled)
        apply = partial(edit.apply, album.reader, album.pyramid(item).photo)
        return views.sheet(item, album.change(item, edit.revision, apply))

    def _sizes(self, request: Request, body: bytes) -> object:
        return views.sizes(self._album.work(self._item(request)).record, parse(body, Shape))

    def _snap(self, request: Request, body: bytes) -> object:
        rgb = self._album.pyramid(self._item(request)).photo.rgb
        return outlines.snap(rgb, parse(body, Shape).points_px).tolist()

    def _tidy(self, _: Request, body: bytes) -> object:
        return outlines.tidy(parse(body, Shape).points_px).tolist()

    def _overlay(self, request: Request, _: bytes) -> Response:
        return _jpeg(exports.overlay(self._album, self._item(request)))

    def _visits(self, request: Request, _: bytes) -> object:
        names = (("key", "first"), ("other", "second"))
        lesions = [(self._item(request, key), request.path_params[number]) for key, number in names]
        return exports.visits(self._album, lesions)

    def _table(self, *_: object) -> Response:
        return Response(exports.table(self._album), media_type="text/csv")


def _jpeg(data: bytes) -> Response:
    return Response(data, media_type="image/jpeg")


def review_app(album: Album, token: str) -> ASGIApp:
    mimetypes.add_type("text/javascript", ".js")  # the Windows registry may call it plain text
    return local_app(
        [
            Mount("/api", routes=_Api(album).routes(), middleware=[Middleware(Token, token)]),
            Mount("/leaflet", StaticFiles(directory=leaflet.BASE_DIR)),
            Mount("/", StaticFiles(directory=_STATIC, html=True)),
        ]
    )
