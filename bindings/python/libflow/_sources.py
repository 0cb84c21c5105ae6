"""Drives each kind of Python source into a writer."""

from __future__ import annotations

import contextlib
import contextvars
import threading
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Iterator
from types import GeneratorType
from typing import TYPE_CHECKING, cast

from . import _pool
from ._core import lib
from ._feed import Feed
from ._objects import JavaObject, is_from_jpype
from ._outlet import Outlet
from ._publisher import Publisher
from ._ties import Tie

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

EXPECTED = (
    "an iterable, an async iterable, an Arrow stream, a publisher or a stream-like Java object"
)


class Home(Tie):
    """Where a source runs if it is asynchronous: on `loop`, once that is known to be so."""

    def __init__(self, wanted: AbstractEventLoop | None = None, *, insists: bool = False) -> None:
        self._wanted = wanted
        self._insists = insists

    def settle(self) -> AbstractEventLoop:
        from . import _loops

        usable = self._wanted is not None and (self._insists or not self._wanted.is_closed())
        self.loop = self._wanted if self._wanted and usable else _loops.shared()
        return self.loop


def is_source(value: object) -> bool:
    return isinstance(value, Iterable | AsyncIterable) or any(
        hasattr(type(value), method) for method in ("__arrow_c_stream__", "__getitem__")
    )


@contextlib.contextmanager
def _as_stage(outlet: Outlet) -> Iterator[None]:
    """Streams that user code opens meanwhile are inputs, which a cancel of this one reaches."""
    worker = cast(_pool.Worker, threading.current_thread())
    worker.stage = outlet.writer
    try:
        yield
    finally:
        worker.stage = None


def drive(make: Callable[[], object], outlet: Outlet, home: Home) -> None:
    """Run on a worker, and take `outlet` unless this raises."""
    with _as_stage(outlet):
        source = make()
    if isinstance(source, JavaObject) or is_from_jpype(source):
        from ._factories import publisher

        source = publisher(source)
    if isinstance(source, Publisher):
        Feed(outlet).subscribe_to(source)
    elif hasattr(type(source), "__arrow_c_stream__"):
        from ._arrow import batches_of

        _pump(batches_of(source), outlet)
    elif isinstance(source, AsyncIterable | Awaitable):
        from . import _tasks

        _tasks.start(_tasks.pump, source, outlet, home.settle())
    elif isinstance(source, GeneratorType):
        when_wanted(outlet, lambda: _pump(source, outlet))
    elif is_source(source):
        _pump(cast(Iterable[object], source), outlet)
    else:
        raise TypeError(f"the function returned {type(source).__name__}; expected {EXPECTED}")


def when_wanted(outlet: Outlet, start: Callable[[], None]) -> None:
    """Hold no thread until the first demand."""
    pool, context = _pool.pool(), contextvars.copy_context()

    def on_demand() -> None:
        pool.forget(token)
        context.run(start)

    if outlet.writer.wait(0) == lib.FLOW_TIMEOUT:
        token = pool.listen(on_demand)
        outlet.writer.watch(pool.port, token)
    else:
        start()


def _pump(source: Iterable[object], outlet: Outlet) -> None:
    iterator = None
    try:
        try:
            with _as_stage(outlet):
                outlet.writer.pump(iterator := iter(source))
        finally:
            if close := getattr(iterator, "close", None):
                close()
    except BaseException as error:
        outlet.end(error)
    else:
        outlet.end()
