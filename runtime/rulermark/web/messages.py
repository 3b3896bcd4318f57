"""Request bodies within a limit, and answers as JSON."""

import json
from collections.abc import Mapping
from typing import TypeVar

import anyio
import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from ..errors import InputError

T = TypeVar("T")
UPLOAD_S = 60


def answer(data: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps(data), status, headers, "application/json")


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return answer({"status": "error", "message": message}, status, headers)


async def read_body(request: Request, limit_mb: int) -> bytes:
    too_large = HTTPException(413, f"the request is over the limit of {limit_mb} MB")
    left_bytes, chunks = limit_mb * 10**6, []
    if int(request.headers.get("content-length", 0)) > left_bytes:
        raise too_large
    try:
        with anyio.fail_after(UPLOAD_S):
            async for chunk in request.stream():
                if (left_bytes := left_bytes - len(chunk)) < 0:
                    raise too_large
                chunks.append(chunk)
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"the request did not arrive within {UPLOAD_S} s") from None
    return b"".join(chunks)


def parse(body: bytes, form: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=form)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"the body is not the JSON expected: {error}") from error
