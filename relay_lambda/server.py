"""How uvicorn serves the front, on Lambda and off it."""

from typing import Any

import uvicorn
from starlette.types import ASGIApp


def configure(app: ASGIApp, **options: Any) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        # Paths hold tokens.
        access_log=False,
        log_config=None,
        proxy_headers=False,
        server_header=False,
        # Longer than a client or a proxy keeps an idle connection, so that no request meets one as it closes.
        timeout_keep_alive=1000,
        **options,
    )
