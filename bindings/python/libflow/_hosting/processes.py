"""The core's pools of workers, whichever runtime they run."""

import os
from collections.abc import Mapping, Sequence
from typing import TypeVar

from .. import _native
from .._core.arguments import nanoseconds
from .._core.ffi import Pointer, address_of, ffi, lib, pointer_to, text
from .._runtime.exceptions import StreamError
from .._streams.publisher import Publisher, wrap

Root = TypeVar("Root", bound=_native.Object)


def _strings(words: Sequence[str]) -> list[Pointer]:
    if broken := [word for word in words if "\0" in word]:
        raise ValueError(f"{broken[0]!r} has a NUL, which no command or variable can hold")
    return [*(ffi.new("char[]", os.fsencode(word)) for word in words), ffi.NULL]


def _completion(publisher: Pointer) -> Publisher[object]:
    return wrap(_native.Object._adopt(address_of(lib.flow_publisher_box(publisher))))


def start(
    kind: type[Root],
    command: Sequence[str],
    env: Mapping[str, str],
    count: int = 1,
    kill_after: int = 0,
) -> Root:
    """Return the pool's object, once every worker is ready."""
    strings = _strings(command), _strings([f"{name}={value}" for name, value in env.items()])
    arrays = [ffi.new("char *[]", each) for each in strings]
    size = ffi.sizeof("flow_workers_options")
    options = ffi.new("flow_workers_options *", (size, *arrays, count, kill_after))
    made = ffi.new("flow_object **")
    try:
        if status := lib.flow_workers_start(options, made):
            raise StreamError(f"the workers cannot start: {text(lib.flow_status_text(status))}")
        root = kind._adopt(address_of(made[0]))
        list(_completion(lib.flow_workers_ready(made[0])))
    except BaseException:
        list(_completion(lib.flow_workers_shutdown(made[0], 0)) if made[0] else ())
        raise
    return root


def shut_down(root: _native.Object, timeout: float | None) -> None:
    """An interrupt ends the wait, and the grace with it."""
    pool = pointer_to(root._address)
    try:
        list(_completion(lib.flow_workers_shutdown(pool, nanoseconds("timeout", timeout))))
    except KeyboardInterrupt:
        lib.flow_publisher_release(lib.flow_workers_shutdown(pool, 0))
        raise
