"""Publisher, and its stages."""

from __future__ import annotations

import contextvars
import functools
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from . import _native, _pool
from ._core import (
    Pointer,
    address_of,
    ffi,
    lib,
    nanoseconds,
    overflow_policy,
    pointer_to,
    whole_number,
    window_of,
)
from ._delivery import Delivery, Handle, check_subscriber, is_coroutine_function
from ._feed import Feed
from ._objects import JavaObject, is_from_jpype
from ._outlet import Outlet
from ._protocols import Subscriber
from ._reader import Reader, open_iterator, open_reader
from ._ties import Home, Tie, Ties, running_loop, ties_of

T_co = TypeVar("T_co", covariant=True)
R = TypeVar("R")

Overflow: TypeAlias = Literal["block", "error", "drop_oldest", "drop_newest"]

#: A map or a filter: it gives a tuple of one item, or of none.
Stage: TypeAlias = Callable[[Any], tuple[object, ...]]


class Publisher(Generic[T_co]):
    """A stream that can be iterated, subscribed to, or passed to Java or C.

    Each subscription is a fresh run. Its items are snapshots, also from Python to Python: a tuple
    arrives as a list, and a dataclass as a dict. To write the protocol by hand, override
    `subscribe`.
    """

    _ties: Ties = frozenset()

    def subscribe(self, subscriber: Subscriber[T_co] | JavaObject, /) -> Handle:
        """Start a stream to a Python subscriber or a Java one.

        A Python subscriber's `on_subscribe` runs on this thread, and its other signals on
        libflow's. An override need not return a handle.
        """
        if isinstance(subscriber, JavaObject) or is_from_jpype(subscriber):
            from ._calls import subscribe_java

            return subscribe_java(self, subscriber)
        check_subscriber(subscriber)
        reader = _native.Reader._open(self._open(), 0, 0, True, 0)
        return Delivery(reader, subscriber, self._ties).start()

    def __iter__(self) -> Iterator[T_co]:
        return open_iterator(self._open(), self._ties)

    def __aiter__(self) -> AsyncIterator[T_co]:
        return open_iterator(self._open(), self._ties)

    def reader(self, *, window: int | None = None, window_bytes: int | None = None) -> Reader[T_co]:
        """Subscribe, with a reader that stays at most one window behind the source."""
        size = window_of(window, window_bytes)
        return open_reader(self._open(), size, self._ties)

    def map(self, function: Callable[[T_co], R]) -> Publisher[R]:
        """Replace each item with what `function` returns.

        Straight after a Python source, a map or a filter, `function` runs where that does, and gets
        its very objects. The snapshot is taken after the last of them.
        """
        _check_function("map", function)
        return self._fused("map", lambda item: (function(item),))

    def filter(self, keep: Callable[[T_co], object]) -> Publisher[T_co]:
        """Pass on the items for which `keep` is true. It runs as the function of a map does."""
        _check_function("filter", keep)
        return self._fused("filter", lambda item: (item,) if keep(item) else ())

    def take(self, count: int) -> Publisher[T_co]:
        """Pass on the first `count` items, and request no more than those."""
        return self._stage(lib.flow_take, whole_number("count", count, 0))

    def flat_map(self, expand: Callable[[T_co], Any], *, concurrency: int = 1) -> Publisher[Any]:
        """Merge the sources that `expand` returns, `concurrency` at a time; one keeps the order."""
        from ._factories import publish_at

        loop, tie = running_loop(), Tie()

        def source_of(item: Any) -> Publisher[Any]:
            source = publish_at(Home(loop), expand(item))
            tie.add_inputs(source._ties)
            return source

        limit = whole_number("concurrency", concurrency)
        snapshots = CorePublisher[T_co](self._open, self._ties)  # a source may keep its item
        merged = snapshots.map(source_of)._stage(lib.flow_merge, limit)
        merged._ties |= {tie}
        return merged

    def merge(self, *others: Publisher[Any]) -> Publisher[Any]:
        """Interleave this stream with `others`, as their items come."""
        return _merged((self, *others), 1 + len(others))

    def concat(self, *others: Publisher[Any]) -> Publisher[Any]:
        """Follow this stream with each of `others` in turn."""
        return _merged((self, *others), 1)

    def batch(self, size: int, *, max_wait: float | None = None) -> Publisher[list[T_co]]:
        """Gather lists of `size` items, cut short `max_wait` seconds after their first."""
        wait = nanoseconds("max_wait", max_wait)
        return self._stage(lib.flow_batch, whole_number("size", size), wait)

    def timeout(self, seconds: float) -> Publisher[T_co]:
        """Fail with TimeoutError when a requested item takes this long."""
        return self._stage(lib.flow_timeout, nanoseconds("the timeout", seconds))

    def hop(self, *, window: int | None = None, window_bytes: int | None = None) -> Publisher[T_co]:
        """Put a window of this size between the stream and whoever runs next, so they run apart."""
        return self._stage(lib.flow_hop, [window_of(window, window_bytes)])

    def broadcast(self, subscribers: int = 1, *, overflow: Overflow = "block") -> Publisher[T_co]:
        """Share one run, which starts once it has this many subscribers.

        With "block" it goes at the pace of the slowest; the other policies are those of `channel`.
        A subscriber that comes after a failure gets a description of it, not the original object.
        """
        settings = whole_number("subscribers", subscribers), overflow_policy(overflow)
        return held(address_of(lib.flow_broadcast(pointer_to(self._open()), *settings)), self._ties)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Give a stream of Arrow batches to pyarrow, Polars and the like."""
        from ._arrow import export_stream

        return export_stream(self.reader())

    def _open(self) -> int:
        """A new reference to a flow_publisher."""
        if type(self).subscribe is Publisher.subscribe:
            raise TypeError(
                f"{type(self).__name__} must override subscribe; or use libflow.publisher(source)"
            )
        return PythonPublisher[T_co](type(self).__qualname__, self._feed, self._ties)._open()

    def _feed(self, outlet: Outlet) -> None:
        Feed(outlet).subscribe_to(self)

    def _fused(self, name: str, stage: Stage) -> Publisher[Any]:
        return PythonPublisher(name, self._feed, self._ties, (stage,))

    def _windowed(self, window: int | None, window_bytes: int | None) -> Publisher[T_co]:
        is_default = window is None and window_bytes is None
        return self if is_default else self.hop(window=window, window_bytes=window_bytes)

    def _stage(self, stage: Callable[..., Pointer], *settings: object) -> Publisher[Any]:
        return CorePublisher(
            lambda: address_of(stage(pointer_to(self._open()), *settings)), self._ties
        )


class CorePublisher(Publisher[T_co]):
    """A publisher of the core's. It makes its core object for each use, so it survives fork."""

    def __init__(self, make: Callable[[], int], ties: Ties = frozenset()) -> None:
        self._make = make
        self._ties = ties

    def _open(self) -> int:
        return self._make()


class PythonPublisher(Publisher[T_co]):
    """Python code serves each subscription, and its values pass `stages` before they convert."""

    def __init__(
        self, name: str, serve: Callable[[Outlet], None], ties: Ties, stages: tuple[Stage, ...] = ()
    ) -> None:
        self._name = name
        self._serve = serve
        self._ties = ties
        self._stages = stages

    def _open(self) -> int:
        return _native.port_publisher(self._name, _pool.lend(Start(self._start)), None)

    def _start(self, outlet: Outlet) -> None:
        if self._stages:
            outlet.writer.set_stages(functools.partial(_through, self._stages))
        self._serve(outlet)

    def _fused(self, name: str, stage: Stage) -> Publisher[Any]:
        return PythonPublisher(self._name, self._serve, self._ties, (*self._stages, stage))


class Start:
    """What is lent for a Python publisher: how to serve a subscription, and in which context."""

    def __init__(self, serve: Callable[[Outlet], None]) -> None:
        self.serve = serve
        self.context = contextvars.copy_context()


def _check_function(stage: str, function: object) -> None:
    if not callable(function):
        raise TypeError(f"{stage} needs a function, not {type(function).__name__}")
    if is_coroutine_function(function):
        raise TypeError(f"{stage} does not await; publish an async generator instead")


def _through(stages: tuple[Stage, ...], value: object) -> tuple[object, ...]:
    items: tuple[object, ...] = (value,)
    for stage in stages:
        items = items and stage(*items)
    return items


def opener(address: int) -> Callable[[], int]:
    """Take a flow_publisher, and give a new reference to it on each call."""
    if not address:
        raise MemoryError
    pointer = ffi.gc(pointer_to(address), lib.flow_publisher_release)
    return lambda: address_of(lib.flow_publisher_retain(pointer))


def held(address: int, ties: Ties = frozenset()) -> Publisher[Any]:
    return CorePublisher(opener(address), ties)


def _merged(parts: tuple[Publisher[Any], ...], concurrency: int) -> Publisher[Any]:
    from ._factories import publisher

    sources = publisher([publisher(part) for part in parts])
    merged = sources._stage(lib.flow_merge, concurrency)
    merged._ties = ties_of(parts)
    return merged
