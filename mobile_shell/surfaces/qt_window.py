"""The Qt process: a window with the Flet UI, and the pages on top of it. `qt.py` starts it and tells it what to do."""

import hashlib
import json
import os
import signal
import sys
import threading
from pathlib import Path
from typing import Any, ClassVar

from PySide6.QtCore import QLoggingCategory, QObject, QRect, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QCloseEvent, QDesktopServices, QResizeEvent
from PySide6.QtNetwork import QAuthenticator, QNetworkCookie, QSslCertificate
from PySide6.QtWebEngineCore import (
    QWebEngineDownloadRequest,
    QWebEngineLoadingInfo,
    QWebEngineNewWindowRequest,
    QWebEnginePage,
    QWebEngineProfile,
    QWebEngineProfileBuilder,
    QWebEngineScript,
    QWebEngineSettings,
)
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QMessageBox, QWidget
from shiboken6 import delete

_LONGEST_LOG = 2**20
_OFF_SCREEN = -20_000
_Loading = QWebEngineLoadingInfo.LoadStatus

# Libraries print to the standard output too, so the shell gets a copy of it that they do not know.
_events = os.fdopen(os.dup(1), "w", buffering=1)


def report(event: str, view: int, value: object = "") -> None:
    print(json.dumps([event, view, value]), file=_events)


class Page(QWebEnginePage):
    """A tab's page, or with the number 0 a pop-up, which has the same cookies and no bridge."""

    proxy_login: ClassVar[list[str] | None] = None
    """For the shell's own proxy, if pages go through it."""
    typed_logins: ClassVar[dict[str, list[str]]] = {}
    """For the system's proxies. Each is used once: Chromium keeps one that works, and asks again only if refused."""

    def __init__(self, profile: QWebEngineProfile, view: QWebEngineView, number: int) -> None:
        super().__init__(profile, view)
        self._number, self._view = number, view
        self.newWindowRequested.connect(self._pop_up)
        self.proxyAuthenticationRequired.connect(self._sign_in)
        view.setPage(self)

    def _sign_in(self, url: QUrl, authenticator: QAuthenticator, proxy: str) -> None:
        if login := self.proxy_login or self.typed_logins.pop(proxy, None):
            authenticator.setUser(login[0])
            authenticator.setPassword(login[1])
        else:
            report("login", 0, proxy)

    def javaScriptConsoleMessage(self, level: Any, message: str, line: int, source: str) -> None:
        if self._number and message.startswith("pagewire ") and len(message) <= _LONGEST_LOG:
            report("logged", self._number, message)

    def javaScriptAlert(self, origin: QUrl | str, message: str) -> None:
        """Qt's own box would stop the page, and with it the agent's calls, until someone came to close it."""
        box = self._view.findChild(QMessageBox, "alert") or QMessageBox(self._view)
        box.setObjectName("alert")
        box.setModal(False)
        box.setWindowTitle(QUrl(origin).authority())
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(message)
        box.show()

    def _pop_up(self, request: QWebEngineNewWindowRequest) -> None:
        view = QWebEngineView(self._view.window())
        view.setWindowFlag(Qt.WindowType.Window)
        view.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        page = Page(self.profile(), view, 0)
        page.windowCloseRequested.connect(view.close)
        # A pop-up has no address bar, and the user must see whom they give a password.
        page.urlChanged.connect(lambda url: view.setWindowTitle(f"{url.scheme()}://{url.authority()}"))
        view.resize(request.requestedGeometry().size().expandedTo(QRect(0, 0, 520, 640).size()))
        request.openIn(page)
        view.show()


class QtWindow(QWidget):
    def __init__(self, folder: str) -> None:
        super().__init__()
        self.setWindowTitle("Pagewire")
        self.setMinimumSize(360, 560)
        self.resize(1180, 800)
        self._folder = folder
        self.profile: QWebEngineProfile | None = None
        self._views: dict[int, QWebEngineView] = {}
        # The UI is in the default profile, which stores nothing and shares nothing with the pages.
        self._ui = QWebEngineView(self)
        self._ui.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._ui.settings().setAttribute(QWebEngineSettings.WebAttribute.JavascriptCanAccessClipboard, True)
        self._ui.settings().setAttribute(QWebEngineSettings.WebAttribute.JavascriptCanPaste, True)
        self._ui.iconChanged.connect(self.setWindowIcon)
        self._ui.titleChanged.connect(self._retitle)
        self._ui.page().newWindowRequested.connect(lambda request: QDesktopServices.openUrl(request.requestedUrl()))
        self._ui.page().profile().downloadRequested.connect(self._download)
        self._ui.renderProcessTerminated.connect(self._ui.reload, Qt.ConnectionType.QueuedConnection)

    def _retitle(self, title: str) -> None:
        # A page without a title yet goes by its address, which holds the launch token.
        if self._ui.url().host() not in title:
            self.setWindowTitle(title)
        # The screens count waiting questions in the title.
        if title.startswith("("):
            QApplication.alert(self)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._ui.setGeometry(self.rect())

    def closeEvent(self, event: QCloseEvent) -> None:
        QApplication.exit()

    def obey(self, line: bytes) -> None:
        command, number, *values = json.loads(line)
        getattr(self, f"_do_{command}")(number, *values)

    def _do_ui(self, _: int, url: str) -> None:
        self._ui.load(QUrl(url))

    def _do_proxy(self, _: int, login: list[str]) -> None:
        Page.proxy_login = login

    def _do_logins(self, _: int, logins: dict[str, list[str]]) -> None:
        Page.typed_logins = logins

    def _do_trust(self, _: int, pem: str) -> None:
        """Makes the pages' profile, in place of any other. Chromium checks chains and names against `pem` itself."""
        self.drop_profile()
        builder = QWebEngineProfileBuilder()
        builder.setPersistentStoragePath(self._folder)
        builder.setCachePath(str(Path(self._folder, "cache")))
        # Most company logins are session cookies.
        builder.setPersistentCookiesPolicy(QWebEngineProfile.PersistentCookiesPolicy.ForcePersistentCookies)
        builder.setAdditionalTrustedCertificates(QSslCertificate.fromData(pem.encode()))
        self.profile = builder.createProfile("pages")
        self.profile.downloadRequested.connect(self._download)
        self.profile.cookieStore().cookieAdded.connect(_report_cookie)

    def drop_profile(self) -> None:
        """A profile writes its cookies when it is deleted, which must be after its pages."""
        self._views.clear()
        for view in self.findChildren(QWebEngineView):
            if view is not self._ui:
                delete(view)
        if self.profile:
            delete(self.profile)

    def _do_open(self, number: int) -> None:
        assert self.profile
        view = self._views[number] = QWebEngineView(self)
        page = Page(self.profile, view, number)
        page.settings().setAttribute(QWebEngineSettings.WebAttribute.FocusOnNavigationEnabled, False)
        page.urlChanged.connect(lambda url: report("moved", number, bytes(url.toEncoded().data()).decode()))
        page.loadingChanged.connect(lambda info: _report_loading(number, info))
        page.renderProcessTerminated.connect(lambda *_: report("crashed", number))
        view.setGeometry(_OFF_SCREEN, 0, self.width(), self.height())
        view.show()

    def _do_arm(self, number: int, source: str) -> None:
        script = QWebEngineScript()
        script.setSourceCode(source)
        script.setInjectionPoint(QWebEngineScript.InjectionPoint.DocumentCreation)
        script.setWorldId(QWebEngineScript.ScriptWorldId.MainWorld)
        script.setRunsOnSubFrames(False)
        scripts = self._views[number].page().scripts()
        earlier = scripts.toList()
        scripts.insert(script)
        for other in earlier:
            scripts.remove(other)

    def _do_load(self, number: int, url: str) -> None:
        view, address = self._views[number], QUrl.fromEncoded(url.encode())
        if address == view.url():
            view.reload()
        else:
            view.load(address)

    def _do_run(self, number: int, script: str) -> None:
        self._views[number].page().runJavaScript(script)

    def _do_show(self, front: int, place: list[int] | None) -> None:
        # Moved and not hidden, because Chromium slows a hidden page's timers.
        for number, view in self._views.items():
            x, y, width, height = place or (0, 0, self.width(), self.height())
            shown = place is not None and number == front
            view.setGeometry(x if shown else _OFF_SCREEN, y, width, height)
            if not shown and view.hasFocus():
                self._ui.setFocus()

    def _do_close(self, number: int) -> None:
        _delete_when_free(self._views.pop(number))

    def _download(self, request: QWebEngineDownloadRequest) -> None:
        suggested = str(Path(request.downloadDirectory(), request.downloadFileName()))
        if chosen := QFileDialog.getSaveFileName(self, dir=suggested)[0]:
            request.setDownloadDirectory(str(Path(chosen).parent))
            request.setDownloadFileName(Path(chosen).name)
            request.accept()


def _delete_when_free(view: QWebEngineView) -> None:
    """A page's `confirm` or `prompt` waits in an event loop of its own, which must end before the view does."""
    asking = [dialog for dialog in view.findChildren(QDialog) if dialog.isModal()]
    view.hide()
    for dialog in asking:
        dialog.done(0)
    if asking:
        QTimer.singleShot(50, lambda: _delete_when_free(view))
    else:
        view.deleteLater()


def _report_cookie(cookie: QNetworkCookie) -> None:
    if cookie.isHttpOnly():
        name, digest = bytes(cookie.name().data()).decode("latin-1"), hashlib.sha256(cookie.value().data()).hexdigest()
        report("cookie", 0, [cookie.domain(), cookie.path(), name, digest])


def _report_loading(number: int, info: QWebEngineLoadingInfo) -> None:
    if info.status() == _Loading.LoadStartedStatus:
        report("started", number)
    elif info.status() == _Loading.LoadFailedStatus:
        report(
            "finished", number, [bytes(info.url().toEncoded().data()).decode(), info.errorCode(), info.errorString()]
        )
    else:
        report("finished", number)


class Commands(QObject):
    """Reads the shell's lines in a thread, since Windows cannot watch a pipe from an event loop."""

    arrived = Signal(object)
    ended = Signal()

    def read(self) -> None:
        with open(0, "rb", closefd=False) as lines:
            for line in lines:
                self.arrived.emit(line)
        self.ended.emit()


def main() -> None:
    os.dup2(2, 1)
    # The shell gets the terminal's Ctrl-C too, and closes this in good order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    QLoggingCategory.setFilterRules("js=false")
    app = QApplication(["Pagewire"])
    window = QtWindow(sys.argv[1])
    commands = Commands()
    commands.arrived.connect(window.obey)
    commands.ended.connect(window.close)
    window.show()
    report("ready", 0)
    threading.Thread(target=commands.read, daemon=True).start()
    app.exec()
    window.drop_profile()
    delete(window)


if __name__ == "__main__":
    main()
