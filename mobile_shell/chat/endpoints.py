"""Where the model is: the user's settings, and presets for them."""

import re
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import urlsplit

from mobile_shell.words import t

# Model names are left out: they go stale, and every endpoint lists its own.
PRESETS = {
    "OpenAI": "https://api.openai.com/v1",
    "Anthropic": "https://api.anthropic.com/v1",
    "Google Gemini": "https://generativelanguage.googleapis.com/v1beta/openai",
    "DeepSeek": "https://api.deepseek.com/v1",
    "Qwen": "https://dashscope.aliyuncs.com/compatible-mode/v1",
    "Kimi": "https://api.moonshot.cn/v1",
    "Mistral": "https://api.mistral.ai/v1",
    "OpenRouter": "https://openrouter.ai/api/v1",
    "Ollama": "http://127.0.0.1:11434/v1",
    "llama.cpp": "http://127.0.0.1:8080/v1",
    "LM Studio": "http://127.0.0.1:1234/v1",
}
INTERNATIONAL = {"Qwen": "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "Kimi": "https://api.moonshot.ai/v1"}
"""These providers have a second site, with keys of its own."""
_OLLAMA_PORT = ":11434"


def bearer(typed: str) -> str:
    """A key or token as people paste it. Raises ValueError."""
    key = re.sub(r"(?i)^bearer\s+", "", typed.strip().strip("\"'\u200b\ufeff"))
    if not re.fullmatch(r"[!-~]*", key):
        raise ValueError(
            t(
                "The key holds a space or a character that no key has. Copy it again.",
                "密钥含有空格或无效字符，请重新复制。",
            )
        )
    return key


def origin(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        # An address that is still being typed, such as "http://[".
        return ""
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}".lower()


def preset_of(url: str) -> str:
    """The name of the provider at this address, or ""."""
    site = origin(url).replace("//localhost:", "//127.0.0.1:")
    if site.endswith(_OLLAMA_PORT):
        return "Ollama"
    known = (*PRESETS.items(), *INTERNATIONAL.items())
    return next((name for name, address in known if origin(address) == site), "")


@dataclass(frozen=True)
class Endpoint:
    url: str
    model: str
    key: str = field(default="", repr=False)

    @property
    def identity(self) -> str:
        """Reasoning, signatures and call ids are good only for the model that gave them."""
        return f"{self.url} {self.model}"

    @property
    def self_hosted(self) -> bool:
        """No provider serves without TLS."""
        return urlsplit(self.url).scheme == "http"

    @classmethod
    def typed(cls, url: str, model: str, key: str) -> Self:
        """Raises ValueError, in words for the person who typed."""
        base, mark, query = url.strip().partition("?")
        url = base.rstrip("/").removesuffix("/chat/completions") + mark + query
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
        except ValueError:
            valid = False
        if not valid:
            raise ValueError(
                t(
                    "The address must look like https://api.example.com/v1.",
                    "地址格式应类似 https://api.example.com/v1。",
                )
            )
        # People often leave out the path of a provider's address.
        if not parts.path and not parts.query:
            url += urlsplit(PRESETS.get(preset_of(url), "")).path
        return cls(url, model.strip(), bearer(key))
