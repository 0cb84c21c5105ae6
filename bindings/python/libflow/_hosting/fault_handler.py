"""Keeps faulthandler from taking the signals that a JVM raises, and handles, in normal running."""

import faulthandler
import functools
from typing import Any

from .._core.ffi import lib


def disable() -> None:
    """If it were disabled later, it would put back the handlers from before the JVM's."""
    faulthandler.disable()


def guard_enable() -> None:
    enable = faulthandler.enable

    @functools.wraps(enable)
    def enable_beside_jvm(*arguments: Any, **keywords: Any) -> None:
        lib.launcher_save_fault_handlers()
        try:
            enable(*arguments, **keywords)
        finally:
            lib.launcher_restore_fault_handlers()

    faulthandler.enable = enable_beside_jvm
