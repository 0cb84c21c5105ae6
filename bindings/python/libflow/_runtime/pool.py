"""The threads that take Python's events. The core says when one starts and when it leaves."""

import _thread
import os
import threading
import time
import weakref
from collections.abc import Callable
from types import BuiltinFunctionType

from .. import _native
from .._core.ffi import lib
from .error_hook import report, report_after_cancel
from .port import Port

#: By kind of event. Any other kind goes to its token's listener.
handlers: dict[int, Callable[..., object]] = {lib.FLOW_EVENT_ERROR: report_after_cancel}

_port: Port | None = None
_lock = threading.RLock()


def _start_thread(port: Port) -> None:
    threading.Thread(target=_run, args=[port], name="libflow-pool", daemon=True).start()


def _run(port: Port) -> None:
    while event := port.next_for_pool():
        try:
            if event[0] == lib.FLOW_EVENT_THREAD:
                _start_thread(port)
            else:
                handlers.get(event[0], port.notify)(*event[1:])
        except BaseException as failure:
            port.thread_refused() if event[0] == lib.FLOW_EVENT_THREAD else report(failure)
        del event  # or an idle thread would keep a lent object alive


def pool_port() -> Port:
    global _port
    if not isinstance(_thread.get_ident, BuiltinFunctionType):
        raise RuntimeError(
            "libflow needs real threads, and gevent or eventlet has made greenlets of them; "
            "patch with thread=False"
        )
    if _port is None:
        with _lock:
            if _port is None:
                _start_thread(port := Port())
                _port = port
    return _port


def lend(value: object) -> _native.Object:
    """Let the core hold `value`, for as long as it needs to."""
    kind = type(value)
    return pool_port().lend(value, f"python:{kind.__module__}.{kind.__qualname__}")


def await_releases(deadline: float) -> None:
    """Python's exit ends a daemon thread by force, which aborts if that is in a C++ destructor."""
    if _port is not None:
        last = weakref.ref(marker := threading.Event())
        lend(marker).close()
        del marker
        while (last() or _port.is_releasing()) and time.monotonic() < deadline:
            time.sleep(0.0005)


def become_main_thread() -> None:
    """In a forked child, whose exit waits for the threads that it starts unless they are daemons.

    In a guest, every thread descends from the pool's, and has inherited that it is one.
    """
    vars(threading.current_thread())["_daemonic"] = False


def _reset_in_child() -> None:
    global _port, _lock
    _port, _lock = None, threading.RLock()
    if threading.current_thread().name.startswith("libflow-"):
        become_main_thread()


os.register_at_fork(after_in_child=_reset_in_child)
