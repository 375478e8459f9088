"""What to do about each failure whose cause is certain. For the others, `doctor` has a guess for each step."""

from pagewire.network import Cause

ADVICE: dict[Cause, str] = {
    "untrusted": (
        "Untrusted authority: a company's proxy signs traffic anew, or the relay has a private certificate. Get the "
        "authority's PEM file from IT, and give it as --ca-file or PAGEWIRE_CA_FILE, or as `authorities` in a set-up."
    ),
    "wrong_name": "Use the name on the relay's certificate. A Wi-Fi network that wants a login also causes this.",
    "expired": "Check this device's date. If it is right, the certificate must be renewed.",
    "proxy_password": (
        "Put them in the proxy's address, as in HTTPS_PROXY=http://USER:PASSWORD@HOST:PORT. A proxy that takes only "
        "NTLM or Kerberos needs a helper on this machine: see docs/networks.md."
    ),
    "proxy_refused": "Ask IT to allow this host, WebSockets included. If it is inside the company, add it to NO_PROXY.",
    "proxy_failed": "Check the address, and that the relay runs. If it is inside the company, add it to NO_PROXY.",
    "proxy_unreachable": "Check HTTPS_PROXY, ALL_PROXY and the system's proxy setting, or join the company's VPN.",
    "pac": "Ask IT which proxy the file picks for this host, and set HTTPS_PROXY=http://HOST:PORT.",
    "bad_setting": "Correct HTTPS_PROXY, HTTP_PROXY, ALL_PROXY or PAGEWIRE_CA_FILE.",
}
