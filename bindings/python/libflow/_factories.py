"""The ways to make a publisher."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, overload

from . import _errors, _native
from ._core import whole_number
from ._objects import JavaObject, is_from_jpype
from ._outlet import Outlet
from ._publisher import CorePublisher, Publisher, PythonPublisher, held
from ._sources import EXPECTED, drive, drive_call, is_source
from ._ties import Home, running_loop, ties_of

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

T = TypeVar("T")

Source: TypeAlias = Iterable[T] | AsyncIterable[T] | Callable[[], Iterable[T] | AsyncIterable[T]]


@overload
def publisher(
    source: Source[T],
    *,
    loop: AbstractEventLoop | None = None,
    window: int | None = None,
    window_bytes: int | None = None,
) -> Publisher[T]: ...
@overload
def publisher(
    source: object, *, window: int | None = None, window_bytes: int | None = None
) -> Publisher[Any]: ...
def publisher(
    source: object,
    *,
    loop: AbstractEventLoop | None = None,
    window: int | None = None,
    window_bytes: int | None = None,
) -> Publisher[Any]:
    """Publish an iterable, an async iterable, an Arrow stream or a stream-like Java object.

    `source` may also be a function that returns one, which is called for each subscription. An
    iterator serves one subscriber. An asynchronous source runs on `loop`, else on the loop that is
    running now, else on a shared one.
    """
    home = Home(loop or running_loop(), insists=loop is not None)
    return publish_at(home, source)._windowed(window, window_bytes)


def publish_at(home: Home, source: object) -> Publisher[Any]:
    if is_from_jpype(source):
        from ._jpype import from_jpype

        source = from_jpype(source)
    if isinstance(source, JavaObject):
        return held(_native.port_publisher(source.type_name, source, None), source._ties)
    if isinstance(source, Publisher):
        return CorePublisher(source._open, source._ties)
    return _from_python(source, home)


def _from_python(source: Any, home: Home) -> Publisher[Any]:
    is_factory = not is_source(source)
    if is_factory and not callable(source):
        raise TypeError(
            f"cannot publish a value of type {type(source).__name__}; "
            f"expected {EXPECTED}, or a function that returns one"
        )
    name = str(getattr(source, "__qualname__", type(source).__qualname__))
    unused = threading.Lock()

    def serve(outlet: Outlet) -> None:
        if is_factory and outlet.is_over():
            outlet.end()
        elif isinstance(source, Iterator | AsyncIterator) and not unused.acquire(blocking=False):
            raise _errors.StreamError(
                f"{name} is an iterator, which serves one subscriber and has had it; "
                "publish the function that makes it instead"
            )
        elif is_factory:
            drive_call(functools.partial(source), outlet, home)
        else:
            drive(source, outlet, home)

    return PythonPublisher(name, serve, frozenset([home]))


def native(
    library: str | os.PathLike[str],
    symbol: str,
    *arguments: int | float | str | bytes | Publisher[Any],
    window: int | None = None,
    window_bytes: int | None = None,
) -> Publisher[Any]:
    """Call `flow_publisher *symbol(...)` in a shared library, once and on this thread.

    An int goes as `int64_t`, a float as `double`, text as `const char *`, bytes as a pointer and a
    size, and a publisher as a `flow_publisher *` that the factory takes. Nothing can check that
    these match the C function's parameters.
    """
    for index, argument in enumerate(arguments):
        if argument is None:
            raise TypeError(f"argument {index} is None; pass numbers, text, bytes or publishers")
    address = _native.native_publisher(os.fsencode(library), symbol, arguments)
    return held(address, ties_of(arguments))._windowed(window, window_bytes)


def adopt(address: int) -> Publisher[Any]:
    """Take over one reference to a `flow_publisher *`."""
    return held(whole_number("the address of a flow_publisher", address))


def export(stream: Publisher[Any]) -> int:
    """Return the address of a `flow_publisher`, for its receiver to release."""
    return publisher(stream)._open()
