"""The dialog that chooses and tests the model."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import cast

import flet as ft

from mobile_shell.chat import rules
from mobile_shell.chat.endpoints import Endpoint
from mobile_shell.chat.host import Host
from mobile_shell.chat.model import Model, ModelFailed
from mobile_shell.chat.model_check import check
from mobile_shell.model.errors import because
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.chat.confirm import confirm
from mobile_shell.ui.components import use_draft, use_input
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.forms import use_secret_field
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import local, t

_OTHER = "other"


@dataclass(frozen=True)
class _Status:
    text: str = ""
    color: ft.ColorValue = theme.MUTED
    busy: bool = False


@opens_dialog
def choose_model(window: Window, dialog: Dialog, host: Host) -> Sheet:
    """Asks for a provider, a key and a model, and can test them before they are saved."""
    policy = window.use_model(host.policy)
    offered, models, writes = rules.providers(policy), rules.model_limits(policy), rules.write_limits(policy)
    now = ft.use_memo(lambda: host.endpoint or Endpoint(next(iter(offered.values()), ""), ""), [])
    # The stored key is never put back on the screen.
    url, key, model = use_draft(now.url), use_draft(), use_draft(now.model)
    confirm_writes, names, status = use_input(host.confirm_writes), use_input(list[str]()), use_input(_Status())
    request = ft.use_ref(cast(asyncio.Task[None] | None, None))

    def cancel() -> None:
        if request.current:
            request.current.cancel()

    def changed() -> None:
        """A verdict, or one that is on its way, was about the settings as they were."""
        cancel()
        status.set(_Status())

    def account_changed() -> None:
        names.set([])
        changed()

    def choose_provider(chosen: str) -> None:
        url.replace(offered.get(chosen, ""))
        # A key that was typed for one provider must not go to another.
        key.replace("")
        model.replace("")
        account_changed()

    def choose_name(name: str) -> None:
        model.replace(name)
        account_changed()

    def choose_asking(asks: bool) -> None:
        confirm_writes.set(asks)
        changed()

    def start(work: Callable[[], Awaitable[None]]) -> None:
        async def report() -> None:
            try:
                await work()
            except ModelFailed as failure:
                status.set(_Status(f"{local(failure)}\n{failure.detail}".strip(), theme.BAD))
            except ValueError as mistake:
                status.set(_Status(local(mistake), theme.BAD))

        cancel()
        request.current = asyncio.create_task(report())

    def progress(text: str) -> None:
        status.set(_Status(text, busy=True))

    def typed(*, named: bool = True) -> Endpoint:
        endpoint = host.typed_endpoint(url.text, model.text, key.text)
        if named and not endpoint.model:
            raise ValueError(t("Give the model's name, or list the models.", "请填写模型名称，或列出模型后选择。"))
        return endpoint

    async def list_models() -> None:
        endpoint = typed(named=False)
        progress(t("Asking the provider…", "正在询问服务商…"))
        names.set(found := await Model(endpoint, host.policy).names())
        if len(found) == 1:
            model.replace(found[0])
        none = t("The provider lists no model. Type its name.", "服务商没有列出任何模型，请手动填写名称。")
        status.set(_Status("" if found else none, theme.CAUTION))

    async def test() -> None:
        doubts = await check(typed(), host.library, progress, host.policy)
        works = t("It works: the model answers and calls tools.", "测试通过：模型可以回答并调用工具。")
        status.set(_Status("\n".join(doubts), theme.CAUTION) if doubts else _Status(works, theme.GOOD))

    def configure(endpoint: Endpoint | None, asks: bool) -> None:
        try:
            host.configure(endpoint, confirm_writes=asks)
        except OSError as trouble:
            raise because(
                "This holds only until Pagewire closes, since it cannot be saved",
                "更改无法保存，只在 Pagewire 关闭前有效",
                trouble,
            ) from None
        dialog.close()

    async def save() -> None:
        configure(typed(), confirm_writes.value)

    def forget() -> None:
        configure(None, True)

    def ask_to_forget() -> None:
        erased = t("Its address and key are erased from this device.", "其地址和密钥将从本机删除。")
        confirm(window, t("Forget this model?", "清除此模型？"), erased, t("Forget", "清除"), forget)

    ft.on_unmounted(cancel)
    providers = [*((name, name) for name in offered), (_OTHER, t("Other", "其他"))]
    provider = rules.provider_of(policy, url.text) or _OTHER
    find = widgets.icon_button(
        ft.Icons.MANAGE_SEARCH_ROUNDED, t("List the models", "列出模型"), lambda: start(list_models)
    )
    menu = widgets.dropdown(t("Choose a model", "选择模型"), [(name, name) for name in names.value], None, choose_name)
    asking, help_text = t("Confirm each write", "每次写入前确认"), _key_help(host, url.text)
    content = widgets.column(
        widgets.notice(local(models), color=theme.ACCENT) if models else None,
        widgets.row(widgets.dropdown(t("Provider", "服务商"), providers, provider, choose_provider)),
        url.bind(widgets.field(t("Address", "接口地址"), on_change=account_changed, autocorrect=False)),
        key.bind(
            use_secret_field(t("API key", "API 密钥"), on_change=account_changed, helper=help_text, helper_max_lines=3)
        ),
        model.bind(widgets.field(t("Model name", "模型名称"), on_change=changed, autocorrect=False, suffix_icon=find)),
        widgets.row(menu) if len(names.value) > 1 else None,
        widgets.muted(local(writes))
        if writes
        else widgets.row(
            widgets.body(asking, expand=True), widgets.switch(asking, confirm_writes.value, choose_asking)
        ),
        _status(status.value),
        spacing=14,
    )
    buttons = (
        widgets.button(t("Forget", "清除"), ask_to_forget, "plain") if host.endpoint else None,
        widgets.button(t("Test", "测试"), lambda: start(test), disabled=status.value.busy),
        widgets.button(t("Save", "保存"), lambda: start(save), "main"),
    )
    if models and not policy.endpoints:
        return Sheet(t("Model", "模型"), widgets.notice(local(models), color=theme.ACCENT), buttons[:1])
    return Sheet(t("Model", "模型"), content, buttons)


def _status(status: _Status) -> ft.Control | None:
    if not status.text:
        return None
    waiting = ft.Container(widgets.row(widgets.spinner(), widgets.muted(status.text, expand=True)), padding=12)
    shown = waiting if status.busy else widgets.notice(status.text, color=status.color)
    return ft.Semantics(content=shown, live_region=True, container=True)


def _key_help(host: Host, url: str) -> str:
    if host.has_key_for(url):
        return t("A key is stored. Leave this empty to keep it.", "已保存密钥，留空即可沿用。")
    return t("Sent only to this address. Optional if local.", "密钥只会发往该地址，本地服务无需填写。")
