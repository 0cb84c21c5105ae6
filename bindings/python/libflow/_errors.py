"""Exceptions, to and from the core's errors, and the hook for those with nowhere to go."""

import os
import threading
from collections.abc import Callable
from typing import Any

from . import _native, _pool
from ._core import (
    CALL_DEPTH,
    RESULT_DEPTH,
    Pointer,
    address_of,
    c_string,
    ffi,
    lib,
    pointer_to,
    text,
)

MAX_CAUSES = 64
FRAMES_SHOWN = 8
STEPS_SHOWN = 8
PLUMBING = ("org.libflow.", "jdk.internal.reflect.", "java.lang.reflect.", "java.lang.Thread.run")


class StreamError(RuntimeError):
    """A stream failed in native code, or a peer broke a rule or went away."""


class Cancelled(Exception):
    """The consumer has left, or this end was closed."""


class Exiting(Cancelled):
    """The process is exiting, and has cancelled every stream."""

    def __init__(self) -> None:
        super().__init__("the process is exiting")


class LoopGoneError(Cancelled):
    """It crosses as a cancellation, so that no runtime reports it if the consumer has left too."""

    def __init__(self) -> None:
        super().__init__(
            "the event loop of this asynchronous source has cancelled it or closed; "
            "keep the loop running until the stream ends"
        )


class JavaError(Exception):
    """A Java exception. If it goes back to Java, it arrives as the original."""

    _origin: Pointer = None

    def __init__(self, type_name: str, message: str, stack_trace: str = "") -> None:
        super().__init__(type_name, message, stack_trace)
        self.type_name = type_name
        self.message = message
        self.stack_trace = stack_trace

    def __str__(self) -> str:
        return f"{self.type_name}: {self.message}" if self.message else self.type_name

    def __repr__(self) -> str:
        return f"JavaError({self.type_name!r}, {self.message!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args  # the original stays in this process


_hook: Callable[[BaseException], object] | None = None


def set_error_hook(hook: Callable[[BaseException], object] | None) -> None:
    """Set who hears of an error that has nowhere to go.

    That is one that a Python source raises after cancel, or that a Python subscriber raises. The
    hook runs on any thread. None restores the default, the "libflow" logger.
    """
    global _hook
    _hook = hook


def report(error: BaseException) -> None:
    import logging

    if isinstance(error, Exiting):
        return
    log = logging.getLogger("libflow").error
    try:
        if (hook := _hook) is not None:
            hook(error)
            return
    except Exception:
        log("the error hook raised", exc_info=True)
    log("libflow: an error had no subscriber to go to", exc_info=error)


def refuse_if_forked(owner: int) -> None:
    if os.getpid() != owner:
        raise StreamError(
            "this stream belongs to the parent process; make a new one here, or use spawn"
        )


def type_name(value: object) -> str:
    kind = type(value)
    return f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")


def _chain(error: BaseException | None) -> list[BaseException]:
    chain: list[BaseException] = []
    while error is not None and len(chain) < MAX_CAUSES and not any(error is e for e in chain):
        chain.append(error)
        if isinstance(error, JavaError) and error._origin:
            break  # it has its causes with it
        error = error.__cause__ if error.__suppress_context__ else error.__context__
    return chain


def _message(error: BaseException) -> str:
    try:
        return str(error)
    except Exception as unprintable:
        return f"(its message cannot be read: {type_name(unprintable)})"


def _convert(error: BaseException, cause: Pointer) -> Pointer:
    import traceback

    if isinstance(error, JavaError) and error._origin:
        return error._origin
    if isinstance(error, LoopGoneError):
        plain = lib.flow_error_new(lib.FLOW_CANCELLED, c_string(str(error)))
        return ffi.gc(plain, lib.flow_error_release)
    trace = "".join(traceback.format_exception(error))
    strings = [c_string(each) for each in (_message(error), type_name(error), trace)]
    origin = ffi.gc(pointer_to(_pool.lend(error)._retain()), lib.flow_object_release)
    info = ffi.new("flow_error_info *", (lib.FLOW_FAILED, *strings, cause, origin))
    return ffi.gc(lib.flow_error_from(info), lib.flow_error_release)


def to_address(error: BaseException | None) -> int:
    """A new reference to a flow_error, or 0."""
    converted = ffi.NULL
    for link in reversed(_chain(error)):
        converted = _convert(link, converted)
    return address_of(lib.flow_error_retain(converted)) if converted else 0


def exiting() -> BaseException:
    """What ends the calling code most quietly."""
    thread = threading.current_thread()
    is_users = thread is not threading.main_thread() and not thread.name.startswith("libflow-")
    return SystemExit() if is_users else Exiting()


def _users_frames(trace: str) -> list[str]:
    own = trace.partition("\nCaused by: ")[0].splitlines()
    frames = [line for line in own if line.startswith("\tat ")]
    return [line for line in frames if not any(map(line.__contains__, PLUMBING))][:FRAMES_SHOWN]


def _foreign(error: Pointer, info: Pointer) -> BaseException:
    message, name = text(info.message), text(info.type)
    if info.origin and text(lib.flow_object_type(info.origin)).startswith("java:"):
        java = JavaError(name, message, text(info.trace))
        java._origin = ffi.gc(lib.flow_error_retain(error), lib.flow_error_release)
        if frames := _users_frames(java.stack_trace):
            java.add_note("\n".join(frames))
        return java
    if info.code == lib.FLOW_EEXITING:
        return exiting()
    kind: type[Exception] = {
        lib.FLOW_CANCELLED: Cancelled,
        lib.FLOW_EINVAL: ValueError,
        lib.FLOW_ENOMEM: MemoryError,
        lib.FLOW_EOVERFLOW: OverflowError,
        lib.FLOW_ETIMEDOUT: TimeoutError,
    }.get(info.code, StreamError)
    return kind(f"{name}: {message}" if name else message)


def _from_core(error: Pointer, causes: int) -> BaseException:
    info = lib.flow_error_get(error)
    if isinstance(original := _native.reclaim(address_of(info.origin)), BaseException):
        return original
    exception = _foreign(error, info)
    if info.cause and causes:
        exception.__cause__ = _from_core(info.cause, causes - 1)
    return exception


def from_address(address: int) -> BaseException:
    error = _from_core(pointer_to(address), MAX_CAUSES)
    if not isinstance(error, StopIteration | StopAsyncIteration):
        return error
    disguised = RuntimeError(f"the source raised {type_name(error)}")  # it would pass for the end
    disguised.__cause__ = error
    return disguised


def _subject(path: list[object], depth: int, index: int) -> tuple[str, list[object]]:
    if depth == RESULT_DEPTH:
        return "the result", path[1:]
    if depth != CALL_DEPTH:
        return "the item" if index < 0 else f"item {index}", path
    if len(path) < 2:
        return "the name" if path else f"argument {index}", []
    return f"argument {path[1]!r}", path[2:]


def explain_refusal(
    error: BaseException, path: list[object] | None, depth: int, index: int
) -> BaseException:
    """Such as "item 41, at ['user']['name']: lone surrogate"."""
    if not isinstance(error, Exception) or isinstance(error, MemoryError):
        return error
    subject, steps = _subject(path or [], depth, index)
    if steps:
        subject += ", at " + "".join(f"[{step!r}]" for step in steps[:STEPS_SHOWN])
        subject += "..." if len(steps) > STEPS_SHOWN else ""
    if isinstance(error, UnicodeEncodeError):
        reason = f"lone surrogate at index {error.start}; text must be valid Unicode"
    elif isinstance(error, UnicodeDecodeError):
        reason = "the text is not valid UTF-8; send it as bytes"
    else:
        reason = _message(error)
    refusal = (TypeError if type(error) is TypeError else ValueError)(f"{subject}: {reason}")
    refusal.__cause__ = None if isinstance(error, TypeError | ValueError) else error
    return refusal
