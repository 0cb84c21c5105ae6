"""The subscriber that fills a writer. The core says how much to request, and when to cancel."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _errors, _pool
from ._core import lib
from ._outlet import Outlet
from ._protocols import Subscription

if TYPE_CHECKING:
    from ._publisher import Publisher


class Feed:
    def __init__(self, outlet: Outlet) -> None:
        self._outlet = outlet
        self._push = outlet.writer.push
        self._subscribed = False
        self._live: list[Subscription] = []  # whoever pops it stops the stream
        self._pool = _pool.pool()
        self._on_demand = self._pool.listen(self._request_all)
        self._on_cancel = self._pool.listen(self._cancel)
        outlet.writer.watch_cancel(self._pool.port, self._on_cancel)

    def subscribe_to(self, publisher: Publisher[Any]) -> None:
        try:
            publisher.subscribe(self)
        except BaseException as error:  # rule 1.9 forbids it
            self._outlet.abort(error)

    def on_subscribe(self, subscription: Subscription) -> None:
        if self._subscribed:
            subscription.cancel()  # rule 2.5
            return
        self._subscribed = True
        self._live.append(subscription)
        if self._outlet.is_over():
            self._cancel()
        self._request(self._outlet.writer.claim())  # a hot publisher needs demand at once
        self._outlet.writer.watch(self._pool.port, self._on_demand)

    def on_next(self, item: object) -> None:
        try:
            if self._may_signal() and self._push(item):
                self._request(1)  # in place of one that was filtered out
        except BaseException as error:
            self._outlet.abort(error)

    def on_error(self, error: BaseException) -> None:
        if not isinstance(error, BaseException):
            error = TypeError(f"rule 2.13: on_error needs an exception, got {error!r}")
        self._live.clear()
        self._end(error)

    def on_complete(self) -> None:
        if self._may_signal():
            self._live.clear()
            self._end(None)

    def _may_signal(self) -> bool:
        if not self._subscribed and not self._outlet.is_over():
            early = "rule 1.9: the publisher signalled before on_subscribe; call that first"
            self._outlet.abort(_errors.StreamError(early))
        return self._subscribed

    def _request(self, count: int) -> None:
        try:
            for subscription in self._live[:1] if count > 0 else ():
                subscription.request(count)
        except BaseException as error:  # rule 3.16 forbids it
            self._outlet.abort(error)

    def _request_all(self) -> None:
        while (count := self._outlet.writer.claim()) > 0:
            self._request(count)
        if count == -lib.FLOW_TIMEOUT:
            self._outlet.writer.watch(self._pool.port, self._on_demand)

    def _cancel(self) -> None:
        try:
            subscription = self._live.pop()
        except IndexError:
            subscription = None
        try:
            if subscription is not None:
                subscription.cancel()
        finally:
            self._end(None)

    def _end(self, error: BaseException | None) -> None:
        self._pool.forget(self._on_demand)
        self._pool.forget(self._on_cancel)
        self._outlet.end(error)
