"""The choices that every new share needs: its access, its lifetime and its apps. Each offers only what is allowed."""

import math
import time
from typing import NamedTuple

import flet as ft

from mobile_shell.model.apps import App
from mobile_shell.model.tab import Tab
from mobile_shell.ui import labels, widgets
from mobile_shell.ui.components import Input, use_input
from mobile_shell.ui.policy import access_limit, life_limit, use_policy
from mobile_shell.ui.shared_apps import app_rows
from mobile_shell.ui.window import Window
from mobile_shell.words import t
from pagewire.shares import LIFETIME, Share
from pagewire.wire.access import Access
from pagewire.wire.policy import Policy

_LIFETIMES = (3600, LIFETIME, 7 * 86400)


class Terms:
    """What the user has chosen. It is read at the press, and never goes past the policy that was drawn."""

    def __init__(self, window: Window, tab: Tab | None) -> None:
        """A hook."""
        shell = self._shell = window.shell
        self._policy = policy = use_policy(window)
        self._access: Input[Access] = use_input("ask")
        self._lifetime: Input[float | None] = use_input(LIFETIME)
        # The apps as they were when it opened: one that is added meanwhile must not be shared unseen.
        self._ticked = use_input(frozenset(app.key for app in shell.catalogue.apps))
        apps, coverage = window.use_model(lambda: (shell.catalogue.apps, shell.grants.preview(tab or self.apps)))
        # Whichever are ticked, so that the list below does not move at a tick.
        offered = [tab.app] if tab else apps
        open_to_all = window.use_model(
            lambda: t(", ", "、").join(app.name for app in offered if shell.catalogue.tools.page_tools(app))
        )
        with_page_tools = t(
            f"Page tools are on in {open_to_all}. An agent that has it reaches every page there that you can.",
            f"{open_to_all}已开启页面工具。共享后，你能打开的页面，智能体都能访问。",
        )
        levels = {level: labels.access_names()[level] for level in policy.levels}
        self.access_section = widgets.section(
            t("Access", "权限"),
            widgets.choice(levels, self.access, self._access.set),
            widgets.muted(labels.access_meaning(self.access)),
            access_limit(policy),
        )
        self.page_tools_notice = widgets.notice(with_page_tools) if open_to_all else None
        self.lifetime_section = widgets.section(
            t("Lasts", "有效期"),
            widgets.choice(_lifetimes(policy), self.lifetime, self._lifetime.set),
            life_limit(policy),
        )
        self.apps_section = (
            widgets.section(t("This tab only", "仅此标签页"), *app_rows(window, coverage, [], None))
            if tab
            else widgets.section(
                t("Apps that it may open", "允许打开的应用"),
                *app_rows(window, coverage, apps, self._tick),
                widgets.muted(t("It has to ask you for any other.", "打开其他应用前必须先询问你。")),
            )
        )

    @property
    def access(self) -> Access:
        return self._policy.lower(self._access.value)

    @property
    def lifetime(self) -> float | None:
        chosen = self._lifetime.value
        return chosen if chosen in _lifetimes(self._policy) else self._policy.shorten(chosen or None)

    @property
    def apps(self) -> list[App]:
        return [app for app in self._shell.catalogue.apps if app.key in self._ticked.value]

    def _tick(self, app: App, on: bool) -> None:
        self._ticked.set(self._ticked.value | {app.key} if on else self._ticked.value - {app.key})


def _lifetimes(policy: Policy) -> dict[float | None, str]:
    allowed = dict.fromkeys(map(policy.shorten, (*_LIFETIMES, None)))
    return {seconds: labels.duration(seconds) for seconds in allowed}


class Extension(NamedTuple):
    """The choice of how long a share goes on. None is for as long as the policy lets it."""

    seconds: Input[float | None]
    control: ft.Control


def use_extension(window: Window, share: Share) -> Extension:
    """A hook. The first choice does not cut the share short."""
    policy, now = use_policy(window), time.time()
    room, left = (share.latest or math.inf) - now, (share.expires or math.inf) - now
    options: dict[float | None, str] = {each: labels.duration(each) for each in _LIFETIMES if each < room}
    options[None] = t("As long as allowed", "允许的最长时间") if share.latest else labels.duration(None)
    seconds = use_input(next(option for option in options if option is None or option >= max(left, LIFETIME)))
    choice = widgets.choice(options, seconds.value if seconds.value in options else None, seconds.set)
    return Extension(seconds, widgets.column(choice, life_limit(policy), spacing=8))
