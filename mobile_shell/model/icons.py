"""Apps' icons, as their pages send them."""

import base64
import io

SIZE = 64
MAX_SENT = 64 * 1024
_PREFIX = "data:image/png;base64,"


def read_icon(sent: object) -> bytes | None:
    """A PNG of at most `SIZE` pixels a side, drawn anew so that only its pixels are kept. None for anything else."""
    if not isinstance(sent, str) or not sent.startswith(_PREFIX) or len(sent) > MAX_SENT:
        return None
    from PIL import Image  # It would add to the shell's start.

    redrawn = io.BytesIO()
    try:
        with Image.open(io.BytesIO(base64.b64decode(sent.removeprefix(_PREFIX))), formats=["PNG"]) as image:
            if max(image.size) > SIZE:
                return None
            pixels = Image.frombytes("RGBA", image.size, image.convert("RGBA").tobytes())
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    pixels.save(redrawn, "PNG")
    return redrawn.getvalue() if pixels.getbbox() else None
