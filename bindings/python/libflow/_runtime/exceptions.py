"""libflow's own exceptions."""

import os
import threading


class StreamError(RuntimeError):
    """A stream failed in native code, or a peer broke a rule or went away."""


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
