"""Errors that have nowhere to go."""

import sys
from collections.abc import Callable

from .._core.lazy import logging
from .exceptions import Cancelled, Exiting

_hook: Callable[[BaseException], object] | None = None


def set_error_hook(hook: Callable[[BaseException], object] | None) -> None:
    """Set who hears of an error that has nowhere to go.

    That is one that a Python source raises after cancel, or that a Python subscriber raises. The
    hook runs on any thread. None restores the default, the "libflow" logger.
    """
    global _hook
    _hook = hook


def report(error: BaseException) -> None:
    if isinstance(error.__cause__ if type(error) is SystemExit else error, Exiting):
        return
    try:
        if (hook := _hook) is not None:
            hook(error)
            return
    except BaseException:
        logging.getLogger("libflow").exception("the error hook raised")
    logging.getLogger("libflow").error(
        "libflow: an error had no subscriber to go to", exc_info=error
    )


def report_after_cancel(error: BaseException) -> None:
    """Report a source's late error, unless the cancel itself caused it."""
    of_task = getattr(sys.modules.get("asyncio.exceptions"), "CancelledError", Cancelled)
    if not isinstance(error, (Cancelled, of_task)):
        report(error)
