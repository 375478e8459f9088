"""The front behind CloudFront, which gives a stack its custom domain. The function's own URL goes on working."""

from urllib.parse import quote

from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from relay_lambda.keys import Secret, same

PROOF = b"x-pagewire-cdn"
"""CloudFront sets this header to the stack's secret, over any that the caller sent."""
_VIEWER = b"cloudfront-viewer-address"
_PAGES = ("/pair", "/signin", "/admin")


def behind_cdn(app: ASGIApp, public_url: str, proof: Secret) -> ASGIApp:
    """Anyone can call the function's URL, so a viewer's address is believed only with the proof."""
    host = public_url.partition("://")[2].encode()

    async def restored(scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        claimed = headers.get(PROOF, b"").decode("latin-1")
        if claimed and proof.accepts(lambda value: same(value, claimed)):
            kept = [pair for pair in scope["headers"] if pair[0] not in (PROOF, b"host")]
            scope["headers"] = [*kept, (b"host", host)]
            # It ends in the port, and an IPv6 address has no brackets.
            if address := headers.get(_VIEWER, b"").decode("latin-1").rpartition(":")[0]:
                scope["client"] = (address.strip("[]"), 0)
        elif scope["method"] == "GET" and scope["path"] in _PAGES:
            # These pages work only at the relay's own origin. The browser keeps a fragment.
            query = scope["query_string"].decode("latin-1")
            moved = RedirectResponse(f"{public_url}{quote(scope['path'])}{query and '?'}{query}")
            return await moved(scope, receive, send)
        return await app(scope, receive, send)

    return restored
