"""Context variables, which travel with a subscription to the source that serves it."""

import contextvars

from .. import _native
from .._core.ffi import address_of, lib
from .pool import lend


def for_subscription() -> _native.Object | None:
    variables = contextvars.copy_context()
    return lend(variables) if variables else None


def of_subscriber() -> contextvars.Context:
    """For the pool's thread that has taken a subscription."""
    variables = _native.reclaim(address_of(lib.flow_context_get()))
    return variables.copy() if isinstance(variables, contextvars.Context) else contextvars.Context()
