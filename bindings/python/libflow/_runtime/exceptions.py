"""libflow's own exceptions."""

import itertools
import os
import threading
from types import FrameType, TracebackType

# As in inspect and signal, which are slow to import.
CO_VARARGS, NSIG = 0x04, 65


class StreamError(RuntimeError):
    """A stream failed in native code, or a peer broke a rule or went away."""


class WorkerLost(StreamError):
    """A worker has died, or cannot start. The message has its pid, status and last output."""


class Overloaded(StreamError):
    """A limit is full, so the call was never started. It may succeed later."""


class ShutDown(StreamError):
    """The pool is shutting down or has done so, and the call was never started."""


class Cancelled(Exception):
    """The consumer has left, or this end was closed."""


class Exiting(Cancelled):
    """The process is exiting, and has cancelled every stream."""

    has_begun = False

    def __init__(self) -> None:
        super().__init__("the process is exiting")


class LoopGoneError(Cancelled):
    """It crosses as a cancellation, so that no runtime reports it if the consumer has left too."""

    def __init__(self) -> None:
        super().__init__(
            "the event loop of this asynchronous source has cancelled it or closed; "
            "keep the loop running until the stream ends"
        )


def exiting() -> BaseException:
    """The exception that ends the calling code at exit. SystemExit ends a thread silently."""
    thread = threading.current_thread()
    if thread is threading.main_thread() or thread.name.startswith("libflow-"):
        return Exiting()
    silent = SystemExit()
    silent.__cause__ = Exiting()  # which keeps it from the log, if a future carries it to a call
    return silent


def refuse_if_forked(owner: int) -> None:
    if os.getpid() != owner:
        raise StreamError(
            "this stream belongs to the parent process; make a new one here, or use spawn"
        )


def traceback_of(error: BaseException) -> TracebackType | None:
    """Whatever its class overrides."""
    found: TracebackType | None = vars(BaseException)["__traceback__"].__get__(error)
    return found


def _is_signal_handler(frame: FrameType, caller: FrameType) -> bool:
    """Python calls a handler with a signal's number and the interrupted frame as arguments."""
    code, variables = frame.f_code, frame.f_locals
    arguments = [variables.get(name) for name in code.co_varnames[: code.co_argcount]]
    if code.co_flags & CO_VARARGS:
        rest = variables.get(code.co_varnames[code.co_argcount + code.co_kwonlyargcount])
        arguments += rest if type(rest) is tuple else ()
    return any(
        type(number) is int and 0 < number < NSIG and interrupted is caller
        for number, interrupted in itertools.pairwise(arguments)
    )


def is_interruption(error: BaseException) -> bool:
    """Whether it is Ctrl-C, or a signal handler raised it. Handlers run on the main thread."""
    entry = traceback_of(error) if threading.current_thread() is threading.main_thread() else None
    while entry is not None and entry.tb_next is not None:
        caller, entry = entry.tb_frame, entry.tb_next
        if _is_signal_handler(entry.tb_frame, caller):
            return True
    return isinstance(error, KeyboardInterrupt)
