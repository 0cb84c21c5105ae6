"""The source's end of a stream."""

import threading
import weakref

from .. import _native
from .._core.ffi import lib
from .._runtime.deadlock import Dependencies, Dependency
from .._runtime.error_hook import report_after_cancel
from .._values.errors import to_address


class Writer(_native.Writer):
    dependency: Dependency
    keeper: Dependency | None = None  # of its error
    token = 0  # of its watch for demand
    is_replica = False  # one of several workers', which the first failure cancels
    _inputs: tuple[weakref.ref[_native.Reader], ...] = ()

    def add_input(self, reader: _native.Reader, dependencies: Dependencies) -> None:
        """Make it a stage: its cancel or its failure cancels `reader`, and wakes a read."""
        self.follow(reader)
        self._inputs = *(each for each in self._inputs if each() is not None), weakref.ref(reader)
        self.dependency.add_inputs(dependencies)

    def is_over(self) -> bool:
        return self.wait(0) not in (lib.FLOW_OK, lib.FLOW_TIMEOUT)

    def finish(self, error: BaseException | None, *, abort: bool = False) -> None:
        """End the stream. To abort is to do so when the source does not know, which cancels it."""
        is_in_time = not self.is_over() and self._finish(to_address(error, self.keeper), abort)
        if error is not None and not is_in_time and not self.is_replica:
            report_after_cancel(error)

    def end(self, error: BaseException | None = None) -> None:
        """Finish and close, once the source has cleaned up."""
        try:
            self.finish(error)
        finally:
            for reference in self._inputs if error is not None else ():
                if reader := reference():  # which the error's traceback may keep
                    reader.close()
            self.close()


class _Current(threading.local):
    """What this thread is doing for a writer."""

    stage: Writer | None = None  # streams that it opens meanwhile are inputs of this one
    is_in_call = False


current = _Current()
