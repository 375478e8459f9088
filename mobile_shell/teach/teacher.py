"""Where teaching starts."""

from collections.abc import Callable

from mobile_shell.model.apps import App
from mobile_shell.model.catalogue import Catalogue
from mobile_shell.model.company_policy import no_teaching
from mobile_shell.model.errors import ShellError
from mobile_shell.model.tab import Tab
from mobile_shell.model.tabs import Tabs
from mobile_shell.teach.session import TeachingSession
from mobile_shell.teach.tools import TaughtTools
from mobile_shell.teach.trial import try_tool
from pagewire.adapters import Adapter
from pagewire.signals import Signal
from pagewire.wire.jsonrpc import Message
from pagewire.wording import Text


class Teacher:
    """The taught tools, and the one session that may be under way."""

    def __init__(self, catalogue: Catalogue, tabs: Tabs, report: Callable[[str], None]) -> None:
        self._catalogue, self._tabs, self._report = catalogue, tabs, report
        self.tools = TaughtTools(catalogue, tabs)
        self.session: TeachingSession | None = None
        self.changed = Signal()
        tabs.changed.subscribe(self._follow)
        catalogue.changed.subscribe(self._obey)

    @property
    def allowed(self) -> bool:
        return self._catalogue.tools.policy.teaching

    def start(self, tab: Tab) -> TeachingSession:
        """A session that is ready to `record`. Raises `ShellError` with what the user can do about it."""
        self._check(tab)
        self.session = TeachingSession(tab, self.tools, self._follow_session)
        return self.session

    async def run(self, app: App, adapter: Adapter, arguments: Message) -> Message:
        """Try a tool, in the tab that it is being taught in or else in one of its app. See `try_tool`."""
        self._catalogue.tools.check_teaching()
        taught_in = self.session.tab if self.session and self.session.tab.app.is_same(app) else None
        tabs = (tab for tab in (taught_in, self._tabs.current, *self._tabs) if tab and not tab.closed)
        tab = next((tab for tab in tabs if tab.app.is_same(app)), None) or self._tabs.open(app)
        return await try_tool(self._catalogue, tab, adapter, arguments)

    def is_teaching(self, tab: Tab) -> bool:
        return bool(self.session and self.session.tab is tab)

    def close(self) -> None:
        if self.session:
            self.session.end()

    def _check(self, tab: Tab) -> None:
        self._catalogue.tools.check_teaching()
        if self.session:
            name = self.session.tab.app.name
            raise ShellError(
                f"Finish the tool that you are teaching in {name} first.", f"请先完成正在{name}中教的工具。"
            )
        if not tab.view.injects:
            raise ShellError(
                "Teaching needs Pagewire's desktop window, its phone app or its browser extension. "
                "Here the app shows in a frame, which Pagewire cannot see into.",
                "教学需要使用 Pagewire 的桌面窗口、手机应用或浏览器扩展。"
                "在这里，应用显示在框架中，Pagewire 无法看到其内容。",
            )
        if not (document := tab.document) or not document.revision:
            raise ShellError(
                f"Wait until a page of {tab.app.name} has loaded, and sign in if it asks.",
                f"请等待{tab.app.name}的页面加载完成，如有提示请先登录。",
            )
        if not document.recent_script:
            raise ShellError(
                "This app's own Pagewire is too old for teaching. Ask the app's owner to update it.",
                "此应用自带的 Pagewire 版本过旧，不支持教学。请联系应用负责人更新。",
            )
        if document.busy:
            raise ShellError(
                "An agent is working in this tab. Wait for it, or stop it.",
                "智能体正在此标签页中工作。请等待或先停止它。",
            )

    def _obey(self) -> None:
        if self.session and not self.allowed:
            self.session.end()
            why = no_teaching(self._catalogue.tools.policy)
            self._report(Text(f"{why} The recording was deleted.", f"{why.chinese}记录已删除。"))

    def _follow(self) -> None:
        if self.session and self.session.tab.closed and not self.session.draft:
            self.session.end()
        elif self.session and self.session.tab.closed:
            # What was taught can still be saved.
            self.session.cancel()

    def _follow_session(self) -> None:
        if self.session and self.session.stage == "ended":
            self.session = None
        self.changed()
