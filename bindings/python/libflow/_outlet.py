"""A writer, as Python's sources use it."""

import sys

from . import _errors, _native
from ._core import lib


def _is_echo_of_cancel(error: BaseException) -> bool:
    asyncio = sys.modules.get("asyncio")
    return isinstance(error, _errors.Cancelled) or (
        asyncio is not None and isinstance(error, asyncio.CancelledError)
    )


class Outlet:
    def __init__(self, writer: _native.Writer) -> None:
        self.writer = writer
        self.input: _native.Reader | None = None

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
            if self.input is not None:
                self.input.close()
            self.writer.close()

    def _finish(self, error: BaseException | None, *, abort: bool) -> None:
        heard = not self.is_over() and self.writer.finish(_errors.to_address(error), abort)
        if error is not None and not heard and not _is_echo_of_cancel(error):
            _errors.report(error)
