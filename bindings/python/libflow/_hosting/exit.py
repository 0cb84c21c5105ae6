"""At exit, cancels every stream and gives all the clean-up one second."""

import atexit
import os
import time

from .._core.ffi import lib
from .._runtime.exceptions import Exiting
from .._runtime.pool import await_releases
from .._streams.inspection import wait_idle

GRACE_SECONDS = 1.0

# Kept back, so that a blocked source cannot keep the JVM's shutdown hooks from running.
JVM_SHARE_SECONDS = 0.2

# The process that created a JVM, which a forked child is not.
jvm_owner: int | None = None


def install() -> None:
    """Exit functions run last in, first out, so calling this again moves ours to the front."""
    atexit.unregister(_leave)
    atexit.register(_leave)


def uninstall() -> None:
    atexit.unregister(_leave)


def _leave() -> None:
    Exiting.has_begun = True
    deadline = time.monotonic() + GRACE_SECONDS
    owns_jvm = jvm_owner == os.getpid()
    lib.flow_cancel_all()
    wait_idle(GRACE_SECONDS - owns_jvm * JVM_SHARE_SECONDS)
    await_releases(deadline - owns_jvm * JVM_SHARE_SECONDS)
    if owns_jvm:
        lib.launcher_run_shutdown_hooks(max(deadline - time.monotonic(), 0))
