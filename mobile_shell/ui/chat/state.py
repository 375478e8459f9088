"""Chat's state in one window."""

from mobile_shell.chat.host import Host
from mobile_shell.ui.redraws import Redraws

_FRAME = 0.05


class Chat:
    """The host that chat's components draw, with redraws of their own: answers stream faster than the shell draws."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.redraws = Redraws(interval=_FRAME)
        self.use_model = self.redraws.use_model
        self._subscriptions = [signal.subscribe(self.redraws.request) for signal in (host.changed, host.entry_changed)]

    def close(self) -> None:
        for unsubscribe in self._subscriptions:
            unsubscribe()
        self.redraws.pause()
