"""Who may use the person's apps."""

import flet as ft

from mobile_shell.model.apps import App
from mobile_shell.ui import labels, parts, theme
from mobile_shell.ui.handover import handover
from mobile_shell.ui.screen import Context, Region
from mobile_shell.ui.share_form import extend_share, new_share, revoke_share
from mobile_shell.words import legible, t
from pagewire.shares import Share


class ShareScreen(Region):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._newest: Share | None = None
        self._unfolded: Share | None = None

    @property
    def _shares(self) -> list[Share]:
        return self.shell.session.shares[::-1] if self.shell.session else []

    def state(self) -> object:
        if (newest := next(iter(self._shares), None)) is not self._newest:
            self._newest = self._unfolded = newest
        session = self.shell.session
        shares = [
            (share, labels.time_left(share.expires), len(share.always), self.shell.grants.coverage(share))
            for share in self._shares
        ]
        return session, session and session.problem, self._unfolded, shares, list(self.shell.catalogue.apps)

    def draw(self) -> ft.Control:
        session, page = self.shell.session, self.window.page
        content: list[ft.Control | None] = [*map(self._card, self._shares)]
        if not content:
            verb = t("Share workspace", "共享工作区") if session else t("Set a relay", "设置中继")
            text = t(
                "Add one URL to your agent, once. From then on it opens the apps that it needs.",
                "把一个 URL 添加到智能体，只需一次，之后它会按需打开应用。",
            )
            start = parts.button(verb, lambda: new_share(self.context), "main")
            content = [parts.empty(ft.Icons.QR_CODE_ROUNDED, t("Nothing is shared", "尚未共享"), text, start)]
        in_front = (
            t(
                "A phone serves agents only while this app is open and in front.",
                "只有本应用在前台打开时，手机才能响应智能体。",
            )
            if not page.web and page.platform and page.platform.is_mobile()
            else t("Shares work while this window is open.", "此窗口保持打开时，智能体才能访问你的应用。")
        )
        add = parts.button(
            t("New share", "新建共享"), lambda: new_share(self.context), icon=ft.Icons.ADD_ROUNDED, height=40
        )
        offline = parts.notice(session.problem, color=theme.BAD) if session and session.problem else None
        return self.titled(t("Share", "共享"), in_front, add if self._shares else None, offline, *content)

    def _card(self, share: Share) -> ft.Control:
        def fold() -> None:
            self._unfolded = None if unfolded else share
            self.context.refresh()

        coverage, unfolded = self.shell.grants.coverage(share), share is self._unfolded
        covers = coverage.tab.app.name if coverage.tab else t("Workspace", "工作区")
        name = parts.line(share.name, 16, weight=ft.FontWeight.W_600, expand=True, expand_loose=True)
        head = parts.row(
            labels.monogram(coverage.tab.app, 40) if coverage.tab else parts.emblem(ft.Icons.GRID_VIEW_ROUNDED),
            parts.column(
                parts.row(name, labels.access_pill(share.access), spacing=8),
                parts.line(f"{covers} · {labels.time_left(share.expires)}", 13, color=theme.MUTED),
                spacing=1,
                expand=True,
            ),
            ft.Icon(
                ft.Icons.EXPAND_LESS_ROUNDED if unfolded else ft.Icons.EXPAND_MORE_ROUNDED, color=theme.MUTED, size=22
            ),
        )
        blocks: list[ft.Control] = [parts.pressable(ft.Container(head, padding=16), fold, radius=0)]
        blocks += [ft.Container(self._agree_again(share, app), padding=12) for app in coverage.dropped]
        if unfolded:
            blocks.append(ft.Container(handover(self.context, share, fold), padding=20 if self.window.wide else 16))
            if not coverage.tab and self.shell.catalogue.apps:
                boxes = (
                    self._app_box(share, app, app in coverage.apps and app not in coverage.dropped)
                    for app in self.shell.catalogue.apps
                )
                apps = parts.section(
                    t("Apps that it may open", "允许打开的应用"), parts.row(*boxes, wrap=True, run_spacing=0)
                )
                blocks.append(ft.Container(apps, padding=ft.Padding(16, 14, 16, 8)))
            blocks.append(ft.Container(self._actions(share), padding=12))
        return parts.listing(blocks)

    def _agree_again(self, share: Share, app: App) -> ft.Control:
        user = next((tab.user for tab in self.shell.tabs if tab.app == app and tab.user), None)
        text = t(
            f"The login of {app.name} changed, so it left this share.", f"{app.name}的登录身份已变化，已退出此共享。"
        )
        if user:
            text += t(f" The agent would now act as {user[:80]}.", f"再次共享后，智能体将以 {user[:80]} 的身份操作。")
        return parts.notice(
            text,
            parts.button(
                t("Leave it out", "不再共享"), lambda: self.shell.grants.disallow(share, app), "plain", height=36
            ),
            parts.button(
                t("Share it again", "再次共享"), lambda: self.shell.grants.allow(share, app), "main", height=36
            ),
        )

    def _app_box(self, share: Share, app: App, allowed: bool) -> ft.Control:
        change = self.shell.grants.disallow if allowed else self.shell.grants.allow
        return ft.Row(
            [ft.Checkbox(legible(app.name[:32]), value=allowed, on_change=lambda: change(share, app))], tight=True
        )

    def _actions(self, share: Share) -> ft.Control:
        count = len(share.always)
        forget = t(f"Forget “always” choices ({count})", f"清除“始终允许”（{count}）")
        return parts.row(
            parts.button(forget, lambda: self.shell.grants.forget_always(share), "plain", height=40) if count else None,
            parts.button(t("Extend", "延长"), lambda: extend_share(self.context, share), "plain", height=40),
            parts.button(t("Revoke", "撤销"), lambda: revoke_share(self.context, share), "danger", height=40),
            spacing=8,
            wrap=True,
            alignment=ft.MainAxisAlignment.END,
        )
