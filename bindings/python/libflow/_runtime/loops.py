"""Each event loop's port, and the shared loop for asynchronous sources that have no other."""

from __future__ import annotations

import contextlib
import contextvars
import os
import sys
import threading
import weakref
from collections.abc import Callable

from .. import _native
from .._core.lazy import asyncio
from .port import Port

EVENTS_PER_ROUND = 256


class LoopPort(Port):
    """Only its loop keeps it alive, through the one descriptor that it watches."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__()
        self.loop = loop
        #: The tasks of sources, and what ends each one's stream if the loop closes first.
        self.tasks: dict[object, Callable[[], object]] = {}
        contextvars.Context().run(loop.add_reader, self.fileno(), _LoopCallback(self))

    def when(
        self, watch: Callable[[_native.Port, int], bool], token: int = 0
    ) -> tuple[asyncio.Future[None], int]:
        """A future for the event that `watch` asks for, and the token to use next time."""
        future = self.loop.create_future()

        def wake() -> None:
            self.forget(token)
            if not future.done():
                future.set_result(None)

        token = self.listen(wake, token)
        if not watch(self, token):
            self.loop.call_soon(wake)
        return future, token


class _LoopCallback:
    """A loop drops its callbacks when it closes, which is the only notice that it gives."""

    def __init__(self, port: LoopPort) -> None:
        self._port = port

    def __call__(self) -> None:
        for _ in range(EVENTS_PER_ROUND):
            if not (token := self._port.take()):
                return
            self._port.notify(token)

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        if not is_finalizing():
            _ports.pop(id(self._port.loop), None)
            while self._port.tasks:
                self._port.tasks.popitem()[1]()
            self._port.listeners.clear()


_ports = weakref.WeakValueDictionary[int, LoopPort]()
_shared: asyncio.AbstractEventLoop | None = None
_lock = threading.Lock()
_inherited: list[object] = []


def running_loop() -> asyncio.AbstractEventLoop | None:
    """Imports nothing: a program that has not imported asyncio runs no loop."""
    find = getattr(sys.modules.get("asyncio.events"), "_get_running_loop", None)
    return find() if find else None


def require_loop() -> asyncio.AbstractEventLoop:
    if (loop := running_loop()) is None:
        raise RuntimeError(
            "libflow can only be awaited on an asyncio event loop. Under Trio, run the blocking "
            "form on a thread, as in `await trio.to_thread.run_sync(reader.read)`"
        )
    return loop


def port_of_running_loop() -> LoopPort:
    loop = require_loop()
    port = _ports.get(id(loop))
    if port is None:
        port = _ports[id(loop)] = LoopPort(loop)
    return port


def threadsafe_event() -> tuple[asyncio.Event, Callable[[], None]]:
    """An event of the running loop, and a function that sets it from any thread."""
    loop, event = require_loop(), asyncio.Event()

    def wake() -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(event.set)

    return event, wake


def _run(loop: asyncio.AbstractEventLoop) -> None:
    while not loop.is_closed():
        with contextlib.suppress(SystemExit, KeyboardInterrupt):  # the task that raised has it too
            loop.run_forever()


def shared_loop() -> asyncio.AbstractEventLoop:
    global _shared
    with _lock:
        if _shared is None:
            loop = asyncio.new_event_loop()
            threading.Thread(target=_run, args=[loop], name="libflow-loop", daemon=True).start()
            _shared = loop
        return _shared


def _reset_in_child() -> None:
    global _shared, _lock
    _inherited.append(_shared)  # closing it would unregister the parent's descriptors
    _shared, _lock = None, threading.Lock()
    _ports.clear()


os.register_at_fork(after_in_child=_reset_in_child)
