"""`pagewire extension`: installs the shell's side of the browser extension, and says how to load the other."""

import argparse
import sys
from pathlib import Path

from pagewire.files import data_folder
from pagewire_cli.extension.install import install, uninstall

_STEPS = """\
Pagewire is set up for Chrome, Edge and Chromium. Now load its extension, once:

  1. In the browser, open chrome://extensions (in Edge, edge://extensions).
  2. Turn "Developer mode" on for good, press "Load unpacked", and choose the folder below.{paste}
  3. Pin Pagewire to the toolbar, and press its icon. The side panel opens, and starts Pagewire.

Chat there needs only a model. An agent outside the browser also needs a relay: your company's, or `pagewire relay`.

Extension: {folder}

To undo this, run: pagewire extension --remove"""
_PASTE = {
    "darwin": "\n     Press Command-Shift-G there to paste its path.",
    "linux": "\n     Press Ctrl-L there to paste its path.",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--remove", action="store_true", help="undo the installation; your apps and shares stay")
    parser.add_argument(
        "--user-data-dir",
        type=Path,
        metavar="FOLDER",
        help="on Linux and macOS, set up only the browser that is started with this option",
    )


def run(arguments: argparse.Namespace) -> int:
    home, browser = data_folder().resolve(), arguments.user_data_dir
    try:
        if arguments.remove:
            uninstall(home, browser)
            print("Removed. Also remove Pagewire at chrome://extensions (in Edge, edge://extensions).")
        else:
            print(_STEPS.format(folder=install(home, browser), paste=_PASTE.get(sys.platform, "")))
    except OSError as problem:
        print(f"pagewire extension: {problem}", file=sys.stderr)
        return 1
    return 0
