"""`rulermark serve`."""

import argparse
import json

from ..extras import require
from .web_options import open_reader


def run(options: argparse.Namespace) -> int:
    require("web", "starlette", "uvicorn")
    from ..web.server import Server
    from ..web.service import Service

    with Server(options.port) as server:
        service = Service(open_reader(options), options.max_mb, options.workers, options.queue)
        if options.exit_with_stdin:
            server.exit_with_stdin()
        ready = {"url": server.url} | ({} if server.token_was_given else {"token": server.token})
        print(json.dumps(ready), flush=True)
        server.run(service.app(server.token))
    return 0
