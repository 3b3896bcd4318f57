"""A server on the loopback address, and the token that it wants."""

import os
import re
import secrets
import signal
import socket
import threading
from contextlib import suppress
from typing import Self

import uvicorn
from starlette.types import ASGIApp

from ..errors import InputError

HOST = "127.0.0.1"


class Server:
    """Listens from the start, so that its address can be given out before `run`."""

    def __init__(self, port: int) -> None:
        given = os.environ.get("RULERMARK_TOKEN", "").strip()
        if not re.fullmatch(r"[!-~]*", given):
            raise InputError("RULERMARK_TOKEN must be ASCII, without spaces")
        self.token, self.token_was_given = given or secrets.token_urlsafe(24), bool(given)
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError as error:
            raise InputError(f"cannot use port {port}: {os.strerror(error.errno or 0)}") from error
        # asyncio does not set this on a socket made elsewhere, and each answer would wait 40 ms.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://{HOST}:{self._socket.getsockname()[1]}"

    def __enter__(self) -> Self:
        # uvicorn raises the signal again once it has stopped; by default that would skip clean-up.
        self._on_term = signal.signal(signal.SIGTERM, signal.default_int_handler)
        return self

    def __exit__(self, *_: object) -> None:
        signal.signal(signal.SIGTERM, self._on_term)
        self._socket.close()

    @staticmethod
    def exit_with_stdin() -> None:
        """A pipe closes however its host ends, on every system."""

        def watch() -> None:
            with suppress(OSError):
                while os.read(0, 4096):
                    pass
            os._exit(0)  # nobody is left to answer, and a read under way cannot be interrupted

        threading.Thread(target=watch, daemon=True).start()

    def run(self, app: ASGIApp) -> None:
        """Until a signal. Requests are not logged, since a file's name may identify a patient."""
        config = uvicorn.Config(
            app,
            loop="asyncio",
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=120,
            timeout_graceful_shutdown=5,
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([self._socket])
