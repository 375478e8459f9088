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
    parts = urlsplit(url.strip())
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}".lower()


@dataclass(frozen=True)
class Endpoint:
    url: str
    model: str
    key: str = field(default="", repr=False)

    @classmethod
    def typed(cls, url: str, model: str, key: str) -> Self:
        """Raises ValueError, in words for the person who typed."""
        url = url.strip().rstrip("/").removesuffix("/chat/completions")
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
        return cls(url, model.strip(), bearer(key))
