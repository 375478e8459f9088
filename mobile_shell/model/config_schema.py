"""The keys of a set-up, and a sentence for each mistake in them.

It is written for pydantic's core, which the shell loads anyway. `pydantic.BaseModel` would add 40 ms to its start.
"""

import difflib
from collections.abc import Callable
from typing import Any

from pydantic_core import CoreSchema, ErrorDetails, SchemaValidator, ValidationError
from pydantic_core import core_schema as schema

from mobile_shell.model.apps import MAX_ID, origin_of, web_address
from mobile_shell.model.errors import ShellError
from pagewire.addresses import relay_url
from pagewire.network.certificates import clean_pem, describe
from pagewire.wording import Text, text_of

_LONGEST_ID = MAX_ID + 4
_MAX_AUTHORITIES = 10
_MAX_ADAPTERS = 10


def _text(*, then: Callable[[str], str] = str, **limits: Any) -> CoreSchema:
    return schema.chain_schema(
        [
            schema.str_schema(strict=True),
            # Text copied from a web page or a chat brings no-break and full-width spaces.
            schema.no_info_plain_validator_function(lambda text: " ".join(text.split())),
            schema.str_schema(**limits),
            schema.no_info_plain_validator_function(then),
        ]
    )


def _optional(value: CoreSchema, default: object = "") -> CoreSchema:
    return schema.with_default_schema(value, default=default)


def _table(keys: dict[str, CoreSchema]) -> CoreSchema:
    fields = {key: schema.typed_dict_field(value, required=value["type"] != "default") for key, value in keys.items()}
    return schema.typed_dict_schema(fields, extra_behavior="forbid")


def _authorities(text: str) -> str:
    """The user is shown each before it is trusted, so there are few, and each has a name that can be read."""
    pem = text and clean_pem(text)
    if pem and len(describe(pem)) > _MAX_AUTHORITIES:
        raise ShellError(
            f"it holds over {_MAX_AUTHORITIES} certificates. Give only the company's own",
            f"其中的证书超过了 {_MAX_AUTHORITIES} 个，请只提供公司自己的。",
        )
    return pem


_ORIGIN = _text(pattern=r"^[^*]*$", then=lambda text: origin_of(web_address(text)))
_INTEGRITY = r"^(sha256-[A-Za-z0-9+/]{43}=|sha384-[A-Za-z0-9+/]{64}|sha512-[A-Za-z0-9+/]{86}==)$"
_ADAPTER = schema.union_schema(
    [
        _text(min_length=1),
        _table({"url": _text(then=web_address), "integrity": _text(pattern=_INTEGRITY)}),
        _table({"json": schema.str_schema(strict=True)}),
    ],
    custom_error_type="adapter",
    custom_error_message="It is not an adapter.",
)
_ADAPTERS = schema.no_info_before_validator_function(
    lambda given: given if isinstance(given, list) else [given], schema.list_schema(_ADAPTER, max_length=_MAX_ADAPTERS)
)
_APP = {
    "name": _text(min_length=1),
    "url": _text(min_length=1, then=web_address),
    "id": _optional(_text(pattern=rf"^[a-z0-9-]{{0,{_LONGEST_ID}}}$")),
    "description": _optional(_text()),
    "origins": _optional(schema.tuple_schema([_ORIGIN], variadic_item_index=0), ()),
    "page_tools": _optional(schema.bool_schema(strict=True), None),
    "exclude": _optional(schema.tuple_schema([_text(pattern=r"^/")], variadic_item_index=0), ()),
    "adapter": _optional(_ADAPTERS, []),
}
_SETUP = {
    "name": _optional(_text()),
    "relay": _optional(_text(then=lambda text: text and relay_url(text))),
    "key": _optional(_text()),
    "address": _optional(_text(then=lambda text: text and web_address(text))),
    "authorities": _optional(_text(then=_authorities)),
    "apps": _optional(schema.list_schema(_table(_APP)), []),
}
_VALIDATOR = SchemaValidator(_table(_SETUP))

_SHAPES = {
    "adapter": Text(
        'the name of a file or of a shipped adapter in quotes, or { url = "https://…", integrity = "sha256-…" } '
        f"with the hash in base64, or a list of at most {_MAX_ADAPTERS} of these",
        '带引号的文件名或自带适配器的名称，或 { url = "https://…", integrity = "sha256-…" }（哈希为 base64），'
        f"或最多 {_MAX_ADAPTERS} 项的列表",
    ),
    "exclude": Text('a list of paths that start with /, such as ["/admin/"]', '以 / 开头的路径列表，例如 ["/admin/"]'),
    "page_tools": Text("true or false, without quotes", "不带引号的 true 或 false"),
    "apps": Text("a list. Start each app with the line [[apps]]", "列表。每个应用以 [[apps]] 一行开头"),
    "authorities": Text('the text of a PEM file, between """ and """', 'PEM 文件的内容，前后用 """ 括起'),
    "id": Text(
        f"at most {_LONGEST_ID} small letters, digits and dashes, in quotes",
        f"带引号的小写字母、数字和短横线，最多 {_LONGEST_ID} 个",
    ),
    "origins": Text(
        'a list of exact addresses, such as ["https://files.example.com"]',
        '确切网址的列表，例如 ["https://files.example.com"]',
    ),
}


def validate(table: dict[str, Any]) -> dict[str, Any]:
    """`table` with every key present and every value tidied. Raises `ShellError`, which never quotes the join key."""
    try:
        valid: dict[str, Any] = _VALIDATOR.validate_python(table)
    except ValidationError as invalid:
        # A misspelt key is also a missing one, and the spelling is the cause.
        first = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        raise ShellError(*_sentences(first)) from None
    for key in ("id", "name"):
        values = [app[key].casefold() for app in valid["apps"]]
        for index, value in enumerate(values):
            if value and value in values[:index]:
                raise ShellError(
                    f'"{key}" in app {index + 1} is that of an earlier app.',
                    f"第 {index + 1} 个应用的“{key}”与前面的应用重复。",
                )
    return valid


def _sentences(error: ErrorDetails) -> tuple[str, str]:
    """In English and in Chinese."""
    match error["loc"]:
        case ("apps", int(index), str(key), *_):
            where, named, known = f" in app {index + 1}", f"第 {index + 1} 个应用的“{key}”", _APP
        case place:
            key, where, named, known = str(place[0]), "", f"“{place[0]}”", _SETUP
    unknown = f'Unknown key "{key}"{where}.'
    match error["type"]:
        case "extra_forbidden" if where and key in ("relay", "key", "authorities"):
            return f"{unknown} It belongs above the first [[apps]].", f"{named}应写在第一个 [[apps]] 之前。"
        case "extra_forbidden" if key == "integrity":
            form = 'adapter = { url = "https://…", integrity = "sha256-…" }'
            return f"{unknown} Write {form}", f"无法识别{named}。请写成 {form}"
        case "extra_forbidden" if not where and key in ("page_tools", "exclude", "adapter"):
            return f"{unknown} It belongs under an app's [[apps]].", f"{named}应写在某个应用的 [[apps]] 之下。"
        case "extra_forbidden" if close := difflib.get_close_matches(key.strip().lower(), known, 1):
            return f'{unknown} Did you mean "{close[0]}"?', f"无法识别{named}。是否应为“{close[0]}”？"
        case "extra_forbidden":
            return f"{unknown} The keys are {', '.join(known)}.", f"无法识别{named}。可用的键：{'、'.join(known)}。"
        case "missing" | "string_too_short":
            return f'"{key}"{where} is missing.', f"缺少{named}。"
        case "value_error":
            why = text_of(error["ctx"]["error"])
            return f'"{key}"{where}: {why.removesuffix(".")}.', f"{named}：{why.chinese}"
    shape = _SHAPES.get(key, Text("text in quotes", "带引号的文本"))
    return f'"{key}"{where} must be {shape}.', f"{named}必须是{shape.chinese}。"
