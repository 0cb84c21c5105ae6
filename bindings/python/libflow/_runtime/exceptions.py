"""libflow's own exceptions."""

import os
import threading
from types import TracebackType


class StreamError(RuntimeError):
    """A stream failed in native code, or a peer broke a rule or went away."""


class WorkerLost(StreamError):
    """A worker has died, or cannot start. The message has its pid, status and last output."""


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
    is_users = thread is not threading.main_thread() and not thread.name.startswith("libflow-")
    return SystemExit() if is_users else Exiting()


def refuse_if_forked(owner: int) -> None:
    if os.getpid() != owner:
        raise StreamError(
            "this stream belongs to the parent process; make a new one here, or use spawn"
        )


def traceback_of(error: BaseException) -> TracebackType | None:
    """Whatever its class overrides."""
    found: TracebackType | None = vars(BaseException)["__traceback__"].__get__(error)
    return found


def is_interruption(error: BaseException) -> bool:
    """Whether a signal handler raised it. Only a handler is given the frame that calls it."""
    entry = traceback_of(error)
    while entry is not None and entry.tb_next is not None:
        caller, entry = entry.tb_frame, entry.tb_next
        for value in list(entry.tb_frame.f_locals.values()):
            if any(each is caller for each in (value[-1:] if type(value) is tuple else [value])):
                return True
    return isinstance(error, KeyboardInterrupt)
