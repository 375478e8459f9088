"""Makes the template that `flet build` uses, from Flet's own. Run it once, where `flet[cli]` is installed.

Flet has no setting for Android's launch mode, and none that adds a resource file. The rest is in `[tool.flet]`.
"""

import re
import sys
import tomllib
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

ROOT = Path(__file__).resolve().parent.parent
MAIN = "build/{{cookiecutter.out_dir}}/android/app/src/main/"
MANIFEST = f"{MAIN}AndroidManifest.xml"
NETWORK_CONFIG = f"{MAIN}res/xml/network_security_config.xml"

# Once an app has this file Android ignores `usesCleartextTraffic`. "user" is what an administrator or the user added.
NETWORK_SECURITY = """<?xml version="1.0" encoding="utf-8"?>
<network-security-config>
    <base-config cleartextTrafficPermitted="true">
        <trust-anchors>
            <certificates src="system" />
            <certificates src="user" />
        </trust-anchors>
    </base-config>
</network-security-config>
"""


class TemplateChanged(Exception):
    """Flet's template is not as this script expects."""


def derive(flets: Path, ours: Path) -> None:
    """Raises `TemplateChanged`, and then leaves no template for a build to use."""
    ours.unlink(missing_ok=True)
    with ZipFile(flets) as source:
        if MANIFEST not in source.namelist():
            raise TemplateChanged(f"it has no {MANIFEST}")
        manifest = source.read(MANIFEST).decode()
        if NETWORK_CONFIG in source.namelist() or "networkSecurityConfig" in manifest:
            raise TemplateChanged("it has a network security config of its own")
        if "manifest_application" not in manifest:
            raise TemplateChanged("its manifest no longer reads tool.flet.android.manifest_application")
        if (modes := re.findall(r'android:launchMode="(.*?)"', manifest)) != ["singleTop"]:
            raise TemplateChanged(f"its manifest's launch modes are {modes}, not one singleTop")
        # With singleTop, a link that another app opens starts a second copy in that app's task.
        manifest = manifest.replace('android:launchMode="singleTop"', 'android:launchMode="singleTask"')
        ours.parent.mkdir(parents=True, exist_ok=True)
        with ZipFile(ours, "w", ZIP_DEFLATED) as target:
            for entry in source.infolist():
                target.writestr(entry, manifest if entry.filename == MANIFEST else source.read(entry))
            target.writestr(NETWORK_CONFIG, NETWORK_SECURITY)


def main() -> None:
    from flet.version import flet_version
    from flet_cli.commands.build_base import DEFAULT_TEMPLATE_URL
    from flet_cli.utils.template_cache import get_cached_template_zip

    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["flet"]
    if f"flet=={flet_version}" not in settings["android"]["dependencies"]:
        sys.exit(f"Flet {flet_version} is installed, and pyproject.toml's [tool.flet] pins another. Install that one.")
    ours = ROOT / settings["template"]["url"]
    try:
        derive(get_cached_template_zip(DEFAULT_TEMPLATE_URL.format(version=flet_version), flet_version), ours)
    except TemplateChanged as change:
        sys.exit(f"Flet {flet_version}'s build template has changed: {change}. Update {Path(__file__).name} to match.")
    print(f"Wrote {ours}")


if __name__ == "__main__":
    main()
