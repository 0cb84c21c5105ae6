"""Publishers to and from native code."""

import os
from typing import Any

from .. import _native
from .._core.arguments import whole_number
from .._core.ffi import address_of, lib, pointer_to
from .._values.objects import dependencies_of
from .publisher import Publisher, publisher, wrap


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
    box = _native.native_publisher(os.fsencode(library), symbol, arguments)
    return wrap(box, dependencies_of(arguments))._windowed(window, window_bytes)


def adopt(address: int) -> Publisher[Any]:
    """Take over one reference to a `flow_publisher *`."""
    pointer = pointer_to(whole_number("the address of a flow_publisher", address))
    return wrap(_native.Object._adopt(address_of(lib.flow_publisher_box(pointer))))


def export(stream: Publisher[Any]) -> int:
    """Return the address of a `flow_publisher`, for its receiver to release."""
    box = publisher(stream)._open()
    pointer = lib.flow_object_data(pointer_to(box._address), b"flow:publisher")
    return address_of(lib.flow_publisher_retain(pointer))
