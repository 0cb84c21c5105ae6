"""Python's port, and the elastic pool that takes its events.

Any event may run user code that blocks, so the pool grows whenever all of it is in such code.
"""

from __future__ import annotations

import itertools
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from . import _native
from ._core import lib, pointer_to

if TYPE_CHECKING:
    from ._outlet import Outlet

PATIENCE_NANOSECONDS = 1_000_000
IDLE_LIFE_SECONDS = 10
RESIDENT_WORKERS = 2

_tokens = itertools.count(1)


class Listeners:
    """A port, and who listens for each token."""

    def __init__(self) -> None:
        self.port = _native.Port()
        self._listeners: dict[int, Callable[[], object]] = {}

    def listen(self, listener: Callable[[], object], token: int = 0) -> int:
        token = token or next(_tokens)
        self._listeners[token] = listener
        return token

    def forget(self, token: int) -> None:
        self._listeners.pop(token, None)

    def _notify(self, token: int) -> None:
        if listener := self._listeners.get(token):
            listener()


class Worker(threading.Thread):
    """One of the pool's threads."""

    stage: Outlet | None = None
    is_answering = False  # a call from another runtime


class Pool(Listeners):
    def __init__(self) -> None:
        from . import _errors, _outlet, _service

        super().__init__()
        self._serve, self._report = _service.serve, _errors.report
        self._report_unheard = _outlet.report_unheard
        self._waiting: set[int] = set()
        for _ in range(RESIDENT_WORKERS):
            self._hire(None)
        threading.Thread(target=self._supervise, name="libflow-pool", daemon=True).start()

    def _hire(self, idle_life: float | None) -> None:
        Worker(target=self._work, args=(idle_life,), name="libflow-worker", daemon=True).start()

    def _supervise(self) -> None:
        port = pointer_to(self.port.address)
        while lib.flow_port_wait_stalled(port, PATIENCE_NANOSECONDS) == lib.FLOW_OK:
            try:
                if not self._waiting:  # else the stall is a wait for the GIL
                    self._hire(IDLE_LIFE_SECONDS)
            except RuntimeError as no_thread:
                if threading.main_thread().is_alive() and not sys.is_finalizing():
                    self._report(no_thread)
                time.sleep(IDLE_LIFE_SECONDS)

    def _work(self, idle_life: float | None) -> None:
        me = threading.get_ident()
        while True:
            self._waiting.add(me)
            event = self.port.take(idle_life)
            self._waiting.remove(me)
            if event is None:
                return
            try:
                if isinstance(event, int):
                    self._notify(event)
                elif isinstance(event, BaseException):
                    self._report_unheard(event)
                elif event[1] is not None:
                    self._serve(event[0], event[1])
            except BaseException as failure:
                self._report(failure)
            del event  # which may be the last reference to a lent object


_pool: Pool | None = None
_lock = threading.RLock()


def pool() -> Pool:
    global _pool
    if _pool is None:
        with _lock:
            _pool = _pool or Pool()
    return _pool


def lend(value: object) -> _native.Object:
    """Let the core hold `value`, for as long as it needs to."""
    kind = type(value)
    name = f"python:{kind.__module__}.{kind.__qualname__}"
    return _native.Object._adopt(pool().port.lend(value, name))


def _start_afresh() -> None:
    global _pool, _lock
    _pool, _lock = None, threading.RLock()


os.register_at_fork(after_in_child=_start_afresh)
