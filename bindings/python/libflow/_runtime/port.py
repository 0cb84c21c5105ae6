"""A port, with a listener for each token."""

import itertools
from collections.abc import Callable

from .. import _native


class Port(_native.Port):
    new_token = itertools.count(1).__next__

    def __init__(self) -> None:
        self.listeners: dict[int, Callable[[], object]] = {}

    def listen(self, listener: Callable[[], object], token: int = 0) -> int:
        token = token or self.new_token()
        self.listeners[token] = listener
        return token

    def forget(self, token: int) -> None:
        self.listeners.pop(token, None)

    def notify(self, token: int) -> None:
        if listener := self.listeners.get(token):
            listener()
