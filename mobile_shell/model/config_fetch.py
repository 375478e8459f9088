"""Gets a set-up, and the adapters that it names, from a link or from the web."""

import asyncio
import base64
import hashlib
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from urllib.parse import urljoin

import httpx2

from mobile_shell.model.adapter import Adapter, Source
from mobile_shell.model.apps import origin_of, web_address
from mobile_shell.model.config import MAX_SIZE, Config, adapter_mistake, over_limit, parse_config, read_link
from mobile_shell.model.errors import ShellError
from pagewire.adapters import MAX_BYTES
from pagewire.network import explain, http_client
from pagewire.wording import text_of

_DEADLINE = 60
"""Seconds for one file, however steadily its bytes trickle in."""

Copies = Mapping[str, str]
"""The text of adapters that were fetched before, by integrity hash."""


async def read_setup(text: str) -> Config:
    """The set-up in a `setup_link`, or in the file at a web address, with all its adapters. Nothing is applied."""
    link = "".join(text.split())
    # Flet hands an app only the path and query of a deep link.
    is_link = link.lower().startswith(("pagewire:", "/"))
    return await with_all_adapters(await (asyncio.to_thread(read_link, link) if is_link else download_setup(text)))


async def download_setup(typed: str) -> Config:
    """Adapters at web addresses are left to be fetched."""
    content, found_at = await _download(address := web_address(typed), MAX_SIZE)
    config = await asyncio.to_thread(parse_config, content, partial(_beside, found_at))
    return replace(config, address=config.address or address)


async def with_all_adapters(config: Config) -> Config:
    config, problems = await fetch_adapters(config, give_up=True)
    if problems:
        raise problems[0]
    return config


async def fetch_adapters(config: Config, *, give_up: bool = False) -> tuple[Config, list[ShellError]]:
    """The set-up with the adapters that it lacked, and why any is still missing."""
    problems = []
    wanted = {one.source: index for index, app in enumerate(config.apps) for one in app.adapters if not one.text}
    for source, index in wanted.items():
        assert source
        try:
            config = config.with_adapters({source: await _fetch(source, config.authorities)})
        except ValueError as problem:
            problems.append(adapter_mistake(index, source.url, problem))
            if give_up:
                break
    return config, problems


def with_copies(config: Config, copies: Copies) -> Config:
    sources = {one.source for one in config.adapters if one.source and not one.text}
    return config.with_adapters(
        {one: Adapter(copies[one.integrity], one) for one in sources if one.integrity in copies}
    )


def copies_in(config: Config) -> dict[str, str]:
    return {
        one.source.integrity: one.text for one in config.adapters if one.source and one.source.integrity and one.text
    }


def _beside(address: str, name: str) -> Adapter:
    url = web_address(urljoin(address, name))
    if origin_of(url) != origin_of(address):
        raise ShellError(
            "It is on another site, so it needs an integrity hash.", "它位于其他网站，因此需要完整性哈希。"
        )
    return Adapter("", Source(url=url))


async def _fetch(source: Source, authorities: str) -> Adapter:
    if not source.integrity:
        return await asyncio.to_thread(Adapter.load, (await _download(source.url, MAX_BYTES))[0])
    # The user may not have accepted these authorities yet, but the hash vouches for whatever they let through.
    content, _ = await _download(source.url, MAX_BYTES, authorities)
    algorithm = source.integrity.partition("-")[0]
    found = f"{algorithm}-{base64.b64encode(hashlib.new(algorithm, content).digest()).decode()}"
    if found != source.integrity:
        raise ShellError(
            f'It is not the file that "integrity" names. Its hash is {found}.',
            f"它不是“integrity”所指的文件，其哈希为 {found}。",
        )
    return await asyncio.to_thread(Adapter.load, content, source)


async def _download(url: str, limit: int, authorities: str = "") -> tuple[bytes, str]:
    """A file, and its address after any redirects."""
    content, site = bytearray(), origin_of(url)
    try:
        async with (
            asyncio.timeout(_DEADLINE),
            http_client(authorities=authorities, follow_redirects=True, timeout=15) as client,
            client.stream("GET", url, headers={"Cache-Control": "no-cache"}) as reply,
        ):
            if not reply.is_success:
                raise ShellError(
                    f"{site} answered {reply.status_code} instead of a file.",
                    f"{site} 返回了 {reply.status_code}，而不是文件。",
                )
            async for chunk in reply.aiter_bytes():
                content += chunk
                if len(content) > limit:
                    raise over_limit(limit)
    except TimeoutError:
        raise ShellError(f"{site} did not send the file in time.", f"{site} 未能及时发送文件。") from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as problem:
        why = text_of(explain(problem, url))
        raise ShellError(why, why.chinese) from None
    if content.lstrip().startswith(b"<"):
        raise ShellError(
            "This address is a web page, not a file. It must open without a login.",
            "此网址是网页，不是文件。它必须无需登录即可打开。",
        )
    return bytes(content), web_address(str(reply.url))
