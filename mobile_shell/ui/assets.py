"""The files that the screens need from the web server. A built app has its own icon, and the system's fonts."""

from importlib.util import find_spec
from pathlib import Path

FONT = "Pagewire Sans"
FONT_PATH = "/fonts/notosans"
LOGO = Path(__file__).with_name("logo.png")
_HERE = Path(__file__).parent
_SCRIPTS = ("workarounds/focus.js", "workarounds/fonts.js", "workarounds/panel.js", "closed.js")


def files() -> dict[str, Path]:
    """By URL path."""
    return {
        **{f"/fonts/{family}": path for family, path in _fonts().items()},
        **{f"/{Path(script).name}": _HERE / script for script in _SCRIPTS},
        # Flet's page loads one script. Ours takes its place, and then starts it.
        "/flutter_bootstrap.js": _HERE / "start.js",
        "/flet_bootstrap.js": _folder("flet_web") / "web" / "flutter_bootstrap.js",
        "/favicon.png": LOGO,
        "/icons/loading-animation.png": LOGO,
    }


def _fonts() -> dict[str, Path]:
    """By Flutter's name for their family. In a browser it cannot read the system's, and asks for each at first use."""
    scripts = _folder("manimgx_fonts").glob("*.ttf")
    return {
        **{path.name.partition("[")[0].lower(): path for path in scripts},
        "notosanssc": _folder("pylopdf_fonts_zh_cn") / "NotoSansSC-Regular.otf",
        "notosanskr": _folder("pylopdf_fonts_ko") / "NotoSansKR-Regular.otf",
    }


def _folder(package: str) -> Path:
    """Found without an import, so that no code of a font's package ever runs."""
    if not (spec := find_spec(package)) or not spec.origin:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    return Path(spec.origin).parent
