"""What `subscribe` returns."""

import os
import threading
from collections.abc import Callable, Generator
from typing import Any

from .._core.arguments import seconds
from .._core.lazy import asyncio
from .._runtime.deadlock import Dependencies, block
from .._runtime.exceptions import refuse_if_forked
from .._runtime.loops import threadsafe_event


class Handle:
    """A running subscription. It is done once the subscriber's last callback has returned.

    Awaiting it is the asynchronous form of `wait`. Dropping it leaves the stream running.
    """

    #: What the stream failed with, or the subscriber raised; else None.
    error: BaseException | None = None

    def __init__(self, cancel: Callable[[], None], dependencies: Dependencies) -> None:
        self._cancel = cancel
        self._dependencies = dependencies
        self._pid = os.getpid()
        self._is_done = False
        self._wakers: set[Callable[[], None]] = set()
        self._signalling: int | None = None

    def cancel(self) -> None:
        """Cancel the stream, and return at once."""
        self._cancel()

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until it is done, and say whether it is. Ctrl-C cancels the stream."""
        if self._signalling == threading.get_ident():
            raise RuntimeError("a subscriber's callback cannot wait for its own subscription")
        refuse_if_forked(self._pid)
        try:
            block(self._attempt, seconds("timeout", timeout), self._dependencies, "await handle")
        except KeyboardInterrupt:
            self.cancel()
            raise
        return self._is_done

    def _attempt(self, timeout: float | None) -> object:
        """An interrupt can leave a threading.Event locked, and then nobody could set it."""
        done = threading.Lock()
        done.acquire()
        self._wakers.add(done.release)
        try:
            limit = -1 if timeout is None else min(timeout, threading.TIMEOUT_MAX)
            return self._is_done or done.acquire(timeout=limit) or NotImplemented
        finally:
            self._wakers.discard(done.release)

    def __await__(self) -> Generator[Any, None, None]:
        done, wake = threadsafe_event()
        self._wakers.add(wake)
        try:
            if not self._is_done:
                yield from done.wait().__await__()
        except asyncio.CancelledError:
            self.cancel()
            raise

    def _resolve(self, error: BaseException | None) -> None:
        self.error = error
        self._signalling = None
        self._is_done = True
        wakers, self._wakers = self._wakers, set()
        for wake in wakers.copy():
            wake()
