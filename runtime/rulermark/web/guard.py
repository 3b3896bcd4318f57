"""Keeps other web pages and other users of the computer away from the photos."""

import secrets
from contextlib import suppress

import anyio
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .messages import refusal
from .server import HOST

_LINGER_S = 5
_HEADERS = {
    "cache-control": "no-store",  # no photo is left in a browser's cache
    "content-security-policy": "default-src 'self'; img-src 'self' blob: data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}


class Token:
    """Wants a bearer token. A cookie would not do: browsers send it to every port of a host."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
        app = self._app
        if scheme.lower() != "bearer" or not secrets.compare_digest(given.encode(), self._token):
            message = "send the token in the header 'Authorization: Bearer TOKEN'"
            app = refusal(401, message, {"www-authenticate": "Bearer"})
        await app(scope, receive, send)


class LocalOnly:
    """Refuses what another site sends through a browser, and forbids outside content."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        headers, app = Headers(scope=scope), self._app
        host = headers.get("host", HOST).lower()
        own = f"http://{host}"
        if host.partition(":")[0] not in (HOST, "localhost") or headers.get("origin", own) != own:
            app = refusal(403, f"only programs on this computer are answered, at {HOST}")
        await app(scope, receive, with_headers)


class Linger:
    """Sends an early refusal at once, and then discards the rest of the upload.

    A client that is cut off while it sends sees a broken pipe in place of the message.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        uploading = scope["method"] in ("POST", "PUT")

        async def watched() -> Message:
            nonlocal uploading
            message = await receive()
            uploading = message.get("more_body", False)
            return message

        async def lingering(message: Message) -> None:
            if uploading and message["type"] == "http.response.body":
                await send({**message, "more_body": True})
                with suppress(TimeoutError), anyio.fail_after(_LINGER_S):
                    while uploading:
                        await watched()
                message = {**message, "body": b""}
            await send(message)

        await self._app(scope, watched, lingering)
