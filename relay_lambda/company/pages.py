"""The pages that a person sees on the relay while signing in, in English and Chinese."""

import base64
import hashlib
from html import escape

from starlette.requests import Request
from starlette.responses import HTMLResponse

from relay_lambda.company.flow import CODE_LIFE, SignInError, Why
from relay_lambda.company.signins import SignIn

Words = tuple[str, str]
"""In English, and in Chinese."""

PRIVATE = {"cache-control": "no-store", "referrer-policy": "no-referrer", "x-content-type-options": "nosniff"}

ERRORS: dict[Why, tuple[int, Words]] = {
    "request": (400, ("This sign-in link is not valid.", "此登录链接无效。")),
    "expired": (
        400,
        (
            "This sign-in has expired, or began in another browser. Start again from your app.",
            "此次登录已过期，或是在另一个浏览器中发起的。请回到应用重新登录。",
        ),
    ),
    "denied": (403, ("The sign-in was cancelled or refused.", "登录已取消或被拒绝。")),
    "invalid": (
        502,
        (
            "The relay cannot use the answer of your company's sign-in service. Tell your administrator.",
            "中继无法使用公司登录服务的响应，请联系管理员。",
        ),
    ),
    "unavailable": (
        503,
        (
            "Your company's sign-in service cannot be used just now. Try again shortly.",
            "公司的登录服务暂时不可用，请稍后再试。",
        ),
    ),
    "member": (
        403,
        (
            "Your account is not in a group that may do this. Ask your administrator.",
            "你的账号不在获准的组中，请联系管理员。",
        ),
    ),
    "blocked": (403, ("An administrator has blocked you from sharing.", "管理员已禁止你共享。")),
    "code": (400, ("That code does not work. Sign in again.", "此登录码无效，请重新登录。")),
    "busy": (429, ("Too many sign-ins from your address. Wait a minute.", "来自你的地址的登录过多，请等一分钟。")),
}

_FAILED = ("You are not signed in", "未能登录")
_DETAIL = ("For your administrator: {}", "供管理员参考：{}")
_LAST_STEP = ("One more step", "还差一步")
_PASTE = (
    "You are signing in as {}. Copy this code, and paste it where you began to sign in.",
    "你正在以 {} 的身份登录。请复制此登录码，粘贴到你发起登录的地方。",
)
_FOR_PAGE = ("It is for the page at {}.", "它用于 {} 上的页面。")
_FOR_ADMIN = (
    "It is for administration: its holder can list people, block them and change the policy.",
    "它用于管理：持有者可以查看人员、封禁他人并修改策略。",
)
_CODE, _COPY, _COPIED = ("Sign-in code", "登录码"), ("Copy the code", "复制登录码"), ("Copied", "已复制")
_WARNING = (
    "Never send it to anyone: they could act in your name. If you did not begin this sign-in, close this page.",
    "切勿把它发给任何人，否则对方可以冒用你的身份。如果这次登录不是你发起的，请关闭此页面。",
)
_LIFE = ("It works once, within {} minutes.", "仅可使用一次，{} 分钟内有效。")

_SCRIPT = """
const field = document.querySelector("textarea"), button = document.querySelector("button");
const { origin, state, copied } = field.dataset;
if (origin) opener?.postMessage({ pagewire: "signin", code: field.value, state }, origin);
button.onclick = async () => {
  field.select();
  await navigator.clipboard.writeText(field.value);
  button.textContent = copied;
};
"""
_HASH = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
_POLICY = (
    f"default-src 'none'; script-src 'sha256-{_HASH}'; style-src 'self'; img-src data:; "
    "form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)


def is_chinese(request: Request) -> bool:
    return request.headers.get("accept-language", "").strip().lower().startswith("zh")


def say(request: Request, words: Words, *values: object) -> str:
    """HTML in the browser's language."""
    return escape(words[is_chinese(request)].format(*values))


def page(request: Request, base_url: str, title: Words, body: str, status: int = 200) -> HTMLResponse:
    """`body` is HTML. The page looks like `/pair`, whose styles it loads."""
    heading = say(request, title)
    return HTMLResponse(
        f'<!doctype html><html lang="{"zh-CN" if is_chinese(request) else "en"}"><meta charset="utf-8">'
        f'<meta name="viewport" content="width=device-width"><title>{heading} · Pagewire</title>'
        f'<link rel="icon" href="data:,"><link rel="stylesheet" href="{escape(base_url)}/pair.css">'
        f'<body class="frame"><header>Pagewire</header><main><h1>{heading}</h1>{body}</main>',
        status,
        PRIVATE | {"content-security-policy": _POLICY},
    )


def error_page(request: Request, base_url: str, error: SignInError) -> HTMLResponse:
    status, words = ERRORS[error.why]
    detail = f'<br><p class="note">{say(request, _DETAIL, error.cause)}</p>' if error.cause else ""
    return page(request, base_url, _FAILED, f"<p>{say(request, words)}</p>{detail}", status)


def code_page(
    request: Request, base_url: str, signin: SignIn, code: str, origin: str | None, state: str, *, post: bool
) -> HTMLResponse:
    """With `post`, it posts the code to an opener at `origin`. It shows it too, as a provider may cut that off."""
    target = escape(origin) if origin and post else ""
    data = f'data-origin="{target}" data-state="{escape(state)}" data-copied="{say(request, _COPIED)}"'
    purpose = _FOR_ADMIN if signin.purpose == "admin" else _FOR_PAGE if origin else ("", "")
    body = (
        f"<p>{say(request, _PASTE, signin.person)} <b>{say(request, purpose, origin)}</b></p>"
        f'<textarea id="code" readonly rows="1" aria-label="{say(request, _CODE)}" {data}>{code}</textarea>'
        f'<form><button type="button" class="main">{say(request, _COPY)}</button></form><br>'
        f'<p class="warn">{say(request, _WARNING)}</p><p class="note">{say(request, _LIFE, CODE_LIFE // 60)}</p>'
        f"<script>{_SCRIPT}</script>"
    )
    return page(request, base_url, _LAST_STEP, body)
