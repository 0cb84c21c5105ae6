"""Arrow streams, through the PyCapsule interface."""

from collections.abc import Iterator
from typing import Any

from .. import _native
from .._runtime.pool import lend
from .._values.errors import type_name
from .._values.objects import ArrowBatch, batch_of
from .reader import Reader


def batches_of(source: Any) -> Iterator[ArrowBatch]:
    stream = source.__arrow_c_stream__()
    return (batch_of(capsules) for capsules in iter(lambda: _native.arrow_pull(stream), None))


def export_stream(reader: Reader[Any]) -> object:
    def batches() -> Iterator[ArrowBatch]:
        with reader:
            for item in reader:
                if not isinstance(item, ArrowBatch):
                    raise TypeError(
                        f"the items are of type {type_name(item)}, not Arrow batches; "
                        "for rows, pass list(publisher)"
                    )
                yield item

    return _native.arrow_stream(lend(batches()))
