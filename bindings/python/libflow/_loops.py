"""Each event loop's port, and the shared loop for asynchronous sources that have no other."""

import asyncio
import contextlib
import contextvars
import os
import sys
import threading
import weakref
from collections.abc import Callable

from . import _native
from ._errors import LoopGoneError
from ._outlet import Outlet
from ._pool import Listeners

EVENTS_PER_ROUND = 256


class LoopPort(Listeners):
    """Only its loop keeps it alive, through the one descriptor that it watches."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__()
        self.loop = loop
        self.tasks: dict[Outlet, asyncio.Task[BaseException | None]] = {}
        tenancy = _Tenancy(self)
        contextvars.Context().run(loop.add_reader, self.port.fileno(), tenancy.drain)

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
        if not watch(self.port, token):
            self.loop.call_soon(wake)
        return future, token

    def drain(self) -> None:
        for _ in range(EVENTS_PER_ROUND):
            token = self.port.take(0)
            if not isinstance(token, int):
                return
            self._notify(token)

    def abandon(self) -> None:
        _ports.pop(id(self.loop), None)
        while self.tasks:
            outlet, _ = self.tasks.popitem()
            outlet.end(LoopGoneError())
        self._listeners.clear()


class _Tenancy:
    """A loop drops its handles when it closes, which is the only notice that it gives."""

    def __init__(self, port: LoopPort) -> None:
        self._port = port

    def drain(self) -> None:
        self._port.drain()

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        if not is_finalizing():
            self._port.abandon()


_ports = weakref.WeakValueDictionary[int, LoopPort]()
_shared: asyncio.AbstractEventLoop | None = None
_lock = threading.Lock()
_inherited: list[object] = []


def port_of_running_loop() -> LoopPort:
    loop = asyncio.get_running_loop()
    port = _ports.get(id(loop))
    if port is None:
        port = _ports[id(loop)] = LoopPort(loop)
    return port


def _run(loop: asyncio.AbstractEventLoop) -> None:
    while not loop.is_closed():
        with contextlib.suppress(SystemExit, KeyboardInterrupt):  # one task's, which has it too
            loop.run_forever()


def shared() -> asyncio.AbstractEventLoop:
    global _shared
    with _lock:
        if _shared is None:
            loop = asyncio.new_event_loop()
            threading.Thread(target=_run, args=[loop], name="libflow-loop", daemon=True).start()
            _shared = loop
        return _shared


def _start_afresh() -> None:
    global _shared, _lock
    _inherited.append(_shared)  # closing it would unregister the parent's descriptors
    _shared, _lock = None, threading.Lock()
    _ports.clear()


os.register_at_fork(after_in_child=_start_afresh)
