"""A writer, as Python's sources use it."""

import sys
import weakref

from . import _errors, _native
from ._core import lib
from ._ties import Home, Ties


def report_unheard(error: BaseException) -> None:
    """Report a source's error, unless it only echoes the cancel that kept it from being heard."""
    of_task = getattr(sys.modules.get("asyncio.exceptions"), "CancelledError", _errors.Cancelled)
    if not isinstance(error, (_errors.Cancelled, of_task)):
        _errors.report(error)


class Outlet:
    def __init__(self, writer: _native.Writer) -> None:
        self.writer = writer
        self.home: Home | None = None
        self._inputs: list[weakref.ref[_native.Reader]] = []

    def follow(self, reader: _native.Reader, ties: Ties) -> None:
        """Make it a stage: its cancel or its failure cancels `reader`, and wakes a read."""
        self.writer.follow(reader)
        self._inputs = [*(each for each in self._inputs if each() is not None), weakref.ref(reader)]
        if self.home is not None:
            self.home.add_inputs(ties)

    def is_over(self) -> bool:
        return self.writer.wait(0) not in (lib.FLOW_OK, lib.FLOW_TIMEOUT)

    def abort(self, error: BaseException) -> None:
        """Fail the stream when its source does not know, and so cancel the source."""
        self._finish(error, abort=True)

    def end(self, error: BaseException | None = None) -> None:
        """Finish the stream, once its source has cleaned up."""
        try:
            self._finish(error, abort=False)
        finally:
            for reference in self._inputs if error is not None else ():
                if reader := reference():  # which the error's traceback may keep
                    reader.close()
            self.writer.close()

    def _finish(self, error: BaseException | None, *, abort: bool) -> None:
        heard = not self.is_over() and self.writer.finish(_errors.to_address(error), abort)
        if error is not None and not heard:
            report_unheard(error)
