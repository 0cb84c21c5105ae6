"""Which event loops a stream depends on, so that a wait that none can end raises."""

from __future__ import annotations

import time
import weakref
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from .._core.lazy import asyncio
from .loops import running_loop, shared_loop

RECHECK_SECONDS = 0.05

# A loop that is not running may be on its way to another thread, or between two runs.
STOPPED_SECONDS = 0.5


class Dependency:
    """A source's loop, and its inputs' dependencies. Both may be known only once it runs."""

    def __init__(
        self, wanted: asyncio.AbstractEventLoop | None = None, *, is_required: bool = False
    ) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        self.inputs = weakref.WeakValueDictionary[int, Dependency]()
        #: What must live for as long as any reader of the stream does.
        self.kept: object = None
        #: Whether it may need a loop of the user's, which may stop.
        self.needs_users_loop = wanted is not None
        self._wanted = wanted
        self._is_required = is_required

    def add_inputs(self, dependencies: Dependencies) -> None:
        self.inputs.update({id(each): each for each in dependencies})

    def choose_loop(self) -> asyncio.AbstractEventLoop:
        """For a source that has turned out to be asynchronous."""
        wanted = self._wanted
        self.loop = wanted if wanted and (self._is_required or _runs(wanted)) else shared_loop()
        return self.loop


Dependencies: TypeAlias = frozenset[Dependency]


def joined(dependencies: Dependencies) -> Dependencies:
    """One in place of many, so that folding streams together takes linear time."""
    node = Dependency()
    node.add_inputs(dependencies)
    node.kept, node.needs_users_loop = dependencies, may_deadlock(dependencies, None)
    return frozenset([node])


def may_deadlock(dependencies: Dependencies, loop: asyncio.AbstractEventLoop | None) -> bool:
    return any(loop or each.needs_users_loop for each in dependencies)


def _runs(loop: asyncio.AbstractEventLoop) -> bool:
    deadline = time.monotonic() + STOPPED_SECONDS
    while not (loop.is_running() or loop.is_closed() or time.monotonic() > deadline):
        time.sleep(RECHECK_SECONDS / 10)
    return loop.is_running()


def _loops(dependencies: Dependencies) -> Iterator[asyncio.AbstractEventLoop]:
    seen, pending = set(dependencies), list(dependencies)
    while pending:
        if (each := pending.pop()).loop is not None:
            yield each.loop
        for reference in each.inputs.valuerefs():
            if (other := reference()) is not None and other not in seen:
                seen.add(other)
                pending.append(other)


def refuse_deadlock(dependencies: Dependencies, async_form: str) -> None:
    if (loop := running_loop()) and loop in _loops(dependencies):
        raise RuntimeError(
            f"this call would block the event loop that feeds its stream; use `{async_form}`"
        )


def block(
    attempt: Callable[[float | None], Any],
    timeout: float | None,
    dependencies: Dependencies,
    async_form: str,
) -> Any:
    """Wait in `attempt`, which returns NotImplemented when its time is up."""
    if not may_deadlock(dependencies, running_loop()):
        return attempt(timeout)
    last_running = time.monotonic()
    deadline = last_running + (float("inf") if timeout is None else timeout)
    while True:
        refuse_deadlock(dependencies, async_form)
        remaining = max(deadline - time.monotonic(), 0)
        result = attempt(min(remaining, RECHECK_SECONDS))
        if result is not NotImplemented or remaining <= RECHECK_SECONDS:
            return result
        if all(loop.is_running() or loop.is_closed() for loop in _loops(dependencies)):
            last_running = time.monotonic()
        elif time.monotonic() - last_running > STOPPED_SECONDS:
            raise RuntimeError(
                "the event loop that feeds this stream has stopped; keep it running on a thread, "
                f"or use `{async_form}` inside it"
            )
