"""Which event loops feed a stream, so that blocking one of them on it raises instead of hanging."""

from __future__ import annotations

import sys
import time
import weakref
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

RECHECK_SECONDS = 0.05


class Tie:
    """A source's loop, and its inputs' ties. Both may come to light only once it runs."""

    def __init__(self) -> None:
        self.loop: AbstractEventLoop | None = None
        self._inputs = weakref.WeakValueDictionary[int, Tie]()

    def add_inputs(self, ties: Ties) -> None:
        for tie in ties:
            self._inputs[id(tie)] = tie


Ties: TypeAlias = frozenset[Tie]


class Home(Tie):
    """Where a source runs if it turns out to be asynchronous."""

    def __init__(self, wanted: AbstractEventLoop | None = None, *, insists: bool = False) -> None:
        super().__init__()
        self._wanted = wanted
        self._insists = insists

    def settle(self) -> AbstractEventLoop:
        from . import _loops

        usable = self._wanted is not None and (self._insists or not self._wanted.is_closed())
        self.loop = self._wanted if self._wanted and usable else _loops.shared()
        return self.loop


def running_loop() -> AbstractEventLoop | None:
    """Imports nothing: a program that has not imported asyncio runs no loop."""
    find = getattr(sys.modules.get("asyncio.events"), "_get_running_loop", None)
    return find() if find else None


def ties_of(values: Iterable[object]) -> Ties:
    from ._objects import JavaObject
    from ._publisher import Publisher

    ties: Ties = frozenset()
    for value in values:
        if isinstance(value, Publisher | JavaObject):
            ties |= value._ties
    return ties


def _with_inputs(ties: Ties) -> list[Tie]:
    found = list(ties)
    for tie in found:
        inputs = [reference() for reference in tie._inputs.valuerefs()]
        found += [each for each in inputs if each is not None and each not in found]
    return found


def refuse_deadlock(ties: Ties, async_form: str) -> None:
    loop = running_loop()
    if loop is not None and any(tie.loop is loop for tie in _with_inputs(ties)):
        raise RuntimeError(
            f"this call would block the event loop that feeds its stream; use `{async_form}`"
        )


def block(
    attempt: Callable[[float | None], Any], timeout: float | None, ties: Ties, async_form: str
) -> Any:
    """Wait in `attempt`, which says NotImplemented when its time is up."""
    if not ties or running_loop() is None:
        return attempt(timeout)
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    while True:
        refuse_deadlock(ties, async_form)
        remaining = max(deadline - time.monotonic(), 0)
        result = attempt(min(remaining, RECHECK_SECONDS))
        if result is not NotImplemented or remaining <= RECHECK_SECONDS:
            return result
