"""Chat's state in one window."""

from weakref import WeakKeyDictionary

from mobile_shell.chat.conversation import ChatThread
from mobile_shell.chat.host import Host
from mobile_shell.ui.redraws import Redraws

_FRAME = 0.05


class Chat:
    """The host that chat's components draw, with redraws of their own: answers stream faster than the shell draws."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.redraws = Redraws(interval=_FRAME)
        self.use_model = self.redraws.use_model
        self.first_shown: WeakKeyDictionary[ChatThread, int] = WeakKeyDictionary()
        """The index of the earliest entry that the feed shows."""
        self._unsubscribe = host.changed.subscribe(self.redraws.request)

    def close(self) -> None:
        self._unsubscribe()
        self.redraws.pause()
