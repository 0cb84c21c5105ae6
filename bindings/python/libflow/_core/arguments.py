"""Checks users' arguments, and puts them in the form that flow.h takes."""

from .ffi import lib

LARGEST = 2**63 - 1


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
