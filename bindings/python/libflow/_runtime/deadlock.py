"""Which event loops a stream depends on, so that blocking one of them on it raises."""

from __future__ import annotations

import time
import weakref
from collections.abc import Callable
from typing import Any, TypeAlias

from .._core.lazy import asyncio
from .loops import running_loop, shared_loop

RECHECK_SECONDS = 0.05


class Dependency:
    """A source's loop, and its inputs' dependencies. Both may be known only once it runs."""

    def __init__(
        self, wanted: asyncio.AbstractEventLoop | None = None, *, is_required: bool = False
    ) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        self.inputs = weakref.WeakValueDictionary[int, Dependency]()
        self._wanted = wanted
        self._is_required = is_required

    def add_inputs(self, dependencies: Dependencies) -> None:
        self.inputs.update({id(each): each for each in dependencies})

    def choose_loop(self) -> asyncio.AbstractEventLoop:
        """For a source that has turned out to be asynchronous."""
        wanted = self._wanted
        is_usable = wanted is not None and (self._is_required or not wanted.is_closed())
        self.loop = wanted if wanted and is_usable else shared_loop()
        return self.loop


Dependencies: TypeAlias = frozenset[Dependency]


def refuse_deadlock(dependencies: Dependencies, async_form: str) -> None:
    loop, found = running_loop(), list(dependencies)
    for each in found if loop else ():
        if each.loop is loop:
            raise RuntimeError(
                f"this call would block the event loop that feeds its stream; use `{async_form}`"
            )
        inputs = [reference() for reference in each.inputs.valuerefs()]
        found += [other for other in inputs if other is not None and other not in found]


def block(
    attempt: Callable[[float | None], Any],
    timeout: float | None,
    dependencies: Dependencies,
    async_form: str,
) -> Any:
    """Wait in `attempt`, which returns NotImplemented when its time is up."""
    if not dependencies or running_loop() is None:
        return attempt(timeout)
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    while True:
        refuse_deadlock(dependencies, async_form)
        remaining = max(deadline - time.monotonic(), 0)
        result = attempt(min(remaining, RECHECK_SECONDS))
        if result is not NotImplemented or remaining <= RECHECK_SECONDS:
            return result
