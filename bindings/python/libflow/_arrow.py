"""Arrow batches and streams, through the PyCapsule interface."""

from collections.abc import Iterator
from typing import Any

from . import _native, _pool
from ._errors import type_name
from ._objects import ArrowBatch
from ._reader import Reader


def batch_of(capsules: tuple[object, object]) -> ArrowBatch:
    return ArrowBatch._adopt(_native.arrow_new(capsules, _pool.lend(capsules)))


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

    return _native.arrow_stream(_pool.lend(batches()))
