"""What makes Qt's pages take the shell's route, and the shell's words for the reasons why they fail."""

import os
import sys

from pagewire.network import Cause, Problem
from pagewire.network.local_proxy import LocalProxy
from pagewire.network.proxies import host_and_port, set_in_environment, set_in_system

_FLAGS = "QTWEBENGINE_CHROMIUM_FLAGS"
# Chromium's net_error_list.h
_CAUSES: dict[int, Cause] = {
    -7: "timeout",
    -102: "refused",
    -105: "not_found",
    -111: "proxy_refused",
    -118: "timeout",
    -127: "proxy_password",
    -130: "proxy_unreachable",
    -200: "wrong_name",
    -201: "expired",
    -202: "untrusted",
    -207: "untrusted",
}


def needs_local_proxy() -> bool:
    """Chromium follows the settings of Windows and macOS itself, and can then use a PAC file and single sign-on."""
    return set_in_environment() or (sys.platform == "linux" and set_in_system())


def environment_for(proxy: LocalProxy) -> dict[str, str]:
    """Chromium leaves loopback out by itself."""
    return os.environ | {_FLAGS: f"{os.environ.get(_FLAGS, '')} --proxy-server=127.0.0.1:{proxy.port}"}


def load_problem(proxy: LocalProxy, url: str, code: int, said: str) -> str:
    """Why a load failed: a `Problem` if the cause is one of the network's, else the engine's own words."""
    host = host_and_port(url)[0]
    return proxy.problems.get(host) or (Problem(_CAUSES[code], host) if code in _CAUSES else said)
