"""flow.h through CFFI, and the arguments that it takes."""

from typing import Any, TypeAlias

from ._ffi import ffi, lib

__all__ = ["ffi", "lib"]

Pointer: TypeAlias = Any

# The levels that wrap a call's arguments and its result.
CALL_DEPTH = -2
RESULT_DEPTH = -1

LARGEST = 2**63 - 1


def address_of(pointer: Pointer) -> int:
    return int(ffi.cast("uintptr_t", pointer))


def pointer_to(address: int) -> Pointer:
    return ffi.cast("void *", address)


def text(pointer: Pointer) -> str:
    return str(ffi.string(pointer), "utf-8", "replace")


def c_string(value: str) -> Pointer:
    """For names and messages, where an escape is better than a failure."""
    return ffi.new("char[]", value.replace("\0", "\\0").encode("utf-8", "backslashreplace"))


def whole_number(name: str, value: int, least: int = 1) -> int:
    if not isinstance(value, int):
        raise TypeError(f"{name} must be an int, not {type(value).__name__}")
    if value < least:
        raise ValueError(f"{name} must be at least {least}, got {value}")
    return min(value, LARGEST)


def seconds(name: str, value: float | None) -> float | None:
    if value is not None and not value >= 0:
        raise ValueError(f"{name} must be at least 0 seconds, got {value!r}")
    return value


def nanoseconds(name: str, value: float | None) -> int:
    checked = seconds(name, value)
    return int(lib.FLOW_FOREVER if checked is None or checked > 1e9 else checked * 1e9)


def window_of(items: int | None, size: int | None) -> tuple[int, int]:
    """As a flow_window, in which 0 keeps the publisher's setting."""
    return (
        0 if items is None else whole_number("window", items),
        0 if size is None else whole_number("window_bytes", size),
    )


def overflow_policy(name: str) -> int:
    policies = ("block", "error", "drop_oldest", "drop_newest")
    if name not in policies:
        raise ValueError(f"overflow must be one of {', '.join(policies)}; got {name!r}")
    return policies.index(name)
