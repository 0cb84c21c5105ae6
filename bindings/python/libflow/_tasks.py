"""Asynchronous sources: one task for each subscription, from its start to its clean-up."""

import asyncio
import contextlib
import weakref
from collections.abc import AsyncIterable, Awaitable, Callable, Coroutine, Iterator
from typing import Any, TypeAlias, cast

from . import _loops
from ._core import lib
from ._errors import LoopGoneError
from ._outlet import Outlet

Body: TypeAlias = Callable[[Any, "Run"], Coroutine[Any, Any, None]]


class Run:
    """What a task's body has to work with."""

    def __init__(self, outlet: Outlet, port: _loops.LoopPort) -> None:
        self.outlet = outlet
        self._port = port
        self._token = 0

    async def demand(self) -> bool:
        """Wait for demand, letting the loop run at least once. False if the stream is over."""
        while True:
            future, self._token = self._port.when(self.outlet.writer.watch, self._token)
            try:
                await future
            finally:
                self._port.forget(self._token)
            if (status := self.outlet.writer.wait(0)) != lib.FLOW_TIMEOUT:
                return bool(status == lib.FLOW_OK)

    @contextlib.contextmanager
    def cancellable(self) -> Iterator[None]:
        """Clean-up comes after this, so that a late cancel cannot cut it short."""
        task = cast(asyncio.Task[Any], asyncio.current_task())
        token = self._port.listen(task.cancel)
        self.outlet.writer.watch_cancel(self._port.port, token)
        try:
            yield
        finally:
            self._port.forget(token)


async def _items_of(source: Any) -> AsyncIterable[object]:
    if not isinstance(source, AsyncIterable):
        source = await source
    if not isinstance(source, AsyncIterable):
        raise TypeError(
            f"the coroutine returned {type(source).__name__}; expected an async iterable, "
            "so yield the items instead"
        )
    return aiter(source)


async def pump(source: AsyncIterable[object] | Awaitable[object], run: Run) -> None:
    send, iterator = run.outlet.writer.send, None
    try:
        with run.cancellable():
            iterator = await _items_of(source)
            if await run.demand():
                async for item in iterator:
                    if not send(item) and not await run.demand():
                        break
    finally:
        if close := getattr(iterator, "aclose", None):
            await close()


async def reply(awaitable: Awaitable[object], run: Run) -> None:
    with run.cancellable():
        result = await awaitable
        if await run.demand():
            run.outlet.writer.reply([result])


async def _guard(body: Body, source: object, run: Run) -> BaseException | None:
    """SystemExit and KeyboardInterrupt belong to the stream, and must not stop the loop."""
    try:
        await body(source, run)
    except (asyncio.CancelledError, GeneratorExit):
        raise
    except BaseException as error:
        return error
    return None


def _begin(body: Body, source: object, outlet: Outlet) -> None:
    def end(task: asyncio.Task[BaseException | None]) -> None:
        port.tasks.pop(outlet, None)
        outlet.end(LoopGoneError() if task.cancelled() else task.result())

    try:
        port = _loops.port_of_running_loop()
    except OSError as no_descriptor:
        outlet.end(no_descriptor)
    else:
        port.tasks[outlet] = port.loop.create_task(_guard(body, source, Run(outlet, port)))
        port.tasks[outlet].add_done_callback(end)


def start(body: Body, source: object, outlet: Outlet, loop: asyncio.AbstractEventLoop) -> None:
    def begin() -> None:
        if_dropped.detach()
        _begin(body, source, outlet)

    if_dropped = weakref.finalize(begin, lambda: outlet.end(LoopGoneError()))
    with contextlib.suppress(RuntimeError):  # a loop that has closed, or will, drops the call
        loop.call_soon_threadsafe(begin)
