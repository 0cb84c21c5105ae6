"""Tracebacks that keep where an exception has been, and none of its frames' variables."""

from collections.abc import Iterator
from types import FunctionType, TracebackType
from typing import NamedTuple

from .._core.lazy import traceback
from .._runtime.exceptions import traceback_of

# An error that climbs many crossings gains frames at each, and is described again at each.
FRAMES_KEPT = 50  # at either end


class _Place(NamedTuple):
    file: str
    function: str
    first_line: int
    line: int


_GAP = _Place("...", "(frames are left out here)", 1, 1)


def _template() -> Iterator[None]:
    yield


def _empty_entry(place: _Place, inner: TracebackType | None) -> TracebackType:
    """The frame is a generator's, since any other would hold its caller's."""
    code = _template.__code__.replace(
        co_filename=place.file, co_name=place.function, co_firstlineno=place.first_line
    )
    return TracebackType(inner, FunctionType(code, {})().gi_frame, -1, place.line)


def without_variables(outermost: TracebackType | None) -> TracebackType | None:
    places = [
        _Place(
            frame.f_code.co_filename, frame.f_code.co_name, frame.f_code.co_firstlineno, line or 0
        )
        for frame, line in traceback.walk_tb(outermost)
    ]
    if len(places) > 2 * FRAMES_KEPT:
        places[FRAMES_KEPT:-FRAMES_KEPT] = [_GAP]
    copy = None
    for place in reversed(places):
        copy = _empty_entry(place, copy)
    return copy


def drop_variables(error: BaseException, limit: int) -> None:
    """From `error`, and from up to `limit` exceptions that it leads to."""
    found = {id(error): error}
    pending = [error]
    while pending:
        each = pending.pop()
        BaseException.with_traceback(each, without_variables(traceback_of(each)))
        members = each.exceptions if isinstance(each, BaseExceptionGroup) else ()
        for other in each.__cause__, each.__context__, *members:
            if other is not None and id(other) not in found and len(found) <= limit:
                found[id(other)] = other
                pending.append(other)
