"""What the native encoder and decoder leave to Python: every type that is not exactly built in."""

import dataclasses
import sys
from collections.abc import Callable
from typing import Any

from . import _native, _pool, _tags, _tensors
from ._core import address_of, ffi, lib, pointer_to
from ._errors import type_name
from ._objects import ArrowBatch, JavaObject, Tensor, is_from_jpype
from ._publisher import Publisher, held

# A subclass leaves as its base, whatever it overrides.
BASES: dict[type, Callable[[Any], object]] = {
    int: int.__int__,
    float: float.__float__,
    str: str.__str__,
    bytes: lambda value: bytes(memoryview(value)),
    bytearray: bytes,
    dict: lambda value: dict(value.items()),
    list: list,
    tuple: list,
}


def _if_imported(module: str, name: str) -> Any:
    """For isinstance: nothing is of a class that was never imported."""
    return getattr(sys.modules.get(module), name, ())


def _plainer(value: Any) -> object:
    """The value in built-in types, or NotImplemented."""
    for base, convert in BASES.items():
        if isinstance(value, base):
            return convert(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, _if_imported("pydantic.main", "BaseModel")):
        return value.model_dump()
    if isinstance(value, _if_imported("numpy", "generic")):
        return _from_numpy_scalar(value)
    return NotImplemented


def _from_numpy_scalar(value: Any) -> object:
    if value.dtype.kind in "Mm":
        is_too_fine = value.dtype.str.endswith(("ns]", "ps]", "fs]", "as]"))
        item = (value.astype(f"{value.dtype.kind}8[us]") if is_too_fine else value).item()
        if item is not None and not isinstance(item, int):
            return item
    elif value.dtype.kind in "biuf" and value.itemsize <= 8:
        return value.item()
    raise ValueError(f"{value!r} has no counterpart; convert it to a number, text or a datetime")


def _is_array(value: object) -> bool:
    kinds = _if_imported("numpy", "ndarray"), _if_imported("array", "array"), memoryview, Tensor
    return isinstance(value, kinds)


def _by_reference(value: Any) -> _native.Object:
    if isinstance(value, Publisher):
        return _native.Object._adopt(address_of(lib.flow_publisher_box(pointer_to(value._open()))))
    if hasattr(type(value), "__arrow_c_array__"):
        from ._arrow import batch_of

        return batch_of(value.__arrow_c_array__())
    if is_from_jpype(value):
        from ._jpype import from_jpype

        return from_jpype(value)
    return _pool.lend(value)


def _refuse_on_network(what: str) -> ValueError:
    return ValueError(f"a {what} crosses by reference and cannot leave the process; send a copy")


def lower(value: Any, for_network: bool) -> tuple[int | None, object]:
    """A tag or None, and content that is nearer to what the encoder knows."""
    if lowering := _tags.LOWERINGS.get(type(value)):
        return lowering(value)
    if isinstance(value, memoryview) and value.ndim == 1 and value.format in "Bbc":
        return None, value.tobytes()
    if _is_array(value):
        if isinstance(value, Tensor) and value.shared:
            raise _refuse_on_network("shared tensor")
        view = _tensors.view_of(value)
        return _tensors.to_tagged(view) if for_network else (None, _tensors.snapshot(view))
    if (plainer := _plainer(value)) is not NotImplemented:
        return None, plainer
    for kind, lowering in _tags.LOWERINGS.items():
        if isinstance(value, kind):
            return lowering(value)
    if for_network:
        raise _refuse_on_network(type_name(value))
    return None, _by_reference(value)


def adopt(address: int, kind: bytes) -> object:
    """Take a reference to an object of the core's or of another runtime's."""
    if kind == b"flow:publisher":
        box = ffi.gc(pointer_to(address), lib.flow_object_release)
        return held(address_of(lib.flow_publisher_retain(lib.flow_object_data(box, kind))))
    if kind.startswith(b"java:"):
        return JavaObject._adopt(address)
    return {b"flow:tensor": Tensor, b"flow:arrow": ArrowBatch}.get(kind, _native.Object)._adopt(
        address
    )
