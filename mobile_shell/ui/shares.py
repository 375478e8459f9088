"""Who may use the user's apps."""

import flet as ft

from mobile_shell.model.apps import App
from mobile_shell.model.company import EndedShare
from mobile_shell.ui import labels, theme, widgets
from mobile_shell.ui.components import component
from mobile_shell.ui.handover import handover
from mobile_shell.ui.policy import life_limit, use_policy
from mobile_shell.ui.relay_problem import RelayProblem
from mobile_shell.ui.share_form import extend_share, new_share, revoke_share
from mobile_shell.ui.shared_apps import app_rows, login_changed, summary
from mobile_shell.ui.window import Window
from mobile_shell.words import local, t
from pagewire.account import ending
from pagewire.shares import Share


class Folding:
    """Which share's card is unfolded. It is the newest, until the user chooses another or none."""

    def __init__(self) -> None:
        self._newest: Share | None = None
        self._unfolded: Share | None = None

    def unfolded(self, newest: Share | None) -> Share | None:
        if newest is not self._newest:
            self._newest = self._unfolded = newest
        return self._unfolded

    def unfold(self, share: Share | None) -> None:
        self._unfolded = share


@component
def ShareScreen(window: Window, folding: Folding) -> ft.Control:
    """A card for each share, newest first."""

    def select() -> tuple[bool, bool, list[Share], Share | None]:
        session, shares = window.shell.session, [*reversed(window.shares)]
        troubled = bool(session and (session.problem or session.held or window.shell.sign_in.needed))
        return bool(session), troubled, shares, folding.unfolded(next(iter(shares), None))

    has_relay, problem, shares, unfolded = window.use_model(select)
    needs_sign_in, ended = window.use_model(lambda: (window.shell.sign_in.needed, window.shell.company.ended))
    page = window.page
    content = [_ShareCard(window, share, share is unfolded, folding, key=share.id) for share in shares]
    if not content and not needs_sign_in:
        verb = t("Share workspace", "共享工作区") if has_relay else t("Set a relay", "设置中继")
        text = t(
            "Add one URL to your agent, once. From then on it opens the apps that it needs.",
            "把一个 URL 添加到智能体，只需一次，之后它会按需打开应用。",
        )
        start = widgets.button(verb, lambda: new_share(window), "main")
        content = [widgets.empty(ft.Icons.QR_CODE_ROUNDED, t("Nothing is shared", "尚未共享"), text, start)]
    in_front = (
        t(
            "A phone serves agents only while this app is open and in front.",
            "只有本应用在前台打开时，手机才能响应智能体。",
        )
        if not page.web and page.platform and page.platform.is_mobile()
        else t("Shares work while this window is open.", "此窗口保持打开时，智能体才能访问你的应用。")
        if window.shell.surface.shows_pages
        else t("Shares work while this browser is open.", "此浏览器保持打开时，智能体才能访问你的应用。")
    )
    add = widgets.button(t("New share", "新建共享"), lambda: new_share(window), icon=ft.Icons.ADD_ROUNDED, height=40)
    offline = RelayProblem(window) if problem else None
    content[:0] = [_ended_card(window, share) for share in reversed(ended)]
    return widgets.screen(t("Share", "共享"), in_front, add if shares else None, offline, *content, wide=window.wide)


def _ended_card(window: Window, share: EndedShare) -> ft.Control:
    state = t("Revoked", "已撤销") if share.why == "revoked" else t("Ended", "已终止")
    name = widgets.line(share.name, 16, weight=widgets.STRONG, expand=True, expand_loose=True)
    words = widgets.column(
        widgets.row(name, widgets.pill(state, theme.BAD), spacing=8),
        widgets.muted(local(ending(share.why))),
        spacing=1,
        expand=True,
    )
    label = t(f"Dismiss {share.name}", f"移除{share.name}")
    dismiss = widgets.icon_button(ft.Icons.CLOSE_ROUNDED, label, lambda: window.shell.company.dismiss(share))
    return widgets.card(
        widgets.row(widgets.icon_tile(ft.Icons.BLOCK_ROUNDED, theme.BAD), words, dismiss), key=f"ended {share.id}"
    )


@component
def _ShareCard(window: Window, share: Share, unfolded: bool, folding: Folding, *, key: str) -> ft.Control:
    """A share's name and coverage and, when unfolded, its URL, apps and actions."""
    shell = window.shell
    coverage, time_left, always, apps = window.use_model(
        lambda: (
            shell.grants.coverage(share),
            labels.time_left(share.expires),
            len(share.always),
            list(shell.catalogue.apps),
        )
    )

    access, at_limit = window.use_model(lambda: (share.access, _is_at_limit(share)))
    policy, host = use_policy(window), shell.grants.host_of(share)

    def toggle() -> None:
        # By what was drawn, so that a second click before the next render does not undo the first.
        folding.unfold(None if unfolded else share)
        window.redraws.request_now()

    def fold() -> None:
        folding.unfold(None)
        window.redraws.request_now()

    def allow(app: App, allowed: bool) -> None:
        (shell.grants.allow if allowed else shell.grants.disallow)(share, app)
        window.redraws.request_now()

    covers = coverage.tab.app.name if coverage.tab else t("Workspace", "工作区")
    name = widgets.line(share.name, 16, weight=widgets.STRONG, expand=True, expand_loose=True)
    head = widgets.row(
        labels.AppIcon(window, coverage.tab.app, 40)
        if coverage.tab
        else widgets.icon_tile(ft.Icons.VERIFIED_USER_OUTLINED if host else ft.Icons.GRID_VIEW_ROUNDED),
        widgets.column(
            widgets.row(name, labels.access_pill(access), spacing=8),
            widgets.line(f"{covers} · {time_left}", 13, color=theme.MUTED),
            widgets.body(summary(coverage), 13, weight=ft.FontWeight.NORMAL),
            spacing=1,
            expand=True,
        ),
        ft.Icon(ft.Icons.EXPAND_LESS_ROUNDED if unfolded else ft.Icons.EXPAND_MORE_ROUNDED, color=theme.MUTED, size=22),
    )
    top = widgets.pressable(ft.Container(head, padding=16), toggle, radius=0)
    dropped = [login_changed(window, share, each, coverage) for each in coverage.suspended]
    if not unfolded:
        return widgets.listing([top, *dropped])
    signed_in = t(
        f"You connected it by signing in, so it needs no URL. Access went to {host}.",
        f"你已通过登录将其连接，无需提供 URL。访问权限已交给 {host}。",
    )
    way_in = widgets.muted(signed_in) if host else handover(window, share, fold)
    ways = ft.Container(way_in, padding=20 if window.wide else 16, key="handover")
    rows = app_rows(window, coverage, [], None) if coverage.tab else app_rows(window, coverage, apps, allow)
    section = widgets.section(t("What it can use", "它能使用的应用"), *rows)
    covered = ft.Container(section, padding=ft.Padding(16, 14, 16, 8), key="apps") if rows else None
    actions = ft.Container(
        _actions(window, share, always, life_limit(policy) if at_limit else None),
        padding=ft.Padding(12, 6, 12, 6),
        key="actions",
    )
    return widgets.listing([top, actions, *dropped, ways, covered])


def _is_at_limit(share: Share) -> bool:
    """Its expiry was worked out a moment before its life began to count, so the two are seldom equal."""
    return bool(share.latest and share.expires and share.latest - share.expires < 60)


def _actions(window: Window, share: Share, count: int, limit: ft.Control | None) -> ft.Control:
    """`limit` says why it cannot be extended, if it cannot."""
    forget = t(f"Forget “always” choices ({count})", f"清除“始终允许”（{count}）")
    buttons = widgets.row(
        widgets.button(forget, lambda: window.shell.grants.forget_always(share), "plain", height=40, key="forget")
        if count
        else None,
        None if limit else widgets.button(t("Extend", "延长"), lambda: extend_share(window, share), "plain", height=40),
        widgets.button(t("Revoke", "撤销"), lambda: revoke_share(window, share), "danger", height=40),
        spacing=8,
        wrap=True,
        alignment=ft.MainAxisAlignment.END,
    )
    if limit and not count:
        return widgets.row(ft.Container(limit, padding=4, expand=True), buttons)
    return widgets.column(ft.Container(limit, padding=4) if limit else None, buttons, spacing=0)
