"""Checks for hand-written publishers and subscribers."""

import queue
from collections.abc import Callable
from typing import Any, Self, TypeVar, overload

from ._core.ffi import ffi, lib, text
from ._runtime import error_hook
from ._runtime.exceptions import StreamError
from ._streams.protocols import Subscriber, Subscription, check_subscriber
from ._streams.publisher import Publisher

__all__ = ["Probe", "checked"]

T = TypeVar("T")
E = TypeVar("E", bound=BaseException)


class _Checked:
    """Stands between the two sides of one subscription. The core's checker knows the rules."""

    def __init__(self, subscriber: Any, report: Callable[[BaseException], object]) -> None:
        self._subscriber = subscriber
        self._report = report
        self._subscription: Any = None
        self._checker = ffi.gc(lib.flow_checker_new(), lib.flow_checker_close)
        self._broken = False

    def _pass(self, signal: int, count: int, rule: str, call: Callable[[], object]) -> None:
        try:
            if verdict := lib.flow_checker_enter(self._checker, signal, count):
                self._break(text(verdict), None)
            elif not self._broken or signal == lib.FLOW_SIGNAL_CANCEL:
                call()
        except Exception as error:
            self._break(f"rule {rule} must return normally, but raised {error!r}", error)
        finally:
            lib.flow_checker_leave(self._checker, signal)

    def _break(self, message: str, cause: BaseException | None) -> None:
        if not self._broken:
            self._broken = True
            error = StreamError(message)
            error.__cause__ = cause
            self._report(error)

    def on_subscribe(self, subscription: Subscription) -> None:
        self._subscription = self._subscription or subscription
        signal = lib.FLOW_SIGNAL_SUBSCRIBE
        self._pass(signal, 0, "2.13: on_subscribe", lambda: self._subscriber.on_subscribe(self))

    def on_next(self, item: object) -> None:
        signal, count = lib.FLOW_SIGNAL_NEXT, item is not None
        self._pass(signal, count, "2.13: on_next", lambda: self._subscriber.on_next(item))

    def on_error(self, error: BaseException) -> None:
        signal = lib.FLOW_SIGNAL_ERROR
        self._pass(signal, 0, "2.13: on_error", lambda: self._subscriber.on_error(error))

    def on_complete(self) -> None:
        self._pass(lib.FLOW_SIGNAL_COMPLETE, 0, "2.13: on_complete", self._subscriber.on_complete)

    def request(self, count: int) -> None:
        signal, bounded = lib.FLOW_SIGNAL_REQUEST, max(-1, min(count, 2**63 - 1))
        self._pass(signal, bounded, "3.16: request", lambda: self._subscription.request(count))

    def cancel(self) -> None:
        self._pass(lib.FLOW_SIGNAL_CANCEL, 0, "3.15: cancel", self._subscription.cancel)


class _CheckedPublisher(Publisher[T]):
    def __init__(self, publisher: Publisher[T]) -> None:
        self._publisher = publisher
        self._dependencies = publisher._dependencies

    def subscribe(self, subscriber: Any, /) -> Any:
        return self._publisher.subscribe(checked(subscriber))


@overload
def checked(peer: Publisher[T]) -> Publisher[T]: ...
@overload
def checked(peer: Subscriber[T]) -> Subscriber[T]: ...
def checked(peer: Publisher[T] | Subscriber[T]) -> Publisher[T] | Subscriber[T]:
    """Return the same publisher or subscriber, watched.

    The first rule that either side of a subscription breaks goes to the error hook, as a
    StreamError whose message starts "rule n.m:".
    """
    if isinstance(peer, Publisher):
        return _CheckedPublisher(peer)
    check_subscriber(peer)
    return _Checked(peer, error_hook.report)


class _Recorder:
    def __init__(self) -> None:
        self.signals = queue.SimpleQueue[tuple[str, Any]]()

    def on_subscribe(self, subscription: Subscription) -> None:
        self.signals.put(("on_subscribe", subscription))

    def on_next(self, item: object) -> None:
        self.signals.put(("on_next", item))

    def on_error(self, error: BaseException) -> None:
        self.signals.put(("on_error", error))

    def on_complete(self) -> None:
        self.signals.put(("on_complete", None))

    def on_broken_rule(self, error: BaseException) -> None:
        self.signals.put(("a broken rule", error))


class Probe:
    """A checked subscriber that a test drives step by step. It requests nothing by itself.

    An expectation waits up to `timeout` seconds, and raises AssertionError for anything else that
    happens, a broken rule included. Leaving it as a context manager cancels.
    """

    def __init__(self, publisher: Publisher[Any], *, timeout: float = 10) -> None:
        recorder = _Recorder()
        self._signals = recorder.signals
        self._timeout = timeout
        publisher.subscribe(_Checked(recorder, recorder.on_broken_rule))
        self._subscription: Subscription = self._expect("on_subscribe")

    def request(self, count: int) -> Self:
        """Allow `count` more items."""
        self._subscription.request(count)
        return self

    def cancel(self) -> Self:
        """Cancel the stream."""
        self._subscription.cancel()
        return self

    def expect_next(self, *items: object) -> Self:
        """Expect these items, in order."""
        for expected in items:
            if (item := self._expect("on_next")) != expected:
                raise AssertionError(f"expected the item {expected!r}, but got {item!r}")
        return self

    def expect_nothing(self, seconds: float = 0.05) -> Self:
        """Expect no signal for this long."""
        try:
            signal, value = self._signals.get(timeout=seconds)
        except queue.Empty:
            return self
        raise AssertionError(f"expected nothing, but got {signal}: {value!r}")

    def expect_complete(self) -> Self:
        """Expect the stream to complete, with nothing after that."""
        self._expect("on_complete")
        return self.expect_nothing(0)

    def expect_error(self, kind: type[E]) -> E:
        """Expect the stream to fail with this kind of error, and return it."""
        if not isinstance(error := self._expect("on_error"), kind):
            raise AssertionError(f"expected a {kind.__name__}, but got {error!r}")
        self.expect_nothing(0)
        return error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cancel()

    def _expect(self, wanted: str) -> Any:
        try:
            signal, value = self._signals.get(timeout=self._timeout)
        except queue.Empty:
            raise AssertionError(f"expected {wanted} within {self._timeout} seconds") from None
        if signal != wanted:
            raise AssertionError(f"expected {wanted}, but got {signal}: {value!r}")
        return value
