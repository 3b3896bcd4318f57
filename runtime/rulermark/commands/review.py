"""`rulermark review`."""

import argparse
import html
import sys
import tempfile
import threading
import webbrowser
from pathlib import Path
from urllib.parse import quote

from ..extras import require
from .web_options import open_reader


def _open_browser(address: str, private_folder: Path) -> None:
    """By way of a file, since other users can see a browser's command line, and so the token."""
    page = private_folder / "rulermark.html"
    page.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(address)}">', "utf-8")
    # Some browsers do not return until they are closed.
    threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()


def run(options: argparse.Namespace) -> int:
    require("web", "starlette", "uvicorn", "platformdirs", "xstatic")
    from platformdirs import user_data_path

    from ..web.review.album import Album
    from ..web.review.routes import review_app
    from ..web.server import Server

    home = user_data_path("rulermark", appauthor=False)
    with (
        Server(options.port) as server,
        Album(open_reader(options), options.folder, home) as album,
        tempfile.TemporaryDirectory() as private_folder,
    ):
        address = f"{server.url}/#{quote(server.token, safe='')}"
        print(address, flush=True)
        print("The page is at that address while this runs. Ctrl+C ends it.", file=sys.stderr)
        if not options.no_browser:
            _open_browser(address, Path(private_folder))
        server.run(review_app(album, server.token))
    return 0
