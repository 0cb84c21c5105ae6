"""Values that cross by reference."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import _native
from ._ties import Ties

if TYPE_CHECKING:
    from ._publisher import Publisher


class JavaObject(_native.Object):
    """A Java object. It goes home as itself, and is let go when it is closed or dropped."""

    _ties: Ties = frozenset()

    @property
    def type_name(self) -> str:
        """The name of its class."""
        return self._type.removeprefix("java:")

    def call(self, method: str, *arguments: object) -> Any:
        """Call a public method, as `jvm.call` calls a static one."""
        from . import _calls

        return _calls.call(self, "call", method, arguments)

    async def acall(self, method: str, *arguments: object) -> Any:
        """As `call`, for a task."""
        from . import _calls

        return await _calls.acall(self, method, arguments)

    def publisher(
        self,
        method: str,
        *arguments: object,
        window: int | None = None,
        window_bytes: int | None = None,
    ) -> Publisher[Any]:
        """Publish what a method returns, as `jvm.publisher` does for a static one."""
        from . import _calls

        return _calls.publisher(self, method, arguments)._windowed(window, window_bytes)

    if not TYPE_CHECKING:  # or every misspelt name would pass

        def __getattr__(self, name: str) -> Any:
            raise AttributeError(f"a JavaObject has no {name}; for a method, use .call({name!r})")

    def __repr__(self) -> str:
        return f"<JavaObject {self.type_name}>"


def is_from_jpype(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("_jpype"), "_JObject", ()))


class Tensor(_native.Buffer):
    """A numeric array, for `numpy.asarray` or `memoryview`, neither of which copies it.

    A snapshot is read-only. The memory goes once the tensor is closed or dropped, and so are all
    views of it.
    """

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return memoryview(self).shape or ()

    @property
    def dtype(self) -> str:
        """The type of its elements, by NumPy's name, such as "float32"."""
        from ._tensors import DTYPES, dtype_of

        return DTYPES[dtype_of(memoryview(self))]

    def tolist(self) -> Any:
        """Copy the elements into nested lists."""
        from ._tensors import to_list

        return to_list(memoryview(self))

    def __repr__(self) -> str:
        return (
            "<Tensor closed>" if self._type == "closed" else f"<Tensor {self.dtype} {self.shape}>"
        )


def share(array: object, on_release: Callable[[], object] | None = None) -> Tensor:
    """Let a contiguous numeric array cross with no copy.

    Leave the array unchanged until `on_release` runs, which it does once, on any thread, when every
    holder has closed or dropped the tensor.
    """
    from ._tensors import shared

    return shared(array, on_release)


class ArrowBatch(_native.Object):
    """An Arrow record batch or array, for `pyarrow.record_batch` or `polars.DataFrame`."""

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return _native.arrow_export(self)

    def __arrow_c_schema__(self) -> object:
        return _native.arrow_export(self)[0]
