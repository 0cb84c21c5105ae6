"""flow.h through CFFI."""

from typing import Any, TypeAlias

from .._ffi import ffi, lib

__all__ = ["ffi", "lib"]

Pointer: TypeAlias = Any


def address_of(pointer: Pointer) -> int:
    return int(ffi.cast("uintptr_t", pointer))


def pointer_to(address: int) -> Pointer:
    return ffi.cast("void *", address)


def text(pointer: Pointer) -> str:
    return str(ffi.string(pointer), "utf-8", "replace")


def c_string(value: str) -> Pointer:
    """For names and messages, where an escape is better than a failure."""
    return ffi.new("char[]", value.replace("\0", "\\0").encode("utf-8", "backslashreplace"))
