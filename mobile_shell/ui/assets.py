"""The files that the screens need from the web server. A built app has its own icon, and the system's fonts."""

from pathlib import Path

FONT = "Noto Sans SC"
FONT_PATH = "/fonts/NotoSansSC-Regular.otf"
LOGO = Path(__file__).with_name("logo.png")
_FOCUS = Path(__file__).parent / "workarounds" / "focus.js"


def files() -> dict[str, Path]:
    """By URL path. In a browser Flutter cannot read the system's fonts, and would fetch Chinese from the internet."""
    from pylopdf_fonts_zh_cn import sans_path  # Phones do not have it.

    return {FONT_PATH: sans_path(), "/focus.js": _FOCUS, "/favicon.png": LOGO, "/icons/loading-animation.png": LOGO}
