"""Takes a reader's items to a subscriber. Whoever gets the reader's one event drains it."""

import contextlib
import contextvars
import os
import threading
from collections.abc import Callable, Generator
from typing import Any

from . import _errors, _native, _pool
from ._core import seconds
from ._protocols import Subscriber
from ._ties import Ties, block

SIGNALS = ("on_subscribe", "on_next", "on_error", "on_complete")
CO_COROUTINE = 0x80  # as in inspect, which is slow to import


class _Subscription:
    def __init__(self, reader: _native.Reader) -> None:
        self.request = reader._request
        self._cancel = reader._cancel
        self._cancelled = False

    def cancel(self) -> None:
        self._cancelled = True
        self._cancel()


class Handle:
    """A running subscription. It is done once the subscriber's last callback has returned.

    Awaiting it is the asynchronous form of `wait`. Dropping it leaves the stream running.
    """

    #: What the stream failed with, or the subscriber raised; else None.
    error: BaseException | None = None

    def __init__(self, cancel: Callable[[], None], ties: Ties) -> None:
        self._cancel = cancel
        self._ties = ties
        self._pid = os.getpid()
        self._done = threading.Event()
        self._wakers: list[Callable[[], None]] = []
        self._signalling: int | None = None

    def cancel(self) -> None:
        """Cancel the stream, and return at once."""
        self._cancel()

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until it is done, and say whether it is. Ctrl-C cancels the stream."""
        if self._signalling == threading.get_ident():
            raise RuntimeError("a subscriber's callback cannot wait for its own subscription")
        _errors.refuse_if_forked(self._pid)
        try:
            block(self._attempt, seconds("timeout", timeout), self._ties, "await handle")
        except KeyboardInterrupt:
            self.cancel()
            raise
        return self._done.is_set()

    def _attempt(self, timeout: float | None) -> object:
        return self._done.wait(timeout and min(timeout, threading.TIMEOUT_MAX)) or NotImplemented

    def __await__(self) -> Generator[Any, None, None]:
        import asyncio

        loop, done = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            with contextlib.suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(done.set)

        self._wakers.append(wake)
        try:
            if not self._done.is_set():
                yield from done.wait().__await__()
        except asyncio.CancelledError:
            self.cancel()
            raise

    def _resolve(self, error: BaseException | None) -> None:
        self.error = error
        self._signalling = None
        self._done.set()
        while self._wakers:
            self._wakers.pop()()


def is_coroutine_function(function: object) -> bool:
    return bool(getattr(getattr(function, "__code__", None), "co_flags", 0) & CO_COROUTINE)


def check_subscriber(subscriber: object) -> None:
    if missing := [name for name in SIGNALS if not callable(getattr(subscriber, name, None))]:
        raise TypeError(
            f"a {type(subscriber).__name__} is not a subscriber: it needs {', '.join(missing)}"
        )
    if any(is_coroutine_function(getattr(subscriber, name)) for name in SIGNALS):
        raise TypeError("a subscriber's methods are not awaited; use `async for` instead")


class Delivery:
    def __init__(self, reader: _native.Reader, subscriber: Subscriber[Any], ties: Ties) -> None:
        self._reader = reader
        self._subscriber = subscriber
        self._subscription = _Subscription(reader)
        self._handle = Handle(self._subscription.cancel, ties)
        self._context = contextvars.copy_context()
        self._pool = _pool.pool()
        self._token = self._pool.listen(self._drain)

    def start(self) -> Handle:
        try:
            self._subscriber.on_subscribe(self._subscription)
        except Exception as error:
            self._abandon(error)
        except BaseException:
            self._close(None)
            raise
        else:
            if not self._reader._watch(self._pool.port, self._token):
                self._close(None)
        return self._handle

    def _drain(self) -> None:
        outcome: bool | BaseException = False
        try:
            while outcome is False:
                self._handle._signalling = threading.get_ident()
                outcome = self._context.run(self._reader._deliver, self._subscriber.on_next)
                if outcome is False:
                    self._handle._signalling = None
                    if self._reader._watch(self._pool.port, self._token):
                        return
            error = self._context.run(self._signal_end, outcome)
        except BaseException as raised:
            self._abandon(raised)
        else:
            self._close(error)

    def _signal_end(self, outcome: bool | BaseException) -> BaseException | None:
        if self._subscription._cancelled or isinstance(outcome, _errors.Exiting):
            return None
        if isinstance(outcome, BaseException):
            self._subscriber.on_error(outcome)
            return outcome
        self._subscriber.on_complete()
        return None

    def _abandon(self, error: BaseException) -> None:
        """Rule 2.13: a subscriber that raises has cancelled."""
        self._subscription.cancel()
        _errors.report(error)
        self._close(error)

    def _close(self, error: BaseException | None) -> None:
        self._pool.forget(self._token)
        self._reader.close()
        self._handle._resolve(error)
