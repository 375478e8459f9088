"""The apps that a share reaches and as whom, drawn from its `Coverage`."""

from collections.abc import Callable

import flet as ft

from mobile_shell.model.apps import App
from mobile_shell.model.coverage import Coverage, Identity, SharedApp, SuspendedApp
from mobile_shell.ui import labels, theme, widgets
from mobile_shell.ui.window import Window
from mobile_shell.words import legible, t
from pagewire.shares import Share

_LONGEST_USER = 120


def _names(users: list[str]) -> str:
    return t(", ", "、").join(dict.fromkeys(user[:_LONGEST_USER] for user in users))


def _as_whom(identity: Identity) -> str:
    user = _names([identity.user or ""])
    if identity.lapsed:
        return t(f"As {user}, who must sign in again", f"以 {user} 的身份（需要重新登录）")
    return {
        "user": t(f"As {user}", f"以 {user} 的身份"),
        "nobody": t("Not signed in. As the first who signs in", "尚未登录，将以首位登录者的身份"),
        "unsaid": t("As whoever is signed in. The app does not say who", "以当前登录者的身份（应用未说明是谁）"),
        "unknown": t("As whoever is signed in when it opens", "以打开时登录者的身份"),
    }[identity.kind]


def summary(coverage: Coverage) -> str:
    """All that a share reaches, in one sentence."""

    def named(shared: SharedApp) -> str:
        users = _names([identity.user for identity in shared.identities if identity.user])
        if any(identity.lapsed for identity in shared.identities):
            return t(f"{shared.app.name}: sign in again as {users}", f"{shared.app.name}（请重新以 {users} 登录）")
        return t(f"{shared.app.name} as {users}", f"{shared.app.name}（{users}）") if users else shared.app.name

    if coverage.tab and coverage.suspended:
        return t("Suspended", "已暂停")
    if coverage.tab and coverage.shared:
        return _as_whom(coverage.shared[0].identities[0])
    return " · ".join(map(named, coverage.shared)) or t("No apps", "没有应用")


def _details(shared: SharedApp, of_tab: bool) -> list[str]:
    main, *others = shared.identities
    lines = [_as_whom(main), *(f"{other.origin.partition('//')[2]}: {_as_whom(other)}" for other in others)]
    if not (shared.whole or of_tab):
        count = len(shared.tabs) + len(shared.waiting)
        which = "the tab" if count == 1 else f"the {count} tabs"
        lines.append(t(f"Only {which} that you allowed once", f"仅限你允许过一次的 {count} 个标签页"))
    if not shared.tabs and any(tab.status != "loading" for tab in shared.waiting):
        lines.append(t("Its page cannot be used right now", "其页面目前无法使用"))
    return lines


def app_rows(
    window: Window, coverage: Coverage, offered: list[App], tick: Callable[[App, bool], object] | None
) -> list[ft.Control]:
    """A row for each of `offered` and for any other app that is reached. With `tick`, each has a checkbox."""
    reached = {shared.app.key: shared for shared in coverage.shared}
    suspended = {app.key for app in coverage.dropped}

    def row(app: App) -> ft.Control:
        shared, held = reached.get(app.key), app.key in suspended
        waits = held and coverage.tab is not None
        left_out = t("Its login changed", "登录身份已变化") if held else t("Not shared", "未共享")
        first, *rest = _details(shared, coverage.tab is not None) if shared and not waits else [left_out]
        words = widgets.column(
            widgets.body(app.name, 14, weight=widgets.STRONG),
            widgets.body(first, 13) if shared else widgets.muted(first),
            *(widgets.body(line, 13, color=theme.CAUTION) for line in rest),
            widgets.muted(", ".join(origin.partition("//")[2] for origin in app.allowed), 12),
            spacing=0,
            expand=True,
        )
        box = None
        if tick:
            box = ft.Checkbox(
                value=bool(shared),
                # Sharing it again has its own button, beside the name of the new user.
                disabled=held and not shared,
                semantics_label=legible(app.name),
                on_change=lambda event: tick(app, bool(event.data)),
                key=f"held {held}",
            )
        return ft.Container(
            widgets.row(labels.AppIcon(window, app, 32), words, box), padding=ft.Padding(0, 4, 0, 4), key=app.key
        )

    return [row(app) for app in {app.key: app for app in (*offered, *coverage.apps)}.values()]


def login_changed(window: Window, share: Share, suspended: SuspendedApp, coverage: Coverage) -> ft.Control:
    """Asks whether to share an app again, once it is known as whom."""
    shell, app, users = window.shell, suspended.app, _names(list(suspended.users.values()))

    async def identify() -> None:
        with window.reporting():
            if not await shell.grants.identify(share, app):
                window.go("tabs")

    has_tab = app in coverage.apps
    if coverage.tab:
        text = t(
            f"The login of {app.name} changed, so this share is suspended.",
            f"{app.name}的登录身份已变化，此共享已暂停。",
        )
    elif has_tab:
        text = t(
            f"The login of {app.name} changed. Only what you have allowed since is shared.",
            f"{app.name}的登录身份已变化，目前只共享你此后允许的标签页。",
        )
    else:
        text = t(
            f"The login of {app.name} changed, so it left this share.", f"{app.name}的登录身份已变化，已退出此共享。"
        )
    if suspended.users:
        users = users or t("whoever is signed in", "当前登录者")
        text += t(f" The agent would now act as {users}.", f"再次共享后，智能体将以 {users} 的身份操作。")
        label, action = t("Share it again", "再次共享"), lambda: shell.grants.allow(share, app, suspended.users)
        go_on = widgets.button(label, action, "main", height=36)
    else:
        text += t(" To share it again, first see who is signed in now.", "再次共享前，请先查看当前的登录身份。")
        go_on = widgets.button(t("See who is signed in", "查看登录身份"), identify, "main", height=36)
    decline = t("Keep it that way", "保持现状") if has_tab else t("Leave it out", "不再共享")
    leave = widgets.button(
        t("End this share", "终止此共享") if coverage.tab else decline,
        lambda: shell.grants.leave_out(share, app),
        "plain",
        height=36,
    )
    # A press that began as it named one user must not agree to another.
    return ft.Container(widgets.notice(text, leave, go_on), padding=12, key=f"{app.key} {users}")
