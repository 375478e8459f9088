"""Prints other people's text so that it cannot drive a terminal."""

import json
import os
import re
import sys
from typing import TextIO

from pagewire.wire.exact import stringify

# Control characters but tab and line feed, line separators, marks that reorder text, and halves of characters.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def show(text: str, stream: TextIO | None = None) -> None:
    """What is unsafe, or beyond the terminal's character set, is written as a JSON escape. So JSON stays JSON."""
    stream = stream or sys.stdout
    safe = _UNSAFE.sub(_escaped, text.replace("\r\n", "\n"))
    try:
        safe.encode(stream.encoding)
    except UnicodeEncodeError:
        safe = re.sub("[^\0-\x7f]", _escaped, safe)
    try:
        print(safe, file=stream, flush=True)
    except BrokenPipeError:
        # The reader, such as `head`, has enough. The exit code must still be the call's.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def show_json(value: object) -> None:
    show(stringify(value))


def one_line(text: object) -> str:
    """So that it cannot pose as a line of Pagewire's."""
    return " ".join(str(text).split())


def _escaped(found: re.Match[str]) -> str:
    return json.dumps(found[0])[1:-1]
