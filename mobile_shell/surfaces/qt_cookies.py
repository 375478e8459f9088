"""Digests of the Qt window's HttpOnly cookies, which change when its user signs in to an app again."""

from urllib.parse import urlsplit


class HiddenCookies:
    """Qt cannot be asked for its cookies, so this follows each one that it sets."""

    def __init__(self) -> None:
        self._digests: dict[tuple[str, str, str], str] = {}

    def note(self, domain: str, path: str, name: str, digest: str) -> None:
        """One that is removed stays: only the next sign-in's matters."""
        self._digests[domain, path, name] = digest

    def sent_to(self, url: str) -> dict[str, str]:
        """By name. Of two with one name, that of the longer path counts."""
        address = urlsplit(url)
        host, folder = address.hostname or "", address.path + "/"
        return {
            name: digest
            for (domain, path, name), digest in sorted(self._digests.items(), key=lambda item: item[0][1])
            if (domain == host or (domain.startswith(".") and f".{host}".endswith(domain)))
            and folder.startswith(path.rstrip("/") + "/")
        }
