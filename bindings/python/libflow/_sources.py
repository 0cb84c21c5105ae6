"""Drives each kind of Python source into a writer."""

import contextlib
import contextvars
import functools
import threading
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Iterator
from typing import cast

from . import _pool
from ._core import lib
from ._feed import Feed
from ._objects import JavaObject, is_from_jpype
from ._outlet import Outlet
from ._publisher import Publisher
from ._ties import Home

CO_GENERATOR = 0x20  # as in inspect, which is slow to import
EXPECTED = (
    "an iterable, an async iterable, an Arrow stream, a publisher or a stream-like Java object"
)


def is_source(value: object) -> bool:
    return isinstance(value, Iterable | AsyncIterable) or any(
        hasattr(type(value), method) for method in ("__arrow_c_stream__", "__getitem__")
    )


@contextlib.contextmanager
def _as_stage(outlet: Outlet) -> Iterator[None]:
    """Streams that user code opens meanwhile are inputs, which a cancel of this one reaches."""
    worker = cast(_pool.Worker, threading.current_thread())
    worker.stage = outlet
    try:
        yield
    finally:
        worker.stage = None


def drive_call(call: functools.partial[object], outlet: Outlet, home: Home) -> None:
    """Drive what a function returns, on the thread that runs its code."""
    outlet.home = home
    with _as_stage(outlet):
        source = call()
    if isinstance(source, str | bytes | dict):
        raise TypeError(
            f"the function returned a {type(source).__name__}, which would stream piece by piece; "
            "yield it, or return iter() of it"
        )
    if getattr(getattr(call.func, "__code__", None), "co_flags", 0) & CO_GENERATOR:
        _when_wanted(outlet, lambda: drive(source, outlet, home))
    else:
        drive(source, outlet, home)


def drive(source: object, outlet: Outlet, home: Home) -> None:
    """Run on a worker, and take `outlet` unless this raises."""
    outlet.home = home
    if isinstance(source, JavaObject) or is_from_jpype(source):
        from ._factories import publisher

        source = publisher(source)
    if isinstance(source, Publisher):
        home.add_inputs(source._ties)
        Feed(outlet).subscribe_to(source)
    elif hasattr(type(source), "__arrow_c_stream__"):
        from ._arrow import batches_of

        _pump(batches_of(source), outlet)
    elif isinstance(source, AsyncIterable | Awaitable):
        from . import _tasks

        _tasks.start(_tasks.pump, source, outlet, home.settle())
    elif is_source(source):
        _pump(cast(Iterable[object], source), outlet)
    else:
        raise TypeError(f"the function returned {type(source).__name__}; expected {EXPECTED}")


def _when_wanted(outlet: Outlet, start: Callable[[], None]) -> None:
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
