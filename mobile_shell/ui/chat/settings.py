"""The dialog that chooses and tests the model."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

import flet as ft

from mobile_shell.chat.endpoints import PRESETS, Endpoint
from mobile_shell.chat.host import Host
from mobile_shell.chat.model import Model, ModelFailed
from mobile_shell.ui import labels, theme, widgets
from mobile_shell.ui.components import use_draft, use_input
from mobile_shell.ui.dialogs import opens_dialog
from mobile_shell.ui.redraws import use_rerender
from mobile_shell.ui.window import Dialog, Sheet, Window
from mobile_shell.words import t

_OTHER = "other"


@opens_dialog
def choose_model(window: Window, dialog: Dialog, host: Host) -> Sheet:
    """Asks for a provider, a key and a model, and can test them before they are saved."""
    now = ft.use_memo(lambda: host.endpoint or Endpoint(next(iter(PRESETS.values())), ""), [])
    # The stored key is never put back on the screen.
    url, key, model = use_draft(now.url), use_draft(), use_draft(now.model)
    confirm_writes = use_input(host.confirm_writes)
    names, set_names = ft.use_state(list[str]())
    verdict, set_verdict = ft.use_state(cast(labels.Status, ("", theme.MUTED)))

    def choose_provider(chosen: str) -> None:
        url.replace("" if chosen == _OTHER else chosen)
        # A key that was typed for one provider must not go to another.
        key.replace("")
        choose_name("")

    def choose_name(name: str) -> None:
        model.replace(name)
        set_names([])
        set_verdict(("", theme.MUTED))

    @contextmanager
    def reporting() -> Iterator[None]:
        try:
            yield
        except ModelFailed as failure:
            set_verdict((f"{failure}\n{failure.detail}", theme.BAD))
        except ValueError as mistake:
            set_verdict((str(mistake), theme.BAD))

    def typed(*, named: bool = True) -> Endpoint:
        endpoint = host.typed_endpoint(url.text, model.text, key.text)
        if named and not endpoint.model:
            raise ValueError(t("Give the model's name, or list the models.", "请填写模型名称，或列出模型后选择。"))
        return endpoint

    async def list_models() -> None:
        with reporting():
            endpoint = typed(named=False)
            set_verdict((t("Asking the provider…", "正在询问服务商…"), theme.MUTED))
            found = await Model(endpoint).names()
            if len(found) == 1:
                model.replace(found[0])
            set_names(found)
            set_verdict(("" if found else t("The provider lists no model.", "服务商没有列出任何模型。"), theme.CAUTION))

    async def test() -> None:
        with reporting():
            endpoint = typed()
            set_verdict((t("Testing…", "测试中…"), theme.MUTED))
            set_verdict(_verdict(calls_tools=await Model(endpoint).check()))

    def save() -> None:
        with reporting():
            host.configure(typed(), confirm_writes=confirm_writes.value)
            dialog.close()

    def forget() -> None:
        host.configure(None)
        dialog.close()

    providers = [*((address, name) for name, address in PRESETS.items()), (_OTHER, t("Other", "其他"))]
    provider = url.text if url.text in PRESETS.values() else _OTHER
    find = widgets.icon_button(ft.Icons.MANAGE_SEARCH_ROUNDED, t("List the models", "列出模型"), list_models)
    menu = widgets.dropdown(t("Choose a model", "选择模型"), [(name, name) for name in names], None, choose_name)
    asking = t("Confirm each write", "每次写入前确认")
    content = widgets.column(
        widgets.row(widgets.dropdown(t("Provider", "服务商"), providers, provider, choose_provider)),
        url.bind(widgets.field(t("Address", "接口地址"), on_change=use_rerender(), autocorrect=False)),
        key.bind(
            widgets.field(t("API key", "API 密钥"), password=True, helper=_key_help(host, url.text), helper_max_lines=3)
        ),
        model.bind(widgets.field(t("Model name", "模型名称"), autocorrect=False, suffix_icon=find)),
        widgets.row(menu) if len(names) > 1 else None,
        widgets.row(
            widgets.body(asking, expand=True), widgets.switch(asking, confirm_writes.value, confirm_writes.set)
        ),
        widgets.notice(verdict[0].strip(), color=verdict[1]) if verdict[0] else None,
        spacing=14,
    )
    buttons = (
        widgets.button(t("Forget", "清除"), forget, "plain") if host.endpoint else None,
        widgets.button(t("Test", "测试"), test),
        widgets.button(t("Save", "保存"), save, "main"),
    )
    return Sheet(t("Model", "模型"), content, buttons)


def _key_help(host: Host, url: str) -> str:
    if host.has_key_for(url):
        return t("A key is stored. Leave this empty to keep it.", "已保存密钥，留空即可沿用。")
    return t("Sent only to this address. Optional if local.", "密钥只会发往该地址，本地服务无需填写。")


def _verdict(*, calls_tools: bool) -> labels.Status:
    if calls_tools:
        return t("It works: the model answers and calls tools.", "测试通过：模型可以回答并调用工具。"), theme.GOOD
    words = t(
        "The model answers, but called no tool. It may not work your apps.",
        "模型可以回答，但没有调用工具，可能无法操作应用。",
    )
    return words, theme.CAUTION
